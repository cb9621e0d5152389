package pmmh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/panel"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A group is one series of a panel, in some chains. It holds one filter's estimate of its
// likelihood, with that filter's path, and is the move.Target of its own parameters.
type group[S any] struct {
	panel.Member[S]
	estimator *estimator[S]
	prior     ssm.Prior
	lanes     int
	// own moves the rows of the whole that are the group's alone. Its State is nil if there are none.
	own block
	// whole is where the chains are, and path is the group's part of their paths.
	whole []float64
	path  ssm.States[S]
	// held are the log-likelihoods that the chains hold, and chosen those of the estimator's paths.
	held, chosen, fresh, sums []float64
	// free and values are the series' parameters at the last evaluation, and current are some that were valid.
	free, values, current, logPrior []float64
	noise                           move.Noise

	// These belong to the iteration that is running, as Evaluate can take or return none of them.
	ctx          context.Context
	key          random.Key
	err          error
	rng, choices *random.Stream
}

// begin gives the group random numbers of its own for an iteration.
func (g *group[S]) begin(ctx context.Context, key random.Key, index int) {
	key.Part += uint64(index+1) << 42
	g.ctx, g.key, g.err = ctx, key, nil
	g.rng.Reset(key)
	key.Part++
	g.choices.Reset(key)
}

// place takes the series' parameters from a table of the whole's.
func (g *group[S]) place(whole []float64) {
	bylane.Gather(g.free, whole, g.Rows, g.lanes)
	g.constrain()
}

func (g *group[S]) constrain() {
	g.prior.Constrain(g.values, g.logPrior, g.free)
	for lane, logPrior := range g.logPrior {
		if possible(logPrior) {
			bylane.Copy(g.current, g.values, lane, g.lanes)
		}
	}
}

// estimate runs a filter. The model is never shown what its prior rules out.
func (g *group[S]) estimate() {
	g.key.Part += 1 << 24
	if g.err == nil {
		g.err = cmp.Or(g.estimator.Evaluate(g.ctx, g.fresh, g.current, g.key), g.ctx.Err())
	}
	for lane, logPrior := range g.logPrior {
		if g.err != nil || !possible(logPrior) {
			g.fresh[lane] = math.Inf(-1)
		}
	}
}

// Evaluate implements move.Target.
func (g *group[S]) Evaluate(x, logDensity, _ []float64) {
	for k, row := range g.own.rows {
		copy(g.free[slices.Index(g.Rows, row)*g.lanes:][:g.lanes], x[k*g.lanes:])
	}
	g.constrain()
	g.estimate()
	for lane := range g.lanes {
		logDensity[lane] = g.logPrior[lane] + g.fresh[lane]
	}
}

// Accept implements move.Acceptor.
func (g *group[S]) Accept(lane int) {
	g.choose(lane)
	g.keep(lane)
}

// Explain implements move.Explainer.
func (g *group[S]) Explain(lane int) string { return g.failure(lane).Error() }

func (g *group[S]) failure(lane int) error {
	return fmt.Errorf("in the group %q, %w", g.Name, cmp.Or(g.estimator.Err(lane), errors.New("the prior rules its parameters out")))
}

// choose makes the last filter a chain's candidate, and keep makes the candidate its own.
func (g *group[S]) choose(lane int) {
	g.estimator.Accept(lane)
	g.chosen[lane] = g.fresh[lane]
}

func (g *group[S]) keep(lane int) {
	g.held[lane] = g.chosen[lane]
	copyPath(g.path.From(lane), g.lanes, g.estimator.path.From(lane), g.lanes, g.estimator.columns)
}

// moveOwn makes one proposal for the group's own parameters.
func (g *group[S]) moveOwn(warms bool) {
	if g.own.State == nil {
		return
	}
	g.place(g.whole)
	for lane := range g.lanes {
		g.own.Current.LogDensity[lane] = g.logPrior[lane] + g.held[lane]
	}
	g.own.move(g.whole, g.rng, warms)
}

// renew replaces the estimates by fresh ones that are above zero. That is for warm-up only.
func (g *group[S]) renew() {
	g.place(g.whole)
	g.estimate()
	for lane, fresh := range g.fresh {
		if possible(fresh) {
			g.Accept(lane)
		}
	}
}

// extend sets sums to those of the held estimate and of fresh ones, which are that many in all. It measures their noise.
func (g *group[S]) extend(filters int) {
	g.place(g.whole)
	copy(g.sums, g.held)
	var before [kernel.Width]float64
	for k := 1; k < filters; k++ {
		g.estimate()
		for lane, fresh := range g.fresh {
			if g.sums[lane] = logSum(g.sums[lane], fresh); k > 1 {
				g.noise.Add(before[lane], fresh)
			}
			before[lane] = fresh
		}
	}
}

// propose sets sums to those of that many fresh estimates at other parameters, and chooses one of them in proportion.
func (g *group[S]) propose(whole []float64, filters int) {
	g.place(whole)
	kernel.Fill(g.sums, math.Inf(-1))
	for range filters {
		g.estimate()
		for lane, u := range g.choices.Uniforms(g.lanes) {
			if g.sums[lane] = logSum(g.sums[lane], g.fresh[lane]); u < kernel.Exp(g.fresh[lane]-g.sums[lane]) {
				g.choose(lane)
			}
		}
	}
}

// logSum adds an estimate to a sum, given their logarithms. One that is not a number counts as zero.
func logSum(sum, estimate float64) float64 {
	if !possible(estimate) {
		return sum
	}
	return kernel.LogSum(sum, estimate)
}

func possible(logDensity float64) bool { return logDensity > math.Inf(-1) }

// A block is a move on some rows of the whole.
type block struct {
	*move.State
	rows  []int
	mover *move.Metropolis
}

func newBlock(target move.Target, rows []int, lanes, turns int, options move.MetropolisOptions) block {
	if len(rows) == 0 {
		return block{}
	}
	state := move.NewState(target, len(rows), lanes, false)
	b := block{state, rows, move.NewMetropolis(state, options)}
	b.mover.Schedule(turns)
	return b
}

// move takes the chains from a table of the whole, whose Current.LogDensity has been set, and puts them back.
func (b block) move(whole []float64, rng *random.Stream, warms bool) {
	bylane.Gather(b.Current.X, whole, b.rows, b.Lanes)
	if warms {
		b.mover.Warm(rng)
	} else {
		b.mover.Draw(rng)
	}
	bylane.Scatter(whole, b.Current.X, b.rows, b.Lanes)
}
