package dist_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
)

type laws = []dist.Law

// combined builds the laws of other laws from their arguments, in order.
var combined = map[string]func(a []float64) dist.Law{
	"gamma T":    func(a []float64) dist.Law { return dist.Truncated{dist.Gamma{a[0], a[1]}, a[2], a[3]} },
	"logistic T": func(a []float64) dist.Law { return dist.Truncated{dist.Logistic{a[0], a[1]}, a[2], a[3]} },
	"poisson T":  func(a []float64) dist.Law { return dist.Truncated{dist.Poisson{a[0]}, a[1], a[2]} },
	"categorical T": func(a []float64) dist.Law {
		return dist.Truncated{dist.Categorical{a[:3]}, a[3], a[4]}
	},
	"rounded normal":  func(a []float64) dist.Law { return dist.Rounded{dist.Normal{a[0], a[1]}} },
	"rounded gamma":   func(a []float64) dist.Law { return dist.Rounded{dist.Gamma{a[0], a[1]}} },
	"inflated counts": func(a []float64) dist.Law { return dist.ZeroInflated{a[0], dist.NegBinomial2{a[1], a[2]}} },
	"inflated gamma":  func(a []float64) dist.Law { return dist.ZeroInflated{a[0], dist.Gamma{a[1], a[2]}} },
	"hurdle poisson":  func(a []float64) dist.Law { return dist.Hurdle{a[0], dist.PoissonLog{a[1]}} },
	"hurdle rounded":  func(a []float64) dist.Law { return dist.Hurdle{a[0], dist.Rounded{dist.Normal{a[1], a[2]}}} },
	"normal or gumbel": func(a []float64) dist.Law {
		return dist.Mixture{a[:2], laws{dist.Normal{a[2], a[3]}, dist.Gumbel{a[4], a[5]}}}
	},
	"rounded mixture": func(a []float64) dist.Law {
		return dist.Rounded{dist.Mixture{a[:2], laws{dist.Normal{a[2], a[3]}, dist.Normal{a[4], a[5]}}}}
	},
	"counts T": func(a []float64) dist.Law {
		return dist.Truncated{dist.Mixture{a[:2], laws{dist.Poisson{a[2]}, dist.Binomial{a[3], a[4]}}}, a[5], a[6]}
	},
	"normal C":  func(a []float64) dist.Law { return dist.Censored{dist.Normal{a[0], a[1]}, a[2], a[3]} },
	"poisson C": func(a []float64) dist.Law { return dist.Censored{dist.Poisson{a[0]}, a[1], a[2]} },
	"inflated gamma C": func(a []float64) dist.Law {
		return dist.Censored{dist.ZeroInflated{a[0], dist.Gamma{a[1], a[2]}}, a[3], a[4]}
	},
}

type continuous interface {
	Prob(x float64) float64
	CDF(x float64) float64
}

func around(d continuous, x float64) float64 { return d.CDF(x+0.5) - d.CDF(x-0.5) }

// withZero gives 0 the probability zero, and the other values a share of theirs.
func withZero(zero, share float64, probability func(float64) float64) func(float64) float64 {
	return func(x float64) float64 {
		if x == 0 {
			return math.Log(zero)
		}
		return math.Log(share * probability(x))
	}
}

