// Package marginal is MCMC on the parameters alone, with the states integrated
// out by a filter. The filter may be exact, or give an unbiased estimate: the
// chain's target is the posterior either way.
package marginal

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A Filter gives the likelihood of each lane, and the path of each lane.
type Filter interface {
	initial.Likelihood
	move.Acceptor
	// Paths returns, as from MeasurePath, a path for each chain, which is at values.
	Paths(values []float64, key random.Key) [][]float64
}

// A Posterior is the move.Target of a prior and a filter, with some chains on it.
// It has the methods of a chains.Sampler that do not move them.
type Posterior struct {
	State  *move.State
	prior  ssm.Prior
	filter Filter
	rng    *random.Stream
	// These belong to the Iterate that is running, as Evaluate can take or return none of them.
	ctx context.Context
	key random.Key
	err error
	// values are the parameters at the last evaluation, and current those of the chains.
	values, current, logPrior, reported []float64
	paths                               [][]float64
}

// partsEach keeps evaluations apart, as a filter counts up from the Part that it is given.
const partsEach = 1 << 24

// NewPosterior returns 1 or 8 chains, whose prior and filter have that many lanes.
func NewPosterior(prior ssm.Prior, filter Filter, lanes int) *Posterior {
	d := prior.Dimension()
	p := &Posterior{
		prior: prior, filter: filter, rng: random.NewLanes(lanes, random.Key{}),
		values: bylane.Table(d, lanes), current: bylane.Table(d, lanes),
		logPrior: bylane.Table(1, lanes), reported: bylane.Table(len(prior.Names()), lanes),
	}
	p.State = move.NewState(p, d, lanes, false)
	kernel.Fill(p.State.Current.LogDensity, math.Inf(-1))
	return p
}

// Evaluate implements move.Target.
func (p *Posterior) Evaluate(free, logDensity, _ []float64) {
	p.prior.Constrain(p.values, p.logPrior, free)
	for lane, logPrior := range p.logPrior {
		if math.IsInf(logPrior, -1) { // the model is never shown what its prior rules out
			bylane.Copy(p.values, p.current, lane, len(p.logPrior))
		}
	}
	p.key.Part += partsEach
	if p.err == nil {
		p.err = cmp.Or(p.filter.Evaluate(p.ctx, logDensity, p.values, p.key), p.ctx.Err())
	}
	for lane, logPrior := range p.logPrior {
		switch {
		case p.err != nil:
			logDensity[lane] = math.Inf(-1)
		case math.IsNaN(logPrior):
			logDensity[lane] += math.Inf(-1)
		default:
			logDensity[lane] += logPrior
		}
	}
}

// Accept implements move.Acceptor.
func (p *Posterior) Accept(lane int) {
	bylane.Copy(p.current, p.values, lane, len(p.logPrior))
	p.filter.Accept(lane)
}

// Explain implements move.Explainer.
func (p *Posterior) Explain(lane int) string { return p.failure(lane).Error() }

func (p *Posterior) failure(lane int) error {
	return fmt.Errorf("with %s, %w", initial.Describe(p.prior, p.values, lane, len(p.logPrior)), p.filter.Err(lane))
}

// Iterate calls a function that moves the chains. Its random numbers come from the
// key's Part, and those of each evaluation from the parts after that.
func (p *Posterior) Iterate(ctx context.Context, key random.Key, moves func(*random.Stream)) error {
	p.ctx, p.key, p.err = ctx, key, nil
	p.rng.Reset(key)
	moves(p.rng)
	return p.err
}

// Record is Iterate, and then finds each chain's path.
func (p *Posterior) Record(ctx context.Context, key random.Key, moves func(*random.Stream)) error {
	if err := p.Iterate(ctx, key, moves); err != nil {
		return err
	}
	p.key.Part += partsEach
	p.paths = p.filter.Paths(p.current, p.key)
	return nil
}

// Placed must be called once State.Current.X has been set by other means than a move.
func (p *Posterior) Placed() { p.prior.Constrain(p.current, p.logPrior, p.State.Current.X) }

// Reestimate is move.State.Reestimate, which also gives placed chains their first likelihood.
func (p *Posterior) Reestimate(ctx context.Context, key random.Key, noise *move.Noise) error {
	return p.Iterate(ctx, key, func(*random.Stream) { p.State.Reestimate(noise) })
}

