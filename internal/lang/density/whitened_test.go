package density_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
)

// A whitenedCase is a model with one positive parameter a, and its density written out by hand.
type whitenedCase struct {
	name, text string
	// logDensity is that of the data and of the values that are whitened, which it lists.
	logDensity func(a float64, states [][]float64) (total float64, whitened []float64)
}

const positiveParameter = "param a ~ lognormal(0, 0.5)\n"

var (
	counts, reals = []float64{2, missing, 0, 5, 1}, []float64{0.3, -1.2, missing, 0.8, 0}
	// The covariate is missing where nothing reads it.
	whitenedData = lang.Data{"n": counts, "y": reals, "u": {1, missing, -0.5, 0.7, 0}}
)

// The derivatives are central differences of this step, whose error is near its square.
const difference, differenceError = 1e-5, 1e-6

var whitenedCases = []whitenedCase{
	{"lags", `data u
		x[1:2] ~ normal(0, 1)
		x[t] ~ normal(0.5 * x[t-1] - 0.3 * x[t-2], a)
		observe n[t] ~ poisson_log(x[t] + a * u[t])`,
		func(a float64, states [][]float64) (total float64, _ []float64) {
			x := states[0]
			for t := range x {
				transition := dist.Normal{SD: 1}
				if t >= 2 {
					transition = dist.Normal{Mean: 0.5*x[t-1] - 0.3*x[t-2], SD: a}
				}
				total += transition.LogDensity(x[t]) + score(counts[t], dist.PoissonLog{LogMean: x[t] + a*whitenedData["u"][t]})
			}
			return total, x
		}},
	{"a curved mean, a changing scale and heavy tails", `x[1] = 0.5
		x[t] ~ student_t(4, sin(x[t-1]), a * exp(x[t-1] / 4))
		observe y[t] ~ logistic(x[t], a)`,
		func(a float64, states [][]float64) (total float64, _ []float64) {
			x := states[0]
			for t := range x {
				if total += score(reals[t], dist.Logistic{Location: x[t], Scale: a}); t > 0 {
					total += dist.StudentT{DegreesOfFreedom: 4, Location: math.Sin(x[t-1]), Scale: a * math.Exp(x[t-1]/4)}.LogDensity(x[t])
				}
			}
			return total, x[1:]
		}},
	{"mixtures of normals", `x[1] ~ normal(0, 1)
		x[t] ~ mixture([0.2, 0.8], normal(x[t-1], 3), normal(x[t-1], a))
		observe y[t] ~ mixture([0.9, 0.1], normal(x[t], a), normal(x[t], 5 * a))`,
		func(a float64, states [][]float64) (total float64, _ []float64) {
			x := states[0]
			mixed := func(e, share, sd, otherSD float64) float64 {
				return math.Log(share*math.Exp(modeltest.LogNormal(e, 0, sd)) + (1-share)*math.Exp(modeltest.LogNormal(e, 0, otherSD)))
			}
			total = modeltest.LogNormal(x[0], 0, 1)
			for t, y := range reals {
				if t > 0 {
					total += mixed(x[t]-x[t-1], 0.2, 3, a)
				}
				if !math.IsNaN(y) {
					total += mixed(y-x[t], 0.9, a, 5*a)
				}
			}
			return total, x
		}},
	{"constant bounds", `x[1] ~ gamma(3, a)
		x[t] ~ lognormal(log(x[t-1]) + 1 - x[t-1] / 3, a / 2)
		p[t] ~ beta(2 + x[t], a)
		observe n[t] ~ poisson(x[t] * p[t])`,
		func(a float64, states [][]float64) (total float64, _ []float64) {
			x, p := states[0], states[1]
			total = dist.Gamma{Shape: 3, Rate: a}.LogDensity(x[0])
			for t := range x {
				total += dist.Beta{Alpha: 2 + x[t], Beta: a}.LogDensity(p[t]) + score(counts[t], dist.Poisson{Mean: x[t] * p[t]})
				if t > 0 {
					total += dist.Lognormal{Mu: math.Log(x[t-1]) + 1 - x[t-1]/3, Sigma: a / 2}.LogDensity(x[t])
				}
			}
			return total, slices.Concat(x, p)
		}},
	{"bounds that move, and censoring", `x[1] ~ normal(0, 1)
		x[2] ~ normal(x[1], a) T[-a, ]
		x[t] ~ uniform(x[t-1] - a, x[t-1] + 1)
		observe y[t] ~ normal(x[t], a) C[0, ]`,
		func(a float64, states [][]float64) (total float64, _ []float64) {
			x := states[0]
			logBelow := func(z float64) float64 { return math.Log(math.Erfc(-z/math.Sqrt2) / 2) }
			total = modeltest.LogNormal(x[0], 0, 1) + modeltest.LogNormal(x[1], x[0], a) - logBelow((x[0]+a)/a) - 3*math.Log(1+a)
			for t, y := range reals {
				if y <= 0 {
					total += logBelow(-x[t] / a)
				} else {
					total += score(y, dist.Normal{Mean: x[t], SD: a})
				}
			}
			return total, x
		}},
	{"no transition density", `e[t] ~ normal(0, a)
		s[1] = e[1]
		s[t] = tanh(s[t-1]) + e[t]
		observe n[t] ~ poisson_log(s[t])
		target[t] += -a * s[t]^2`,
		func(a float64, states [][]float64) (total float64, _ []float64) {
			s := 0.0
			for t, e := range states[0] {
				s = math.Tanh(s) + e
				total += modeltest.LogNormal(e, 0, a) + score(counts[t], dist.PoissonLog{LogMean: s}) - a*s*s
			}
			return total, states[0]
		}},
	{"linear given the rest", `g[t] ~ gamma(4, a)
		x[1] ~ normal(0, 1)
		x[t] ~ normal(0.7 * x[t-1] + g[t], a)
		observe y[t] ~ normal(x[t], 0.5)`,
		func(a float64, states [][]float64) (total float64, _ []float64) {
			g := states[0]
			for _, value := range g {
				total += dist.Gamma{Shape: 4, Rate: a}.LogDensity(value)
			}
			linear := kalmantest.Scalar{InitialSD: 1, Phi: 0.7, StateSD: a, ObservationSD: 0.5, Inputs: g}
			return total + linear.Solve(reals).LogLikelihood, g
		}},
	{"under a regime", `s[t] ~ bernoulli(0.3)
		x[1] ~ lognormal(0, 1)
		x[t] ~ lognormal(log(x[t-1]) / 2 + s[t], a * (1 + s[t]))
		observe n[t] ~ poisson(x[t] + s[t])`,
		func(a float64, states [][]float64) (total float64, _ []float64) {
			x := states[1]
			for t := range x {
				given := func(s float64) float64 {
					transition := dist.Lognormal{Sigma: 1}
					if t > 0 {
						transition = dist.Lognormal{Mu: math.Log(x[t-1])/2 + s, Sigma: a * (1 + s)}
					}
					return math.Exp(transition.LogDensity(x[t]) + score(counts[t], dist.Poisson{Mean: x[t] + s}))
				}
				total += math.Log(0.7*given(0) + 0.3*given(1))
			}
			return total, x
		}},
}

