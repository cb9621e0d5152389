package pgibbs_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// only is a model whose sole updates are those given one thing.
type only struct {
	*lang.Model
	given string
}

type abilities interface {
	ssm.Batch[float64]
	ssm.Parametric
	ssm.TransitionDensity[float64]
	ssm.PathDensity[float64]
	ssm.Interweaver[float64]
}

type onlyBatch struct {
	abilities
	given string
}

type essential struct{ ssm.Conditional[float64] }

func (m only) Batch(lanes int) ssm.Batch[float64] {
	return onlyBatch{m.Model.Batch(lanes).(abilities), m.given}
}

func (b onlyBatch) Conditionals() (kept []ssm.Conditional[float64]) {
	for _, conditional := range b.abilities.Conditionals() {
		if conditional.Block().Given == b.given {
			kept = append(kept, essential{conditional})
		}
	}
	return kept
}

func (e essential) Block() ssm.Block {
	block := e.Conditional.Block()
	block.Essential = true
	return block
}

// Both parameters enter the transition and the observation, so that each update can move them.
func TestEachUpdateAlone(t *testing.T) {
	const text = `
		param b ~ uniform(-1, 1)
		param s ~ uniform(0.3, 2)
		x[1] ~ normal(0, s)
		x[t] ~ normal(b * x[t-1], s)
		observe y[t] ~ normal(x[t] + b, s^2)`
	y := noisyWalk(10, 0.6, 1, 1)
	y[3] = math.NaN()
	want := integrate(func(at []float64) (float64, []moments) {
		b, s, shifted := at[0], at[1], slices.Clone(y)
		for k := range shifted {
			shifted[k] -= b
		}
		exact := kalmantest.Scalar{InitialSD: s, Phi: b, StateSD: s, ObservationSD: s * s}.Solve(shifted)
		return exact.LogLikelihood, final(exact)
	}, axis{-1, 1, 40}, axis{0.3, 2, 30})
	checks := modeltest.NewChecks(t)
	for _, given := range []string{"the states", "the innovations", "the residuals"} {
		result := run(t, only{compile(t, text, lang.Data{"y": y}), given})
		matches(checks, given, result, want)
		if line := fmt.Sprintf("Parameters are updated given %s.", given); !slices.Contains(result.Reasons, line) {
			t.Errorf("the reasons are %q", result.Reasons)
		}
	}
}

func TestGoModel(t *testing.T) {
	y := noisyWalk(12, 0.6, 1, 0.7)
	model := ssm.Unknown[float64]{
		Parameters: []ssm.Parameter{{Name: "phi", Prior: dist.Uniform{Lower: -1, Upper: 1}}, {Name: "sd", Prior: dist.HalfNormal{SD: 1}}},
		Given: func(values []float64) ssm.OneByOne[float64] {
			phi, sd := values[0], values[1]
			return ssm.OneByOne[float64]{
				Times:         len(y),
				First:         (*random.Stream).Normal,
				LogFirst:      func(x float64) float64 { return -halfSquare(x) },
				Next:          func(_ int, x float64, rng *random.Stream) float64 { return phi*x + rng.Normal() },
				LogTransition: func(_ int, x, next float64) float64 { return -halfSquare(next - phi*x) },
				LogPotential:  func(t int, x float64) float64 { return modeltest.LogNormal(y[t], x, 0.5+sd) },
			}
		},
	}
	matches(modeltest.NewChecks(t), "", run(t, model), integrate(func(at []float64) (float64, []moments) {
		exact := kalmantest.Scalar{InitialSD: 1, Phi: at[0], StateSD: 1, ObservationSD: 0.5 + at[1]}.Solve(y)
		return exact.LogLikelihood - halfSquare(at[1]), final(exact)
	}, axis{-1, 1, 30}, axis{0, 3, 60}))
}

