// Paper reruns the 72 configurations of A. Corenflos, "Metropolized backward
// sampling for conditional sequential Monte Carlo".
//
//	go run ./examples/paper -replicates 100000 -out docs/paper
//
// It prints a Markdown table, and writes table.csv and figure.svg.
package main

import (
	"context"
	"embed"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/mote/mote/lang"
	"github.com/mote/mote/rules"
	"github.com/mote/mote/smc"
)

//go:embed *.mote
var models embed.FS

// A setting is six of the configurations: one for each number of particles.
type setting struct {
	model      string
	steps      int
	proposal   lang.Proposal
	resampling smc.Resampling
	rows       []rules.Row
}

var particles = []int{2, 4, 8, 16, 32, 64}

func settings() (all []setting) {
	for _, s := range []setting{
		{model: "lg1", steps: 200, proposal: lang.Bootstrap},
		{model: "lg3", steps: 200, proposal: lang.Bootstrap},
		{model: "lg1", steps: 200, proposal: lang.Optimal},
		{model: "lg3", steps: 200, proposal: lang.Optimal},
		{model: "nl10", steps: 100, proposal: lang.Bootstrap},
		{model: "nl1", steps: 100, proposal: lang.Bootstrap},
	} {
		for _, s.resampling = range []smc.Resampling{smc.Multinomial, smc.Stratified} {
			all = append(all, s)
		}
	}
	return all
}

func (s setting) String() string { return fmt.Sprintf("%s, %v, %v", s.model, s.proposal, s.resampling) }

func (s *setting) run(options rules.Options) error {
	text, err := models.ReadFile(s.model + ".mote")
	if err != nil {
		return err
	}
	model, err := lang.Compile(string(text), nil, lang.Options{Name: s.model, Steps: s.steps, Proposal: s.proposal})
	if err != nil {
		return err
	}
	options.Resampling = s.resampling
	experiment, err := rules.New(model, options)
	if err != nil {
		return err
	}
	result, err := experiment.Run(context.Background())
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		log.Print(warning)
	}
	s.rows = result.Rows
	return nil
}

func main() {
	log.SetFlags(0)
	options := rules.Options{Particles: particles}
	flag.IntVar(&options.Replicates, "replicates", 100_000, "data sets for each configuration")
	flag.Uint64Var(&options.Seed, "seed", 1, "seed of the random streams")
	flag.IntVar(&options.Threads, "threads", 0, "threads to use (default all cores)")
	out := flag.String("out", "paper", "folder for table.csv and figure.svg")
	flag.Parse()
	if err := rerun(options, *out); err != nil {
		log.Fatal(err)
	}
}

func rerun(options rules.Options, out string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	all := settings()
	for k := range all {
		log.Printf("%d of %d: %v", k+1, len(all), all[k])
		if err := all[k].run(options); err != nil {
			return err
		}
	}
	fmt.Print(markdown(all))
	if err := os.WriteFile(filepath.Join(out, "table.csv"), csv(all), 0o666); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, "figure.svg"), figure(all).SVG(), 0o666)
}
