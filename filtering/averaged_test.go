package filtering

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
)

// Given m, y is normal(m, 2), unless z rules that m out.
func TestAveragedPredictionsAreTheMixtureOverTheFiltersLeft(t *testing.T) {
	model, err := lang.Compile(`param m ~ normal(0, 5)
		x[t] ~ normal(m, sqrt(3))
		observe y[t] ~ normal(x[t], 1)
		observe z[t] ~ uniform(m - 5, m + 5)`, lang.Data{"y": {1, -1, 2, 0}, "z": {0, 6, 6, 6}}, lang.Options{})
	modeltest.OK(t, err)
	const particles = 20_000
	options := Averaging{Seed: 1, Parameters: [][]float64{{-2}, {3}}, Particles: particles, Steps: 3, Columns: 1}
	columns, _, err := PredictAveraged(model, options)
	modeltest.OK(t, err)
	if len(columns) != 1 || len(columns[0].PIT) != 3 {
		t.Fatalf("got %+v", columns)
	}
	for time, means := range [][]float64{{-2, 3}, {-2, 3}, {3}} {
		cdf := func(y float64) (p float64) {
			for _, mean := range means {
				p += distuv.Normal{Mu: mean, Sigma: 2}.CDF(y) / float64(len(means))
			}
			return p
		}
		p, limit := columns[0], 4*0.5/math.Sqrt(particles)
		near.Check(t, "the PIT value", p.PIT[time], cdf(p.Observed[time]), limit)
		near.Check(t, "the chance below Q05", cdf(p.Q05[time]), 0.05, limit)
		near.Check(t, "the chance below Q95", cdf(p.Q95[time]), 0.95, limit)
	}
}