// StartFrom has place set a lane's State.Current.X, given a uniform value, until every chain has a likelihood: an estimate may be zero.
func (p *Posterior) StartFrom(ctx context.Context, key random.Key, place func(lane int, u float64)) error {
	const mostTries = 1000
	at := p.State.Current
	for range mostTries {
		key.Block++
		err := p.Iterate(ctx, key, func(rng *random.Stream) {
			for lane, u := range rng.Uniforms(p.State.Lanes) {
				if !(at.LogDensity[lane] > math.Inf(-1)) {
					place(lane, u)
				}
			}
			p.Placed()
			p.State.Reestimate(new(move.Noise))
		})
		if err != nil || !slices.Contains(at.LogDensity, math.Inf(-1)) {
			return err
		}
	}
	return errors.New("no filter found a path at the starting parameters")
}

// Stranded explains, after Reestimate, the first chain that has never had a likelihood.
func (p *Posterior) Stranded() error {
	if lane := slices.Index(p.State.Current.LogDensity, math.Inf(-1)); lane >= 0 {
		return fmt.Errorf("a chain could not start: %w", p.filter.Err(lane))
	}
	return nil
}

// Parameters implements chains.Sampler.
func (p *Posterior) Parameters() []float64 {
	p.prior.Report(p.reported, p.current)
	return p.reported
}

// Path implements chains.Sampler.
func (p *Posterior) Path() [][]float64 { return p.paths }

// Point implements evidence.Sampler.
func (p *Posterior) Point() (free, logDensity []float64) {
	return p.State.Current.X, p.State.Current.LogDensity
}

// Estimate implements evidence.Sampler.
func (p *Posterior) Estimate(ctx context.Context, free, logDensity []float64, key random.Key) error {
	return p.Iterate(ctx, key, func(*random.Stream) { p.Evaluate(free, logDensity, nil) })
}

// Tallies implements move.Tallier.
func (p *Posterior) Tallies() []move.Tally { return p.State.Tallies }

// A Sampler is the chains.Sampler that moves a Posterior's chains by one move.
type Sampler struct {
	*Posterior
	Move move.Move
	// Search returns the problem whose solution is the start.
	Search func() (initial.Problem, error)
	// Survey, if set, says where to start instead, and what modes to jump between.
	Survey *modes.Survey
	jumps  *move.Jumps
}

// Place puts the chains at their starting values. They must then be reestimated.
func (s *Sampler) Place(ctx context.Context, key random.Key) error {
	problem, err := s.Search()
	if err != nil {
		return err
	}
	found, err := initial.Find(ctx, problem, s.State.Lanes, key)
	if err != nil {
		return err
	}
	copy(s.State.Current.X, found.Free)
	s.Placed()
	s.Move.Guess(found.Spread)
	if s.Survey == nil {
		return nil
	}
	key.Purpose = purpose.Modes
	return s.Iterate(ctx, key, func(rng *random.Stream) { s.jumper().Scatter(s.Survey.Heavy(), rng) })
}

// Start implements chains.Sampler.
func (s *Sampler) Start(ctx context.Context, key random.Key) error {
	if err := s.Place(ctx, key); err != nil {
		return err
	}
	if err := s.Reestimate(ctx, key, new(move.Noise)); err != nil {
		return err
	}
	return s.Stranded()
}

func (s *Sampler) jumper() *move.Jumps {
	if s.jumps == nil {
		s.jumps = move.NewJumps(s.State, s.Survey.Mixture)
	}
	return s.jumps
}

// andJumps adds jumps to an iteration, if several peaks have any mass.
func (s *Sampler) andJumps(moves func(*random.Stream)) func(*random.Stream) {
	if !s.Survey.Several() {
		return moves
	}
	return func(rng *random.Stream) {
		moves(rng)
		s.jumper().Move(rng)
	}
}

// Warm implements chains.Sampler.
func (s *Sampler) Warm(ctx context.Context, key random.Key) error {
	return s.Iterate(ctx, key, s.andJumps(s.Move.Warm))
}

// Draw implements chains.Sampler.
func (s *Sampler) Draw(ctx context.Context, key random.Key) error {
	return s.Record(ctx, key, s.andJumps(s.Move.Draw))
}

// Save implements chains.Sampler.
func (s *Sampler) Save(group int, to *gob.Encoder) error {
	return move.Savers{s.State, s.Move}.Save(group, to)
}

// Load implements chains.Sampler.
func (s *Sampler) Load(group int, from *gob.Decoder) error {
	err := move.Savers{s.State, s.Move}.Load(group, from)
	s.Placed()
	return err
}
