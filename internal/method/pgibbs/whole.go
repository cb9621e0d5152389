package pgibbs

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/ssm"
)

// conditionals returns the batch's own, after one for the parameters that they leave out.
func conditionals[S any](batch ssm.Batch[S], p *parameters) (all []ssm.Conditional[S]) {
	if interweaver, ok := batch.(ssm.Interweaver[S]); ok {
		all = interweaver.Conditionals()
	}
	covered := make([]bool, p.prior.Dimension())
	for _, conditional := range all {
		block := conditional.Block()
		for _, k := range block.Parameters {
			covered[k] = covered[k] || block.Essential
		}
	}
	rest := &wholePath[S]{parameters: p, density: batch.(ssm.PathDensity[S]), free: bylane.Table(len(covered), p.lanes)}
	for k := range covered {
		if !covered[k] {
			rest.rows = append(rest.rows, k)
		}
	}
	if rest.rows == nil {
		return all
	}
	return slices.Concat([]ssm.Conditional[S]{rest}, all)
}

// wholePath is the conditional given the states, by the density of all of them.
type wholePath[S any] struct {
	*parameters
	density ssm.PathDensity[S]
	rows    []int
	path    ssm.States[S]
	free    []float64
}

func (w *wholePath[S]) Block() ssm.Block {
	return ssm.Block{Given: "the states", Parameters: w.rows, Essential: true, Cost: 1}
}

func (w *wholePath[S]) Hold(path ssm.States[S], free, logDensity, _ []float64) {
	w.path = path
	copy(w.free, free)
	w.evaluate(logDensity)
}

func (w *wholePath[S]) Evaluate(block, logDensity, _ []float64) {
	bylane.Scatter(w.free, block, w.rows, w.lanes)
	w.evaluate(logDensity)
}

func (w *wholePath[S]) evaluate(logDensity []float64) {
	w.set(w.free)
	w.density.LogDensity(logDensity, w.path)
	for lane, logPrior := range w.logPrior {
		logDensity[lane] += logPrior
		if math.IsInf(logPrior, -1) {
			logDensity[lane] = logPrior
		}
	}
}

func (w *wholePath[S]) Rebuild(_ ssm.States[S], _, _ []float64) {}
