package pgibbs

import (
	"context"
	"errors"
	"math"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/cycle"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// What the updates move.
const thePath, theParameters = "the path", "parameters"

// A sweep is the cycle.Update that renews the path by conditional SMC. It comes
// first, as it reads the parameters that the last iteration settled.
type sweep[S any] struct {
	chains.Saver
	chain *sampler[S]
}

func (*sweep[S]) About() cycle.About {
	return cycle.About{Moves: thePath, Given: "the parameters", Essential: true}
}

func (*sweep[S]) Schedule(int)    {}
func (*sweep[S]) Guess([]float64) {}

// Work goes by the run's particles, where a pilot has fewer.
func (s *sweep[S]) Work() float64 {
	return sweeps.Work(max(s.chain.design.Sweep.Particles, s.chain.sweeper.Chain.Options().Particles))
}

func (s *sweep[S]) Run(ctx context.Context, key random.Key, _ *random.Stream, _ bool) error {
	if !s.chain.design.Sweeps { // the path follows from the parameters, and is only saved
		return nil
	}
	return s.chain.blame(s.chain.sweeper.Draw(ctx, key))
}

// A block is the cycle.Update that moves some parameters on their conditional, and the
// path with them. Blocks that hold different things fixed interweave (Yu and Meng, 2011).
type block[S any] struct {
	move.Move
	ssm.Conditional[S]
	about cycle.About
	cost  float64
	chain *sampler[S]
	state *move.State
	// ctx is that of Run, and last the block's values at the last evaluation.
	ctx    context.Context
	last   []float64
	before []move.Tally
}

func (s *sampler[S]) newBlock(conditional ssm.Conditional[S], particles int) *block[S] {
	described := conditional.Block()
	b := &block[S]{Conditional: conditional, cost: described.Cost, chain: s, about: cycle.About{
		Moves: theParameters, Given: described.Given, Parameters: described.Parameters, Essential: described.Essential,
	}}
	if described.OneOfMany {
		b.about.Peers = s.design.series - 1
	}
	d := len(described.Parameters)
	b.state = move.NewState(b, d, s.lanes, described.Smooth)
	// A block that moves the path may make a statement invalid by a path that the model itself rules out.
	if described.Essential {
		b.state.Tallies = s.tallies
	}
	// Effort that went by a block's own cost would grow with the number of a panel's groups.
	cost := described.Cost * float64(1+b.about.Peers)
	if !described.Smooth {
		// A walk needs about three steps for each dimension to forget its start. It
		// gets them if they cost no more than a few particles.
		const budget = 6
		b.Move = move.NewMetropolis(b.state, move.MetropolisOptions{Repeats: max(int(min(budget/cost, float64(4*d+2))), d, 2)})
		return b
	}
	// Below a cheap cost, short steps are worth their higher acceptance. Long steps
	// may cost longBudget, and are at most longEach for each parameter but one.
	const cheap, longBudget, longEach = 0.05, 1.5, 4
	options := move.HMCOptions{Dense: d, Acceptance: 0.8, MostSteps: 8, Overhead: 3, Conditional: true}
	if s.design.Sweeps {
		options.Overhead = sweeps.Work(particles) / cost
	}
	if cost < cheap {
		options.Acceptance = 0.95
	}
	if described.Essential {
		options.MostSteps, options.LongSteps = 48, int(min(longBudget/cost, float64(longEach*(d-1))))
	}
	b.Move = move.NewHMC(b.state, options)
	return b
}

func (b *block[S]) About() cycle.About { return b.about }
func (b *block[S]) Work() float64      { return b.cost * (1 + b.Cost()) }

func (b *block[S]) Guess(deviations []float64) {
	own := bylane.Table(b.state.Dimension, b.state.Lanes)
	bylane.Gather(own, deviations, b.about.Parameters, b.state.Lanes)
	b.Move.Guess(own)
}

func (b *block[S]) Run(ctx context.Context, _ random.Key, rng *random.Stream, drawing bool) error {
	path, free, at := b.chain.sweeper.Chain.Path(), b.chain.Free, b.state.Current
	b.ctx = ctx
	bylane.Gather(at.X, free, b.about.Parameters, b.state.Lanes)
	b.Hold(path, free, at.LogDensity, at.Gradient)
	if hmc, ok := b.Move.(*move.HMC); ok {
		if bounded, ok := b.Conditional.(interface{ Widths() [][]float64 }); ok {
			hmc.Widths = bounded.Widths()
		}
	}
	if drawing {
		b.draw(rng)
	} else {
		b.Warm(rng)
	}
	b.Rebuild(path, free, at.X)
	bylane.Scatter(free, at.X, b.about.Parameters, b.state.Lanes)
	return nil
}

// draw tells the chains which parameters it could move, in place of counting its own divergences.
func (b *block[S]) draw(rng *random.Stream) {
	b.before = append(b.before[:0], b.state.Tallies...)
	b.Draw(rng)
	for lane, before := range b.before {
		if b.state.Tallies[lane].Divergent == before.Divergent {
			for _, k := range b.about.Parameters {
				b.chain.reached[k*b.state.Lanes+lane] = true
			}
		}
		b.state.Tallies[lane].Divergent = before.Divergent
	}
}

// Evaluate implements move.Target.
func (b *block[S]) Evaluate(values, logDensity, gradient []float64) {
	b.last = values
	if b.ctx.Err() != nil { // which cuts a trajectory short
		kernel.Fill(logDensity, math.Inf(-1))
		return
	}
	b.Conditional.Evaluate(values, logDensity, gradient)
}

// Explain implements move.Explainer: a small filter has the model say what is wrong.
func (b *block[S]) Explain(lane int) string {
	if !b.about.Essential {
		return ""
	}
	d, lanes := b.chain.design, b.state.Lanes
	free := bylane.Append(bylane.Table(len(b.chain.Free)/lanes, 1)[:0], b.chain.Free, lane, lanes)
	bylane.Scatter(free, bylane.Append(nil, b.last, lane, lanes), b.about.Parameters, 1)
	if err := initial.Explain(b.ctx, d.model, initial.Constrain(d.model.Prior(1), free)); errors.Is(err, ssm.ErrNotANumber) {
		return err.Error()
	}
	return "in the density of its chain's path."
}