var combinedCases = []testCase{
	{newLaw("gamma T", 2, 3, 0.2, 4), cut(distuv.Gamma{Alpha: 2, Beta: 3}, 0.2, 4)},
	{newLaw("gamma T", 1, 3, 400, inf), func(x float64) float64 { return distuv.Exponential{Rate: 3}.LogProb(x - 400) }},
	{newLaw("logistic T", 0, 1, -inf, -900), func(x float64) float64 { return x + 900 }},
	{newLaw("poisson T", 3, 1.5, 6), func(x float64) float64 { return cut(distuv.Poisson{Lambda: 3}, 1, 6)(x) }},
	{newLaw("poisson T", 50, 200, inf), nil},
	{newLaw("categorical T", 0.5, 0.2, 0.3, 2, inf), func(x float64) float64 { return math.Log(0.2 * x) }},
	{newLaw("rounded normal", -0.3, 2), func(x float64) float64 { return math.Log(around(distuv.Normal{Mu: -0.3, Sigma: 2}, x)) }},
	{newLaw("rounded gamma", 0.7, 0.2), func(x float64) float64 { return math.Log(around(distuv.Gamma{Alpha: 0.7, Beta: 0.2}, x)) }},
	{newLaw("inflated counts", 0.3, 4, 2), withZero(0.3+0.7/9, 0.7, func(x float64) float64 { return math.Exp(negBinomial(4, 2)(x)) })},
	{newLaw("hurdle poisson", 0.3, math.Ln2), withZero(0.3, 0.7/(1-math.Exp(-2)), distuv.Poisson{Lambda: 2}.Prob)},
	{newLaw("hurdle poisson", 0.3, -800), distuv.Bernoulli{P: 0.7}.LogProb},
	{newLaw("hurdle rounded", 0.2, 0.3, 1), withZero(0.2, 0.8/(1-around(distuv.UnitNormal, 0.3)), func(x float64) float64 {
		return around(distuv.UnitNormal, x-0.3)
	})},
	{newLaw("normal or gumbel", 0.7, 0.3, -1, 0.5, 2, 1), func(x float64) float64 {
		return math.Log(0.7*distuv.Normal{Mu: -1, Sigma: 0.5}.Prob(x) + 0.3*distuv.GumbelRight{Mu: 2, Beta: 1}.Prob(x))
	}},
	{newLaw("counts T", 0.4, 0.6, 1, 20, 0.5, 1, 12), nil},
}

func TestCombinedLawsAtTheEdges(t *testing.T) {
	// The normal tail beyond z, by Laplace's continued fraction.
	logTail := func(z float64) float64 { return distuv.UnitNormal.LogProb(z) - math.Log(z+1/(z+2/(z+3/(z+4/(z+5/z))))) }
	for _, c := range []struct {
		law     law
		x, want float64
	}{
		{newLaw("normal C", 1, 2, -79, 3), -79, logTail(40)},
		{newLaw("normal C", 1, 2, -79, 3), -500, logTail(40)},
		{newLaw("normal C", 1, 2, -79, 3), 2.9, distuv.Normal{Mu: 1, Sigma: 2}.LogProb(2.9)},
		{newLaw("normal C", 1, 2, -inf, 3), 3, math.Log(distuv.UnitNormal.Survival(1))},
		{newLaw("poisson C", 2, -inf, 2), 2, math.Log(1 - 3*math.Exp(-2))},
		{newLaw("poisson C", 2, -inf, 1.5), 7, math.Log(1 - 3*math.Exp(-2))},
		{newLaw("poisson C", 2, -inf, 0), 0, 0},
		{newLaw("poisson C", 2, 1, inf), 0, math.Log(3) - 2},
		{newLaw("poisson C", 0, -inf, 2), 2, -inf},
		{newLaw("inflated gamma", 0.3, 1, 2), 0, math.Log(0.3)},
		{newLaw("inflated gamma", 0.3, 1, 2), 1, math.Log(1.4) - 2},
		{newLaw("inflated gamma", 0.3, 1, 2), -1, -inf},
		{newLaw("inflated gamma C", 0.3, 1, 2, 1, inf), 0.5, math.Log(1 - 0.7*math.Exp(-2))},
		{newLaw("inflated gamma C", 0.3, 1, 2, -inf, 0), 0, 0},
		{newLaw("inflated counts", 0, 0, 2), 0, 0},
		{newLaw("inflated counts", 1, 4, 2), 1, -inf},
		{newLaw("inflated counts", 0, 1e300, 3), 0, 3 * math.Log(3e-300)},
		{newLaw("hurdle poisson", 0.5, -800), 2, -800 - 2*math.Ln2},
		{newLaw("hurdle poisson", 0.5, -inf), 0, -math.Ln2},
		{newLaw("hurdle poisson", 0.5, -inf), 1, -inf},
		{newLaw("hurdle rounded", 0.5, 0, 0.001), -1, -2 * math.Ln2},
		{newLaw("rounded normal", 0.5, 1), 1001, logTail(1000)},
		{newLaw("rounded normal", 0.5, 1), -1000, logTail(1000)},
		{newLaw("rounded normal", 0, 1e20), 3, distuv.Normal{Sigma: 1e20}.LogProb(3)},
		{newLaw("rounded normal", 3, 1e-9), 3, 0},
		{newLaw("rounded normal", 3, 1), 2.5, -inf},
		{newLaw("rounded mixture", 0.5, 0.5, -40.5, 1, 40.5, 1), 0, logTail(40)},
		{newLaw("normal or gumbel", 0.5, 0.5, 0, 1, 0, 1), -1000, distuv.UnitNormal.LogProb(1000) - math.Ln2},
		{newLaw("normal or gumbel", 0, 1, 0, 1, 0, 1), 0, -1},
		{newLaw("poisson T", 0, 1, inf), 1, -inf},
		{newLaw("poisson T", 2, 3, 3), 3, 0},
	} {
		for _, got := range []float64{c.law.LogDensity(c.x), c.law.optimized(c.x)} {
			if !agrees(got, c.want, 1e-11) {
				t.Errorf("%v at %v is %v, want %v", c.law, c.x, got, c.want)
			}
		}
	}
}

