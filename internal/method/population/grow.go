package population

import (
	"slices"

	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/method/population/likelihood"
)

const (
	// leastCeiling is how often a fresh estimate replaces a chain's own, at the same
	// parameters, when the log-likelihood has a variance of 1.3.
	leastCeiling = 0.42
	// mostCloudBytes bounds the state particles of the whole population. It is not
	// the machine's memory, on which no draw may depend.
	mostCloudBytes = 2 << 30
	mostDoublings  = 10
)

// limitNoise measures the noise of an estimated likelihood at the heads of the
// chains, and doubles the state particles for as long as it is too much.
func (s *sampler[S]) limitNoise() error {
	for s.StateParticles > 0 {
		if err := s.measureNoise(); err != nil {
			return err
		}
		if s.moves.ceiling >= leastCeiling || !s.mayGrow() {
			return nil
		}
		if err := s.holds(s.size, 1, len(s.target.doublings)+1); err != nil {
			return err
		}
		if err := s.double(); err != nil {
			return err
		}
	}
	return nil
}

func (s *sampler[S]) mayGrow() bool {
	doublings := len(s.target.doublings)
	return s.Grows && doublings < mostDoublings && s.cloudBytes(s.size, doublings+1) <= mostCloudBytes
}

// eachRerun runs a second filter at the head of every chain, and visits the two.
func (s *sampler[S]) eachRerun(visit func(w *worker[S], chain int, head, second *particle[S])) error {
	return s.eachGroup(func(w *worker[S], firstChain int) error {
		for lane, second := range w.candidates {
			copy(second.free, s.heads[firstChain+lane].free)
		}
		if err := w.evaluate(s.ctx, w.candidates, &s.target, false); err != nil {
			return err
		}
		for lane, second := range w.candidates {
			visit(w, firstChain+lane, &s.heads[firstChain+lane], second)
		}
		return nil
	})
}

func (s *sampler[S]) measureNoise() error {
	fresh := make([]float64, len(s.heads))
	err := s.eachRerun(func(_ *worker[S], chain int, _, second *particle[S]) {
		fresh[chain] = s.target.tempered(second.logLikelihoods)
	})
	var noise move.Noise
	for chain := range s.heads {
		noise.Add(s.target.tempered(s.heads[chain].logLikelihoods), fresh[chain])
	}
	s.moves.ceiling = noise.Ceiling()
	return err
}

// double pools each chain's filter with a second one, in a random order. The pair
// is then a draw from the mean of their two targets. At a whole row that is the
// pair's own target; within a row, a weight close to 1 makes up the difference.
func (s *sampler[S]) double() error {
	t := &s.target
	err := s.eachRerun(func(w *worker[S], chain int, head, second *particle[S]) {
		drawnFrom := likelihood.LogMean(t.tempered(head.logLikelihoods), t.tempered(second.logLikelihoods))
		for k, value := range second.logLikelihoods {
			head.logLikelihoods[k] = likelihood.LogMean(head.logLikelihoods[k], value)
		}
		w.keep(second, chain%lanes)
		if w.rng.Lane(chain%lanes).Uniform() < 0.5 {
			head.carried, second.carried = second.carried, head.carried
		}
		head.carried.Append(&second.carried)
		second.carried.Clear()
		for i := range chainLength {
			s.logWeights[chain*chainLength+i] += t.tempered(head.logLikelihoods) - drawnFrom
		}
	})
	t.doublings = append(t.doublings, slices.Max(t.ends))
	return err
}
