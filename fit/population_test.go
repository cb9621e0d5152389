package fit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

func fromText(t testing.TB, text string, y ...float64) *lang.Model {
	t.Helper()
	model, err := lang.Compile(text, lang.Data{"y": y}, lang.Options{})
	modeltest.OK(t, err)
	return model
}

func populate(t testing.TB, model ssm.Bayesian[float64], method fit.Method, ess float64, seed int) *fit.Result {
	t.Helper()
	result, err := fit.Run(context.Background(), model, fit.Options{Method: method, Sampling: fit.Sampling{ESS: ess, Seed: uint64(seed)}})
	modeltest.OK(t, err)
	return result
}

// within adds the check that an estimate is within its own standard error of the truth.
func within(checks *modeltest.Checks, name string, got, se summary.Number, want float64) {
	z := (float64(got) - want) / float64(se)
	checks.Add(fmt.Sprintf("%s: %v (%.2g), want %v", name, got, se, want), modeltest.ChiSquare{Statistic: z * z, Freedom: 1}.P())
}

// An answer is a log evidence, with the posterior mean and sd of the first parameter.
type answer struct{ logEvidence, mean, sd float64 }

func (a answer) check(t *testing.T, checks *modeltest.Checks, name string, result *fit.Result) {
	t.Helper()
	if !result.Verdict.Converged {
		t.Errorf("%s: %v", name, result.Verdict)
	}
	q := result.Parameters[0]
	within(checks, name+", log evidence", result.Evidence.Log, result.Evidence.SE, a.logEvidence)
	within(checks, name+", mean", q.Mean, q.MCSE, a.mean)
	// The sd of a law with a kurtosis of at most 5 is known as well as its mean.
	within(checks, name+", sd", q.SD, q.SD/summary.Number(math.Sqrt(float64(min(q.ESSBulk, q.ESSTail)))), a.sd)
}

// integrate returns the answer for a joint log density, by the midpoint rule.
func integrate(from, to float64, logDensity func(float64) float64) answer {
	const cells = 4000
	var mass, first, second float64
	for k := range cells {
		x := from + (to-from)*(float64(k)+0.5)/cells
		p := math.Exp(logDensity(x)) * (to - from) / cells
		mass, first, second = mass+p, first+p*x, second+p*x*x
	}
	return answer{math.Log(mass), first / mass, math.Sqrt(second/mass - first*first/mass/mass)}
}

func logNormal(x, mean, sd float64) float64 { return dist.Normal{Mean: mean, SD: sd}.LogDensity(x) }

// normalGamma is the answer for the mean of normal data, under a conjugate prior.
const normalGammaText = `param v ~ inv_gamma(3, 2)
param mu ~ normal(0, 20 * sqrt(v))
observe y[t] ~ normal(mu, sqrt(v))`

func normalGamma(y []float64) answer {
	precision, mean, shape, scale, logEvidence := 1./400, 0., 3., 2., 0.
	for _, value := range y {
		logEvidence += dist.StudentT{DegreesOfFreedom: 2 * shape, Location: mean, Scale: math.Sqrt(scale / shape * (1 + 1/precision))}.LogDensity(value)
		scale += precision / (precision + 1) * (value - mean) * (value - mean) / 2
		precision, mean, shape = precision+1, (precision*mean+value)/(precision+1), shape+0.5
	}
	return answer{logEvidence, mean, math.Sqrt(scale / (shape - 1) / precision)}
}

func noise(n int, mean float64) (y []float64) {
	for _, z := range random.New(5).Normals(n) {
		y = append(y, mean+z)
	}
	return y
}

