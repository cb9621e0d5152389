package lang_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

var unit = distuv.UnitNormal

const walk = "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 0.5)\n"

func TestLawsAndTermsHaveTheirLikelihoods(t *testing.T) {
	gamma := distuv.Gamma{Alpha: 2, Beta: 3}
	for text, want := range map[string]float64{
		"observe y[t] ~ normal(0, 1) C[2, ]":                    math.Log(unit.CDF(2)),
		"data u\nobserve y[t] ~ normal(0, 1) T[0, ] C[, u[t]]":  math.Log(2 * unit.Survival(0.5)),
		"observe y[t] ~ zero_inflated(0.25, poisson(2) T[1, ])": math.Log(0.75 * 2 / (math.Exp(2) - 1)),
		"observe y[t] ~ hurdle(0.25, categorical(0.4, 0.6))":    math.Log(0.75 * 0.4),
		"observe y[t] ~ ordered_logistic(0, [0, 1]) C[1, 3]":    -math.Ln2,
		"observe y[t] ~ wrapped_cauchy(1 + 6 * pi, 0.5)":        math.Log(3 / (2 * math.Pi)),

		"data y\ntarget[t] += normal_lpdf(y[t] | [0, 2], 1)":                2 * unit.LogProb(1),
		"data y\ntarget[t] += poisson_lpmf(y[t] | 2)\ntarget[1] += [1, 2]":  math.Ln2 - 2 + 3,
		"data y\nfor (k in 1:2) target[t] += k * gamma_lcdf(y[t] | 2, 3)":   3 * math.Log(gamma.CDF(1)),
		"data y\ntarget[t] += gamma_cdf([y[t], 2] | 2, 3)":                  gamma.CDF(1) * gamma.CDF(2),
		"data y\ntarget[t] += hurdle_lccdf(y[t] - 1 | 0.25, poisson(2))":    math.Log(0.75),
		"target = 2\nobserve y[t] ~ normal(target, 1)\ntarget[t] += target": unit.LogProb(1) + 2,

		"observe log(y[t]) ~ normal(1, 1)":                 unit.LogProb(1),
		"observe log10(10 * y[t]) ~ normal(0, 1)":          unit.LogProb(1) - math.Log(math.Ln10),
		"observe log1p(y[t]) ~ normal(0, 1)":               unit.LogProb(math.Ln2) - math.Ln2,
		"observe sqrt(4 * y[t]) ~ gamma(2, 3)":             gamma.LogProb(2),
		"observe logit(y[t] / 2) ~ normal(0, 1)":           unit.LogProb(0) + math.Ln2,
		"observe 3 - 2 / y[t] ~ normal(0, 1)":              unit.LogProb(1) + math.Ln2,
		"observe exp(-y[t]) ~ uniform(0, 1)":               -1,
		"observe (y[t]^-2 - 1) / -2 ~ normal(0, 1)":        unit.LogProb(0),
		"observe y[t] + 2 ~ poisson(1)":                    -1 - math.Log(6),
		"observe log(2 * y[t]) ~ normal(0, 1) C[log(2), ]": math.Log(unit.CDF(math.Ln2)),
		"observe log(y[t] - 1) ~ normal(0, 1) C[-1, ]":     math.Log(unit.CDF(-1)),
	} {
		data := lang.Data{"y": {1}, "u": {0.5}}
		near.Check(t, text, plainLogLikelihood(t, text, data), want, 1e-12)
		near.Check(t, text+", exactly", filtered(t, text, data, lang.Options{}).LogLikelihood, want, 1e-12)
	}
}

