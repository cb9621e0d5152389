package dist_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/internal/testutil/near"
)

func TestDensityAtTheEdges(t *testing.T) {
	for _, c := range []struct {
		law     law
		x, want float64
	}{
		{newLaw("poisson", 0), 0, 0},
		{newLaw("poisson", 0), 1, -inf},
		{newLaw("poisson", 0), -1, -inf},
		{newLaw("poisson_log", -inf), 0, 0},
		{newLaw("poisson_log", -800), 2, -1600 - math.Ln2},
		{newLaw("neg_binomial_2", 0, 3), 0, 0},
		{newLaw("neg_binomial_2", 0, 3), 2, -inf},
		{newLaw("neg_binomial_2_log", -inf, 3), 0, 0},
		{newLaw("neg_binomial_2_log", 800, 1), 5, -800},
		{newLaw("binomial", 0, 0.3), 0, 0},
		{newLaw("binomial", 0, 0), 0, 0},
		{newLaw("binomial", 0, 1), 1, -inf},
		{newLaw("binomial", 3, 0.5), 5, -inf},
		{newLaw("binomial", 3, 1), 5, -inf},
		{newLaw("binomial", 7, 0), 0, 0},
		{newLaw("binomial", 7, 0), 1, -inf},
		{newLaw("binomial", 7, 1), 7, 0},
		{newLaw("binomial", 7, 1), 6, -inf},
		{newLaw("binomial", 1e9, 0), 0, 0},
		{newLaw("binomial", 1e9, 1), 1e9, 0},
		{newLaw("binomial_logit", 7, 800), 6, math.Log(7) - 800},
		{newLaw("binomial_logit", 7, -inf), 0, 0},
		{newLaw("binomial_logit", 7, inf), 7, 0},
		{newLaw("beta_binomial", 0, 2, 3), 0, 0},
		{newLaw("beta_binomial", 3, 2, 3), 9, -inf},
		{newLaw("bernoulli", 0), 0, 0},
		{newLaw("bernoulli", 1), 0, -inf},
		{newLaw("bernoulli_logit", 800), 0, -800},
		{newLaw("bernoulli_logit", inf), 1, 0},
		{newLaw("logistic", 0, 1), -800, -800},
		{newLaw("gamma", 1, 2), 0, math.Ln2},
		{newLaw("gamma", 0.001, 2), 0, -inf},
		{newLaw("weibull", 1, 0.5), 0, math.Ln2},
		{newLaw("beta", 1, 2), 0, math.Ln2},
		{newLaw("beta", 2, 1), 1, math.Ln2},
		{newLaw("uniform", 0, 0.5), 0.5, math.Ln2},

		// An argument that has overflowed.
		{newLaw("normal", inf, 1), 1, -inf},
		{newLaw("normal", 0, inf), 1, -inf},
		{newLaw("student_t", 3, 0, inf), 1, -inf},
		{newLaw("student_t", inf, 0, 1), 1, distuv.UnitNormal.LogProb(1)},
		{newLaw("cauchy", 0, inf), 1, -inf},
		{newLaw("exponential", inf), 1, -inf},
		{newLaw("gamma", 2, inf), 1, -inf},
		{newLaw("inv_gamma", 2, inf), 1, -inf},
		{newLaw("weibull", 2, inf), 1, -inf},
		{newLaw("poisson", inf), 3, -inf},
		{newLaw("poisson_log", 800), 3, -inf},
		{newLaw("neg_binomial_2", inf, 2), 3, -inf},
		{newLaw("neg_binomial_2", 2, inf), 1, math.Ln2 - 2},
	} {
		for _, got := range []float64{c.law.LogDensity(c.x), c.law.formula(c.law.family.LogDensity, c.x), c.law.optimized(c.x)} {
			if !agrees(got, c.want, 1e-12) || c.want == 0 && got != 0 {
				t.Errorf("%v at %v is %v, want %v", c.law, c.x, got, c.want)
			}
		}
	}
}

func TestRoundedProbabilitiesAreZeroOrOne(t *testing.T) {
	const above, below = 1 + 0x1p-51, -0x1p-52
	for _, c := range []struct {
		law            law
		certain, never float64
	}{
		{newLaw("bernoulli", above), 1, 0}, {newLaw("bernoulli", below), 0, 1},
		{newLaw("binomial", 7, above), 7, 6}, {newLaw("binomial", 7, below), 0, 1},
		{newLaw("categorical", below, above), 2, 1},
	} {
		if err := c.law.Check(); err != nil {
			t.Error(err)
		}
		for _, density := range []func(float64) float64{c.law.LogDensity, c.law.optimized} {
			if !agrees(density(c.certain), 0, 1e-14) || density(c.never) != -inf {
				t.Errorf("%v has log densities %v and %v", c.law, density(c.certain), density(c.never))
			}
		}
		for _, s := range c.law.samplers() {
			if values := s.sample(1, 64); slices.Min(values) != c.certain || slices.Max(values) != c.certain {
				t.Errorf("%v drew %v %s", c.law, values, s.name)
			}
		}
	}
}