func TestReportedErrorsMatchTheSpreadOverSeeds(t *testing.T) {
	checks, y := modeltest.NewChecks(t), noise(12, 4)
	model, want := fromText(t, normalGammaText, y...), normalGamma(y)
	for _, method := range []fit.Method{fit.Temper, fit.IBIS} {
		var evidences, means, sds []float64
		for seed := range 40 {
			result := populate(t, model, method, 200, seed)
			e, mu := result.Evidence, result.Parameters[1]
			evidences = append(evidences, (float64(e.Log+e.SE*e.SE/2)-want.logEvidence)/float64(e.SE))
			means, sds = append(means, (float64(mu.Mean)-want.mean)/float64(mu.MCSE)), append(sds, float64(mu.SD))
		}
		checks.Normal(string(method)+", log evidence", evidences, 0, 1)
		checks.Normal(string(method)+", mean", means, 0, 1)
		checks.Mean(string(method)+", sd", sds, want.sd)
	}
}

// With many parameters and few particles, a proposal that was fitted to a chain's
// own start would make the evidence too high.
func TestAdaptationDoesNotBiasTheEvidence(t *testing.T) {
	const d = 12
	checks, model := modeltest.NewChecks(t), ssm.Static{Rows: d, LogLikelihood: func(row int, values []float64) float64 {
		gap := (1 - values[row]) / 0.5
		return -gap*gap/2 - 0.22579135264472744
	}}
	for k := range d {
		model.Parameters = append(model.Parameters, ssm.Parameter{Name: fmt.Sprint("b", k), Prior: dist.Normal{SD: 1}})
	}
	var ratios []float64
	for seed := range modeltest.Draws(50) {
		ratios = append(ratios, math.Exp(float64(populate(t, model, fit.Temper, 30, seed).Evidence.Log)-d*logNormal(1, 0, math.Sqrt(1.25))))
	}
	checks.Mean("evidence over the truth", ratios, 1)
}

func TestAwkwardPriorsAndLikelihoods(t *testing.T) {
	checks := modeltest.NewChecks(t)
	for _, c := range []struct {
		name, text string
		y          []float64
		want       answer
	}{
		{"ten failures", "param p ~ beta(2, 2)\nobserve y[t] ~ bernoulli(p)", make([]float64, 10),
			answer{math.Log(6. / (12 * 13)), 1. / 7, math.Sqrt(2. * 12 / (14 * 14 * 15))}},
		{"Cauchy prior", "param a ~ cauchy(0, 1)\nobserve y[t] ~ normal(a, 1)", []float64{30},
			integrate(20, 40, func(a float64) float64 { return logNormal(30, a, 1) - math.Log(math.Pi*(1+a*a)) })},
		{"vague prior", "param a ~ normal(0, 1e8)\nobserve y[t] ~ normal(a, 1e-3)", []float64{5},
			answer{logNormal(5, 0, 1e8), 5, 1e-3}},
		{"a ridge after one row", "param a ~ normal(0, 1e8)\nparam b ~ normal(0, 1e8)\nobserve y[t] ~ normal(a + b * t, 1e-3)", []float64{5, 7},
			answer{2 * logNormal(0, 0, 1e8), 3, math.Sqrt(5) * 1e-3}},
		{"mostly impossible", "param a ~ uniform(0, 10)\nobserve y[t] ~ uniform(0, a)", []float64{9, 2},
			integrate(9, 10, func(a float64) float64 { return -math.Log(10 * a * a) })},
		{"whole number", "param n ~ poisson(6)\nobserve y[t] ~ binomial(n, 0.5)", []float64{4},
			answer{4*math.Log(3) - 3 - math.Log(24), 7, math.Sqrt(3)}},
		{"unequal modes", "param a ~ normal(1, 3)\nobserve y[t] ~ normal(abs(a), 0.05)", []float64{5},
			integrate(-6, 6, func(a float64) float64 { return logNormal(a, 1, 3) + logNormal(5, math.Abs(a), 0.05) })},
	} {
		for _, method := range []fit.Method{fit.Temper, fit.IBIS} {
			result := populate(t, fromText(t, c.text, c.y...), method, 300, 1)
			c.want.check(t, checks, fmt.Sprint(c.name, " by ", method), result)
			sum := 0.
			for _, step := range result.Steps {
				sum += step.LogIncrement
			}
			last := result.Steps[len(result.Steps)-1]
			within(checks, fmt.Sprint(c.name, ", last step by ", method), summary.Number(last.LogEvidence), summary.Number(last.SE), c.want.logEvidence)
			if last.Beta != 1 || last.Rows != len(c.y) || !near.Within(sum, last.LogEvidence, 1e-9) {
				t.Errorf("%s by %s ends with %+v, and its increments add up to %v", c.name, method, last, sum)
			}
		}
	}
}