func TestRegimes(t *testing.T) {
	const text = `
		param stay ~ uniform(0, 1)
		param gap ~ uniform(0, 5)
		s[1] ~ bernoulli(0.5)
		s[t] ~ bernoulli(s[t-1] ? stay : 1 - stay)
		observe y[t] ~ normal(gap * s[t], 1)`
	y := noisyWalk(60, 0, 0, 1)
	for k := range y {
		y[k] += float64(2 * (k / 9 % 2))
	}
	matches(modeltest.NewChecks(t), "", run(t, compile(t, text, lang.Data{"y": y})), integrate(func(at []float64) (logLikelihood float64, _ []moments) {
		high := 0.5
		for t, value := range y {
			if t > 0 {
				high = high*at[0] + (1-high)*(1-at[0])
			}
			joint := high * math.Exp(-halfSquare(value-at[1]))
			total := joint + (1-high)*math.Exp(-halfSquare(value))
			high, logLikelihood = joint/total, logLikelihood+math.Log(total)
		}
		return logLikelihood, []moments{{high, high * (1 - high)}}
	}, axis{0, 1, 100}, axis{0, 5, 100}))
}

func TestTwoStatesWithCovariateAndGaps(t *testing.T) {
	const text = `
		data u
		param b ~ normal(0, 2)
		param q ~ uniform(0, 1)
		x[1] ~ normal(0, 2)
		v[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1] + v[t-1], 0.5)
		v[t] ~ normal(0.8 * v[t-1], q)
		observe y[t] ~ normal(x[t] + b * u[t], 0.5)
		observe z[t] ~ normal(v[t], 2)`
	y, z, u := noisyWalk(15, 1, 1, 0.5), noisyWalk(15, 0, 2, 0), noisyWalk(15, -0.5, 0.2, 1)
	y[0], y[6], z[6], z[14] = math.NaN(), math.NaN(), math.NaN(), math.NaN()
	matches(modeltest.NewChecks(t), "", run(t, compile(t, text, lang.Data{"y": y, "z": z, "u": u})), integrate(func(at []float64) (float64, []moments) {
		var rows [][]float64
		for k := range y {
			rows = append(rows, []float64{y[k] - at[0]*u[k], z[k]})
		}
		exact := kalmantest.Model{
			InitialMean: []float64{0, 0}, InitialCov: [][]float64{{4, 0}, {0, 1}},
			Transition: [][]float64{{1, 1}, {0, 0.8}}, StateCov: [][]float64{{0.25, 0}, {0, at[1] * at[1]}},
			Observation: [][]float64{{1, 0}, {0, 1}}, ObservationCov: [][]float64{{0.25, 0}, {0, 4}},
		}.Solve(rows)
		return exact.LogLikelihood - halfSquare(at[0]/2), final(exact)
	}, axis{-1.5, 2.5, 30}, axis{0, 1, 40}))
}

func TestPreciseObservationsNearABillion(t *testing.T) {
	const text = `
		param m ~ normal(1e9, 1e7)
		param logSD ~ normal(-7, 1)
		x[1] ~ normal(m, 1)
		x[t] ~ normal(m + (x[t-1] - m) / 2, 1)
		observe y[t] ~ normal(x[t], exp(logSD))`
	near := noisyWalk(30, 0.5, 1, 0.001)
	y := slices.Clone(near)
	for k := range y {
		y[k] += 1e9
		near[k] = y[k] - 1e9
	}
	want := integrate(func(at []float64) (float64, []moments) {
		exact := kalmantest.Scalar{InitialMean: at[0], InitialSD: 1, Phi: 0.5, Intercept: at[0] / 2, StateSD: 1, ObservationSD: math.Exp(at[1])}.Solve(near)
		return exact.LogLikelihood - halfSquare(at[1]+7), nil
	}, axis{-3, 3, 24}, axis{-13, -1, 16})
	want[0].mean += 1e9
	result := run(t, compile(t, text, lang.Data{"y": y}))
	matches(modeltest.NewChecks(t), "", result, want)
	if result.Draws > modeltest.Draws(2000) {
		t.Errorf("it took %d draws in each chain", result.Draws)
	}
}

