package pgibbs

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A sampler runs the chains of some lanes. It implements chains.Sampler.
type sampler[S any] struct {
	*parameters
	design  *Design[S]
	sweeper *sweeps.Sweeper[S]
	updates []*update[S]
	warmup  int
	// free has a row of lanes for each parameter.
	free, reported []float64
	tally          tally
	rng            *random.Stream
}

// A sweeping sampler also has update rates.
type sweeping[S any] struct{ *sampler[S] }

func (s sweeping[S]) CountStays(counts []int) { s.sweeper.CountStays(counts) }

// parameters gives a batch the values of free parameters.
type parameters struct {
	lanes            int
	prior            ssm.Prior
	batch            ssm.Parametric
	values, logPrior []float64
}

func (p *parameters) set(free []float64) {
	p.prior.Constrain(p.values, p.logPrior, free)
	p.batch.SetParameters(p.values)
}

func (d *Design[S]) newSampler(particles, lanes, warmup int) (*sampler[S], error) {
	sweep := d.Sweep
	if sweep.Particles, sweep.Lanes = particles, lanes; !d.Sweeps {
		sweep.Particles = 2
	}
	sweeper, err := sweeps.NewSweeper(d.swept, sweep)
	if err != nil {
		return nil, err
	}
	prior, batch := d.model.Prior(lanes), sweeper.Chain.Batch()
	size := prior.Dimension()
	s := &sampler[S]{
		parameters: &parameters{lanes, prior, batch.(ssm.Parametric), bylane.Table(size, lanes), bylane.Table(1, lanes)},
		design:     d, sweeper: sweeper, free: bylane.Table(size, lanes), reported: bylane.Table(len(d.parameters), lanes),
		tally: newTally(size, lanes), rng: random.NewLanes(lanes, random.Key{}),
	}
	for k, conditional := range conditionals(batch, s.parameters) {
		s.updates = append(s.updates, s.newUpdate(conditional, d.Sweeps && !d.unhindered[k]))
	}
	s.schedule(warmup)
	return s, nil
}

// schedule begins a warm-up of that many iterations.
func (s *sampler[S]) schedule(warmup int) {
	s.warmup = warmup
	for _, u := range s.updates {
		u.proposal.schedule(warmup)
	}
}

func (s *sampler[S]) Start(ctx context.Context, key random.Key) error {
	problem, err := initial.ByFilter(s.design.model, s.design.asked.Init)
	if err != nil {
		return err
	}
	// Gradients climb the rest of the way far more cheaply than the search would.
	if !slices.ContainsFunc(s.updates, func(u *update[S]) bool { return u.Essential && !u.Smooth }) {
		problem.MostRounds = max(searchedValues/(s.design.model.Steps()*max(s.design.model.Shape().Columns, 1)*max(s.prior.Dimension(), 1)), leastRounds)
	}
	found, err := initial.Find(ctx, problem, s.lanes, key)
	if err != nil {
		return err
	}
	copy(s.free, found.Free)
	s.set(s.free)
	if s.design.model.Shape().Columns > 0 {
		if err := s.sweeper.Start(ctx, key); err != nil {
			return s.blame(err)
		}
	}
	s.guess(found.Spread)
	return nil
}

// guess gives the proposals a first shape, from rough standard deviations.
func (s *sampler[S]) guess(deviations []float64) {
	for _, u := range s.updates {
		u.hold(s.sweeper.Chain.Path(), s.free)
		u.proposal.guess(rowsOf(deviations, u.Parameters, s.lanes))
	}
	s.set(s.free)
}

// The search for starts takes as many rounds as this over the number of states
// at all times, and of parameters.
const searchedValues, leastRounds = 8000, 3

func (s *sampler[S]) Warm(ctx context.Context, key random.Key) error {
	return s.iterate(ctx, key, int(key.Block))
}

func (s *sampler[S]) Draw(ctx context.Context, key random.Key) error {
	return s.iterate(ctx, key, afterWarmup)
}

// afterWarmup takes the place of an iteration's number within warm-up.
const afterWarmup = -1

func (s *sampler[S]) iterate(ctx context.Context, key random.Key, warming int) error {
	if s.design.Sweeps {
		if err := s.sweeper.Draw(ctx, key); err != nil {
			return s.blame(err)
		}
	}
	key.Part++
	s.rng.Reset(key)
	// An update that does not pay at the posterior may be the only way to reach it.
	early := warming != afterWarmup && warming < s.warmup/2
	for k, u := range s.updates {
		if early || !s.design.dropped[k] {
			u.run(s.sweeper.Chain.Path(), s.free, s.rng, warming)
		}
	}
	s.set(s.free)
	return nil
}

// blame adds to a chain's failure the parameters that it had.
func (s *sampler[S]) blame(err error) error {
	failure, ok := errors.AsType[*ssm.Failure](err)
	for lane := 0; ok && lane < s.lanes && len(s.design.parameters) > 0; lane++ {
		if own, ok := errors.AsType[*ssm.Failure](s.sweeper.Chain.Err(lane)); ok && own.Time == failure.Time {
			return fmt.Errorf("with %s: %w", initial.Describe(s.prior, s.values, lane, s.lanes), own)
		}
	}
	return err
}

func (s *sampler[S]) Parameters() []float64 {
	s.prior.Report(s.reported, s.values)
	return s.reported
}

func (s *sampler[S]) Path() [][]float64 { return s.sweeper.Path() }

func (s *sampler[S]) eachPart(visit func(chains.Saver) error) error {
	parts := []chains.Saver{s.sweeper, chains.Tables[float64]{Lanes: s.lanes, All: [][]float64{s.free, s.tally.proposed, s.tally.invalid, s.tally.example}}}
	for _, u := range s.updates {
		parts = append(parts, u.proposal)
	}
	for _, part := range parts {
		if err := visit(part); err != nil {
			return err
		}
	}
	return nil
}

func (s *sampler[S]) Save(group int, to *gob.Encoder) error {
	return s.eachPart(func(part chains.Saver) error { return part.Save(group, to) })
}

func (s *sampler[S]) Load(group int, from *gob.Decoder) error {
	err := s.eachPart(func(part chains.Saver) error { return part.Load(group, from) })
	s.set(s.free)
	return err
}