func TestNoDataLeaveThePrior(t *testing.T) {
	checks := modeltest.NewChecks(t)
	for prior, want := range map[string]answer{
		"beta(2, 2)": {0, 0.5, math.Sqrt(0.05)}, "gamma(4, 2)": {0, 2, 1}, "half_normal(1)": {0, math.Sqrt(2 / math.Pi), math.Sqrt(1 - 2/math.Pi)},
		"uniform(-1, 1)": {0, 0, math.Sqrt(1. / 3)}, "poisson(4)": {0, 4, 2},
	} {
		for _, method := range []fit.Method{fit.Temper, fit.IBIS} {
			result := populate(t, fromText(t, "param a ~ "+prior+"\nobserve y[t] ~ normal(a, 1)", math.NaN(), math.NaN()), method, 200, 1)
			if *result.Evidence != (fit.Evidence{}) {
				t.Errorf("%s by %s: the log evidence is %v", prior, method, *result.Evidence)
			}
			result.Evidence.SE = 1
			want.check(t, checks, prior, result)
		}
	}
}

func TestEachRowHasItsPosteriorAndEvidence(t *testing.T) {
	checks, y := modeltest.NewChecks(t), noise(40, 4)
	steps := populate(t, fromText(t, normalGammaText, y...), fit.IBIS, 500, 1).Steps
	if len(steps) != len(y) || steps[0].Stages < 2 {
		t.Fatalf("%d steps, of which the first has %d stages", len(steps), steps[0].Stages)
	}
	for k, step := range steps {
		// Weights at most halve what the slowest chains would give, which is twice the ESS asked for.
		want, se := normalGamma(y[:k+1]), summary.Number(step.SD[1]/math.Sqrt(500))
		within(checks, "log evidence", summary.Number(step.LogEvidence), summary.Number(step.SE), want.logEvidence)
		within(checks, "mean", summary.Number(step.Mean[1]), se, want.mean)
		within(checks, "sd", summary.Number(step.SD[1]), se, want.sd)
	}
}

const autoregression = `param s ~ uniform(0.2, 3)
x[1] ~ normal(0, 2)
x[t] ~ normal(0.9 * x[t-1], s)
observe y[t] ~ normal(x[t], 0.15)`

// byKalman returns the answer for autoregression, and the posterior mean and sd of its state at a time.
func byKalman(y []float64, time int) (want answer, mean, sd float64) {
	model := modeltest.LinearGaussian{Y: y}
	model.InitialSD, model.Phi, model.ObservationSD = 2, 0.9, 0.15
	var mass, second float64
	want = integrate(0.2, 3, func(s float64) float64 {
		model.StateSD = s
		solution := model.Exact()
		p, m := math.Exp(solution.LogLikelihood), solution.Smoothed.Means(0)[time]
		mass, mean, second = mass+p, mean+p*m, second+p*(m*m+solution.Smoothed.Variances(0)[time])
		return solution.LogLikelihood - math.Log(2.8)
	})
	return want, mean / mass, math.Sqrt(second/mass - mean*mean/mass/mass)
}

