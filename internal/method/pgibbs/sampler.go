package pgibbs

import (
	"context"
	"errors"
	"fmt"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/cycle"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A sampler runs the chains of some lanes. It implements chains.Sampler.
type sampler[S any] struct {
	*cycle.Cycle
	*parameters
	design   *Design[S]
	sweeper  *sweeps.Sweeper[S]
	reported []float64
	tallies  []move.Tally
	// reached says, for each parameter and chain, that some block has had a go at it in this iteration without diverging.
	reached []bool
	// smooth says that every parameter has a gradient.
	smooth bool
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
	options := d.Sweep
	options.Particles, options.Lanes = max(particles, 2), lanes
	sweeper, err := sweeps.NewSweeper(d.swept, options, d.plan)
	if err != nil {
		return nil, err
	}
	prior, batch := d.model.Prior(lanes), sweeper.Chain.Batch()
	size := prior.Dimension()
	s := &sampler[S]{
		parameters: &parameters{lanes, prior, batch.(ssm.Parametric), bylane.Table(size, lanes), bylane.Table(1, lanes)},
		Cycle:      cycle.New(size, lanes), design: d, sweeper: sweeper,
		reported: bylane.Table(len(d.parameters), lanes), tallies: make([]move.Tally, lanes), smooth: true,
		reached: make([]bool, size*lanes),
	}
	s.Settle, s.Dropped = func() { s.set(s.Free) }, d.dropped
	saver := move.Savers{sweeper, chains.Tables[move.Tally]{Lanes: lanes, All: [][]move.Tally{s.tallies}}}
	s.Updates = []cycle.Update{&sweep[S]{Saver: saver, chain: s}}
	for _, conditional := range conditionals(batch, s.parameters) {
		s.Updates = append(s.Updates, s.newBlock(conditional, particles))
		s.smooth = s.smooth && (conditional.Block().Smooth || !conditional.Block().Essential)
	}
	s.Schedule(warmup)
	return s, nil
}

func (s *sampler[S]) Start(ctx context.Context, key random.Key) error {
	problem, err := initial.ByFilter(s.design.model, s.design.asked.Init)
	if err != nil {
		return err
	}
	// Gradients climb the rest of the way far more cheaply than the search would.
	if s.smooth {
		size := s.design.model.Steps() * max(s.design.model.Shape().Columns, 1) * max(s.prior.Dimension(), 1)
		problem.MostRounds = max(searchedValues/size, leastRounds)
	}
	found, err := initial.Find(ctx, problem, s.lanes, key)
	if err != nil {
		return err
	}
	copy(s.Free, found.Free)
	for lane := 0; lane < s.lanes && s.design.Survey != nil; lane++ {
		bylane.Set(s.Free, lane, s.lanes, s.design.Survey.Peak(int(key.Chain)+lane))
	}
	s.Settle()
	s.Guess(found.Spread)
	if s.design.model.Shape().Columns == 0 {
		return nil
	}
	return s.blame(s.sweeper.Start(ctx, key))
}

// The search for starts takes as many rounds as this over the number of states
// at all times, and of parameters.
const searchedValues, leastRounds = 8000, 3

// blame adds to a chain's failure the parameters that it had.
func (s *sampler[S]) blame(err error) error { return s.blameAt(s.values, err) }

func (s *sampler[S]) blameAt(values []float64, err error) error {
	if failure, ok := errors.AsType[*ssm.Failure](err); ok && len(s.design.parameters) > 0 {
		return fmt.Errorf("with %s: %w", initial.Describe(s.prior, values, failure.Lane, s.lanes), err)
	}
	return err
}

// Draw counts an iteration as divergent if every block of some parameter diverged. One that
// holds something else fixed may well enter a neck that another cannot.
func (s *sampler[S]) Draw(ctx context.Context, key random.Key) error {
	clear(s.reached)
	err := s.Cycle.Draw(ctx, key)
	for lane := range s.tallies {
		for k := lane; k < len(s.reached) && err == nil; k += s.lanes {
			if !s.reached[k] {
				s.tallies[lane].Divergent++
				break
			}
		}
	}
	return err
}

func (s *sampler[S]) Parameters() []float64 {
	s.prior.Report(s.reported, s.values)
	return s.reported
}

func (s *sampler[S]) Path() [][]float64 { return s.sweeper.Path() }

func (s *sampler[S]) Tallies() []move.Tally { return s.tallies }