// The coefficients are normal given the data, by generalised least squares.
func TestManyCollinearCoefficientsBesideAState(t *testing.T) {
	const steps, size = 50, 20
	rng, data := random.New(3), lang.Data{"y": noisyWalk(steps, 0.8, 0.5, 0.5)}
	design, covariance := mat.NewDense(steps, size, nil), mat.NewDense(steps, steps, nil)
	for i := range steps {
		common := rng.Normal()
		for k := range size {
			design.Set(i, k, (common+rng.Normal()/5+float64(k))*math.Pow(100, float64(k%3-1)))
			name := fmt.Sprint("u", k+1)
			data[name] = append(data[name], design.At(i, k))
		}
		for j := range steps {
			covariance.Set(i, j, math.Pow(0.8, math.Abs(float64(i-j))))
		}
		covariance.Set(i, i, 1.25)
	}
	var weighted, precision, posterior mat.Dense
	var mean mat.VecDense
	modeltest.OK(t, weighted.Solve(covariance, design))
	precision.Mul(design.T(), &weighted)
	precision.Add(&precision, mat.NewDiagDense(size, slices.Repeat([]float64{0.01}, size)))
	modeltest.OK(t, posterior.Inverse(&precision))
	mean.MulVec(weighted.T(), mat.NewVecDense(steps, data["y"]))
	mean.MulVec(&posterior, &mean)
	var want []moments
	for k := range size {
		want = append(want, moments{mean.AtVec(k), posterior.At(k, k)})
	}
	matches(modeltest.NewChecks(t), "", run(t, compile(t, `
		data u[20]
		param b[20] ~ normal(0, 10)
		x[1] ~ normal(0, 1)
		x[t] ~ normal(0.8 * x[t-1], 0.6)
		observe y[t] ~ normal(x[t] + dot_product(b, u[t]), 0.5)`, data)), want)
}

func TestModelsWithNoRandomState(t *testing.T) {
	y, counts := noisyWalk(40, 0, 1, 0), []float64{4, 2, 5, 3, 1, 0, 1, 2, 0, 1}
	effects, errors := []float64{28, 8, -3, 7, -1, 1, 18, 12}, []float64{15, 10, 16, 11, 9, 11, 10, 18} // Rubin (1981)
	checks := modeltest.NewChecks(t)
	for _, c := range []struct {
		name, text string
		data       lang.Data
		want       []moments
	}{
		{"ten failures", "param p ~ beta(2, 2)\nobserve y[t] ~ bernoulli(p)", lang.Data{"y": make([]float64, 10)}, []moments{{1. / 7, 24. / (14 * 14 * 15)}}},
		{"scales of 1 and 1e7", "param a ~ normal(0, 1)\nparam b ~ normal(0, 1e7)\nobserve y[t] ~ normal(a + b / 1e7, 1)",
			lang.Data{"y": {3}}, []moments{{1, 2. / 3}, {1e7, 2e14 / 3}}},
		{"a vague prior", "param a ~ normal(0, 1e8)\nobserve y[t] ~ normal(a, 1e-3)", lang.Data{"y": {1234}}, []moments{{1234, 1e-6}}},
		{"a bound that is a parameter", "param a ~ uniform(1, 3)\nparam b ~ uniform(0, a)\nobserve y[t] ~ normal(b, 0.5)", lang.Data{"y": {2}},
			slices.Delete(integrate(func(at []float64) (float64, []moments) { // over a and b / a
				return -halfSquare((at[0]*at[1] - 2) / 0.5), []moments{{at[0] * at[1], 0}}
			}, axis{1, 3, 100}, axis{0, 1, 100}), 1, 2)},
		{"a wall", "param a ~ uniform(0, 10)\nobserve y[t] ~ uniform(0, a)", lang.Data{"y": {1, 2, 0.5}},
			integrate(func(at []float64) (float64, []moments) { return -3 * math.Log(at[0]), nil }, axis{2, 10, 1000})},
		{"a change point", "param k ~ binomial(10, 0.5)\nparam a ~ exponential(1)\nobserve y[t] ~ poisson(t <= k ? 3 : a)", lang.Data{"y": counts},
			integrate(func(at []float64) (float64, []moments) {
				logDensity := distuv.Binomial{N: 10, P: 0.5}.LogProb(math.Round(at[0])) - at[1]
				for t, count := range counts {
					logDensity += distuv.Poisson{Lambda: map[bool]float64{true: 3, false: at[1]}[float64(t) < at[0]-0.5]}.LogProb(count)
				}
				return logDensity, nil
			}, axis{-0.5, 10.5, 11}, axis{0, 12, 600})},
		{"a recursion on the data", "param a ~ uniform(0, 1)\nparam b ~ uniform(0, 1)\nh[1] = 1\nh[t] = 0.3 + a * y[t-1]^2 + b * h[t-1]\nobserve y[t] ~ normal(0, sqrt(h[t]))",
			lang.Data{"y": y}, integrate(func(at []float64) (logDensity float64, _ []moments) {
				h := 1.
				for t := range y {
					if t > 0 {
						h = 0.3 + at[0]*y[t-1]*y[t-1] + at[1]*h
					}
					logDensity += modeltest.LogNormal(y[t], 0, math.Sqrt(h))
				}
				return logDensity, []moments{{h, 0}}
			}, axis{0, 1, 100}, axis{0, 1, 100})},
		{"eight schools", "data s\nparam mu ~ normal(0, 5)\nparam tau ~ half_normal(5)\nparam effect[8] ~ normal(mu, tau)\nobserve y[t] ~ normal(effect[t], s[t])",
			lang.Data{"y": effects, "s": errors}, integrate(func(at []float64) (float64, []moments) {
				logDensity := -halfSquare(at[0]/5) - halfSquare(at[1]/5)
				for k := range effects {
					logDensity += modeltest.LogNormal(effects[k], at[0], math.Hypot(errors[k], at[1]))
				}
				return logDensity, nil
			}, axis{-20, 30, 50}, axis{0, 30, 200})},
	} {
		result := run(t, compile(t, c.text, c.data))
		matches(checks, c.name, result, c.want)
		if result.Particles != 0 || result.UpdateRate != nil || result.Invalid > 0 {
			t.Errorf("%s: %d particles, update rates %v, warnings %q", c.name, result.Particles, result.UpdateRate, result.Warnings)
		}
	}
}