// Gradient samplers need two derivatives of every density, also where its terms underflow or tie.
func TestSecondDerivativesFarInTheTails(t *testing.T) {
	for _, c := range []struct {
		law law
		x   float64
		// in lists the arguments to vary, from 1.
		in []int
	}{
		{newLaw("normal C", 900, 0.3, 2, inf), 2, []int{1, 2}},
		{newLaw("normal C", -900, 0.3, 2, inf), 2, []int{1, 2}},
		{newLaw("normal C", 2, 0.3, 2, inf), 2, []int{1, 2}},
		{newLaw("poisson C", 1e-9, -inf, 5), 5, []int{1}},
		{newLaw("rounded normal", 2, 1), 500, []int{1, 2}},
		{newLaw("rounded normal", 2, 1), 2, []int{1, 2}},
		{newLaw("rounded normal", 2.5, 1), 2, []int{1, 2}},
		{newLaw("rounded normal", 2, 1e5), 7e4, []int{2}},
		{newLaw("rounded normal", 2, 1e9), 7e8, []int{2}},
		{newLaw("rounded gamma", 2, 3), 0, []int{1, 2}},
		{newLaw("inflated counts", 0.3, 1e9, 80), 0, []int{1, 2, 3}},
		{newLaw("inflated counts", 0.3, 4, 2), 0, []int{1, 2, 3}},
		{newLaw("hurdle poisson", 0.3, -800), 2, []int{1, 2}},
		{newLaw("hurdle poisson", 0.3, -9.3), 1, []int{1, 2}},
		{newLaw("hurdle poisson", 0.3, 20), 1, []int{1, 2}},
		{newLaw("normal or gumbel", 0.5, 0.5, 0, 1, 0, 1), -1000, []int{3, 4, 5, 6}},
		{newLaw("rounded mixture", 0.5, 0.5, 1, 1, 1, 1), 2, []int{3, 4, 5, 6}},
		{newLaw("normal T", -300, 1, 0, inf), 0.01, []int{1, 2}},
		{newLaw("normal T", -300, 1, 0, 0.02), 0.01, []int{1, 2}},
		{newLaw("gamma T", 2, 3, 400, inf), 401, []int{1, 2}},
		{newLaw("skew_normal", 0, 1, 30), -20, []int{1, 2, 3}},
		{newLaw("von_mises", 0, 24.99), 3, []int{1, 2}},
		{newLaw("von_mises", 0, 1e6), 3, []int{1, 2}},
		{newLaw("wrapped_cauchy", 0, 0.9), 3, []int{1, 2}},
		{newLaw("student_t", 3, 0, 1), 1e9, []int{1, 3}},
		{newLaw("student_t", 1e5, 0, 1), 30, []int{1, 2, 3}},
		{newLaw("neg_binomial_2_log", 800, 2), 3, []int{1, 2}},
		{newLaw("neg_binomial_2_log", -800, 0.01), 3, []int{1, 2}},
	} {
		first, second := c.law.derivatives(c.law.family.LogDensity, c.x)
		for _, k := range c.in {
			// Five-point differences, whose errors are step^4 and the density's rounding over step^2.
			value := c.law.args[k-1]
			step := 1e-3 * min(math.Abs(value), 10+math.Abs(value)/1e3)
			if value == 0 {
				step = 1e-3
			}
			f := func(j float64) float64 { return c.law.with(k-1, value+j*step).LogDensity(c.x) }
			change, bend := (8*(f(1)-f(-1))-f(2)+f(-2))/12, (16*(f(1)+f(-1))-f(2)-f(-2)-30*f(0))/12
			noise := 1e-14 * (1e4 + math.Abs(f(0)))
			if !near.Within(first[k]*step, change, noise+1e-7*math.Abs(change)) ||
				!near.Within(second[k]*step*step, bend, noise+1e-4*math.Abs(bend)) {
				t.Errorf("%v at %v: derivatives %d are %v and %v, want %v and %v",
					c.law, c.x, k, first[k], second[k], change/step, bend/step/step)
			}
		}
	}
}