func TestStateSpaceModelsAgreeWithKalman(t *testing.T) {
	checks, series := modeltest.NewChecks(t), []float64{3.1, 2.2, 0.3, math.NaN(), -1.5, 1.9, 1.2, 1.6, -0.8, -0.2, 0.9, 2.6}
	for _, rows := range []int{1, 2, len(series)} {
		y := series[:rows]
		want, mean, sd := byKalman(y, rows/2)
		for _, method := range []fit.Method{fit.Temper, fit.IBIS, fit.SMC2} {
			options := lang.Options{}
			if method == fit.SMC2 {
				options.Proposal = lang.Bootstrap
			}
			model, err := lang.Compile(autoregression, lang.Data{"y": y}, options)
			modeltest.OK(t, err)
			name, result := fmt.Sprint(method, " on ", rows, " rows"), populate(t, model, method, 300, 1)
			result.Evidence.SE += 1e-9 // one row's likelihood does not depend on the parameter
			want.check(t, checks, name, result)
			x := result.States[0]
			se := summary.Number(sd / math.Sqrt(x.ESS[rows/2]))
			within(checks, name+", state", summary.Number(x.Mean[rows/2]), se, mean)
			within(checks, name+", state's sd", summary.Number(x.SD[rows/2]), se, sd)
			if len(result.Joint) == 0 || len(result.Joint[0].States) != 1 {
				t.Errorf("%s has no joint draws", name)
			}
			if method == fit.SMC2 && rows > 2 && result.Particles <= result.Steps[0].Particles {
				t.Errorf("%s kept %d particles", name, result.Particles)
			}
		}
	}
}

// Large counts are precise, so a steered filter does far better than a blind one.
func TestSteeredFiltersDrawTheStates(t *testing.T) {
	y := []float64{30, 12}
	result := populate(t, fromText(t, `param mu ~ normal(3, 0.5)
		x[1] ~ normal(mu, 0.5)
		x[t] ~ normal(x[t-1], 0.5)
		observe y[t] ~ poisson(exp(x[t]))`, y...), fit.SMC2, 500, 1)
	if !strings.Contains(strings.Join(result.Reasons, " "), "steered") {
		t.Fatalf("the filters were not steered: %q", result.Reasons)
	}
	counts := func(t int, x float64) float64 { return dist.Poisson{Mean: math.Exp(x)}.LogDensity(y[t]) }
	first := integrate(2, 5, func(x float64) float64 {
		later := 0.
		for next := 0.; next < 5; next += 0.05 {
			later += 0.05 * math.Exp(logNormal(next, x, 0.5)+counts(1, next))
		}
		return logNormal(x, 3, math.Sqrt(0.5)) + counts(0, x) + math.Log(later)
	})
	// Given x[1], mu is normal about the midpoint of that and 3, with variance 1/8.
	checks, x := modeltest.NewChecks(t), result.States[0]
	answer{first.logEvidence, (3 + first.mean) / 2, math.Sqrt(0.125 + first.sd*first.sd/4)}.check(t, checks, "mu", result)
	se := summary.Number(first.sd / math.Sqrt(x.ESS[0]))
	within(checks, "state", summary.Number(x.Mean[0]), se, first.mean)
	within(checks, "state's sd", summary.Number(x.SD[0]), se, first.sd)
}

func TestAModelInGoNeedsNoDensity(t *testing.T) {
	checks, y := modeltest.NewChecks(t), []float64{1.2, 0.1, -1}
	model := ssm.Unknown[float64]{
		Parameters: []ssm.Parameter{{Name: "s", Prior: dist.Uniform{Lower: 0.2, Upper: 3}}},
		Given: func(values []float64) ssm.OneByOne[float64] {
			return ssm.OneByOne[float64]{
				Times:        len(y),
				First:        func(rng *random.Stream) float64 { return 2 * rng.Normal() },
				Next:         func(_ int, x float64, rng *random.Stream) float64 { return 0.9*x + values[0]*rng.Normal() },
				LogPotential: func(t int, x float64) float64 { return logNormal(y[t], x, 0.15) },
			}
		},
	}
	want, _, _ := byKalman(y, 0)
	want.check(t, checks, "smc2", populate(t, model, fit.SMC2, 200, 1))
	if _, err := fit.Plan(model, fit.Options{Method: fit.IBIS}); err == nil || !strings.Contains(err.Error(), "smc2 gives its evidence") {
		t.Errorf("IBIS without an exact filter: %v", err)
	}
}

