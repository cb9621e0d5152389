package forecast_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
)

// fourErrors is in units of a figure's sd over the futures.
const fourErrors = 4. / 200

// From x = 10, a scenario of c = -2 makes y[h] normal(10 - 2 h, h + 1), with a covariance of min(h, k).
func TestAScenarioWithReportsQuantilesAndScores(t *testing.T) {
	scenario, err := lang.Compile(`param c ~ normal(0, 1)
		param s ~ half_normal(1)
		x[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1] + c, s)
		observe y[t] ~ normal(x[t], 1)
		report total = sum(y)
		report low = last(x) < 4
		report when = argmax(t + 0 * x)`, lang.Data{"y": {9, 11}}, lang.Options{Set: map[string]float64{"c": -2}})
	modeltest.OK(t, err)
	start := forecast.Start{
		Parameters: []string{"c", "s"}, States: []string{"x"}, Times: []int{0, 1}, Draws: []summary.Draw{{Parameters: []float64{5, 1}, States: []float64{0, 10}}},
	}
	actual := []float64{9, math.NaN(), 0}
	got, err := forecast.Run(t.Context(), scenario, start, forecast.Options{Steps: 3, Quantiles: []float64{0.025}, Paths: true, Actual: lang.Data{"y": actual}})
	modeltest.OK(t, err)
	means, variances := []float64{8, 6, 4}, []float64{2, 3, 4}
	isNormal(t, "y", got.Observations[0], means, variances, math.Inf(1))
	near.Check(t, "a quantile", got.Quantiles[1][0][2], 4-1.96*2, 2.7*2*fourErrors)

	total := got.Reports[0]
	near.Check(t, "the total", float64(total.Mean), 18, math.Sqrt(17)*fourErrors)
	near.Check(t, "its sd", float64(total.SD), math.Sqrt(17), math.Sqrt(17)*fourErrors)
	near.Check(t, "one future's total", total.Draws[7], got.Paths[1][0][7]+got.Paths[1][1][7]+got.Paths[1][2][7], 1e-12)
	near.Check(t, "a probability", float64(got.Reports[1].Mean), 0.5, 0.5*fourErrors)
	near.Check(t, "the last time", float64(got.Reports[2].Mean), 5, 0)

	scores := got.Scores[0]
	for step, value := range actual {
		sd := math.Sqrt(variances[step])
		if !near.OrAbsent(scores.CRPS[step], modeltest.NormalCRPS(value, means[step], sd), sd*fourErrors) ||
			!near.OrAbsent(scores.LogScore[step], modeltest.LogNormal(value, means[step], sd), 3*fourErrors) ||
			!near.OrAbsent(scores.PIT[step], math.Erfc((means[step]-value)/sd/math.Sqrt2)/2, 0.5*fourErrors) {
			t.Errorf("step %d has the scores %v, %v and %v", step+1, scores.CRPS[step], scores.LogScore[step], scores.PIT[step])
		}
	}
	if scores.Covered[0] != 1 || scores.Covered[2] != 0 || !math.IsNaN(scores.Cumulative.Mean[1]) {
		t.Errorf("the coverage is %v, and the running total %v", scores.Covered, scores.Cumulative.Mean)
	}
	near.Check(t, "the running total", scores.Cumulative.Mean[2], -3, math.Sqrt(8)*fourErrors)
	near.Check(t, "its sd", scores.Cumulative.SD[2], math.Sqrt(8), math.Sqrt(8)*fourErrors)
}

func TestScoresOfACensoredValueAndOfAVector(t *testing.T) {
	model := compile(t, "observe z[t] ~ normal(0, 1) C[, 1]\nobserve y[t] ~ multi_normal([0, 0], [[1, 0.6], [0.6, 1]])", lang.Data{"z": {0}, "y[1]": {0}, "y[2]": {0}})
	got, err := forecast.Run(t.Context(), model, forecast.Start{Draws: make([]summary.Draw, 1)},
		forecast.Options{Steps: 1, Actual: lang.Data{"z": {7}, "y[1]": {2}, "y[2]": {1}}})
	modeltest.OK(t, err)
	for _, scores := range got.Scores {
		want := map[string][2]float64{
			"z": {1, math.Log(math.Erfc(1/math.Sqrt2) / 2)}, "y[1]": {2, modeltest.LogNormal(2, 0, 1)}, "y[2]": {1, modeltest.LogNormal(1, 0, 1)},
		}[scores.Name]
		near.Check(t, scores.Name, scores.Actual[0], want[0], 0)
		near.Check(t, "the log score of "+scores.Name, scores.LogScore[0], want[1], fourErrors)
	}
}

