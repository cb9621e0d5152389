package reuse

import (
	"context"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/internal/method/pmmh"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// Chains returns Metropolis-Hastings chains that start at the weighted points, and take their proposals from the mixture.
func (s *Sampler) Chains() (chains.Method, error) {
	measurer, err := ssm.MeasurerOf(s.model.Shape(), s.model.Batch(1))
	if err != nil {
		return chains.Method{}, err
	}
	var starts [][]float64
	for _, k := range importance.Resample(importance.Smoothed(s.LogWeights), len(s.points), 0.5) {
		starts = append(starts, s.points[k])
	}
	// The starts are nearly draws from the posterior, so warm-up only lets a filter's noise settle.
	const warmup = 16
	method := chains.Method{Parameters: s.model.Prior(1).Names(), States: measurer.Names(), Steps: s.model.Steps(), Warmup: warmup}
	proposals := 1
	newFilter := func(lanes int) (marginal.Filter, error) {
		return pmmh.NewFilter(s.model, smc.Options{Particles: s.Filters.Particles, Lanes: lanes})
	}
	method.Bytes = func(lanes int) float64 {
		return pmmh.Bytes(s.model, smc.Options{Particles: s.Filters.Particles, Lanes: lanes})
	}
	if solver, err := exact.Of(s.model); err == nil {
		newFilter = func(lanes int) (marginal.Filter, error) { return collapsed.NewFilter(solver, lanes), nil }
		proposals = 2 // as drawing a path costs as much
		method.Bytes = func(int) float64 { return collapsed.Bytes(solver) }
	}
	method.New = func(lanes, _ int) (chains.Sampler, error) {
		filter, err := newFilter(lanes)
		if err != nil {
			return nil, err
		}
		posterior := marginal.NewPosterior(s.model.Prior(lanes), filter, lanes)
		return &group{chains.Unsaved{}, posterior, move.NewStudent(posterior.State, new(move.NewMix())), s.mixture, starts, proposals}, nil
	}
	return method, nil
}

// A group is the chains.Sampler of some of the chains.
type group struct {
	// The chains mean nothing without the mixture, so they are never resumed.
	chains.Unsaved
	*marginal.Posterior
	mover   *move.Student
	mixture *student.Mixture
	starts  [][]float64
	// proposals is the number in an iteration.
	proposals int
}

func (g *group) Start(ctx context.Context, key random.Key) error {
	return g.StartFrom(ctx, key, func(lane int, u float64) {
		bylane.Set(g.State.Current.X, lane, g.State.Lanes, g.starts[int(u*float64(len(g.starts)))])
		g.mover.Use(lane, g.mixture)
	})
}

func (g *group) moves(rng *random.Stream) {
	for range g.proposals {
		g.mover.Move(rng)
	}
}

func (g *group) Warm(ctx context.Context, key random.Key) error { return g.Iterate(ctx, key, g.moves) }
func (g *group) Draw(ctx context.Context, key random.Key) error { return g.Record(ctx, key, g.moves) }
