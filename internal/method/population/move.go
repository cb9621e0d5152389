package population

import (
	"context"
	"math"

	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/random"
)

// fitProposals fits a proposal to each half of the chains, for the descendants
// of the other half. A chain whose start had helped to shape its proposal would
// not keep the target, and the evidence would come out too high.
func (s *sampler[S]) fitProposals() {
	m, weights := &s.moves, s.filter.Weights()
	var halves [2]student.Sample
	for i, weight := range weights {
		if weight > 0 {
			half := &halves[i/chainLength%2]
			half.Points, half.Weights = append(half.Points, s.particles[i].free), append(half.Weights, weight)
		}
	}
	filters := s.StateParticles > 0 // beside which any fit is cheap
	m.mixes = m.mixes || filters
	fewest := float64(2*len(s.particles[0].free) + 2)
	if !(halves[0].Size() >= fewest && halves[1].Size() >= fewest) {
		all := student.Sample{Points: append(halves[0].Points, halves[1].Points...), Weights: append(halves[0].Weights, halves[1].Weights...)}
		halves, m.mixes = [2]student.Sample{all, all}, false
	}
	_ = parallel.Each(len(s.workers), len(halves), func(_, half int) error {
		fitter, sample := &m.fitters[half], halves[1-half]
		proposal := fitter.Single(sample)
		if m.mixes {
			proposal = fitter.Refine(proposal, sample, halves[half])
		}
		if proposal.Components() > 1 || filters {
			proposal = fitter.Guarded(proposal, sample)
		}
		m.proposals[half] = proposal
		return nil
	})
}

// renew makes a new population of the states of chains, each of which starts at
// one of the resampled particles. Evenly spaced ones, from a random first, are a
// smaller sample by the same scheme.
func (s *sampler[S]) renew(resampled []*particle[S], rng *random.Stream) error {
	first, parents := int(rng.Uniform()*chainLength), make([]int, len(s.heads))
	for chain := range s.heads {
		s.heads[chain].copyFrom(resampled[chain*chainLength+first])
		parents[chain] = s.filter.Ancestors()[chain*chainLength+first] / chainLength
	}
	s.families.descend(parents)
	clear(s.logWeights)
	if err := s.quieten(); err != nil {
		return err
	}
	for again := true; again; {
		if err := s.eachGroup(func(w *worker[S], firstChain int) error { return s.runChains(w, firstChain, parents) }); err != nil {
			return err
		}
		outcomes := s.takeOutcomes()
		s.history.moved(outcomes, len(s.heads))
		again = s.moves.tune(outcomes, s.mixingTime(), s.longestSpacing())
	}
	return nil
}

// runChains fills the population's share of one group of chains.
func (s *sampler[S]) runChains(w *worker[S], firstChain int, parents []int) error {
	c := walkers[S]{worker: w, at: groupOf(s.heads, firstChain, 1), target: &s.target, moves: &s.moves}
	for lane := range lanes {
		c.propose(lane, s.moves.proposals[parents[firstChain+lane]%2])
	}
	for link := range chainLength {
		for turn := range s.moves.spacing {
			if err := c.move(s.ctx, firstChain/lanes+link*s.moves.spacing+turn); err != nil {
				return err
			}
		}
		for lane, head := range c.at {
			s.particles[(firstChain+lane)*chainLength+link].copyFrom(head)
		}
	}
	return nil
}

// walkers are a group of Metropolis-Hastings chains.
type walkers[S any] struct {
	*worker[S]
	at        group[S]
	target    *target
	moves     *moves
	proposals [lanes]*student.Mixture
	// excess is the log of the target over the proposal, where each chain is.
	excess [lanes]float64
}

// propose gives a chain its proposal.
func (c *walkers[S]) propose(lane int, proposal *student.Mixture) {
	c.proposals[lane] = proposal
	c.excess[lane] = c.excessAt(c.at[lane], lane)
}

func (c *walkers[S]) excessAt(p *particle[S], lane int) float64 {
	return c.target.tempered(p.logLikelihoods) + p.logPrior - c.proposals[lane].LogDensity(p.free, c.scratch)
}

// move makes one proposal in each chain.
func (c *walkers[S]) move(ctx context.Context, turn int) error {
	kind := c.moves.kindAt(turn)
	for lane, to := range c.candidates {
		if kind == jump {
			c.proposals[lane].Jump(to.free, c.scratch, c.rng)
		} else {
			c.proposals[lane].Slide(to.free, c.at[lane].free, c.scratch, c.moves.stride, c.rng)
		}
	}
	if err := c.evaluate(ctx, c.candidates, c.target, false); err != nil {
		return err
	}
	c.tally.proposed[kind] += lanes
	for lane, to := range c.candidates {
		if excess := c.excessAt(to, lane); kernel.Log(c.rng.Uniform()) < excess-c.excess[lane] && excess < math.Inf(1) {
			c.at[lane].copyFrom(to)
			c.keep(c.at[lane], lane)
			c.excess[lane] = excess
			c.tally.accepted[kind]++
		}
	}
	return nil
}
