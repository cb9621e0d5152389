package report

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"gonum.org/v1/gonum/stat"
)

// A prediction holds what was to be expected of the observations at each of the
// first times, given the data before it. It comes from small filters, one for
// each of some posterior draws, since a run keeps no whole paths to predict from.
type prediction struct {
	columns []predicted
	// steps is 0 if the filters are too rough to be trusted.
	steps, filters int
}

// predicted describes one observed column.
type predicted struct {
	name             string
	data             []float64
	q05, median, q95 []float64
	// pit is the probability integral transform: the chance of a value below
	// the one observed, with ties split at random. It is NaN where none was.
	pit []float64
}

const (
	particlesEach = 128
	// mostWork bounds particles times steps times the variables of a step.
	mostWork, fewestSteps, mostGroups = 1 << 23, 50, 4
	// roughest bounds the typical sd, between filters, of a step's log increment.
	roughest = 1
)

func (r Run) predict(draws runfolder.Columns) (p prediction, err error) {
	model := r.Model.IR()
	for _, observation := range model.Observations[:min(len(model.Observations), mostColumns)] {
		if data := r.Data.Columns[observation.Column]; slices.ContainsFunc(data, isFinite) {
			p.columns = append(p.columns, predicted{name: model.Columns[observation.Column].Name, data: data})
		} else {
			p.columns = append(p.columns, predicted{})
		}
	}
	if r.Model.Shape().Noiseless != nil {
		return p, nil
	}
	if !slices.ContainsFunc(p.columns, predicted.observed) || len(r.Model.Unknowns()) > 0 && len(draws[chainColumn]) == 0 {
		return p, nil
	}
	affordable := mostWork / (lanes * particlesEach * (len(model.States) + len(model.Observations)))
	groups := min(max(affordable/r.Data.Steps, 1), mostGroups)
	e, err := r.newEnsemble(draws, groups)
	if err != nil {
		return p, err
	}
	var roughness []float64
	for t := 0; t < min(r.Data.Steps, max(affordable, fewestSteps)) && e.predict(t, p.columns); t++ {
		roughness = append(roughness, e.step())
	}
	if p.filters = groups * lanes; quantiles(roughness, 0.5)[0] <= roughest {
		p.steps = len(roughness)
	}
	return p, nil
}

func (p predicted) observed() bool { return p.data != nil }

// An ensemble is groups of filters in lanes, whose particles are pooled.
type ensemble struct {
	filters []*smc.Filter[float64]
	// rng draws observations, and ties splits them.
	rng, ties *random.Stream
	selector  diagnose.Selector
	// values holds the pooled draws of each column.
	values  [][]float64
	weights []float64
}

func (r Run) newEnsemble(draws runfolder.Columns, groups int) (*ensemble, error) {
	key := func(chain int) random.Key {
		return random.Key{Seed: r.Summary.Seed, Purpose: purpose.ReportPredictions, Chain: uint64(chain * lanes)}
	}
	e := &ensemble{rng: random.NewLanes(lanes, key(groups)), ties: random.NewLanes(1, key(groups+1)), values: make([][]float64, mostColumns)}
	for group := range groups {
		filter, err := smc.NewFilter(r.Model, smc.Options{Particles: particlesEach, Lanes: lanes})
		if err != nil {
			return nil, err
		}
		filter.Restart(key(group))
		filter.Batch().(ssm.Parametric).SetParameters(r.Model.ParametersFrom(lanes, func(name string, lane int) float64 {
			return draws[name][(2*(lane*groups+group)+1)*len(draws[name])/(2*lanes*groups)]
		}))
		e.filters = append(e.filters, filter)
	}
	return e, nil
}

// predict adds time t to the columns, unless no filter is left.
func (e *ensemble) predict(t int, columns []predicted) bool {
	e.weights = e.weights[:0]
	for c := range columns {
		e.values[c] = e.values[c][:0]
	}
	for _, filter := range e.filters {
		drawn := filter.Batch().(ssm.Predictor[float64]).Predict(t, filter.States(), e.rng)
		for c := range columns {
			e.values[c] = append(e.values[c], drawn[c]...)
		}
		e.weights = appendWeights(e.weights, filter)
	}
	if !(slices.Max(e.weights) > 0) {
		return false
	}
	for c := range columns {
		if columns[c].observed() {
			e.describe(&columns[c], e.values[c], e.filters[0].Batch().(ssm.Predictor[float64]).Observation(t, c))
		}
	}
	return true
}

// appendWeights gives each filter that has not failed a total weight of 1.
func appendWeights(out []float64, filter *smc.Filter[float64]) []float64 {
	if filter.Time() == 0 {
		return append(out, slices.Repeat([]float64{1. / particlesEach}, particlesEach*lanes)...)
	}
	var scale [lanes]float64
	for lane := range scale {
		if isFinite(filter.LogLikelihood(lane)) {
			scale[lane] = 1 / filter.WeightSum(lane)
		}
	}
	for k, weight := range filter.Weights() {
		out = append(out, weight*scale[k%lanes])
	}
	return out
}

func (e *ensemble) describe(column *predicted, values []float64, observed float64) {
	q, pit := e.selector.Predict(observed, values, e.weights, e.ties.Uniform())
	column.q05, column.median, column.q95 = append(column.q05, q[0]), append(column.median, q[1]), append(column.q95, q[2])
	column.pit = append(column.pit, pit)
}

// step advances the filters, and returns the sd of their log increments.
func (e *ensemble) step() float64 {
	var increments []float64
	for _, filter := range e.filters {
		_ = filter.Step() // a filter that fails has no weight from then on
		for lane := range lanes {
			if isFinite(filter.LogLikelihood(lane)) {
				increments = append(increments, filter.Report(lane).LogIncrement)
			}
		}
	}
	if len(increments) < 2 {
		return math.MaxFloat64
	}
	return stat.StdDev(increments, nil)
}