// The density of the innovations must be that of the states, times the Jacobian of the one in the other.
func TestTheDensityIsTheModelsAfterAChangeOfVariables(t *testing.T) {
	for _, c := range whitenedCases {
		s := newSubject(t, positiveParameter+c.text, whitenedData)
		logDensities, states := s.logDensity(s.x), s.states(s.x)
		var above, below [][lanes][][]float64
		for k := range s.Innovations {
			above, below = append(above, s.states(s.moved(1+k, difference))), append(below, s.states(s.moved(1+k, -difference)))
		}
		for lane, got := range logDensities {
			values, logPrior := s.parameters(lane)
			want, whitened := c.logDensity(values[0], states[lane])
			if len(whitened) != s.Innovations {
				t.Fatalf("%s: there are %d innovations, for %d values", c.name, s.Innovations, len(whitened))
			}
			jacobian := mat.NewDense(s.Innovations, s.Innovations, nil)
			for k := range s.Innovations {
				_, high := c.logDensity(values[0], above[k][lane])
				_, low := c.logDensity(values[0], below[k][lane])
				for j := range high {
					jacobian.Set(j, k, (high[j]-low[j])/(2*difference))
				}
			}
			logDeterminant, _ := mat.LogDet(jacobian)
			near.Check(t, c.name, got, logPrior+want+logDeterminant, differenceError)
		}
	}
}

func TestWhiteningUndoesTheMakingOfAPath(t *testing.T) {
	for _, c := range whitenedCases {
		s := newSubject(t, positiveParameter+c.text, whitenedData)
		s.logDensity(s.x)
		x := slices.Clone(s.x)
		clear(x[s.Parameters*lanes:])
		s.Whiten(x, copyOf(s.Path()))
		for k, got := range x {
			near.Check(t, c.name, got, s.x[k], 1e-9)
		}
	}
}

func TestTheGradientAgreesWithDifferences(t *testing.T) {
	subjects := map[string]*subject{"linear": newSubject(t, linearText, linearData), "finite": newSubject(t, finiteText, finiteData)}
	for _, c := range whitenedCases {
		subjects[c.name] = newSubject(t, positiveParameter+c.text, whitenedData)
	}
	for name, s := range subjects {
		logDensities, gradient := bylane.Table(1, lanes), bylane.Table(len(s.x)/lanes, lanes)
		s.Evaluate(s.x, logDensities, gradient)
		for lane, want := range s.logDensity(s.x) {
			near.Check(t, name+": the density beside the gradient", logDensities[lane], want, 1e-9)
		}
		for k := range len(s.x) / lanes {
			above, below := s.logDensity(s.moved(k, difference)), s.logDensity(s.moved(k, -difference))
			for lane := range lanes {
				want := (above[lane] - below[lane]) / (2 * difference)
				near.Check(t, fmt.Sprint(name, ": coordinate ", k), gradient[k*lanes+lane], want, differenceError*max(1, math.Abs(want)))
			}
		}
	}
}