func TestJointConditions(t *testing.T) {
	for _, l := range []law{
		newLaw("uniform", 1, 1), newLaw("uniform", 2, 0),
		newLaw("categorical", 0.5, 0.4), newLaw("categorical", 1.5, -0.5), newLaw("categorical", 0.5, 0.5+2e-8),
		newLaw("normal T", 1, 1, 1, 1), newLaw("normal T", 0, 1, 2, -3), newLaw("normal T", 0, 1, inf, inf),
		newLaw("student_t T", 3, 0, 1, 2, 1), newLaw("cauchy T", 0, 1, 2, 1), newLaw("lognormal T", 0, 1, -2, -1),
	} {
		checkRefused(t, l, 1)
	}
}

func TestExtremeDrawsArePossibleValues(t *testing.T) {
	for _, l := range []law{
		newLaw("poisson", 0), newLaw("poisson", 1e-300), newLaw("poisson", 1e18), newLaw("poisson", 1e300),
		newLaw("binomial", 0, 0.3), newLaw("binomial", 9, 0), newLaw("binomial", 9, 1),
		newLaw("binomial", 1e9, 0), newLaw("binomial", 1e9, 0.5), newLaw("binomial", 1e9, 1), newLaw("binomial", 1e300, 0.3),
		newLaw("binomial_logit", 9, 800), newLaw("beta_binomial", 9, 1e-3, 1e-3),
		newLaw("neg_binomial_2", 0, 2), newLaw("neg_binomial_2", 5, 1e-8),
		newLaw("gamma", 1e-3, 1e-3), newLaw("gamma", 1e30, 1), newLaw("inv_gamma", 1e-3, 1e-3),
		newLaw("beta", 1e-3, 1e-3), newLaw("beta", 1e-300, 1e-300), newLaw("beta", 5, 1e-3), newLaw("weibull", 1e-3, 1),
		newLaw("normal T", -1e9, 1, 0, inf), newLaw("normal T", 0, 1, 1, 1+1e-12), newLaw("normal T", 0, 1, -1e-200, 1e-200),
		newLaw("student_t T", 1e-8, 0, 1, 1, 1e6), newLaw("student_t T", 1e6, 0, 1, 1e6, 2e6),
	} {
		for _, s := range l.samplers() {
			for _, x := range s.sample(1, 2000) {
				if !(math.Abs(l.LogDensity(x)) < inf) {
					t.Errorf("%v drew %v %s, whose log density is %v", l, x, s.name, l.LogDensity(x))
					break
				}
			}
		}
	}
}

// Some laws are beyond the checker's sums and integrals, but have a known chance of one event.
func TestExtremeDrawsHaveTheRightLaw(t *testing.T) {
	for _, c := range []struct {
		law         law
		x, massUpTo float64
	}{
		{newLaw("gamma", 1e-3, 1), 1e-200, math.Pow(1e-200, 1e-3) / math.Gamma(1+1e-3)},
		{newLaw("beta", 1e-3, 3e-3), 0.5, 0.75},
		{newLaw("gamma", 1e20, 1), 1e20 + 1e10, distuv.UnitNormal.CDF(1)},
		{newLaw("poisson", 1e18), 1e18 + 2e9, distuv.UnitNormal.CDF(2)},
		{newLaw("binomial", 1e9, 0.5), 5e8 + math.Sqrt(1e9), distuv.UnitNormal.CDF(2)},
		{newLaw("binomial", 1e18, 0.5), 5e17 + 1e9, distuv.UnitNormal.CDF(2)},
		{newLaw("normal T", -1e9, 1, 0, inf), 1e-9, 1 - 1/math.E},
	} {
		for _, s := range c.law.samplers() {
			below := 0.0
			for _, x := range s.sample(2, draws) {
				if x <= c.x {
					below++
				}
			}
			if se := math.Sqrt(c.massUpTo * (1 - c.massUpTo) / draws); !near.Within(below/draws, c.massUpTo, 4*se) {
				t.Errorf("%v: %v of the draws %s are up to %v, want %v", c.law, below/draws, s.name, c.x, c.massUpTo)
			}
		}
	}
}

// Samplers often start at exactly 0, where the stable forms change branch.
func TestGradientAtEvenOdds(t *testing.T) {
	checkGradient(t, newLaw("bernoulli_logit", 0), 0)
	checkGradient(t, newLaw("bernoulli_logit", 0), 1)
	checkGradient(t, newLaw("binomial_logit", 9, 0), 2)
	checkGradient(t, newLaw("neg_binomial_2_log", 0, 1), 3)
	checkGradient(t, newLaw("logistic", 0, 1), 0)
}

func TestCheckNamesTheCause(t *testing.T) {
	for want, l := range map[string]law{
		"the sd of normal must be positive, but is -1":                                  newLaw("normal", 0, -1),
		"the mean of poisson must be finite, but is +Inf":                               newLaw("poisson", inf),
		"the trials of binomial must be a whole number, zero or more, but is 2.5":       newLaw("binomial", 2.5, 0.5),
		"the probability 2 of categorical must be between 0 and 1, but is -0.5":         newLaw("categorical", 1, -0.5, 0.5),
		"the probabilities of categorical must sum to 1, but sum to 0.9":                newLaw("categorical", 0.5, 0.4),
		"categorical cannot take 0 arguments":                                           newLaw("categorical"),
		"the lower bound of normal must be below its upper bound, but they are 2 and 1": newLaw("normal T", 0, 1, 2, 1),
		"lognormal has no probability from -1 to 0":                                     newLaw("lognormal T", 0, 1, -1, 0),
	} {
		if err := l.Check(); err == nil || err.Error() != want {
			t.Errorf("%v: got %v, want %s", l, err, want)
		}
	}
}
