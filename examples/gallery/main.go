// Command gallery fits the examples of docs/gallery.md, with no options but a
// seed, and draws their pictures:
//
//	go run ./examples/gallery docs/gallery
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/mote/mote/data"
	"github.com/mote/mote/examples"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/lang"
)

// An entry is an example, with the columns that its model and its picture read.
type entry struct {
	name, group string
	columns     []string
	draw        func(fitted) [][]plot.Panel
}

func entries() []entry {
	return []entry{
		{"vans", "", []string{"y", "law"}, drawVans},
		{"inflation", "", []string{"infl"}, drawInflation},
		{"seasonal", "", []string{"y", "level", "season"}, drawSeasonal},
		{"regimes", "", []string{"y", "s"}, drawRegimes},
		{"seir", "", []string{"reports", "I"}, drawEpidemic},
		{"tracking", "", []string{"fix[1]", "fix[2]", "position[1]", "position[2]", "velocity[1]"}, drawTrack},
		{"populations", "site", []string{"count"}, drawPopulations},
	}
}

// fitted is an example's data with its posterior.
type fitted struct {
	*fit.Result
	title string
	model *lang.Model
	data  lang.Data
}

func (e entry) fit(ctx context.Context, sampling fit.Sampling) (f fitted, err error) {
	example, _ := examples.Find(e.name)
	rows, err := data.Read(e.name+".csv", example.Data, data.Request{Columns: data.Columns(e.columns...), Group: e.group, Uneven: true})
	if err != nil {
		return f, err
	}
	f.title, f.data = example.Title(), rows.Data()
	options := lang.Options{Name: e.name + ".mote", Groups: rows.RowGroups()}
	if f.model, err = lang.Compile(string(example.Model), f.data, options); err != nil {
		return f, err
	}
	sampling.Seed, sampling.Quantiles = 1, true
	f.Result, err = fit.Run(ctx, f.model, fit.Options{Sampling: sampling})
	return f, err
}

func (e entry) picture(f fitted) []byte {
	rows := e.draw(f)
	return plot.Figure{Description: f.title, Rows: rows, RowHeight: max(190, 340/float64(len(rows)))}.SVG()
}

func run(folder string) error {
	for _, e := range entries() {
		f, err := e.fit(context.Background(), fit.Sampling{})
		if err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		fmt.Printf("%s, by %s: %v\n", e.name, f.Method, f.Verdict)
		if err := os.WriteFile(filepath.Join(folder, e.name+".svg"), e.picture(f), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("name the folder for the pictures")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
