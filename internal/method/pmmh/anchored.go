package pmmh

import (
	"context"
	"encoding/gob"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// Method returns chains that start at the pilot's weighted draws, and mostly propose afresh from its mixture.
// Each group of them spreads its filters over that many threads.
func (a *Anchor[S]) Method(filter smc.Options, threads int) (chains.Method, error) {
	// The starts are nearly draws from the posterior, so warm-up only lets the filters' noise settle.
	const warmup = 8
	measurer, err := ssm.MeasurerOf(a.filtered.Shape(), a.filtered.Batch(1))
	if err != nil {
		return chains.Method{}, err
	}
	filter.Particles, filter.Lanes = a.Particles, 1
	return chains.Method{
		Parameters: a.model.Prior(1).Names(), States: measurer.Names(), Steps: a.model.Steps(), Warmup: warmup,
		Bytes: func(lanes int) float64 { return float64(min(lanes, threads)) * Bytes(a.filtered, filter) },
		New: func(lanes, _ int) (chains.Sampler, error) {
			filters, err := newSpread(a.filtered, filter, lanes, threads)
			if err != nil {
				return nil, err
			}
			posterior := marginal.NewPosterior(a.model.Prior(lanes), filters, lanes)
			mover := move.NewStudent(posterior.State, new(move.NewMix()))
			mover.Tallied = true
			return &anchored[S]{posterior, a, filters, mover}, nil
		},
	}, nil
}

type anchored[S any] struct {
	*marginal.Posterior
	anchor  *Anchor[S]
	filters *spread[S]
	mover   *move.Student
}

func (s *anchored[S]) Start(ctx context.Context, key random.Key) error {
	const mostTries = 100 // an estimate may be zero
	at, starts := s.State.Current, s.anchor.starts
	for range mostTries {
		key.Block++
		err := s.Iterate(ctx, key, func(rng *random.Stream) {
			for lane, u := range rng.Uniforms(s.State.Lanes) {
				if !possible(at.LogDensity[lane]) {
					bylane.Set(at.X, lane, s.State.Lanes, starts[int(u*float64(len(starts)))])
				}
			}
			s.placed()
			s.State.Reestimate(new(move.Noise))
		})
		if err != nil || s.Stranded() == nil {
			return err
		}
	}
	return s.Stranded()
}

func (s *anchored[S]) placed() {
	s.Placed()
	for lane := range s.State.Lanes {
		s.mover.Use(lane, s.anchor.mixture)
	}
}

func (s *anchored[S]) Warm(ctx context.Context, key random.Key) error {
	s.mover.Turn = int(key.Block)
	return s.Iterate(ctx, key, s.mover.Move)
}

func (s *anchored[S]) Draw(ctx context.Context, key random.Key) error {
	s.mover.Turn = int(key.Block)
	return s.Record(ctx, key, s.mover.Move)
}

func (s *anchored[S]) saver() chains.Saver {
	return move.Savers{s.State, chains.PathTables(s.filters.path, s.filters.columns, s.State.Lanes)}
}

func (s *anchored[S]) Save(group int, to *gob.Encoder) error { return s.saver().Save(group, to) }

func (s *anchored[S]) Load(group int, from *gob.Decoder) error {
	err := s.saver().Load(group, from)
	s.placed()
	return err
}
