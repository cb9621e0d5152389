package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/summary"
)

func fitText(t *testing.T, text string, y []float64, options fit.Options) *fit.Result {
	t.Helper()
	options.Seed = 1
	result, err := fit.Run(t.Context(), fromText(t, text, y...), options)
	modeltest.OK(t, err)
	return result
}

func has(warnings []summary.Warning, kind summary.Kind) bool {
	return slices.ContainsFunc(warnings, func(w summary.Warning) bool { return w.Kind == kind })
}

// The modes differ in height and in width, and no chain could walk between them.
func TestEveryMethodWeighsModesAndFindsTheEvidence(t *testing.T) {
	const text = "param a ~ normal(1, 3)\n" + hiddenNoise + "observe y[t] ~ normal(x[t] + max(2 * a, -a), 0.5)"
	checks, y := modeltest.NewChecks(t), noise(8, 4)
	want := integrate(-8, 8, func(a float64) float64 {
		return logNormal(a, 1, 3) + kalman(y, 0.3, 0.5, 0.3, 0.5, func(int) float64 { return max(2*a, -a) })
	})
	for _, method := range []fit.Method{fit.Exact, fit.Joint, fit.PMMH, fit.Temper} {
		result := fitText(t, text, y, fit.Options{Method: method, Evidence: true, Sampling: fit.Sampling{ESS: 400}})
		want.check(t, checks, string(method), result)
		if !has(result.Warnings, summary.SeveralModes) {
			t.Errorf("%s warns only of %v", method, result.Warnings)
		}
	}
	result := fitText(t, text, y, fit.Options{Method: fit.PGibbs})
	if !result.Stalled || result.Verdict.Converged || !has(result.Advice, summary.Hopeless) || !has(result.Advice, summary.SeparateModes) {
		t.Errorf("particle Gibbs made %d draws, %v, and advises %v", result.Draws, result.Verdict, result.Advice)
	}
}

// The true period has nearly all of the posterior and a thousandth of the prior.
func TestANarrowModeIsFound(t *testing.T) {
	const text = "param period ~ uniform(2.5, 200)\nobserve y[t] ~ normal(sin(2 * pi * t / period), 1)"
	checks, y := modeltest.NewChecks(t), noise(150, 0)
	for k := range y {
		y[k] += math.Sin(2 * math.Pi * float64(k+1) / 5)
	}
	want := integrate(4.8, 5.2, func(period float64) (sum float64) {
		for k, value := range y {
			sum += logNormal(value, math.Sin(2*math.Pi*float64(k+1)/period), 1)
		}
		return sum - math.Log(197.5)
	})
	for _, options := range []fit.Options{{Method: fit.Temper}, {Method: fit.Exact}, {Method: fit.Joint, Init: map[string]float64{"period": 50}}} {
		options.Evidence, options.ESS = true, 100
		result := fitText(t, text, y, options)
		want.check(t, checks, string(options.Method), result)
		if result.Warnings != nil {
			t.Errorf("%s warns of %v", options.Method, result.Warnings)
		}
	}
}

func TestOnlyWhatCannotMoveIsExempt(t *testing.T) {
	// With z the parameters are too many for filters to search.
	const slab = "param c ~ bernoulli(0.5)\nparam b ~ normal(0, 1e7)\nparam z[11] ~ normal(0, 1)\n" + hiddenNoise +
		"observe y[t] ~ normal(x[t] + c * b, 1)"
	const jumps = "param s ~ half_normal(2)\nj[t] ~ bernoulli(%v)\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], j[t] ? 3 : 0.05)\n" +
		"observe y[t] ~ normal(x[t], s)"
	for _, c := range []struct {
		name, text string
		level      float64
		advice     summary.Kind
	}{
		{"an indicator at even odds", slab, 1.8, summary.UnmovedParameter},
		{"a sure indicator", slab, 20, ""},
		{"a rare jump", fmt.Sprintf(jumps, 1e-12), 0, summary.UnmovedState},
		{"an impossible jump", fmt.Sprintf(jumps, 0), 0, ""},
	} {
		options := fit.Options{Method: fit.PMMH, Sampling: fit.Sampling{ESS: 100}}
		if c.text == slab {
			options.Init = map[string]float64{"c": 1, "b": c.level}
		}
		result := fitText(t, c.text, noise(12, c.level), options)
		if result.Verdict.Converged != (c.advice == "") || c.advice != "" && !has(result.Advice, c.advice) {
			t.Errorf("%s: %v, with the advice %v", c.name, result.Verdict, result.Advice)
		}
	}
}

// No walk could flip this indicator, as b is ten million times as wide where it is 0.
func TestFiltersWeighAnIndicator(t *testing.T) {
	const text = "param c ~ bernoulli(0.5)\nparam b ~ normal(0, 1e7)\n" + hiddenNoise + "observe y[t] ~ normal(x[t] + c * b, 1)"
	y := noise(12, 1.8)
	likelihood := func(b float64) float64 { return kalman(y, 0.3, 0.5, 0.3, 1, func(int) float64 { return b }) }
	on := integrate(-2, 6, func(b float64) float64 { return logNormal(b, 0, 1e7) + likelihood(b) })
	c := fitText(t, text, y, fit.Options{Method: fit.PMMH}).Parameters[0]
	within(modeltest.NewChecks(t), "P(c = 1)", c.Mean, c.MCSE, 1/(1+math.Exp(likelihood(0)-on.logEvidence)))
}