func TestTransformationsAndTermsKeepTheKalmanFilter(t *testing.T) {
	a, b := []float64{2, 0.5, math.NaN(), 3e9, 1}, []float64{1, math.NaN(), 4, 2, 3}
	logs := func(values []float64) (logs []float64, total float64) {
		for _, value := range values {
			logs = append(logs, math.Log(value))
			if !math.IsNaN(value) {
				total += math.Log(value)
			}
		}
		return logs, total
	}
	logA, sumA := logs(a)
	logB, sumB := logs(b)
	const pair = "multi_normal([x[t], 2 * x[t]], [[2, 1], [1, 2]])"
	for _, c := range []struct {
		text, plain string
		gain        float64
	}{
		{"observe log(y[t, 1:1]) ~ normal(x[t], 2)", "observe y[t, 1:1] ~ normal(x[t], 2)", -sumA},
		{"observe log(y[t]) ~ " + pair, "observe y[t] ~ " + pair, -sumA - sumB},
		{"observe log(y[t, 1:1]) ~ normal(x[t], 2)\ntarget[t] += t", "observe y[t, 1:1] ~ normal(x[t], 2)", 15 - sumA},
	} {
		got := filtered(t, walk+c.text, lang.Data{"y[1]": a, "y[2]": b}, lang.Options{})
		want := filtered(t, walk+c.plain, lang.Data{"y[1]": logA, "y[2]": logB}, lang.Options{})
		if got.Method != filtering.Exact || got.ObservationsUsed != want.ObservationsUsed {
			t.Errorf("%s: method %s, with %d observations", c.text, got.Method, got.ObservationsUsed)
		}
		near.Check(t, c.text, got.LogLikelihood, want.LogLikelihood+c.gain, 1e-10)
		near.Check(t, c.text+": the last state", float64(got.States[0].Mean[4]), float64(want.States[0].Mean[4]), 1e-10)
	}
}

func TestATermCountsOnceForEachScoredRow(t *testing.T) {
	data := lang.Data{"y": {1, 2, 4}, "time": {0, 3, 5}}
	const text = "data y\ntarget[t] += y[t]"
	for _, c := range []struct {
		text    string
		options lang.Options
		want    float64
		rows    int
	}{
		{text, lang.Options{}, 7, 3},
		{"step 1\n" + text, lang.Options{}, 7, 3},
		{text, lang.Options{ConditionOn: 1}, 6, 2},
		{"data y\ntarget[t] += y[t-1]", lang.Options{}, 3, 2},
		{"group site\n" + text, lang.Options{Groups: []string{"a", "a", "b"}}, 7, 3},
	} {
		got := filtered(t, c.text, data, c.options)
		if near.Check(t, c.text, got.LogLikelihood, c.want, 1e-12); got.ObservationsUsed != c.rows {
			t.Errorf("%s: %d observations, want %d", c.text, got.ObservationsUsed, c.rows)
		}
	}
	got, _ := streamed(t, text, lang.Options{ConditionOn: 1}, data["y"])
	near.Check(t, "a stream", got, 6, 1e-12)
}

func TestATermForAStepThatIsNoRowIsRefused(t *testing.T) {
	const text = "start 0\nobserve y[t] ~ normal(0, 1)\ntarget[1] += 5"
	_, err := lang.Compile(text, lang.Data{"y": {0, 0}, "time": {1, 2}}, lang.Options{})
	if err == nil || !strings.Contains(err.Error(), "only at a row") {
		t.Errorf("with no row at the start, got %v", err)
	}
	got := filtered(t, text, lang.Data{"y": {math.NaN(), 0}, "time": {0, 1}}, lang.Options{})
	near.Check(t, "with one", got.LogLikelihood, 5+unit.LogProb(0), 1e-12)
}

