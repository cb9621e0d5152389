package family

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/internal/testutil/near"
)

// A hat that is slightly too low biases draws by less than any sample could
// show, so these tests check the inequalities themselves.

type testedHat interface {
	propose(u float64) (k, margin float64)
	height(margin float64) float64
	sure(margin, v float64) bool
}

func checkHat(t *testing.T, h testedHat, logMass func(k float64) float64) {
	t.Helper()
	for u := -0.4999; u < 0.5; u += 0.001 {
		k, margin := h.propose(u)
		acceptance := math.Exp(logMass(k)) / h.height(margin)
		if !(acceptance <= 1) || h.sure(margin, acceptance) {
			t.Fatalf("hat %v accepts %v with probability %v", h, k, acceptance)
		}
	}
}

func TestPoissonHatEnclosesTheProbabilities(t *testing.T) {
	for mean := float64(invertBelow); mean < 1e7; mean += 0.03 * (mean - invertBelow + 2) {
		checkHat(t, newPoissonHat(mean), func(k float64) float64 {
			want := distuv.Poisson{Lambda: mean}.LogProb(k)
			if k >= 0 && !near.Within(poissonLogMass(k, mean), want, 1e-13*(mean+k)) {
				t.Fatalf("mean %v: log mass at %v is %v, want %v", mean, k, poissonLogMass(k, mean), want)
			}
			return want
		})
	}
}

func TestBinomialHatEnclosesTheProbabilities(t *testing.T) {
	for mean := float64(invertBelow); mean < 1e5; mean += 0.2 * (mean - invertBelow + 2) {
		for _, p := range []float64{0.5, 0.37, 0.1, 0.003} {
			n := math.Ceil(mean / p)
			law := distuv.Binomial{N: n, P: p}
			peak := law.LogProb(math.Floor((n + 1) * p))
			checkHat(t, newBinomialHat(n, p), func(k float64) float64 {
				want, rounding := law.LogProb(k)-peak, 1e-13*n
				if want > -1e3 && (!isBelowBinomial(want-rounding, k, n, p) || isBelowBinomial(want+rounding, k, n, p)) {
					t.Fatalf("n %v, p %v: the test at %v does not turn at %v", n, p, k, want)
				}
				return want
			})
		}
	}
}

// Past 2^53 trials the counts of failures round to one number. The law is Poisson's there.
func TestBinomialTestHoldsForVeryManyTrials(t *testing.T) {
	const rounding = 1e-9
	law := distuv.Poisson{Lambda: 100.5}
	for _, n := range []float64{1e16, 6e23, 1e300} {
		for k := 40.0; k < 180; k++ {
			want, p := law.LogProb(k)-law.LogProb(100), law.Lambda/n
			if !isBelowBinomial(want-rounding, k, n, p) || isBelowBinomial(want+rounding, k, n, p) {
				t.Fatalf("n %v: the test at %v does not turn at %v", n, k, want)
			}
		}
	}
}

func TestInversionFindsTheQuantile(t *testing.T) {
	for _, c := range []struct{ n, p float64 }{{1, 0.5}, {39, 0.5}, {1200, 0.016}, {1200, 0.015}, {1e5, 1e-4}} {
		law, odds := distuv.Binomial{N: c.n, P: c.p}, c.p/(1-c.p)
		for k, below := 0.0, 0.0; below < 1-1e-6; k++ {
			upTo := below + law.Prob(k)
			for _, u := range []float64{below * (1 + 1e-8), upTo * (1 - 1e-8)} {
				if got, found := search(u*compound(odds, c.n), (c.n+1)*odds, odds); got != k || !found {
					t.Fatalf("%v: the %v quantile is %v, want %v", c, u, got, k)
				}
			}
			below = upTo
		}
	}
}