func TestDrawsOfLawsWithAtoms(t *testing.T) {
	unit, gamma := distuv.UnitNormal, distuv.Gamma{Alpha: 2, Beta: 3}
	for _, c := range []struct {
		law law
		// upTo gives the probability up to some points, of which the first and last are the ends.
		upTo [][2]float64
	}{
		{newLaw("normal C", 0, 1, -1, 0.5), [][2]float64{{-1, unit.CDF(-1)}, {0.499999, unit.CDF(0.5)}, {0.5, 1}}},
		{newLaw("poisson C", 2, 1.5, 2.5), [][2]float64{{1, 3 * math.Exp(-2)}, {2, 5 * math.Exp(-2)}, {3, 1}}},
		{newLaw("inflated gamma", 0.3, 2, 3), [][2]float64{{0, 0.3}, {1, 0.3 + 0.7*gamma.CDF(1)}, {inf, 1}}},
		{newLaw("inflated gamma C", 0.3, 2, 3, 0.5, 1), [][2]float64{{0.5, 0.3 + 0.7*gamma.CDF(0.5)}, {1, 1}}},
	} {
		for _, s := range c.law.samplers() {
			const n = 20_000
			sample := s.sample(3, n)
			for _, point := range c.upTo {
				share := 0.0
				for _, x := range sample {
					if c.upTo[0][0] <= x && x <= point[0] {
						share += 1.0 / n
					}
				}
				near.Check(t, c.law.String()+" "+s.name, share, point[1], 1e-9+4*math.Sqrt(point[1]*(1-point[1])/n))
			}
		}
	}
}

func TestInvalidCombinations(t *testing.T) {
	normal, poisson := dist.Normal{Mean: 0, SD: 1}, dist.Poisson{Mean: 1}
	for want, l := range map[string]dist.Law{
		"is nil":                      dist.Rounded{},
		"whole numbers already":       dist.Rounded{poisson},
		"one is discrete":             dist.Mixture{[]float64{0.5, 0.5}, laws{normal, poisson}},
		"has 1 laws and 2 weights":    dist.Mixture{[]float64{0.5, 0.5}, laws{normal}},
		"must sum to 1":               dist.Mixture{[]float64{0.5, 0.6}, laws{normal, normal}},
		"put the zeros outermost":     dist.Hurdle{0.5, dist.Hurdle{0.5, normal}},
		"censoring comes last":        dist.Truncated{dist.Censored{normal, 0, 1}, 0, 1},
		"truncated already":           dist.Truncated{dist.TruncatedNormal{0, 1, 0, 1}, 0, 1},
		"below its upper bound":       dist.Censored{normal, 1, 1},
		"no probability from -2 to 0": dist.Truncated{dist.Exponential{Rate: 1}, -2, 0},
	} {
		if err := l.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", l, err, want)
		}
		if density, value := l.LogDensity(0), l.Draw(random.New(1)); !math.IsNaN(density) || !math.IsNaN(value) {
			t.Errorf("%v has log density %v, and drew %v", l, density, value)
		}
	}
}
