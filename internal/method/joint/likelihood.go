package joint

import (
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// An Integrator integrates the states out by importance sampling (Durbin and Koopman, 1997). It serves one goroutine.
type Integrator struct {
	*group
	rng *random.Stream
}

// NewIntegrator returns one whose approximation is about the most probable path at some free parameters.
// It serves all parameters without bias, and those nearby with little noise.
func NewIntegrator(ctx context.Context, posterior *whiten.Posterior, prior ssm.Prior, free []float64) *Integrator {
	p := newPilot(ctx, posterior, prior, Options{})
	in := &Integrator{p.group, p.rng}
	in.set(free)
	if p.Innovations > 0 {
		p.path = clone(p.density.Unwhitened(p.x))
		p.climb()
	}
	return in
}

func (in *Integrator) set(free []float64) {
	for k, value := range free {
		kernel.Fill(in.x[k*Lanes:][:Lanes], value)
	}
}

// LogDensity estimates the log of the prior times the likelihood at free parameters, from at
// least that many draws. They come in opposite pairs, and one key gives a smooth function.
func (in *Integrator) LogDensity(free []float64, draws int, key random.Key) float64 {
	in.set(free)
	in.rng.Reset(key)
	innovations := in.innovations()
	var logWeights []float64
	for len(logWeights) == 0 || len(logWeights) < draws && in.Innovations > 0 {
		logQ := slices.Repeat([]float64{-float64(in.Innovations) / 2 * math.Log(2*math.Pi)}, Lanes)
		copy(innovations, in.rng.Normals(len(innovations)))
		for k := range innovations {
			if k%2 == 1 {
				innovations[k] = -innovations[k-1]
			}
			logQ[k%Lanes] -= innovations[k] * innovations[k] / 2
		}
		in.density.Evaluate(in.x, in.logDensity, nil)
		for lane, logDensity := range in.logDensity {
			logWeights = append(logWeights, logDensity-logQ[lane])
		}
	}
	_, logSum := importance.Normalise(logWeights)
	return logSum - kernel.Log(float64(len(logWeights)))
}
