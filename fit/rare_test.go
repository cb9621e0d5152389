package fit_test

import (
	"math"
	"testing"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/summary"
)

// The data are explained about as well by a jump of one in a million as by more noise.
func TestARareJumpIsWeighed(t *testing.T) {
	checks, y := modeltest.NewChecks(t), []float64{0.1, -0.2, 0.2, -0.1, 2.9, 3.2, 3, 3.3}
	for _, c := range []struct {
		law    string
		method fit.Method
		chance func(from float64) float64
	}{
		{"bernoulli(1e-6)", fit.Joint, func(float64) float64 { return 1e-6 }},
		{"poisson(1e-6 * exp(tanh(x[t-1])))", fit.PMMH, func(from float64) float64 { return 1e-6 * math.Exp(math.Tanh(from)) }},
	} {
		state := gridded(8, 0.2, func(x float64) float64 { return normal(x, 0, 1) }, func(from, to float64) float64 {
			return (1-c.chance(from))*normal(to, from, 0.25) + c.chance(from)*normal(to, from, 2)
		})
		want := integrate(0, 6, func(a float64) float64 {
			return dist.HalfNormal{SD: 1}.LogDensity(a) + state.logLikelihood(y, func(y, x float64) float64 { return logNormal(y, x, 0.3+a) })
		})
		text := "param a ~ half_normal(1)\nx[1] ~ normal(0, 1)\nj[t] ~ " + c.law + "\nx[t] ~ normal(x[t-1], j[t] > 0 ? 2 : 0.25)\n" +
			"observe y[t] ~ normal(x[t], 0.3 + a)"
		result := fitText(t, text, y, fit.Options{Evidence: true, Sampling: fit.Sampling{ESS: 200}})
		if want.check(t, checks, c.law, result); result.Method != c.method {
			t.Errorf("%s was fitted by %s", c.law, result.Method)
		}
	}
}

func TestAnUntriedEventFailsTheVerdictWhateverItsLawReads(t *testing.T) {
	const text = "param a ~ half_normal(1)\nx[1] ~ normal(0, 1)\nj[t] ~ bernoulli_logit(-30 + tanh(x[t-1]) + t / 10)\n" +
		"x[t] ~ normal(x[t-1] + 3 * j[t], 0.5)\nobserve y[t] ~ normal(x[t], 0.3 + a)"
	result := fitText(t, text, noise(8, 0), fit.Options{Method: fit.PGibbs, Sampling: fit.Sampling{ESS: 100}})
	if result.Verdict.Converged || !has(result.Advice, summary.UnmovedState) {
		t.Errorf("%v, with the advice %v", result.Verdict, result.Advice)
	}
}