// Half of this prior lies below the least positive number.
func TestAVagueGammaPrior(t *testing.T) {
	const text = "param a ~ gamma(0.001, 0.001)\nobserve y[t] ~ poisson(a)"
	result := fitText(t, text, []float64{0, 1, 0}, fit.Options{Method: fit.IBIS})
	last, want := result.Steps[2], 0.001*math.Log(0.001/3.001)+math.Log(0.001/3.001)
	near.Check(t, "the population's log evidence", last.LogEvidence, want, 4*last.SE)
	if result = fitText(t, text, []float64{0, 0, 0}, fit.Options{}); result.Verdict.Converged || !has(result.Advice, summary.VaguePrior) {
		t.Errorf("with no event: %v, with the advice %v", result.Verdict, result.Advice)
	}
}

func TestInvalidParticlesFailAFit(t *testing.T) {
	model := fromText(t, "param s ~ half_normal(1)\nx[1] ~ normal(5, 1)\nx[t] ~ normal(x[t-1], s)\nobserve y[t] ~ poisson(x[t])", 5, 3, 6, 2, 3, 1, 2, 4)
	for _, method := range []fit.Method{fit.PMMH, fit.SMC2} {
		result, err := fit.Run(t.Context(), model, fit.Options{Method: method, Particles: 32, Sampling: fit.Sampling{Seed: 1, ESS: 50, Draws: 50}})
		if result != nil || err == nil || !strings.Contains(err.Error(), "some particles are not valid") {
			t.Errorf("%s ends with %v", method, err)
		}
	}
}

// With no exact filter and no smooth form, the search has only the estimates of particle filters.
func TestFiltersAloneFindTheModes(t *testing.T) {
	const text = "param a ~ normal(1, 3)\n" + hiddenNoise + "observe y[t] ~ normal(x[t] + max(40 * a, -a), 0.5)"
	checks, y := modeltest.NewChecks(t), noise(8, 8)
	want := integrate(-10, 0.5, func(a float64) float64 {
		return logNormal(a, 1, 3) + kalman(y, 0.3, 0.5, 0.3, 0.5, func(int) float64 { return max(40*a, -a) })
	})
	for _, method := range []fit.Method{fit.Auto, fit.SMC2} {
		options := fit.Options{Method: method, Evidence: true, Sampling: fit.Sampling{Seed: 1, ESS: 200}}
		result, err := fit.Run(t.Context(), opaque{fromText(t, text, y...)}, options)
		modeltest.OK(t, err)
		if want.check(t, checks, string(method), result); !has(result.Warnings, summary.SeveralModes) {
			t.Errorf("%s, by %s, warns only of %v", method, result.Method, result.Warnings)
		}
	}
}

// The other thirty parameters keep their priors, and the chains start in a mode with little of the mass.
func TestModesAreWeighedAmongManyParameters(t *testing.T) {
	const text = "param a ~ normal(1, 1)\nparam z[30] ~ normal(0, 1)\nobserve y[t] ~ normal(a^2, 0.3)"
	y := noise(8, 2)
	want := integrate(-3, 3, func(a float64) (sum float64) {
		for _, value := range y {
			sum += logNormal(value, a*a, 0.3)
		}
		return sum + logNormal(a, 1, 1)
	})
	result := fitText(t, text, y, fit.Options{Method: fit.Joint, Evidence: true, Init: map[string]float64{"a": -1.4}, Sampling: fit.Sampling{ESS: 300}})
	want.check(t, modeltest.NewChecks(t), "joint", result)
}

func TestTheNeckOfAFunnelIsNoMode(t *testing.T) {
	const text = "param mu ~ normal(0, 5)\nparam tau ~ half_normal(5)\nparam theta[8] ~ normal(mu, tau)\n" +
		"s = [15, 10, 16, 11, 9, 11, 10, 18]\nobserve y[t] ~ normal(theta[t], s[t])"
	for seed := range uint64(4) {
		options := fit.Options{Method: fit.PGibbs, Sampling: fit.Sampling{Seed: seed, Draws: 10, Chains: 8}}
		result, err := fit.Run(t.Context(), fromText(t, text, 28, 8, -3, 7, -1, 1, 18, 12), options)
		if modeltest.OK(t, err); has(result.Warnings, summary.SeveralModes) {
			t.Errorf("seed %d warns of %v", seed, result.Warnings)
		}
	}
}

// A Gaussian approximation of this path puts its peaks at p = 0.77, where the posterior has nothing.
func TestChangePointsGiveNoFalseModes(t *testing.T) {
	const text = "param p ~ beta(2, 80)\nparam sy ~ lognormal(0, 0.3)\nc[t] ~ bernoulli(p)\nm[1] ~ normal(0, 3)\n" +
		"m[t] ~ normal(c[t] ? 0 : m[t-1], c[t] ? 3 : 0.01)\nobserve y[t] ~ normal(m[t], sy)"
	rng, y := rand.New(rand.NewPCG(1, 1)), make([]float64, 300)
	for k := range y {
		y[k] = float64(k/60%3*2) + rng.NormFloat64()
	}
	for seed := range uint64(3) {
		result, err := fit.Run(t.Context(), fromText(t, text, y...), fit.Options{Sampling: fit.Sampling{Seed: seed, Draws: 10, Chains: 8}})
		if modeltest.OK(t, err); result.Method != fit.Joint || has(result.Warnings, summary.SeveralModes) {
			t.Errorf("seed %d is fitted by %s, and warns of %v", seed, result.Method, result.Warnings)
		}
	}
}
