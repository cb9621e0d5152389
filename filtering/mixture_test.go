package filtering_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
)

func filterText(t *testing.T, text string, data lang.Data, options filtering.Options) *filtering.Result {
	t.Helper()
	model, err := lang.Compile(text, data, lang.Options{})
	modeltest.OK(t, err)
	result, err := filtering.Run(t.Context(), model, options)
	modeltest.OK(t, err)
	return result
}

// Given the indicators as data the model has a Kalman filter, so their 32 paths can be enumerated.
func TestTheMixtureKalmanFilterMatchesEnumeration(t *testing.T) {
	const linear = `
x[1:2] ~ normal(0, 2)
x[t] ~ normal(1.2 * x[t-1] - 0.4 * x[t-2] + s[t-2], s[t] ? 1.5 : 0.2)
c[1] = x[1]
c[t] = 0.5 * c[t-1] + x[t]
b[1] ~ normal(0, 1)
b[t] ~ normal(b[t-1], 0.3)
total[t] = x[t] + c[t]
observe y[t] ~ normal(x[t] + 0.3 * c[t], 0.3)
observe log(z[t]) ~ normal(b[t] * (1 + s[t]), 0.5)
observe n[t] ~ poisson(1 + 2 * s[t])`
	const steps, particles = 5, 40000
	nan := math.NaN()
	data := lang.Data{"y": {0.4, 0.9, nan, 3.1, 2.2}, "z": {1.2, nan, 2.5, 0.9, 3}, "n": {1, 2, 0, nan, 3}}
	got := filterText(t, "s[t] ~ bernoulli(0.3)"+linear, data, filtering.Options{Particles: particles, Final: true})
	if !got.Mixed || got.Collapsed {
		t.Fatal(got.Reasons, got.Warnings)
	}
	// The sums are of 1, and of the last time's values and their squares; "before" is x at the time before.
	var likelihood float64
	sums, squares := map[string]float64{}, map[string]float64{}
	for path := range 1 << steps {
		weight, s := 1.0, make([]float64, steps)
		for k := range s {
			s[k] = float64(path >> k & 1)
			weight *= []float64{0.7, 0.3}[path>>k&1]
		}
		data["s"] = s
		given := filterText(t, "data s"+linear, data, filtering.Options{Method: filtering.Exact, ESS: 1})
		weight *= math.Exp(given.LogLikelihood)
		likelihood += weight
		for k, name := range given.StateNames {
			mean, sd := given.States[k].Mean[steps-1], given.States[k].SD[steps-1]
			sums[name], squares[name] = sums[name]+weight*mean, squares[name]+weight*(mean*mean+sd*sd)
		}
	}
	near.Check(t, "the log-likelihood", got.LogLikelihood, math.Log(likelihood), 4*got.Error)
	if got.Error > 0.02 {
		t.Errorf("the error is %v", got.Error)
	}
	for k, name := range got.StateNames {
		if name == "s" {
			continue
		}
		mean := sums[name] / likelihood
		sd := math.Sqrt(squares[name]/likelihood - mean*mean)
		limit := 4 * sd / math.Sqrt(got.Steps[steps-1].ESS/2) // resampling adds as much again
		near.Check(t, "the mean of "+name, got.States[k].Mean[steps-1], mean, limit)
		near.Check(t, "the sd of "+name, got.States[k].SD[steps-1], sd, limit)
	}
}

// A forecast starts from the last two values, which must be drawn together. The indicators here change nothing.
func TestTheMixtureDrawsLagsJointly(t *testing.T) {
	const model = "x[1:2] ~ normal(0, 2)\nx[t] ~ normal(2 * x[t-1] - x[t-2], 0.1)\nobserve y[t] ~ normal(x[t], 1)\n"
	data := lang.Data{"y": {0.4, 0.9, 1.1, 3.1, 2.2, 3.5}}
	slopes := func(text string) (values []float64) {
		for _, draw := range filterText(t, text, data, filtering.Options{Final: true}).Final {
			values = append(values, draw.States[1]-draw.States[0])
		}
		return values
	}
	exact := filterText(t, model+"slope[t] = x[t] - x[t-1]", data, filtering.Options{}).States[1]
	mean, sd := exact.Mean[5], exact.SD[5]
	got := slopes(model + "s[t] ~ bernoulli(0.5)")
	var sum, squares float64
	for _, slope := range got {
		sum, squares = sum+slope-mean, squares+(slope-mean)*(slope-mean)
	}
	count := float64(len(got))
	limit := 4 * sd * math.Sqrt(1/count+1e-4) // they are drawn from 10,000 particles
	near.Check(t, "the slope's bias", sum/count, 0, limit)
	near.Check(t, "the slope's sd", math.Sqrt(squares/count), sd, limit)
}

func TestWhatRulesOutTheMixture(t *testing.T) {
	const model = "h[t] ~ normal(0, 1)\nx[1] ~ normal(0, %s)\nx[t] ~ normal(x[t-1], exp(h[t]))\nobserve y[t] ~ normal(x[t], 1)\n"
	data, paths := lang.Data{"y": {1, 2, 3}}, func(summary.Draw) error { return nil }
	for name, c := range map[string]struct {
		text    string
		options filtering.Options
		mixed   bool
	}{
		"nothing":         {text: fmt.Sprintf(model, "1"), mixed: true},
		"rounding":        {text: fmt.Sprintf(model, "1e9")},
		"paths":           {text: fmt.Sprintf(model, "1"), options: filtering.Options{Paths: paths}},
		"a lagged result": {text: fmt.Sprintf(model, "1") + "growth[t] = x[t] - x[t-1]"},
	} {
		if result := filterText(t, c.text, data, c.options); result.Mixed != c.mixed || result.Collapsed {
			t.Errorf("%s: mixed is %v, with the warnings %v", name, result.Mixed, result.Warnings)
		}
	}
	invalid, err := lang.Compile(strings.Replace(fmt.Sprintf(model, "1"), "exp(h[t])", "h[t]", 1), data, lang.Options{})
	modeltest.OK(t, err)
	if _, err := filtering.Run(t.Context(), invalid, filtering.Options{}); err == nil || !strings.Contains(err.Error(), "x[t] ~ normal") {
		t.Errorf("a negative sd gives %v", err)
	}
}
