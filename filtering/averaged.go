package filtering

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// Averaging configures PredictAveraged, whose memory is the product of these four counts.
type Averaging struct {
	Seed uint64
	// Parameters holds draws θ_k, as an ssm.Parametric of one lane takes them. Each gets a filter.
	Parameters [][]float64
	Particles  int
	// Only the first Steps times and Columns observed columns are predicted.
	Steps, Columns int
}

// PredictAveraged gives one-step predictions that allow for unknown parameters: the mean over k of
// p(y_t | y_1, ..., y_{t-1}, θ_k). A filter that fails adds nothing to later times, and the predictions
// end when none is left. noise is the median, over time, of the sd between the filters of their
// log-likelihood increments: above 1 or so, they are too small to be trusted.
func PredictAveraged[S any](model ssm.Model[S], o Averaging) (columns []Predictions, noise float64, err error) {
	filter, err := smc.NewFilter(model, smc.Options{Particles: o.Particles})
	if err != nil {
		return nil, 0, err
	}
	p, err := predictorOf(filter.Batch(), model.Shape().Width(), o.Particles, random.Key{Seed: o.Seed, Purpose: purpose.AveragedPredictions})
	if err != nil {
		return nil, 0, err
	}
	columns = p.newPredictions()[:min(o.Columns, len(p.names))]
	// For each time, the draws of each column and the increments, from all filters.
	var draws [][][]float64
	var increments [][]float64
	for k, parameters := range o.Parameters {
		p.key.Chain = uint64(k)
		filter.SetParameters(parameters)
		filter.Restart(random.Key{Seed: o.Seed, Purpose: purpose.AveragedFilters, Chain: uint64(k)})
		for t := range min(o.Steps, model.Steps()) {
			if t == len(draws) {
				draws, increments = append(draws, make([][]float64, len(columns))), append(increments, nil)
			}
			for c, values := range p.simulate(t)[:len(columns)] {
				draws[t][c] = append(draws[t][c], values...)
			}
			if filter.Step() != nil || p.followFilter(filter) != nil {
				break
			}
			increments[t] = append(increments[t], filter.Report(0).LogIncrement)
		}
	}
	latest, sds := make([]Prediction, len(columns)), make([]float64, len(draws))
	for t := range draws {
		p.describe(t, draws[t], latest)
		recordPredictions(columns, latest)
		sds[t] = math.Inf(1)
		if len(increments[t]) > 1 {
			sds[t] = stat.StdDev(increments[t], nil)
		}
	}
	if len(sds) == 0 {
		return columns, math.Inf(1), nil
	}
	slices.Sort(sds)
	return columns, sds[len(sds)/2], nil
}
