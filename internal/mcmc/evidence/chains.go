package evidence

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

const lanes = chains.GroupSize

// A Sampler's chains hold the log of the prior times the likelihood, or of an unbiased estimate of that.
type Sampler interface {
	chains.Sampler
	// Point returns the chains' free parameters, with those log densities.
	Point() (free, logDensity []float64)
	// Estimate writes fresh log densities at a table of free parameters, and moves no chain.
	Estimate(ctx context.Context, free, logDensity []float64, key random.Key) error
}

// OfChains runs two groups of chains of a method whose samplers are Samplers. Each fits a proposal, and
// gives one of the two estimates. Their draws double until the estimate is as precise as the ESS wanted suggests.
func OfChains(ctx context.Context, method chains.Method, survey *modes.Survey, options sampling.Options) (c Confirmed, err error) {
	const fewest, doublings, proposalsPerDraw = 256, 4, 4
	var groups [2]group
	each := func(task func(g, other *group) error) error {
		err := parallel.Each(options.Threads, len(groups), func(_, k int) error { return task(&groups[k], &groups[1-k]) })
		return cmp.Or(ctx.Err(), err)
	}
	groups[0].key, groups[1].key = random.Key{Seed: options.Seed}, random.Key{Seed: options.Seed, Chain: lanes}
	if err := each(func(g, _ *group) error { return g.start(ctx, method) }); err != nil {
		return c, err
	}
	for round := 0; round <= doublings; round++ {
		options.Progress.Tell(summary.Weighing, round, 0)
		iterations := max(fewest, int(min(options.ESS, 1e5)/4)) << round
		if err := each(func(g, _ *group) error { return g.draw(ctx, iterations) }); err != nil {
			return c, err
		}
		err := each(func(g, other *group) error {
			proposal := Fit(ctx, g.sample, survey)
			logWeights, err := g.propose(ctx, proposal, proposalsPerDraw*iterations)
			if g.heavy = err == nil && importance.Summarise(logWeights).Tail >= mostTail; g == &groups[0] {
				g.estimate = proposal.Weigh(logWeights, other.sample)
			} else {
				g.estimate = proposal.Bridge(logWeights, other.sample)
			}
			return err
		})
		if c = Average(groups[0].estimate, groups[1].estimate); groups[0].heavy || groups[1].heavy {
			// Only the chains then know the mass that proposals seldom reach, and an ESS promises a probability no better than this.
			c.SE = math.Hypot(c.SE, 0.5/math.Sqrt(options.ESS))
		}
		if err != nil || c.SE < 1.5/math.Sqrt(options.ESS) {
			return c, err
		}
	}
	return c, nil
}

type group struct {
	Sampler
	key random.Key
	// byChain holds the draws so far, and sample all of them.
	byChain  [lanes]Sample
	sample   Sample
	estimate Estimate
	// heavy says that the weights of its last proposals have no finite variance.
	heavy bool
}

func (g *group) keyOf(use uint64, block int) random.Key {
	key := g.key
	key.Purpose, key.Block = use, uint64(block)
	return key
}

func (g *group) start(ctx context.Context, method chains.Method) error {
	sampler, err := method.New(lanes, method.Warmup)
	if err != nil {
		return err
	}
	g.Sampler = sampler.(Sampler)
	err = g.Start(ctx, g.keyOf(purpose.EvidenceStart, 0))
	for k := 0; k < method.Warmup && err == nil; k++ {
		err = cmp.Or(ctx.Err(), g.Warm(ctx, g.keyOf(purpose.EvidenceWarmup, k)))
	}
	return err
}

// draw goes on until each chain has that many draws.
func (g *group) draw(ctx context.Context, iterations int) error {
	for k := len(g.byChain[0].Points); k < iterations; k++ {
		if err := cmp.Or(ctx.Err(), g.Draw(ctx, g.keyOf(purpose.EvidenceDraw, k))); err != nil {
			return err
		}
		free, logDensities := g.Point()
		for lane := range g.byChain {
			chain := &g.byChain[lane]
			chain.Points = append(chain.Points, bylane.Append(nil, free, lane, lanes))
			chain.LogDensities = append(chain.LogDensities, logDensities[lane])
		}
	}
	g.sample = Sample{}
	for _, chain := range g.byChain {
		g.sample = Sample{slices.Concat(g.sample.Points, chain.Points), slices.Concat(g.sample.LogDensities, chain.LogDensities)}
	}
	return nil
}

// propose returns the log weights of that many tables of draws from a proposal.
func (g *group) propose(ctx context.Context, proposal Proposal, tables int) (logWeights []float64, err error) {
	d := len(g.sample.Points[0])
	free, logDensities, point, scratch := bylane.Table(d, lanes), bylane.Table(1, lanes), make([]float64, d), make([]float64, d)
	rng := random.NewLanes(1, g.keyOf(purpose.EvidenceProposals, tables))
	for k := range tables {
		for lane := range lanes {
			proposal.Draw(point, scratch, rng)
			bylane.Set(free, lane, lanes, point)
			logWeights = append(logWeights, -proposal.LogDensity(point, scratch))
		}
		err := g.Estimate(ctx, free, logDensities, g.keyOf(purpose.EvidenceLikelihoods, tables+k))
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		for lane, logDensity := range logDensities {
			logWeights[k*lanes+lane] += logDensity
		}
	}
	return logWeights, nil
}
