package report

import (
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/summary"
)

func TestTheSignalIsDrawnOnlyWhereTheSummariesDecideIt(t *testing.T) {
	const states = "param a ~ normal(0, 1)\nx[t] ~ normal(0, 1)\nz[t] ~ normal(0, 1)\nnamed[t] = a * z[t]\n"
	series := func(shift float64) summary.Series {
		twice := func(value float64) summary.Numbers { return summary.Numbers{value + shift - 1, value + shift} }
		return summary.Series{Q05: twice(-1), Q50: twice(0.5), Mean: twice(0.75), Q95: twice(2)}
	}
	logistic := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	nan := math.NaN()
	for _, c := range []struct {
		line  string
		want  [3]float64
		known bool
	}{
		{"y[t] ~ normal(x[t], 1)", [3]float64{-1, 0.5, 2}, true},
		{"y[t] ~ student_t(4, t - 2 * x[t], 1) C[0, ]", [3]float64{-2, 1, 4}, true},
		{"y[t] ~ poisson(exp(x[t]))", [3]float64{math.Exp(-1), math.Exp(0.5), math.Exp(2)}, true},
		{"log(y[t]) ~ normal(x[t], exp(a))", [3]float64{math.Exp(-1), math.Exp(0.5), math.Exp(2)}, true},
		{"y[t] ~ binomial(10, inv_logit(x[t]))", [3]float64{10 * logistic(-1), 10 * logistic(0.5), 10 * logistic(2)}, true},
		{"y[t] ~ normal(named[t] + 1, 1)", [3]float64{20, 21.5, 23}, true},
		{"y[t] ~ normal(a + x[t] - z[t], 1)", [3]float64{nan, 3 - 10, nan}, true},
		{"y[1] ~ normal(0, 1)\nobserve y[t] ~ normal(x[t-1] + a * y[t-1], 1)", [3]float64{nan, -0.25 + 3*4, nan}, true},
		{"y[t] ~ normal(0, exp(x[t]))", [3]float64{nan, nan, nan}, true},
		{"y[t] ~ normal(a * x[t], 1)", [3]float64{nan, nan, nan}, false},
		{"y[t] ~ normal(x[t]^2, 1)", [3]float64{nan, nan, nan}, false},
		{"y[t] ~ normal(1 / x[t], 1)", [3]float64{nan, nan, nan}, false},
	} {
		r := runOf(t, states+"observe "+c.line, []float64{4, 5})
		r.Summary.States = runfolder.Named[summary.Series]{Names: []string{"x", "z", "named"}, Values: []summary.Series{series(0), series(10), series(20)}}
		r.Summary.Parameters = runfolder.Named[summary.Quantity]{Names: []string{"a"}, Values: []summary.Quantity{{Mean: 3}}}
		signal, known := r.signal(0)
		got := []float64{signal.Q05[1], signal.Q50[1], signal.Q95[1]}
		same := func(a, b float64) bool { return math.IsNaN(a) && math.IsNaN(b) || near.Within(a, b, 1e-12) }
		if known != c.known || !slices.EqualFunc(got, c.want[:], same) {
			t.Errorf("%s: the signal is %v and known is %v, want %v and %v", c.line, got, known, c.want, c.known)
		}
	}
}
