package family

import (
	"math"
	"testing"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/testutil/near"
	"gonum.org/v1/gonum/stat/distuv"
)

// checkAttempt checks what makes a rejection method exact: that the chance of
// acceptance is at most 1, and in proportion to the probability over the proposal's density.
func checkAttempt(t *testing.T, attempt expr.Attempt, h hat, logMass func(k float64) float64, args ...float64) {
	t.Helper()
	constant := math.NaN()
	for u := 0.0003; u < 1; u += 0.00499 {
		nodes := constants(append([]float64{u, 1}, args...)...)
		value, logAcceptance := attempt(nodes[0], nodes[1], nodes[2:])
		k, margin := h.propose(u - 0.5)
		ratio := logAcceptance.Value - logMass(k) - math.Log(h.slope(margin))
		switch {
		case value.Value != k, logAcceptance.Value > 0, math.IsInf(logMass(k), -1) != math.IsNaN(logAcceptance.Value):
			t.Fatalf("%v: proposed %v, not %v, with log acceptance %v", args, value, k, logAcceptance)
		case logMass(k) < -25:
		case !math.IsNaN(constant) && !near.Within(ratio, constant, 1e-11+1e-14*args[0]): // the oracle's own rounding
			t.Fatalf("%v: %v is accepted %v times too often", args, k, math.Exp(ratio-constant))
		default:
			constant = ratio
		}
	}
}

func TestAttemptsAtCountsAreExact(t *testing.T) {
	for mean := float64(invertColumnsBelow); mean < 1e5; mean += 0.5 * (mean - invertColumnsBelow + 1) {
		checkAttempt(t, attemptEvents, newPoissonHat(mean).hat, distuv.Poisson{Lambda: mean}.LogProb, mean)
		for _, p := range []float64{0.5, 0.37, 0.003} {
			n := math.Ceil(mean / p)
			checkAttempt(t, attemptSuccesses, newBinomialHat(n, p).hat, distuv.Binomial{N: n, P: p}.LogProb, n, p)
		}
	}
}

// The hats are tested on a finer grid as they are published, so it remains to
// check the bound that stands in for the mode's probability.
func TestModeIsBelowItsBound(t *testing.T) {
	for _, p := range []float64{0.5, 0.45, 0.37, 0.1, 0.003} {
		for n := math.Ceil(invertColumnsBelow / p); n < 1e6; n = math.Ceil(1.002 * n) {
			if peak := (distuv.Binomial{N: n, P: p}).Prob(math.Floor((n + 1) * p)); peak*root2Pi*math.Sqrt(n*p*(1-p)) > 1.01 {
				t.Fatalf("n %v, p %v: the mode has probability %v", n, p, peak)
			}
		}
	}
}

func TestKernelFindsTheQuantile(t *testing.T) {
	for _, c := range []struct{ n, p float64 }{{0, 0.3}, {1, 0.5}, {127, 0.5}, {1200, 0.05}, {1e5, 1e-4}, {1e5, 6.39e-4}} {
		law, odds := distuv.Binomial{N: c.n, P: c.p}, c.p/(1-c.p)
		for k, below := 0.0, 0.0; below < 1-1e-6; k++ {
			upTo := below + law.Prob(k)
			for _, u := range []float64{below * (1 + 1e-8), upTo * (1 - 1e-8)} {
				if got := kernel.Apply(kernel.OpInvert, u*math.Pow(1+odds, c.n), (c.n+1)*odds, odds, 0); got != k {
					t.Fatalf("%v: the %v quantile is %v, want %v", c, u, got, k)
				}
			}
			below = upTo
		}
	}
}
