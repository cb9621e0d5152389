package move

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
)

// IdealVariance of an estimated log-likelihood gives the most effective draws for the
// work, when the proposal is good (Pitt, Silva, Giordani and Kohn, 2012).
const IdealVariance = 0.85

// A Noise measures an estimated target by its ceiling: the rate at which a chain would
// accept proposals to stay where it is. For normal log estimates of variance v, that is
// erfc(sqrt(v) / 2) (Doucet, Pitt, Deligiannidis and Kohn, 2015).
type Noise struct{ Sum, Pairs float64 }

// Add takes the log estimate that a chain holds, and a fresh one at the same point. The
// chain holds either of two in proportion to it, and so swaps them with twice the smaller
// one's share. Two fresh estimates make the ceiling seem a little higher than it is.
func (n *Noise) Add(held, fresh float64) {
	n.Pairs++
	if gap := math.Abs(held - fresh); kernel.IsFinite(gap) {
		n.Sum += 2 / (1 + kernel.Exp(gap))
	}
}

// Ceiling is at least 0.01, which stands for any noise that is too large to measure.
func (n Noise) Ceiling() float64 { return clamp(n.Sum/n.Pairs, 0.01, 1) }

// Variance returns about that of the log estimates.
func (n Noise) Variance() float64 { return square(2 * math.Erfcinv(n.Ceiling())) }

// Scaled returns what is known of the noise once its variance is multiplied by a
// factor, with each pair counting for a share of what it did.
func (n Noise) Scaled(factor, share float64) Noise {
	return Noise{Sum: share * n.Pairs * ceilingAt(factor*n.Variance()), Pairs: share * n.Pairs}
}

func ceilingAt(variance float64) float64 { return math.Erfc(math.Sqrt(variance) / 2) }

// Reestimate evaluates the target afresh where the chains are, and adds to the noise.
// Each chain takes the new estimate if it is usable, which frees one that a lucky estimate
// has stopped. That does not leave the target invariant, so it is for warm-up only.
func (s *State) Reestimate(noise *Noise) {
	copy(s.proposed.X, s.Current.X)
	s.evaluate(s.proposed)
	for lane, fresh := range s.proposed.LogDensity {
		noise.Add(s.Current.LogDensity[lane], fresh)
		if kernel.IsFinite(fresh) {
			s.accept(lane)
		}
	}
}
