package smc

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A Cloud is one chain's particles, apart from any filter. Two independent clouds
// of one size and time, put end to end, are a cloud of twice the size.
type Cloud[S any] struct {
	// States holds the inherited columns of one particle after another.
	States []S
	// LogWeights are scaled so that the mean weight is the estimate of the likelihood.
	LogWeights []float64
}

// Export appends one chain's particles to a cloud. Those of a failed chain weigh nothing.
func (f *Filter[S]) Export(cloud *Cloud[S], lane int) {
	columns, n, lanes := f.inherited, f.options.Particles, len(f.chains)
	start := len(cloud.States)
	cloud.States = slices.Grow(cloud.States, n*len(columns))[:start+n*len(columns)]
	for c, column := range columns {
		out, in := cloud.States[start+c:], f.states.Column(column)
		for i := range n {
			out[i*len(columns)] = in[i*lanes+lane]
		}
	}
	shift := f.chains[lane].logLikelihood - f.chains[lane].logSum + kernel.Log(float64(n))
	if f.failures.Cause(lane) != nil {
		shift = math.Inf(-1)
	}
	cloud.LogWeights = slices.Grow(cloud.LogWeights, n)
	for i := range n {
		cloud.LogWeights = append(cloud.LogWeights, f.logWeights[i*lanes+lane]+shift)
	}
}

// Import is Restart at a later time, from a cloud for each lane. The clouds must
// have the filter's number of particles, which then have no ancestry to keep.
func (f *Filter[S]) Import(clouds []*Cloud[S], time int, key random.Key) {
	f.Restart(key)
	f.time = time
	columns, n, lanes := f.inherited, f.options.Particles, len(f.chains)
	for lane, cloud := range clouds {
		for c, column := range columns {
			out := f.states.Column(column)
			for i := range n {
				out[i*lanes+lane] = cloud.States[i*len(columns)+c]
			}
		}
		for i, logWeight := range cloud.LogWeights[:n] {
			f.logWeights[i*lanes+lane] = logWeight
		}
		if !slices.ContainsFunc(cloud.LogWeights, func(logWeight float64) bool { return logWeight > math.Inf(-1) }) {
			f.failures.Note(time-1, lane, ssm.ErrZeroWeights, f.states, lane, f.states, lane)
			propagate.Level(f.logWeights, lane, lanes)
		}
		f.chains[lane].logSum = kernel.Log(float64(n))
	}
	f.settle(false)
}

// SetTrigger says when to resample from the next step on, for a sampler that
// decides step by step.
func (f *Filter[S]) SetTrigger(trigger Trigger) { f.options.Trigger = trigger }
