package smc

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// Time returns the number of steps taken.
func (f *Filter[S]) Time() int { return f.time }

// Batch returns the model's worker, for setting what varies between runs. As
// the other threads' workers would not see that, the filter then does without
// them: SetParameters reaches them all.
func (f *Filter[S]) Batch() ssm.Batch[S] {
	if f.spread != nil {
		f.spread.dismiss()
	}
	return f.mover.Batch
}

// SetParameters gives a model with parameters their values: see ssm.Parametric.
func (f *Filter[S]) SetParameters(values []float64) {
	for k := range f.Threads() {
		if batch, ok := f.workerAt(k).mover.Batch.(ssm.Parametric); ok {
			batch.SetParameters(values)
		}
	}
}

// States returns the particles of the last step. They are weighted.
func (f *Filter[S]) States() ssm.States[S] { return f.states }

// Measure returns what measurer shows of the particles of the last step.
func (f *Filter[S]) Measure(measurer ssm.Measurer[S]) [][]float64 {
	return measurer.Measure(f.time-1, f.states, f.previous, f.Ancestors())
}

// Weights returns the particles' weights, scaled so that each chain's largest is about 1.
func (f *Filter[S]) Weights() []float64 { return f.whole().Values() }

// WeightSum returns the sum of one chain's Weights.
func (f *Filter[S]) WeightSum(lane int) float64 { return f.whole().Sum(lane) }

// LogWeights returns the weights' logarithms, up to a constant for each chain.
// Unlike Weights they never underflow.
func (f *Filter[S]) LogWeights() []float64 { return f.logWeights }

// Mean returns the weighted mean of a function of one chain's first column.
func (f *Filter[S]) Mean(lane int, of func(S) float64) float64 {
	sum, states, weights := 0., f.states.Column(0), f.Weights()
	for k := lane; k < len(weights); k += len(f.chains) {
		if weights[k] > 0 {
			sum += weights[k] * of(states[k])
		}
	}
	return sum / f.weights.Sum(lane)
}

// Report describes one chain's last step.
func (f *Filter[S]) Report(lane int) Report { return f.chains[lane].Report }

// CollapsedBelow returns the ESS under which a population of that size has
// collapsed: nearly all its particles are wasted, and only a handful are left.
func CollapsedBelow(particles int) float64 { return min(float64(particles)/50, 5) }

// LogLikelihood returns the sum of a chain's log increments. Its exponential
// is an unbiased estimate of the current target's normalising constant.
func (f *Filter[S]) LogLikelihood(lane int) float64 { return f.chains[lane].logLikelihood }

// Err returns the *ssm.Failure that ended a chain, or nil. Without the cost of
// an explanation, LogLikelihood is -Inf after zero weights and NaN after NaN.
func (f *Filter[S]) Err(lane int) error { return f.failures.Err(lane) }

// Ancestors returns the position of each particle's parent, or nil if the last
// step did not resample, so that every particle has its parent's position.
func (f *Filter[S]) Ancestors() []int {
	if !slices.ContainsFunc(f.chains, func(c chain) bool { return c.Resampled }) {
		return nil
	}
	return f.ancestors
}

var errNoParticles = errors.New("the filter has no particles before its first step")

// Draw fills whole rows of positions with independent draws from the weights.
// The stream must have the filter's lanes.
func (f *Filter[S]) Draw(positions []int, rng *random.Stream) error {
	switch lanes := len(f.chains); {
	case f.time == 0:
		return errNoParticles
	case len(positions)%lanes != 0 || rng.Lanes() != lanes:
		return fmt.Errorf("%d positions and a stream of %d lanes do not suit a filter of %d lanes", len(positions), rng.Lanes(), lanes)
	case len(positions) > 0:
		f.whole().Resample(resample.Multinomial, positions, rng)
	}
	return nil
}

var errNoPaths = errors.New("the filter does not keep Paths")

// TraceBack writes into path, which has a row for each step taken, the history
// of one particle of each chain.
func (f *Filter[S]) TraceBack(path ssm.States[S], positions []int) error {
	if f.options.Keep&Paths == 0 {
		return errNoPaths
	}
	if f.time == 0 || path.Len() < f.time*len(f.chains) {
		return fmt.Errorf("a path of %d elements cannot be traced after %d steps of %d lanes", path.Len(), f.time, len(f.chains))
	}
	for _, position := range positions {
		if position < 0 || position >= f.states.Len() {
			return fmt.Errorf("there is no particle at position %d", position)
		}
		f.tree.trace(path, position)
	}
	return nil
}

// DrawPaths is TraceBack from a particle drawn by weight in each chain.
func (f *Filter[S]) DrawPaths(path ssm.States[S]) error {
	if f.time == 0 {
		return errNoParticles
	}
	var positions [mostLanes]int
	f.whole().Draw(positions[:len(f.chains)], f.rng.Uniforms(len(f.chains)))
	return f.TraceBack(path, positions[:len(f.chains)])
}

// DistinctAncestors returns, for each time so far, how many of its particles
// have descendants in one chain today. Where it is 1, all paths coincide.
// It is nil unless the filter keeps Lineages or Paths.
func (f *Filter[S]) DistinctAncestors(lane int) []int {
	if f.tree == nil {
		return nil
	}
	return f.tree.widths(lane)
}