// The posterior of a, by quadrature, is in proportion to each case's density.
func TestFitsWithCombinedLawsAndTerms(t *testing.T) {
	checks := modeltest.NewChecks(t)
	wide := distuv.Normal{Sigma: math.Sqrt2}
	for _, c := range []struct {
		text    string
		method  fit.Method
		density func(a float64) float64
	}{
		{"param a ~ normal(0, 1)\nx[t] ~ normal(a, 1)\nobserve y[t] ~ normal(x[t], 1) C[1.5, ]", fit.PGibbs,
			func(a float64) float64 { return unit.Prob(a) * wide.CDF(1.5-a) * wide.Prob(2-a) }},
		{"param a ~ normal(0, 1)\nx[t] ~ mixture([0.3, 0.7], normal(a, 1), normal(0, 1))\nobserve y[t] ~ normal(x[t], 1)", fit.PGibbs,
			func(a float64) float64 {
				return unit.Prob(a) * (0.3*wide.Prob(1-a) + 0.7*wide.Prob(1)) * (0.3*wide.Prob(2-a) + 0.7*wide.Prob(2))
			}},
		{"param a ~ mixture([0.5, 0.5], normal(-1, 1), gamma(2, 1) T[, 3])\nobserve y[t] ~ rounded(normal(a, 1))", fit.Temper,
			func(a float64) float64 {
				gamma, prior := distuv.Gamma{Alpha: 2, Beta: 1}, unit.Prob(a+1)
				if a < 3 {
					prior += gamma.Prob(a) / gamma.CDF(3)
				}
				return prior * (unit.CDF(1.5-a) - unit.CDF(0.5-a)) * (unit.CDF(2.5-a) - unit.CDF(1.5-a))
			}},
		{"param a ~ normal(0, 1)\ndata y\nx[t] ~ normal(a, 1)\ntarget[t] += normal_lpdf(y[t] | x[t], 1)\ntarget += -2 * a", fit.PGibbs,
			func(a float64) float64 { return unit.Prob(a+2) * wide.Prob(1-a) * wide.Prob(2-a) }},
		{"param a ~ normal(0, 1)\nparam b ~ normal(a, 1)\ntarget += -a\ntarget += -b\nobserve y[t] ~ normal(a, 1)", fit.Auto,
			func(a float64) float64 { return unit.Prob(a+2) * unit.Prob(1-a) * unit.Prob(2-a) }},
	} {
		var grid, weights []float64
		for a := -8 + 1.0/1024; a < 8; a += 1.0 / 512 {
			grid, weights = append(grid, a), append(weights, c.density(a))
		}
		model := mustCompile(t, c.text, lang.Data{"y": {1, 2}}, lang.Options{})
		result, err := fit.Run(t.Context(), model, fit.Options{Method: c.method, Sampling: fit.Sampling{Seed: 1, ESS: 2000}})
		modeltest.OK(t, err)
		mean, sd := stat.PopMeanStdDev(grid, weights)
		a := result.Parameters[0]
		within(checks, c.text, float64(a.Mean), mean, float64(a.MCSE))
		// The sd of n draws has the error sd / sqrt(2 n) if they are normal; a kurtosis of 5 would double the variance.
		within(checks, c.text+": sd", float64(a.SD), sd, sd/math.Sqrt(float64(min(a.ESSBulk, a.ESSTail))))
	}
}

func TestATermOfThePriorCountsOnceOrForEachGroup(t *testing.T) {
	const text = "group site\nparam m ~ normal(0, 1)\nparam a[site] ~ normal(0, 1)\ntarget += 2 * m\ntarget += a[site] * m\n" +
		"observe y[t] ~ normal(a[site], 1)"
	prior := mustCompile(t, text, lang.Data{"y": {1, 2}}, lang.Options{Groups: []string{"a", "b"}}).Prior(1)
	values, logDensity := make([]float64, 3), make([]float64, 1)
	prior.Constrain(values, logDensity, []float64{1, 2, 3})
	near.Check(t, "the log prior", logDensity[0], unit.LogProb(1)+unit.LogProb(2)+unit.LogProb(3)+2+5, 1e-12)
}

func TestATermRulesOutWhatNeedsADraw(t *testing.T) {
	const static = "param a ~ normal(0, 1)\nobserve y[t] ~ normal(a, 1)\n"
	for _, term := range []string{"target += -a", "target[t] += -a"} {
		batch := mustCompile(t, static+term, nil, lang.Options{Steps: 2}).Batch(1).(ssm.Simulator[float64])
		if err := batch.Simulate(ssm.NewStates[float64](0, 2), random.New(1)); err == nil || !strings.Contains(err.Error(), strings.TrimSuffix(term, " -a")) {
			t.Errorf("simulating with %s gave %v", term, err)
		}
	}
	_, err := fit.Run(t.Context(), mustCompile(t, static+"target += -a", lang.Data{"y": {1}}, lang.Options{}), fit.Options{Method: fit.Temper})
	if err == nil || !strings.Contains(err.Error(), "draws of the prior") {
		t.Errorf("tempering gave %v", err)
	}
}

