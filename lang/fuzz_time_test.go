package lang_test

import (
	"math"
	"testing"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/lang"
)

// FuzzTime holds that any model, on rows with any gaps, can be laid out, filtered
// and forecast, or gives an error: never a panic, and never a NaN for a likelihood.
func FuzzTime(f *testing.F) {
	for k, text := range []string{
		"start 0\nstep 0.5\ninterpolate u\nx[1] ~ normal(1, 1)\node x[t] = u[t] - x[t]\nobserve y[t] ~ normal(x[t], 1)",
		"step 1\ndata u\nn[t] ~ poisson(u[t] * dt)\nc[t] = accumulate(n[t], y)\nobserve y[t] ~ poisson(c[t] + 1)",
		"start 1970-01-01\nN[1:2] = [3, 4]\nb[t] ~ poisson(N[t-2])\nN[t] = b[t]\nobserve y[t] ~ poisson(1 + b[t-1])",
		"observe y[1] ~ poisson(month[t])\nobserve y[t] ~ poisson(y[t-1] + weekday[t] / yearday[t-1])",
		"x[t] ~ normal(z[t-1], 1)\nobserve y[t] ~ normal(y[t-2], 1)\nobserve z[t] ~ normal(y[t], 1)",
		"observe v[1] ~ normal([0, 0], 1)\nobserve v[t] ~ multi_normal(v[t-1], [[2, 1], [1, 2]])",
	} {
		f.Add(text, uint16(0x1028), uint8(k))
	}
	f.Fuzz(func(t *testing.T, text string, gaps uint16, flags uint8) {
		data := lang.Data{"time": {2, 3, 5, 6, 7, 9}}
		for k, name := range []string{"y", "z", "u", "v1", "v2"} {
			for row := range data["time"] {
				value := float64(1 + (row+k)%3)
				if name != "u" && gaps>>((row+5*k)%16)&1 == 1 {
					value = nan
				}
				data[name] = append(data[name], value)
			}
		}
		options := lang.Options{ConditionOn: int(flags % 4)}
		if flags&4 != 0 {
			options.Covariates = lang.Data{"time": {-3, 4.5, 20}, "u": {1, 3, 2}}
		}
		const mostSteps, mostValues = 100, 30
		model, err := lang.Compile(text, data, options)
		if err != nil || model.Steps() > mostSteps || model.Shape().Width() > mostValues {
			return
		}
		for _, particles := range []int{0, 3} {
			got, err := filtering.Run(t.Context(), model, filtering.Options{Particles: particles, ESS: 1, Final: true, Predict: true, Threads: 1})
			if err != nil {
				continue
			}
			if math.IsNaN(got.LogLikelihood) {
				t.Errorf("with %d particles the log-likelihood is NaN", particles)
			}
			ahead := forecast.Options{Steps: 2, Draws: 1, Times: []float64{10, 12}, Covariates: lang.Data{"u": {1, 2}}}
			_, _ = forecast.Run(t.Context(), model, forecast.AfterFiltering(got), ahead)
		}
	})
}