// A wrong Riccati recursion would leave the density exact, and only slow the chains. But
// where every factor is Gaussian in its predictor, the innovations must be standard normal.
func TestExactSitesLeaveStandardNormalInnovations(t *testing.T) {
	s := newSubject(t, positiveParameter+`
		b[1] ~ normal(0.5, 1)
		b[t] ~ normal(0.9 * b[t-1], a)
		x[1:2] ~ normal(1, 2)
		x[t] ~ normal(0.5 * x[t-1] - 0.3 * x[t-2] + b[t] + 1, 0.5)
		observe y[t] ~ normal(x[t] - b[t-1], a)
		observe n[t] ~ normal(2 * x[t], 0.5) T[-1000, ]`, whitenedData)
	if s.Innovations != 10 {
		t.Fatalf("only %v are whitened", s.Whitened)
	}
	path := copyOf(s.Unwhitened(s.x))
	_, probes := s.Probe(s.x, path)
	var sites []whiten.Site
	for _, probe := range probes {
		site := whiten.Site{Precision: slices.Clone(probe.Curvature), Shift: slices.Clone(probe.Slope)}
		for k, predictor := range probe.Predictor {
			site.Shift[k] += site.Precision[k] * predictor
		}
		sites = append(sites, site)
	}
	s.Approximate(sites, path)
	gradient := bylane.Table(len(s.x)/lanes, lanes)
	s.Evaluate(s.x, bylane.Table(1, lanes), gradient)
	for k := s.Parameters * lanes; k < len(s.x); k++ {
		near.Check(t, fmt.Sprint("the slope in coordinate ", k/lanes), gradient[k], -s.x[k], 1e-9)
	}
}

func TestAnInvalidArgumentIsNotANumber(t *testing.T) {
	for _, text := range []string{
		"x[t] ~ normal(0, b)\nobserve y[t] ~ normal(x[t], 1)",
		"x[t] ~ normal(0, 1)\nobserve y[t] ~ normal(x[t], b)",
		"x[t] ~ normal(0, b)\nobserve n[t] ~ poisson_log(x[t])",
		"x[t] ~ logistic(0, 1)\nobserve y[t] ~ normal(x[t], b)",
		"s[t] ~ bernoulli(b)\nobserve y[t] ~ normal(s[t], 1)",
		"s[t] ~ bernoulli(0.5)\nobserve y[t] ~ normal(0, s[t] ? b : 1)",
		"s[t] ~ bernoulli(0.5)\nobserve y[t] ~ normal(0, s[t] ? 1 : b)",
	} {
		s := newSubject(t, "param b ~ normal(0, 1)\n"+text, whitenedData)
		for lane, logDensity := range s.logDensity(s.x) {
			if b := s.x[lane]; math.IsNaN(logDensity) != (b < 0) {
				t.Errorf("%s\nAt b = %v, the log density is %v", text, b, logDensity)
			}
		}
	}
}

func TestWhatHasNoSmoothDensityIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"param k ~ poisson(3)\nx[t] ~ normal(k, 1)":                    "k is a whole number",
		"x[t] ~ poisson(3)":                                            "x has no fixed, finite set",
		"x[1] ~ bernoulli(0.5)\nx[t] ~ normal(x[t-1], 1)":              "x is discrete at some times only",
		"x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], t > 3)":            "the sd of x may be 0",
		"s[t] ~ bernoulli(0.5)\nx[t] ~ uniform(0, 1 + s[t])":           "a bound of x reads a discrete state",
		"x[1:3] ~ binomial(20, 0.5)\nx[t] ~ binomial(20, x[t-3] / 21)": "more than 1024 combinations",
	} {
		model, err := lang.Compile(text+"\nobserve n[t] ~ poisson_log(x[t])", whitenedData, lang.Options{})
		modeltest.OK(t, err)
		if _, err := whiten.Of(model); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", text, err, want)
		}
	}
}

func TestCausesOfSeparateModesAreSeen(t *testing.T) {
	for law, want := range map[string]whiten.Shape{
		"normal(0, exp(x[t] / 2))":                whiten.Unimodal,
		"student_t(3, x[t], 1)":                   whiten.HeavyTailed,
		"normal(x[t]^2, 1)":                       whiten.Folded,
		"normal(x[t] + 0.5 * (x[t] - x[t-1]), 1)": whiten.Unimodal,
		"normal(exp(x[t]) + exp(-x[t]), 1)":       whiten.Folded,
		"von_mises(x[t], 2)":                      whiten.Folded,
	} {
		s := newSubject(t, "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 1)\nobserve y[t] ~ "+law, whitenedData)
		if s.Shape != want {
			t.Errorf("%s has the shape %v, want %v", law, s.Shape, want)
		}
	}
}
