package fit_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
)

// These models are valid, but reach the very edge of an argument's range, or
// pass it for particles that are impossible anyway.
func TestModelsAtTheEdgeOfValidity(t *testing.T) {
	const flat, catches = "param p ~ uniform(0, 1)\n", "N[t] ~ poisson(6)\n"
	nan := math.NaN()
	data := lang.Data{"y": {4, 2, 5}, "v": {2, 1, 1}, "last": {nan, nan, 1}, "first": {0, nan, nan}, "share": {0.3, nan, nan}}
	shares, wholes := floats.Span(make([]float64, 1000), 0.0005, 0.9995), floats.Span(make([]float64, 11), 0, 10)
	// A thinned Poisson count is Poisson. This is the likelihood of some with one mean.
	counts := func(mean, total, number float64) float64 { return math.Pow(mean, total) * math.Exp(-number*mean) }
	both := []fit.Method{fit.PGibbs, fit.PMMH}
	checks := modeltest.NewChecks(t)
	for _, c := range []struct {
		name, text string
		methods    []fit.Method
		values     []float64
		posterior  func(p float64) float64
	}{
		{"a carried share", flat + `I[1] = 0
			left[1] = 1
			c[t] ~ binomial(10 - I[t-1], p)
			I[t] = I[t-1] + c[t]
			left[t] = 1 - (I[t-1] + c[t]) / 10
			observe last[t] ~ bernoulli(left[t-1])`,
			[]fit.Method{fit.PMMH}, shares, func(p float64) float64 { return 1 - p }},
		{"a share as first state", `param k ~ binomial(10, 0.9)
			x[1] = 1 - k / 10
			x[t] ~ gamma(2 + x[t-1], 1)
			observe first[t] ~ poisson(x[t])`,
			both, wholes, func(k float64) float64 { return distuv.Binomial{N: 10, P: 0.9}.Prob(k) * math.Exp(k/10) }},
		{"a share of a parameter", `param k ~ binomial(10, 0.9)
			x[t] ~ exponential(1)
			observe first[t] ~ poisson((1 - k / 10) * x[t])`,
			both, wholes, func(k float64) float64 { return distuv.Binomial{N: 10, P: 0.9}.Prob(k) / (2 - k/10) }},
		{"a mean that cancels", flat + `k[t] ~ bernoulli(p)
			x[t] ~ exponential(1)
			observe first[t] ~ poisson((0.3 * (10 + 10 * k[t]) - 3) * x[t])`,
			both, shares, func(p float64) float64 { return 1 - p + p/4 }},
		{"a mean that rounds to 1", flat + `far[t] ~ bernoulli(p)
			x[t] ~ normal(0, 1)
			mu[t] = inv_logit(50 * far[t] + x[t])
			observe share[t] ~ beta(5 * mu[t], 5 * (1 - mu[t]))`,
			both, shares, func(p float64) float64 { return 1 - p }},
		{"a second catch", flat + catches + `observe y[t] ~ binomial(N[t], p)
			observe v[t] ~ binomial(N[t] - y[t], p)`,
			both, shares, func(p float64) float64 { return counts(6*p, 11, 3) * counts(6*p*(1-p), 4, 3) }},
		{"a second catch from few", flat + `N[t] ~ binomial(12, 0.5)
			observe y[t] ~ binomial(N[t], p)
			observe v[t] ~ binomial(N[t] - y[t], p)`,
			[]fit.Method{fit.Exact}, shares, func(p float64) float64 {
				return math.Pow(p, 15) * math.Pow(1-p, 4) * math.Pow(2-p-p*(1-p), 21)
			}},
		{"a state of what is not caught", flat + catches + `observe y[t] ~ binomial(N[t], p)
			R[t] ~ binomial(N[t] - y[t], p)`,
			both, shares, func(p float64) float64 { return counts(6*p, 11, 3) }},
		{"a split", flat + catches + `S[t] ~ binomial(N[t-1], p)
			M[1] = 0
			M[t] ~ binomial(N[t-1] - S[t], 0.5)
			observe last[t] ~ binomial(M[t], 0.5)`,
			both, shares, func(p float64) float64 { return counts(1.5*(1-p), 1, 1) }},
		{"a split over two times", flat + catches + `S[t] ~ binomial(N[t-1], p)
			M[1:2] = 0
			M[t] ~ binomial(N[t-2] - S[t-1], 0.5)
			observe last[t] ~ binomial(M[t], 0.5)`,
			both, shares, func(p float64) float64 { return counts(1.5*(1-p), 1, 1) }},
	} {
		weights := make([]float64, len(c.values))
		for k, value := range c.values {
			weights[k] = c.posterior(value)
		}
		model, err := lang.Compile(c.text, data, lang.Options{})
		modeltest.OK(t, err)
		for _, method := range c.methods {
			name := fmt.Sprint(c.name, " by ", method)
			result, err := fit.Run(t.Context(), model, fit.Options{Method: method, Sampling: fit.Sampling{Seed: 1}})
			if err != nil || result.Invalid > 0 {
				t.Errorf("%s met invalid arguments: %v", name, err)
				continue
			}
			z := float64(result.Parameters[0].Mean) - stat.Mean(c.values, weights)
			z /= float64(result.Parameters[0].MCSE)
			checks.Add(name, modeltest.ChiSquare{Statistic: z * z, Freedom: 1}.P())
		}
	}
}
