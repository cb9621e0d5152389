package report

import (
	"slices"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/ssm"
)

// A prediction holds what was to be expected of some observed columns at each of the first times, given the data before it.
type prediction struct {
	columns []filtering.Predictions
	// steps is 0 if the filters are too noisy to be trusted. observed counts the model's columns.
	steps, filters, observed int
}

const particlesEach = 128

// predictions returns a filter's own, which cover every step. Any other run keeps no whole
// paths to predict from, so they come from small filters, one for each of some posterior draws.
func (r Run) predictions(draws runfolder.Columns) (p prediction, err error) {
	if own := r.Predictions; own != nil {
		return prediction{columns: own[:min(len(own), mostColumns)], steps: r.Data.Steps, observed: len(own)}, nil
	}
	names := r.Model.Batch(1).(ssm.Predictor[float64]).Observed()
	p.observed, names = len(names), names[:min(len(names), mostColumns)]
	for _, name := range names {
		p.columns = append(p.columns, filtering.Predictions{Name: name})
	}
	lacksDraws := len(r.Model.Unknowns()) > 0 && len(draws[chainColumn]) == 0
	if r.Model.Shape().Noiseless != nil || lacksDraws || !slices.ContainsFunc(names, r.hasData) {
		return p, nil
	}
	// mostWork bounds particles times steps times the variables of a step.
	const mostWork, fewestSteps, fewestFilters, mostFilters, mostNoise = 1 << 23, 50, 16, 32, 1
	filterSteps := mostWork / (particlesEach * (len(r.Model.IR().States) + p.observed))
	p.filters = min(max(filterSteps/(2*r.Data.Steps), fewestFilters), mostFilters)
	columns, noise, err := filtering.PredictAveraged(r.Model, filtering.Averaging{
		Seed: r.Summary.Seed, Parameters: r.spacedDraws(draws, p.filters), Particles: particlesEach,
		Steps: max(filterSteps/p.filters, fewestSteps), Columns: mostColumns,
	})
	if err == nil && noise <= mostNoise {
		p.columns, p.steps = columns, len(columns[0].PIT)
	}
	return p, err
}

// spacedDraws returns that many draws of the parameters, from the middles of equal parts of the table.
func (r Run) spacedDraws(draws runfolder.Columns, count int) (spaced [][]float64) {
	tableOf := r.Model.ParametersFrom(lanes)
	for len(spaced) < count {
		table := tableOf(func(name string, lane int) float64 {
			return draws[name][(2*min(len(spaced)+lane, count-1)+1)*len(draws[name])/(2*count)]
		})
		for lane := range lanes {
			spaced = append(spaced, bylane.Append(nil, table, lane, lanes))
		}
	}
	return spaced[:count]
}

// data returns the column of that name.
func (r Run) data(name string) []float64 {
	return r.Data.Columns[slices.IndexFunc(r.Model.IR().Columns, func(c ir.Column) bool { return c.Name == name })]
}

func (r Run) hasData(name string) bool { return slices.ContainsFunc(r.data(name), kernel.IsFinite) }