// A bounded function of the parameter has moments under every prior.
func TestNoDataGivesEveryPrior(t *testing.T) {
	priors := []string{
		"normal(1, 2)", "lognormal(0, 1)", "student_t(3, 0, 2)", "cauchy(0, 1)", "double_exponential(1, 2)", "logistic(0, 1)", "uniform(-1, 3)",
		"exponential(2)", "gamma(0.5, 2)", "inv_gamma(3, 2)", "beta(0.5, 2)", "weibull(2, 3)", "half_normal(2)", "half_cauchy(1)",
		"normal(0, 1) T[0.5, 2]", "student_t(4, 0, 1) T[0, 9]", "cauchy(0, 1) T[-1, 5]", "lognormal(0, 1) T[1, 4]",
		"bernoulli(0.3)", "bernoulli_logit(1)", "binomial(9, 0.3)", "binomial_logit(9, 1)", "beta_binomial(9, 2, 3)", "poisson(4)", "poisson_log(1)",
		"neg_binomial_2(5, 2)", "neg_binomial_2_log(1, 3)", "categorical(0.2, 0.5, 0.3)",
	}
	checks := modeltest.NewChecks(t)
	for _, prior := range priors {
		model := compile(t, "param a ~ "+prior+"\nbounded = tanh(a / 4)\nobserve y[t] ~ normal(a, 1)", lang.Data{"y": {math.NaN()}})
		// The oracle is a far larger sample, drawn directly.
		const lanes, rounds = 16, 1 << 13
		direct, rng := model.Prior(lanes), random.NewLanes(lanes, random.Key{})
		free, values, logs := make([]float64, lanes), make([]float64, lanes), make([]float64, lanes)
		var bounded []float64
		for range modeltest.Draws(rounds) {
			direct.Draw(free, rng)
			direct.Constrain(values, logs, free)
			for _, value := range values {
				bounded = append(bounded, math.Tanh(value/4))
			}
		}
		var want moments
		want.mean, want.variance = stat.MeanVariance(bounded, nil)
		result := run(t, model)
		result.ParameterNames, result.ParameterDraws = result.ParameterNames[1:], result.ParameterDraws[1:]
		matches(checks, prior, result, []moments{want})
	}
}
