package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/mle"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

type mleCommand struct {
	modelFlags
	dataFlags
	Method    mle.Method `enum:"auto,exact,importance,if2" default:"auto" placeholder:"NAME" group:"Method" help:"One of ${enum}."`
	Init      []string   `placeholder:"NAME=VALUE" sep:"none" group:"Method" help:"Start every search with this value of a parameter. Repeatable."`
	Particles count      `placeholder:"N" group:"Method" help:"The particles of the filters that judge an estimate. By default they are chosen."`
	Starts    count      `placeholder:"N" group:"Length" help:"The number of independent searches (16 on an exact likelihood, and else 8)."`
	runFlags
	lastingFlags
}

func (*mleCommand) Help() string {
	return `It climbs the exact likelihood where the model has one, and elsewhere uses importance sampling or iterated filtering.
Priors give only the parameters' ranges and starting values.

Examples:

	mote mle nile.mote nile.csv --out estimate
	mote filter nile.mote nile.csv --params estimate`
}

func (c *mleCommand) Run(e *env) error { return c.run(e, nil) }

type profileCommand struct {
	mleCommand
	Over []string `required:"" placeholder:"NAME[=LO:HI:N]" sep:"none" group:"Model and data" help:"The parameter to profile, at N values from LO to HI or at values that are chosen. Repeatable."`
}

func (*profileCommand) Help() string {
	return `It finds the maximum as mote mle does, and then again with the parameter held at other values.
The 95% interval allows for the Monte Carlo error of particle filters.

Examples:

	mote profile nile.mote nile.csv --over sx
	mote profile nile.mote nile.csv --over sx=10:100:19 --over sy --out profiles`
}

func (c *profileCommand) Run(e *env) error {
	var overs []mle.Over
	seen := map[string]bool{}
	for _, word := range c.Over {
		over, err := parseOver(word)
		if err != nil {
			return usagef("--over %s: %w", word, err)
		}
		if seen[over.Name] {
			return usagef("--over gives %s more than once", over.Name)
		}
		overs, seen[over.Name] = append(overs, over), true
	}
	return c.run(e, overs)
}

func parseOver(word string) (mle.Over, error) {
	const fewest, most = 5, 1000
	name, grid, ranged := strings.Cut(word, "=")
	over := mle.Over{Name: strings.TrimSpace(name)}
	if !ranged {
		return over, nil
	}
	parts := strings.Split(grid, ":")
	if len(parts) != 3 {
		return over, errors.New("a range is of the form LO:HI:N")
	}
	var points count
	low, badLow := finiteNumber(parts[0])
	high, badHigh := finiteNumber(parts[1])
	if err := cmp.Or(badLow, badHigh, points.UnmarshalText([]byte(parts[2]))); err != nil {
		return over, err
	}
	if !(low < high) || points < fewest || points > most {
		return over, fmt.Errorf("LO must be below HI, and N from %d to %d", fewest, most)
	}
	over.Values = floats.Span(make([]float64, points), low, high)
	return over, nil
}

func (c *mleCommand) run(e *env, overs []mle.Over) error {
	p, err := load(c.modelFlags, c.dataFlags)
	if err != nil {
		return err
	}
	if len(p.unknowns()) == 0 {
		return usagef("%s has no unknown parameters, so there is nothing to estimate; mote filter gives its log-likelihood", c.Model)
	}
	model, err := p.compile(lang.Auto)
	if err != nil {
		return err
	}
	options := mle.Options{Method: c.Method, Starts: int(c.Starts), Particles: int(c.Particles), Profiles: overs, Threads: int(c.Threads)}
	if options.Init, err = assignments("init", c.Init, finiteNumber); err != nil {
		return err
	}
	method, err := mle.Plan(model, options)
	if err != nil {
		return usage(err)
	}
	e.progress.starts(string(method))
	return e.produce(p, c.seedFlags, outputFlags{lastingFlags: c.lastingFlags}, func(o *output) (*result, error) {
		saving, err := o.withCheckpoints(sampling.Options{})
		if err != nil {
			return nil, err
		}
		options.Seed, options.Progress, options.Shard = o.seed, o.progress.tell, sampling.Shard(o.Shard)
		options.Checkpoint, options.CheckpointEvery, options.Resume = saving.Checkpoint, saving.CheckpointEvery, saving.Resume
		found, err := mle.Run(e.ctx, model, options)
		switch {
		case errors.Is(err, sampling.ErrShardDone):
			return &result{summary: runfolder.Summary{Method: string(method)}}, nil
		case err != nil:
			return nil, err
		}
		return maximumResult(found), nil
	})
}

