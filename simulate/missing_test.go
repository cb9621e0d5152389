package simulate_test

import (
	"math"
	"testing"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/simulate"
)

func fitAndFill(t *testing.T, text string, data lang.Data, options lang.Options, method fit.Method) []simulate.Cells {
	t.Helper()
	model, err := lang.Compile(text, data, options)
	modeltest.OK(t, err)
	fitted, err := fit.Run(t.Context(), model, fit.Options{Method: method, Sampling: fit.Sampling{FinalTimes: simulate.MissingTimes(model)}})
	modeltest.OK(t, err)
	columns, err := simulate.Missing(t.Context(), model, &fitted.Posterior, 1)
	modeltest.OK(t, err)
	return columns
}

// hasMoments allows for a fit that is worth 1000 draws, of which some are drawn again.
func hasMoments(t *testing.T, name string, got simulate.Cells, cell, step int, mean, variance float64) {
	t.Helper()
	limit := 4 * math.Sqrt(variance/700)
	if got.Steps[cell] != step || !near.Within(got.Mean[cell], mean, limit) || !near.Within(got.SD[cell], math.Sqrt(variance), limit) {
		t.Errorf("%s: step %d has mean %v and sd %v, want %d, %v and %v", name, got.Steps[cell], got.Mean[cell], got.SD[cell], step, mean, math.Sqrt(variance))
	}
}

func TestMissingCellsMatchKalmanAfterEveryMethod(t *testing.T) {
	y := append(modeltest.DriftData(), math.NaN())
	truth := modeltest.SolveDrift(y, 0).Smoothed
	for method, proposal := range map[fit.Method]lang.Proposal{fit.Exact: lang.Auto, fit.Temper: lang.Auto, fit.PGibbs: lang.Bootstrap, fit.PMMH: lang.Bootstrap} {
		got := fitAndFill(t, modeltest.Drift, lang.Data{"y": y}, lang.Options{Proposal: proposal}, method)[0]
		for cell, step := range []int{7, 16} {
			hasMoments(t, string(method), got, cell, step, truth.Means(0)[step], truth.Variances(0)[step]+1)
		}
	}
}

// Each group's level is gamma(2 + its sum, 1 + its cells), so a missing count is negative binomial.
func TestMissingCountsOfAPanel(t *testing.T) {
	nan := math.NaN()
	const text = "group g\nparam level[g] ~ gamma(2, 1)\nx[t] ~ normal(0, 1)\nobserve y[t] ~ poisson(level[g])\nobserve z[t] ~ student_t(30, x[t], 1)"
	data := lang.Data{"y": {1, nan, 3, nan, 9, 7, 10}, "z": {0, 0, 0, 0, 0, 0, 0}}
	columns := fitAndFill(t, text, data, lang.Options{Groups: []string{"a", "a", "a", "b", "b", "b", "b"}}, fit.Auto)
	if len(columns) != 1 {
		t.Fatalf("%d columns have missing cells", len(columns))
	}
	hasMoments(t, "a", columns[0], 0, 1, 6./3, 6./3+6./9)
	hasMoments(t, "b", columns[0], 1, 3, 28./4, 28./4+28./16)
}

func TestAMissingElementIsConditionedOnItsVector(t *testing.T) {
	nan := math.NaN()
	const text = "param mu ~ normal(0, 0.001)\nobserve y[t] ~ multi_normal([mu, 0], [[1, 0.8], [0.8, 1]])"
	columns := fitAndFill(t, text, lang.Data{"y[1]": {nan, 2, nan}, "y[2]": {1, nan, nan}}, lang.Options{}, fit.Auto)
	hasMoments(t, "the first", columns[0], 0, 0, 0.8, 0.36)
	hasMoments(t, "the second", columns[1], 0, 1, 1.6, 0.36)
	for _, column := range columns {
		hasMoments(t, "both", column, 1, 2, 0, 1)
	}
}

func TestMissingCellsThatOnlyMissingCellsRead(t *testing.T) {
	nan := math.NaN()
	const text = "param mu ~ normal(0, 0.001)\nobserve y[t] ~ normal(mu + 0.5 * y[t-1], 1)"
	got := fitAndFill(t, text, lang.Data{"y": {0, 8, nan, nan}}, lang.Options{}, fit.Auto)[0]
	hasMoments(t, "one ahead", got, 0, 2, 4, 1)
	hasMoments(t, "two ahead", got, 1, 3, 2, 1.25)
}

func TestPredictiveDataHaveThePosteriorsParameters(t *testing.T) {
	model, err := lang.Compile("param rate ~ gamma(2, 1)\nobserve y[t] ~ poisson(rate)", lang.Data{"y": {7, 9, 6}}, lang.Options{})
	modeltest.OK(t, err)
	fitted, err := fit.Run(t.Context(), model, fit.Options{})
	modeltest.OK(t, err)
	simulator, err := simulate.NewPredictive(model, &fitted.Posterior, 1)
	modeltest.OK(t, err)
	var counts, products []float64
	for replicate := range 1000 {
		drawn, err := simulator.Draw(replicate)
		modeltest.OK(t, err)
		y := drawn.Observations[0].Values
		counts, products = append(counts, y[0]), append(products, y[1]*y[2])
	}
	// The rate is gamma(24, 4), and the rows of a data set share it.
	checks := modeltest.NewChecks(t)
	checks.Mean("a count", counts, 6)
	checks.Mean("a product of two", products, 24*25./16)
}
