package family

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// A hat is the proposal of Hörmann's transformed rejection (1993), PTRS and BTRS.
// A uniform u in (-1/2, 1/2) proposes floor((2a / (1/2 - |u|) + b) u + c).
type hat struct{ a, b, c float64 }

// propose also returns the margin 1/2 - |u|.
func (h hat) propose(u float64) (k, margin float64) {
	margin = 0.5 - math.Abs(u)
	return math.Floor((2*h.a/margin+h.b)*u + h.c), margin
}

// slope is the derivative of the transform: 1 over the density of the proposal.
func (h hat) slope(margin float64) float64 { return h.a/(margin*margin) + h.b }

// poissonHat is 1% taller than the published one, and its squeeze lower: for
// some means those miss the probabilities by half a percent.
type poissonHat struct{ hat }

func newPoissonHat(mean float64) poissonHat {
	b := 0.931 + 2.53*math.Sqrt(mean)
	return poissonHat{hat{-0.059 + 0.02483*b, b, mean + 0.43}}
}

// height is at least the probability of the value proposed.
func (h poissonHat) height(margin float64) float64 {
	return 1.01 * (1.1239 + 1.1328/(h.b-3.4)) / h.slope(margin)
}

// sure is a quick test that v times the height is below the probability.
func (h poissonHat) sure(margin, v float64) bool {
	return margin >= 0.07 && (0.913-v)*(h.b-2) >= 3.6224
}

func manyEvents(rng *random.Stream, mean float64) float64 {
	h := newPoissonHat(mean)
	for {
		k, margin := h.propose(rng.Uniform() - 0.5)
		v := rng.Uniform()
		if h.sure(margin, v) || k >= 0 && kernel.Log(v*h.height(margin)) <= poissonLogMass(k, mean) {
			return k
		}
	}
}

func poissonLogMass(k, mean float64) float64 {
	if k < tabulated {
		return k*kernel.Log(mean) - mean - logFactorials[int(k)]
	}
	return k - mean - k*kernel.Log1p((k-mean)/mean) - 0.5*kernel.Log(k) - halfLog2Pi - stirlingError(k)
}

// binomialHat is like poissonHat, with probabilities relative to the mode's.
type binomialHat struct {
	hat
	sd float64
}

func newBinomialHat(n, p float64) binomialHat {
	sd := math.Sqrt(n * p * (1 - p))
	b := 1.15 + 2.53*sd
	return binomialHat{hat{-0.0873 + 0.0248*b + 0.01*p, b, n*p + 0.5}, sd}
}

func (h binomialHat) height(margin float64) float64 { return (2.83 + 5.1/h.b) * h.sd / h.slope(margin) }

func (h binomialHat) sure(margin, v float64) bool { return margin >= 0.07 && (0.92-v)*h.b >= 4.2 }

func manySuccesses(rng *random.Stream, n, p float64) float64 {
	h := newBinomialHat(n, p)
	for {
		k, margin := h.propose(rng.Uniform() - 0.5)
		v := rng.Uniform()
		if h.sure(margin, v) || k >= 0 && k <= n && isBelowBinomial(kernel.Log(v*h.height(margin)), k, n, p) {
			return k
		}
	}
}

// isBelowBinomial reports whether level <= log(P(k) / P(mode)). The squeeze of
// Kachitvichyanukul and Schmeiser (1988), around the normal curve, mostly settles it.
func isBelowBinomial(level, k, n, p float64) bool {
	mode, variance := math.Floor((n+1)*p), n*p*(1-p)
	if distance := math.Abs(k - mode); distance < variance/2-1 {
		inverse := 1 / variance
		gap := level + distance*distance*inverse/2
		if math.Abs(gap) > distance*inverse*(((distance*(1.0/3)+0.625)*distance+1.0/6)*inverse+0.5) {
			return gap < 0
		}
	}
	return level <= logFactorialRatio(k, mode-k)+logFactorialRatio(n-k, k-mode)+(k-mode)*kernel.Log(p/(1-p))
}
