package smooth_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smooth"
)

func says(result *smooth.Result, words string) bool {
	return slices.ContainsFunc(result.Reasons, func(reason string) bool { return strings.Contains(reason, words) })
}

func TestSweepsInBlocksMatchExactSmoothers(t *testing.T) {
	nan := math.NaN()
	data := lang.Data{"y": {0.8, nan, 2.1, 0.2, 1.4, 3}, "z": {-1, 0.5, 0.1, nan, 1, 0.3}}
	for name, c := range map[string]struct{ text, reason string }{
		"coupled, with lags": {`
trend[1] = 0
trend[t] = trend[t-1] + 0.2
a[1:2] ~ normal(0, 1)
a[t] ~ normal(0.5 * a[t-1] + 0.4 * d[t-2], 0.7)
b[1] ~ normal(a[1], 1)
b[t] ~ normal(0.6 * a[t] + 0.3 * b[t-1] + trend[t], 0.8)
c[t] ~ normal(0.5 * b[t], 1)
d[1] ~ normal(0, 1)
d[t] ~ normal(0.7 * c[t-1], 0.6)
observe y[t] ~ normal(a[t] + c[t], 0.7)
observe z[t] ~ normal(d[t] - 0.5 * b[t-1], 0.7)`, "one at a time"},
		"finite": {`
s[1, 1:4] ~ bernoulli(0.4)
s[t] ~ bernoulli_logit(2 * s[t-1] + 0.5 * sum(s[t-1]) - 2)
observe y[t] ~ normal(s[t, 1] + s[t, 2] + s[t, 3], 0.7)
observe z[t] ~ normal(s[t, 4] - s[t, 1], 0.7)`, "one at a time"},
		"independent, one with no density": {`
x[1, 1:2] ~ normal(0, 1)
x[t] ~ normal(0.8 * x[t-1], 0.5)
e[t] ~ normal(0, 1)
f[t] ~ normal(0, 1)
w[1] = e[1]
w[t] = 0.5 * w[t-1] + e[t]
observe y[t] ~ normal(x[t, 1] + x[t, 2], 0.7)
observe z[t] ~ normal(w[t], 1)`, "3 independent blocks"},
	} {
		t.Run(name, func(t *testing.T) {
			exact := smoothText(t, c.text, data, smooth.Options{Method: smooth.Exact})
			got := smoothText(t, c.text, data, smooth.Options{Particles: 6, Sampling: smooth.Sampling{ESS: 3000}})
			if !says(got, c.reason) {
				t.Fatal(got.Reasons)
			}
			for state, want := range exact.States {
				if exact.StateNames[state] != "trend" {
					checkSeries(t, got, state, modeltest.Moments{Mean: want.Mean, SD: want.SD})
				}
			}
			if whole := smoothText(t, c.text, data, smooth.Options{Rule: csmc.AT, Particles: 4, Sampling: smooth.Sampling{Draws: 4}}); says(whole, c.reason) {
				t.Error("a rule that was asked for is not kept:", whole.Reasons)
			}
		})
	}
}

// No particle of a filter of all these counts meets every bound.
func TestFortyCountsNeedNoMoreParticlesThanOne(t *testing.T) {
	const text = "n[t, 1:40] ~ poisson(rep_vector(3, 40))\nobserve y[t] ~ binomial(n[t], 0.5)"
	data := lang.Data{}
	for k := range 40 {
		data["y["+strconv.Itoa(k+1)+"]"] = []float64{3, 4}
	}
	got := smoothText(t, text, data, smooth.Options{Particles: 8})
	// What is not seen is Poisson, with a mean of 1.5.
	checkSeries(t, got, 39, modeltest.Moments{Mean: []float64{4.5, 5.5}, SD: []float64{math.Sqrt(1.5), math.Sqrt(1.5)}})
}
