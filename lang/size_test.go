package lang_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
)

func seasonalLag(period int) string {
	return fmt.Sprintf(`
		s[1:%[1]d] ~ normal(0, 1)
		s[t] ~ normal(s[t-%[1]d], 0.1)
		observe y[t] ~ normal(s[t], 1)`, period)
}

func seasonalSum(period int) string {
	return fmt.Sprintf(`
		level[1] ~ normal(0, 1)
		level[t] ~ normal(level[t-1], 0.1)
		s[1:%[1]d] ~ normal(0, 1)
		s[t] ~ normal(-sum(k in 1:%[1]d, s[t-k]), 0.1)
		observe y[t] ~ normal(level[t] + s[t], 1)`, period-1)
}

const denseVector = `
	param rho ~ uniform(0, 1)
	for (i in 1:60) for (j in 1:60) C[i, j] = rho^abs(i - j)
	x[1, 1:60] ~ normal(0, 1)
	x[t] ~ multi_normal(x[t-1], C)
	observe y[t] ~ normal(sum(x[t]), 1)`

// BenchmarkCompile measures all that comes before the first step of a particle method.
func BenchmarkCompile(b *testing.B) {
	for _, model := range []struct{ name, text string }{
		{"lag52", seasonalLag(52)}, {"lag365", seasonalLag(365)}, {"sum52", seasonalSum(52)}, {"sum365", seasonalSum(365)}, {"dense60", denseVector},
	} {
		b.Run(model.name, func(b *testing.B) {
			for b.Loop() {
				compiled, err := lang.Compile(model.text, lang.Data{"y": make([]float64, 1000)}, lang.Options{})
				modeltest.OK(b, err)
				compiled.Batch(8)
			}
		})
	}
}

// BenchmarkPanel measures a short fit, whose time should grow as the groups do.
func BenchmarkPanel(b *testing.B) {
	const rows = 25
	for _, groups := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(groups), func(b *testing.B) {
			var names []string
			for row := range groups * rows {
				names = append(names, fmt.Sprint(row/rows))
			}
			model, err := lang.Compile(hierarchicalPrior+`
				param sigma ~ lognormal(0, 0.5)
				x[1] ~ normal(level[site], 1)
				x[t] ~ normal((level[site] + x[t-1]) / 2, sigma)
				observe y[t] ~ poisson(exp(x[t]))`, lang.Data{"y": slices.Repeat([]float64{3, 0, 7, 2, 4}, len(names)/5)}, lang.Options{Groups: names})
			modeltest.OK(b, err)
			for b.Loop() {
				_, err := fit.Run(b.Context(), model, fit.Options{Particles: 4, Sampling: fit.Sampling{Chains: 8, Warmup: new(50), Draws: 50}})
				modeltest.OK(b, err)
			}
		})
	}
}
