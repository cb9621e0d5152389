package lang_test

import (
	"fmt"
	"testing"

	"github.com/mote/mote/internal/modeltest"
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
