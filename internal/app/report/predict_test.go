package report

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
)

func runOf(t *testing.T, text string, y []float64) Run {
	t.Helper()
	model, err := lang.Compile(text, lang.Data{"y": y}, lang.Options{})
	modeltest.OK(t, err)
	return Run{Summary: &runfolder.Summary{Seed: 1}, Model: model, Data: &ir.Data{Steps: len(y), Columns: [][]float64{y}}}
}

// The observation reads its own past, and one value is missing.
func TestPredictionsAreKalmans(t *testing.T) {
	y := []float64{0.5, 2.5, -0.3, 0.8, 1.9, math.NaN()}
	r := runOf(t, `param s ~ exponential(1)
x[1] ~ normal(0, 2)
x[t] ~ normal(0.9 * x[t-1], 1)
observe y[1] ~ normal(x[1], s)
observe y[t] ~ normal(x[t] + y[t-1] / 2, s)`, y)
	const s = 0.7
	p, err := r.predictions(runfolder.Columns{chainColumn: {1}, "s": {s}})
	modeltest.OK(t, err)
	if p.steps != len(y) {
		t.Fatalf("%d steps were predicted", p.steps)
	}
	// Four standard errors of a share, with resampling that may halve the draws.
	near := func(got, want float64) bool {
		return near.Within(got, want, 4*math.Sqrt(want*(1-want)/float64(p.filters*particlesEach/2)))
	}
	c, mean, variance, shift := p.columns[0], 0., 4., 0.
	for time, value := range y {
		law := distuv.Normal{Mu: mean + shift, Sigma: math.Sqrt(variance + s*s)}
		if !near(law.CDF(c.Q05[time]), 0.05) || !near(law.CDF(c.Q50[time]), 0.5) || !near(law.CDF(c.Q95[time]), 0.95) {
			t.Errorf("at time %d the band is %v, %v, %v for %+v", time+1, c.Q05[time], c.Q50[time], c.Q95[time], law)
		}
		if missing := math.IsNaN(value); missing != math.IsNaN(c.PIT[time]) || !missing && !near(c.PIT[time], law.CDF(value)) {
			t.Errorf("at time %d the PIT value is %v, want %v", time+1, c.PIT[time], law.CDF(value))
		}
		gain := variance / (variance + s*s)
		mean, variance, shift = 0.9*(mean+gain*(value-law.Mu)), 0.81*variance*(1-gain)+1, value/2
	}
}

func TestTiesAreSplitAtRandom(t *testing.T) {
	p, err := runOf(t, "observe y[t] ~ bernoulli(0.5)", make([]float64, 200)).predictions(nil)
	modeltest.OK(t, err)
	if pit := p.columns[0].PIT; slices.Min(pit) > 0.05 || !near.Within(slices.Max(pit), 0.5, 0.05) {
		t.Errorf("the PIT values of zeros run from %v to %v, want 0 to 0.5", slices.Min(pit), slices.Max(pit))
	}
}

func TestLostFiltersPredictNothing(t *testing.T) {
	p, err := runOf(t, "x[t] ~ cauchy(0, 100)\nobserve y[t] ~ logistic(x[t], 0.001)", make([]float64, 9)).predictions(nil)
	if err != nil || p.steps != 0 {
		t.Errorf("%d steps were predicted, with error %v", p.steps, err)
	}
}

func TestHiddenSharesAreRecovered(t *testing.T) {
	r := runOf(t, "param p ~ dirichlet([1, 1, 1])\nobserve y[t] ~ categorical(p)", []float64{1})
	shown := map[string]float64{"p[1]": 0.2, "p[2]": 0.2, "p[3]": 0.6}
	got := modeltest.Lane(r.Model.ParametersFrom(lanes)(func(name string, _ int) float64 { return shown[name] }), 3, lanes)
	if !slices.Equal(got, []float64{0.2, 0.25}) {
		t.Errorf("the shares are %v", got)
	}
}
