package lang_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smc"
)

// plainLogLikelihood is exact for a model whose states do not vary.
func plainLogLikelihood(t *testing.T, text string, data lang.Data) float64 {
	t.Helper()
	model, err := lang.Compile(text, data, lang.Options{})
	modeltest.OK(t, err)
	filter, err := smc.NewFilter(model, smc.Options{Particles: 16})
	modeltest.OK(t, err)
	modeltest.OK(t, filter.Finish(t.Context()))
	return filter.LogLikelihood(0)
}

func TestAnArgumentThatUnderflowsKeepsItsLogarithm(t *testing.T) {
	const constantToo, varyingOnly = true, false
	for _, c := range []struct {
		law        string
		x, y, want float64
		constant   bool
	}{
		{"poisson_log(x[t])", -800, 2, -1600 - math.Ln2, constantToo},
		{"poisson(exp(x[t]))", -800, 2, -1600 - math.Ln2, constantToo},
		{"poisson(n[t] * exp(x[t]))", -800, 1, math.Log(3) - 800, varyingOnly},
		{"poisson(n[t] / exp(x[t]))", 800, 1, math.Log(3) - 800, varyingOnly},
		{"poisson(n[t] * inv_logit(x[t]))", -800, 1, math.Log(3) - 800, varyingOnly},
		{"neg_binomial_2_log(x[t], 1)", -800, 2, -1600, constantToo},
		{"neg_binomial_2(exp(x[t]), 1)", -800, 2, -1600, constantToo},
		{"neg_binomial_2(exp(x[t]), 1)", 800, 5, -800, constantToo},
		{"bernoulli_logit(x[t])", -800, 1, -800, constantToo},
		{"bernoulli(inv_logit(x[t]))", 40, 0, -40, constantToo},
		{"bernoulli(inv_logit(x[t]))", -800, 1, -800, constantToo},
		{"bernoulli(1 - inv_logit(x[t]))", 40, 1, -40, varyingOnly},
		{"binomial_logit(3, x[t])", 800, 2, math.Log(3) - 800, constantToo},
		{"binomial(3, inv_logit(x[t]))", 800, 2, math.Log(3) - 800, constantToo},
		{"binomial(3, 1 - exp(-x[t]))", 50, 2, math.Log(3) - 50, varyingOnly},
		{"binomial(3, -expm1(-x[t]))", 50, 2, math.Log(3) - 50, varyingOnly},
		{"binomial(3, 1 - exp(-x[t]))", 1e-20, 1, math.Log(3e-20), varyingOnly},
		{"binomial(3, exp(x[t]) / 3)", -800, 1, -800, varyingOnly},
		{"categorical(exp(x[t]) / (1 + exp(x[t])), 1 / (1 + exp(x[t])))", -800, 1, -800, varyingOnly},
		{"exponential(exp(x[t]))", -800, 1, -800, varyingOnly},
		{"gamma(2, n[t] / exp(x[t]))", 800, 1, 2*math.Log(3) - 1600, varyingOnly},
		{"inv_gamma(2, exp(x[t]))", -800, 1, -1600, varyingOnly},
		{"weibull(1, exp(x[t]))", 800, 1, -800, varyingOnly},
	} {
		definitions := []string{"x[t] = u[t]", "s[t] ~ bernoulli(1)\nx[t] = s[t] * u[t]"}
		data := lang.Data{"y": {c.y}, "u": {c.x}, "n": {3}}
		for _, definition := range definitions {
			text := "data u, n\n" + definition + "\nobserve y[t] ~ " + c.law
			near.Check(t, text, plainLogLikelihood(t, text, data), c.want, 1e-12)
		}
		if c.constant {
			text := "observe y[t] ~ " + strings.ReplaceAll(c.law, "x[t]", fmt.Sprint(c.x))
			near.Check(t, text, plainLogLikelihood(t, text, data), c.want, 1e-12)
		}
	}
}
