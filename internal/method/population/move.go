package population

import (
	"context"
	"math"

	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/random"
)

// fitProposals fits a proposal to each half of the chains, for the descendants
// of the other half. A chain whose start had helped to shape its proposal would
// not keep the target, and the evidence would come out too high.
func (s *sampler[S]) fitProposals(weights []float64) {
	m := &s.moves
	var halves student.Halves
	for i, weight := range weights {
		halves[i/chainLength%2].Add(s.particles[i].free, weight)
	}
	filters := s.StateParticles > 0 // beside which any fit is cheap
	m.mixes = m.mixes || filters
	if !halves.Suffice(len(s.particles[0].free)) {
		all := halves.Whole()
		halves, m.mixes = student.Halves{all, all}, false
	}
	_ = parallel.Each(len(s.workers), len(halves), func(_, half int) error {
		fitter, sample := &m.fitters[half], halves[1-half]
		proposal := fitter.Single(sample)
		if m.mixes {
			proposal = fitter.Refine(s.ctx, proposal, sample, halves[half])
		}
		if len(proposal.Components) > 1 || filters {
			proposal = fitter.Guarded(proposal, sample)
		}
		m.proposals[half] = proposal
		return nil
	})
}

// renew makes a new population of the states of chains, each of which starts at
// one of the resampled particles. Evenly spaced ones, from a random first, are a
// smaller sample by the same scheme.
func (s *sampler[S]) renew(resampled []int, rng *random.Stream) error {
	first, parents := int(rng.Uniform()*chainLength), make([]int, len(s.heads))
	for chain := range s.heads {
		s.heads[chain].copyFrom(&s.particles[resampled[chain*chainLength+first]])
		parents[chain] = s.filter.Ancestors()[chain*chainLength+first] / chainLength
	}
	s.families.descend(parents)
	clear(s.logWeights)
	if err := s.limitNoise(); err != nil {
		return err
	}
	for again := true; again; {
		if err := s.eachGroup(func(w *worker[S], firstChain int) error { return s.runChains(w, firstChain, parents) }); err != nil {
			return err
		}
		var outcomes move.Outcomes
		for _, t := range s.tallies {
			outcomes = outcomes.Plus(t.outcomes)
		}
		s.history.moved(outcomes, len(s.heads))
		again = s.moves.tune(outcomes, s.mixingTime(), s.longestSpacing())
	}
	return nil
}

// runChains fills the population's share of one group of chains.
func (s *sampler[S]) runChains(w *worker[S], firstChain int, parents []int) error {
	c := &chainGroup[S]{worker: w, ctx: s.ctx, target: &s.target, heads: groupOf(s.heads, firstChain, 1)}
	state := move.NewState(c, w.prior.Dimension(), lanes, false)
	mover := move.NewStudent(state, &s.moves.mix)
	mover.Turn = firstChain / lanes
	use := func() {
		for lane := range lanes {
			mover.Use(lane, s.moves.proposals[parents[firstChain+lane]%2])
		}
	}
	for lane, head := range c.heads {
		bylane.Set(state.Current.X, lane, lanes, head.free)
		state.Current.LogDensity[lane] = head.logPrior + s.target.tempered(head.logLikelihoods)
	}
	use()
	// A mode that is too light to have had particles all the way may still be far enough off to matter.
	var jumps *move.Jumps
	if s.finished() && !s.stalled && s.survey.Several() {
		jumps = move.NewJumps(state, s.survey.Mixture)
	}
	for link := range chainLength {
		if jumps != nil && c.err == nil {
			jumps.Move(w.rng)
			use()
		}
		for turn := 0; turn < s.moves.spacing && c.err == nil; turn++ {
			mover.Move(w.rng)
		}
		for lane, head := range c.heads {
			s.particles[(firstChain+lane)*chainLength+link].copyFrom(head)
		}
	}
	w.tally.outcomes = mover.Outcomes
	return c.err
}

// A chainGroup is the move.Target of eight chains, each of which carries a particle.
type chainGroup[S any] struct {
	*worker[S]
	target *target
	heads  group[S]
	ctx    context.Context
	err    error
}

func (c *chainGroup[S]) Evaluate(free, logDensity, _ []float64) {
	for lane, p := range c.candidates {
		p.free = bylane.Append(p.free[:0], free, lane, lanes)
	}
	c.err = c.evaluate(c.ctx, c.candidates, c.target, false)
	for lane, p := range c.candidates {
		logDensity[lane] = math.Inf(-1)
		if c.err == nil {
			logDensity[lane] = p.logPrior + c.target.tempered(p.logLikelihoods)
		}
	}
}

func (c *chainGroup[S]) Accept(lane int) {
	c.heads[lane].copyFrom(c.candidates[lane])
	c.keep(c.heads[lane], lane)
}
