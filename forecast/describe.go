package forecast

import (
	"context"
	"slices"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

func describe(ctx context.Context, f ssm.Future, draws int, options Options) (*Result, error) {
	result := &Result{Draws: draws}
	result.StateNames, result.ObservationNames = f.Names()
	states := len(result.StateNames)
	d := newDescriber(states+len(result.ObservationNames), options)
	scorers, err := newScorers(result.ObservationNames, options, draws)
	if err != nil {
		return nil, err
	}
	rng := random.NewLanes(1, random.Key{Seed: options.Seed, Purpose: purpose.Forecast})
	for step := range options.Steps {
		options.Progress.Tell("forecasting", step, options.Steps)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		columns, err := f.Next(rng)
		if err != nil {
			return nil, err
		}
		d.add(columns)
		for _, s := range scorers {
			s.add(f, step, columns[states+s.observation], d.series[states+s.observation])
		}
	}
	options.Progress.Tell("forecasting", options.Steps, options.Steps)
	result.States, result.Observations = slices.Clip(d.series[:states]), d.series[states:]
	result.Quantiles, result.Paths, result.Reports = d.quantiles, d.paths, d.reports(f)
	for _, s := range scorers {
		result.Scores = append(result.Scores, s.Scores)
	}
	return result, nil
}

// A describer gathers what the options ask for of each variable, a step at a time.
type describer struct {
	selector      diagnose.Selector
	probabilities []float64
	series        []summary.Series
	quantiles     [][]summary.Numbers
	paths         [][][]float64
}

func newDescriber(variables int, options Options) *describer {
	d := &describer{probabilities: options.Quantiles, series: make([]summary.Series, variables)}
	if options.Paths {
		d.paths = make([][][]float64, variables)
	}
	for k := 0; k < variables && len(d.probabilities) > 0; k++ {
		d.quantiles = append(d.quantiles, make([]summary.Numbers, len(d.probabilities)))
	}
	return d
}

func (d *describer) add(columns [][]float64) {
	// One search finds the quantiles that every series has, and those that were asked for.
	levels := diagnose.Levels()
	probabilities := append(levels[:], d.probabilities...)
	found := make([]float64, len(probabilities))
	for k, values := range columns {
		d.selector.WeightedQuantiles(found, probabilities, values, nil)
		diagnose.Extend(&d.series[k], values, nil, diagnose.Interval(found))
		for p, value := range found[len(levels):] {
			d.quantiles[k][p] = append(d.quantiles[k][p], value)
		}
		if d.paths != nil {
			d.paths[k] = append(d.paths[k], slices.Clone(values))
		}
	}
}

func (d *describer) reports(f ssm.Future) (reports []Report) {
	reporting, ok := f.(ssm.ReportingFuture)
	if !ok {
		return nil
	}
	names, draws := reporting.Reports()
	for k, name := range names {
		var s summary.Series
		d.selector.Extend(&s, draws[k], nil)
		first := func(figure summary.Numbers) summary.Number { return summary.Number(figure[0]) }
		reports = append(reports, Report{name, first(s.Mean), first(s.SD), first(s.Q05), first(s.Q50), first(s.Q95), draws[k]})
	}
	return reports
}
