package pmmh

import (
	"github.com/mote/mote/internal/marginal"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// Target returns a filter that keeps its paths, and about how much memory it
// takes, for a sampler that makes its own proposals.
func Target[S any](model ssm.Model[S], options smc.Options) (build func() (marginal.Target, error), bytes float64) {
	return func() (marginal.Target, error) { return newEstimator(model, options) },
		smc.Bytes(model, options) + min(frameBytes(model, options.Particles, options.Lanes), mostFrameBytes)
}