func planMaximum(p *problem, model *lang.Model) (plan, error) {
	if len(p.unknowns()) == 0 {
		return plan{}, nil
	}
	method, err := mle.Plan(model, mle.Options{})
	if err != nil {
		return plan{"mle", "none", []string{sentence(err.Error())}}, nil
	}
	reasons := map[mle.Method]string{
		mle.Exact:      "It climbs the likelihood of the exact filter by a quasi-Newton method.",
		mle.Importance: "It climbs an estimate of the likelihood by importance sampling, or if the weights are poor, uses iterated filtering.",
		mle.IF2:        "It uses iterated filtering, which needs only to simulate the states.",
	}
	return plan{"mle", string(method), []string{reasons[method]}}, nil
}

func maximumResult(found *mle.Result) *result {
	how := map[mle.Method]string{
		mle.Exact: "a quasi-Newton method", mle.Importance: "a quasi-Newton method on importance sampling", mle.IF2: "iterated filtering",
	}[found.Method]
	r := &result{
		summary: runfolder.Summary{
			Method: string(found.Method), Particles: found.Particles, Converged: found.Converged(), Notes: found.Reasons,
			LogLikelihood: &found.Log, AIC: new(summary.Number(found.AIC)), Starts: found.Starts,
			Estimates: runfolder.Named[mle.Estimate]{Names: found.Names, Values: found.Estimates},
			ByGroup:   runfolder.Named[mle.Likelihood]{Names: found.Groups, Values: found.ByGroup},
		},
		heading: fmt.Sprintf("Maximised the likelihood by %s from %s", how, phrase.Count(len(found.Starts), "start")),
		show:    func(w io.Writer) { showMaximum(w, found) },
	}
	if found.Method != mle.Exact {
		r.summary.LogLikelihoodSE = &found.SE
	}
	for _, problem := range found.Problems {
		r.warn("Not converged. " + problem)
	}
	r.warn(found.Warnings...)
	add := func(name string, write func(io.Writer, *mle.Result) error) {
		r.files = append(r.files, file{name, func(w io.Writer) error { return write(w, found) }})
	}
	add(runfolder.EstimatesFile, runfolder.WriteEstimates)
	add(runfolder.StartsFile, runfolder.WriteStarts)
	add(runfolder.TracesFile, runfolder.WriteTraces)
	if found.Profiles != nil {
		add(runfolder.ProfilesFile, runfolder.WriteProfiles)
	}
	for _, profile := range found.Profiles {
		r.summary.Profiles.Add(profile.Name, profile)
	}
	return r
}

func showMaximum(w io.Writer, found *mle.Result) {
	rows, chosen := [][]string{{"parameter", "estimate", "se"}}, ofParameters.choose(found.Names, nil)
	for _, k := range chosen {
		value, se := float64(found.Estimates[k].Value), float64(found.Estimates[k].SE)
		scale := se
		if !(se > 0) {
			scale = math.Abs(value)
		}
		rows = append(rows, []string{found.Names[k], number(value, scale), number(se, scale)})
	}
	showTable(w, rows)
	if len(chosen) < len(found.Names) {
		fmt.Fprintf(w, "Not shown: %s. --json and --out DIR give them all.\n", describeLeftOut(found.Names, chosen))
	}
	precision := "exact"
	if found.Method != mle.Exact {
		precision = fmt.Sprintf("standard error %.2g", found.SE)
	}
	fmt.Fprintf(w, "\nLog-likelihood: %.3f (%s). AIC: %.3f, with %s.\n", found.Log, precision, found.AIC, phrase.Count(found.Dimension, "parameter"))
	for _, profile := range found.Profiles {
		end := func(value summary.Number) string {
			if math.IsNaN(float64(value)) {
				return "no limit"
			}
			return fmt.Sprintf("%.4g", value)
		}
		fmt.Fprintf(w, "95%% profile interval of %s: %s to %s (cutoff %.2f).\n", profile.Name, end(profile.Lower), end(profile.Upper), profile.Cutoff)
	}
	verdict := "Converged"
	if !found.Converged() {
		verdict = "Not converged"
	}
	fmt.Fprintf(w, "%s: %d of %s came to this height.\n", verdict, found.Agreeing(), phrase.Count(len(found.Starts), "start"))
}