func TestForecastsAreOnTheScaleOfTheData(t *testing.T) {
	model := mustCompile(t, "x[t] ~ normal(1, 0.3)\ntarget[t] += 1\nobserve log(y[t]) ~ normal(x[t], 0.4)", lang.Data{"y": {2}}, lang.Options{})
	result, err := filtering.Run(t.Context(), model, filtering.Options{Final: true, Predict: true})
	modeltest.OK(t, err)
	ahead, err := forecast.Run(t.Context(), model, forecast.AfterFiltering(result), forecast.Options{Steps: 1})
	modeltest.OK(t, err)
	if !slices.Equal(ahead.ObservationNames, []string{"y"}) || len(result.Predictions) != 1 {
		t.Fatalf("the forecast is of %v, and %d columns are predicted", ahead.ObservationNames, len(result.Predictions))
	}
	want := distuv.LogNormal{Mu: 1, Sigma: 0.5}
	near.Check(t, "the mean", float64(ahead.Observations[0].Mean[0]), want.Mean(), 4*want.StdDev()/math.Sqrt(float64(ahead.Draws)))
}

// The data are drawn here, and written as a file might have them: beyond the bounds, and with angles of any turn.
func TestPITValuesAreUniformUnderTheRightModel(t *testing.T) {
	checks := modeltest.NewChecks(t)
	for law, draw := range map[string]func(z, u float64) float64{
		"y[t] ~ normal(0, 1) C[-0.2, 0.6]":           func(z, _ float64) float64 { return z },
		"log(y[t]) ~ normal(0, 1) C[0.3, ]":          func(z, _ float64) float64 { return math.Exp(max(z, 0.3)) },
		"y[t] ~ rounded(normal(0, 1)) C[0, ]":        func(z, _ float64) float64 { return math.Round(z) },
		"y[t] ~ zero_inflated(0.4, lognormal(0, 1))": func(z, u float64) float64 { return math.Exp(z) * math.Floor(u+0.6) },
		"y[t] ~ von_mises(3, 1e4)":                   func(z, u float64) float64 { return 3 + z/100 + 2*math.Pi*math.Floor(3*u) },
	} {
		rng, y := random.New(4), make([]float64, 300)
		for k := range y {
			y[k] = draw(rng.Normal(), rng.Uniform())
		}
		model := mustCompile(t, "observe "+law, lang.Data{"y": y}, lang.Options{})
		result, err := filtering.Run(t.Context(), model, filtering.Options{Predict: true, ESS: 200})
		modeltest.OK(t, err)
		checks.Add(law, float64(result.Predictions[0].Calibration().Uniform))
	}
}

func TestDataThatALawCannotGive(t *testing.T) {
	for _, c := range []struct {
		law  string
		y    float64
		want string
	}{
		{"log(y[t]) ~ normal(0, 1)", 0, "must be above 0"},
		{"log(y[t] + 1) ~ normal(0, 1)", -2, "must be above -1"},
		{"logit(y[t]) ~ normal(0, 1)", 1, "must be below 1"},
		{"y[t] ~ rounded(normal(0, 1))", 0.5, "must be a whole number"},
		{"y[t] ~ hurdle(0.5, gamma(2, 1))", -1, "must be at least 0"},
		{"y[t] ~ poisson(1) C[, 5]", -1, "must be at least 0"},
		{"y[t] ~ poisson(1) T[0.5, ]", 0, "must be at least 1"},
		{"y[t] ~ mixture([0.5, 0.5], beta(2, 2), uniform(0, 3))", 4, "must be at most 3"},
	} {
		wantRefusal(t, "observe "+c.law, lang.Data{"y": {c.y}}, lang.Options{}, c.want)
	}
	model := mustCompile(t, walk+"data u\nobserve log(y[t] / u[t]) ~ normal(x[t], 1)", lang.Data{"y": {0}, "u": {2}}, lang.Options{})
	if _, err := filtering.Run(t.Context(), model, filtering.Options{}); err == nil || !strings.Contains(err.Error(), "cannot take") {
		t.Errorf("the logarithm of 0 gave %v", err)
	}
}
