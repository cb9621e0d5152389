package fit_test

import (
	"testing"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/summary"
)

func TestAdviceNamesTheCause(t *testing.T) {
	const level = "param s ~ half_normal(1)\nx[1] ~ normal(0, 10)\n"
	for _, c := range []struct {
		name, text string
		y          []float64
		cause      summary.Kind
	}{
		{"repeated values", level + "x[t] = x[t-1]\nobserve y[t] ~ normal(x[t], s)", []float64{3, 3, 3, 3, 3, 3}, summary.ExactFit},
		{
			"values on a line", level + "param b ~ normal(0, 1)\nx[t] = x[t-1] + b\nobserve y[t] ~ normal(x[t], s)",
			[]float64{1.1, 1.4, 1.7, 2, 2.3, 2.6, 2.9, 3.2}, summary.ExactFit,
		},
		{
			"a product", "param a ~ normal(0, 100)\nparam b ~ normal(0, 100)\n" + hiddenNoise + "observe y[t] ~ normal(x[t] + a * b, 1)",
			noise(30, 2), summary.Ridge,
		},
		{
			"precise observations",
			"param q ~ half_normal(1)\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], q)\nobserve y[t] ~ normal(x[t]^2, 1e-4)",
			[]float64{2, 3, 1}, summary.SlowState,
		},
	} {
		options := fit.Options{Sampling: fit.Sampling{Draws: 1000}}
		if c.cause == summary.SlowState {
			options.Particles = 8
		}
		result := fitText(t, c.text, c.y, options)
		if result.Verdict.Converged || !has(result.Advice, c.cause) || has(result.Advice, summary.SeparateModes) {
			t.Errorf("%s: %v, with the advice %v", c.name, result.Verdict, result.Advice)
		}
	}
}