func TestAPopulationDoesNotDependOnThreads(t *testing.T) {
	y := noise(8, 0)
	for method, text := range map[fit.Method]string{fit.Temper: normalGammaText, fit.IBIS: autoregression, fit.SMC2: autoregression} {
		var results []string
		for _, threads := range []int{1, 3, 16} {
			result, err := fit.Run(context.Background(), fromText(t, text, y...), fit.Options{Method: method, Sampling: fit.Sampling{ESS: 80, Threads: threads}})
			modeltest.OK(t, err)
			results = append(results, fmt.Sprint(result.Steps, result.ParameterDraws, result.Parameters, result.States))
		}
		if len(slices.Compact(results)) != 1 {
			t.Errorf("%s depends on the threads", method)
		}
	}
}

func TestInvalidParametersAreCountedAsImpossible(t *testing.T) {
	checks := modeltest.NewChecks(t)
	want := integrate(0, 6, func(v float64) float64 { return logNormal(v, 1, 1) + logNormal(1.5, 0, math.Sqrt(1+v)) })
	want.logEvidence -= math.Log(math.Erfc(-1/math.Sqrt2) / 2) // the prior is cut to v > 0
	for method, statements := range map[fit.Method]string{
		fit.Temper: "observe y[t] ~ normal(0, sqrt(1 + sqrt(v)^2))",
		fit.SMC2:   "x[t] ~ normal(0, sqrt(v))\nobserve y[t] ~ normal(x[t], 1)",
	} {
		result := populate(t, fromText(t, "param v ~ normal(1, 1)\n"+statements, 1.5), method, 300, 1)
		want.check(t, checks, string(method), result)
		if result.Invalid == 0 || !strings.Contains(fmt.Sprint(result.Warnings), "sqrt(-") {
			t.Errorf("%s counts %d, and warns %q", method, result.Invalid, result.Warnings)
		}
	}
}

func TestAFailingPopulationSaysSo(t *testing.T) {
	collapsed := populate(t, fromText(t, "param a ~ uniform(0, 1000)\nobserve y[t] ~ uniform(a - 2, a + 2)", 500), fit.Temper, 200, 1)
	if verdict := collapsed.Verdict; verdict.Converged || !strings.Contains(verdict.String(), "the population collapsed") || collapsed.Advice == nil {
		t.Errorf("a dozen survivors: %v", verdict)
	}
	// The integral over the scale is finite only while beta is below a half.
	unbounded := ssm.Static{
		Parameters: []ssm.Parameter{{Name: "a", Prior: dist.Exponential{Rate: 1}}}, Rows: 1,
		LogLikelihood: func(_ int, values []float64) float64 { return 2 * values[0] },
	}
	stalled := populate(t, unbounded, fit.Temper, 30, 1)
	if verdict := stalled.Verdict; verdict.Converged || !strings.Contains(verdict.String(), "could not advance beyond beta = 0.5") || !math.IsNaN(float64(stalled.Evidence.Log)) {
		t.Errorf("an infinite evidence: %v, %v", verdict, stalled.Evidence)
	}
	impossible := fromText(t, "param a ~ uniform(0, 1)\nobserve y[t] ~ uniform(0, a)", 0.5, 3)
	for _, method := range []fit.Method{fit.Temper, fit.IBIS} {
		if _, err := fit.Run(context.Background(), impossible, fit.Options{Method: method}); !errors.Is(err, ssm.ErrZeroWeights) {
			t.Errorf("%s on impossible data: %v", method, err)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if _, err := fit.Run(ctx, unbounded, fit.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run: %v", err)
	}
}

func BenchmarkTemperLogistic(b *testing.B) {
	rng, data := random.New(1), lang.Data{}
	for range 1000 {
		u := rng.Normal()
		data["u"], data["y"] = append(data["u"], u), append(data["y"], math.Floor(rng.Uniform()+1/(1+math.Exp(-u))))
	}
	model, err := lang.Compile("data u\nparam a ~ normal(0, 5)\nparam b ~ normal(0, 5)\nobserve y[t] ~ bernoulli_logit(a + b * u[t])", data, lang.Options{})
	modeltest.OK(b, err)
	for b.Loop() {
		populate(b, model, fit.Temper, 1000, 1)
	}
}