func TestReportsSeeTheStepsBetweenTheRows(t *testing.T) {
	model := compile(t, `step 0.5
		x[1] = 0
		x[t] = x[t-1] + dt
		observe y[t] ~ normal(x[t], 1e-9)
		report states = sum(x)
		report rows = sum(y)`, lang.Data{"y": {0}, "time": {0}})
	start := forecast.Start{States: []string{"x"}, Times: []int{0}, Draws: []summary.Draw{{States: []float64{0}}}}
	got, err := forecast.Run(t.Context(), model, start, forecast.Options{Steps: 2, Times: []float64{1, 2}, Draws: 8})
	modeltest.OK(t, err)
	near.Check(t, "the sum of the states", float64(got.Reports[0].Mean), 5, 1e-12)
	near.Check(t, "the sum of the rows", float64(got.Reports[1].Mean), 3, 1e-7)
}

// The second group has no values, so the first alone tells of the drift that they share.
func TestAPanelSharesItsParameters(t *testing.T) {
	y := modeltest.DriftData()
	truth := modeltest.SolveDrift(y, 2)
	drift, spread := truth.Smoothed.Means(2)[0], truth.Smoothed.Variances(2)[0]
	groups := append(slices.Repeat([]string{"long"}, len(y)), "new")
	for _, proposal := range []lang.Proposal{lang.Auto, lang.Bootstrap} {
		model, err := lang.Compile("group g\n"+modeltest.Drift+"\nreport d = drift", lang.Data{"y": append(y, math.NaN())}, lang.Options{Groups: groups, Proposal: proposal})
		modeltest.OK(t, err)
		fitted, err := fit.Run(t.Context(), model, fit.Options{})
		modeltest.OK(t, err)
		got, err := forecast.RunPanel(t.Context(), forecast.Panel{
			Model: model, Start: forecast.AfterSampling(&fitted.Posterior), Groups: []forecast.Options{{Steps: 2}, {Steps: 1}},
		})
		modeltest.OK(t, err)
		isNormal(t, "the long group", got[0].Observations[0], truth.PredictedData.Means(0)[len(y):], truth.PredictedData.Variances(0)[len(y):], 2000)
		isNormal(t, "the new group", got[1].Observations[0], []float64{drift}, []float64{0.25 + spread + 2}, 2000)
		if first, second := got[0].Reports[0].Draws, got[1].Reports[0].Draws; !floats.Equal(first, second) || stat.Variance(first, nil) == 0 {
			t.Error("a draw's parameters differ between the groups, or do not vary")
		}
	}
}

// A last count far above the prior's mean leaves few of the first particles any weight. Its rate is gamma, by conjugacy.
func TestAPanelGetsTheParticlesThatItsLastRowNeeds(t *testing.T) {
	const text = "group g\nx[t] ~ gamma(2, 0.1)\nobserve y[t] ~ poisson(x[t])\nbefore[t] = x[t-1]\nobserve z[t] ~ normal(before[t], 1)"
	const shape, rate = 2 + 110, 0.1 + 1
	model, err := lang.Compile(text, lang.Data{"y": {20, 110}, "z": {math.NaN(), math.NaN()}}, lang.Options{Groups: []string{"a", "a"}})
	modeltest.OK(t, err)
	got, err := forecast.RunPanel(t.Context(), forecast.Panel{Model: model, Groups: []forecast.Options{{Steps: 1}}})
	modeltest.OK(t, err)
	const effective = 80 // at least ten in each of eight filters
	isNormal(t, "z", got[0].Observations[1], []float64{shape / rate}, []float64{shape/(rate*rate) + 1}, effective)
}
