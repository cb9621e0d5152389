package compare_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/compare"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
)

func fitted(t *testing.T, name, text string, y []float64, options lang.Options) compare.Run {
	t.Helper()
	model, err := lang.Compile(text, lang.Data{"y": y}, options)
	modeltest.OK(t, err)
	result, err := fit.Run(t.Context(), model, fit.Options{})
	modeltest.OK(t, err)
	return compare.Run{Name: name, Model: model, Posterior: &result.Posterior}
}

func TestEvidenceAfterAnyMethod(t *testing.T) {
	y := modeltest.DriftData()
	likelihood := func(mean float64) float64 { return math.Exp(modeltest.LogNormal(1.5, mean, 1)) }
	for name, c := range map[string]struct {
		text     string
		y        []float64
		proposal lang.Proposal
		want     float64
	}{
		"Kalman":    {modeltest.Drift, y, lang.Auto, modeltest.SolveDrift(y, 0).LogLikelihood},
		"particles": {modeltest.Drift, y, lang.Bootstrap, modeltest.SolveDrift(y, 0).LogLikelihood},
		"a simplex": {"param p ~ dirichlet([1, 1, 1])\nobserve y[t] ~ categorical(p)", []float64{1, 1, 3}, lang.Auto, math.Log(1. / 3 * 2 / 4 * 1 / 5)},
		"a whole number": {
			"param k ~ binomial(2, 0.5)\nobserve y[t] ~ normal(k, 1)", []float64{1.5}, lang.Auto, math.Log(likelihood(0)/4 + likelihood(1)/2 + likelihood(2)/4),
		},
		"two modes": {
			"param a ~ normal(0, 3)\nobserve y[t] ~ normal(abs(a), 0.2)", []float64{3}, lang.Auto, math.Ln2 + modeltest.LogNormal(3, 0, math.Hypot(3, 0.2)),
		},
	} {
		run := fitted(t, name, c.text, c.y, lang.Options{Proposal: c.proposal})
		got, err := compare.Evidence(t.Context(), run.Model, run.Posterior, compare.Sampling{})
		modeltest.OK(t, err)
		near.Check(t, name, float64(got.Log), c.want, 4*float64(got.SE))
	}
}

// densityLimit is four standard errors of a mean of densities whose own relative sd is about 1, over that many draws.
func densityLimit(draws float64) float64 { return 4 / math.Sqrt(draws) }

func TestEachRowsDensityMatchesKalman(t *testing.T) {
	y := modeltest.DriftData()
	truth, run := modeltest.SolveDrift(y, 0), fitted(t, "drift", modeltest.Drift, y, lang.Options{})
	leftOut, err := compare.LeaveOneOut(t.Context(), run.Model, run.Posterior, compare.Sampling{})
	modeltest.OK(t, err)
	predictive, err := compare.Predictive(t.Context(), run.Model, run.Posterior, compare.Sampling{})
	modeltest.OK(t, err)
	for row := range y {
		rest := slices.Clone(y)
		rest[row] = math.NaN()
		want := truth.LogLikelihood - modeltest.SolveDrift(rest, 0).LogLikelihood + 0*y[row]
		if !near.OrAbsent(leftOut.Log[row], want, densityLimit(200)) {
			t.Errorf("row %d left out has %v, want %v", row+1, leftOut.Log[row], want)
		}
		if got := predictive.Log[row]; row >= 12 || !math.IsNaN(got) {
			near.Check(t, fmt.Sprint("the prediction of row ", row+1), got, truth.Increments[row]+0*y[row], densityLimit(200))
		}
	}
	if !math.IsNaN(predictive.Log[0]) {
		t.Errorf("the draws were weighed back to the prior, with a k of %v", predictive.K[0])
	}
}

func TestModelsAreRankedWithPairedErrors(t *testing.T) {
	y := []float64{3, 5, 2, 4, 6, 3, 4, 1, 5, 4, 3, 6}
	free := fitted(t, "free", "param rate ~ gamma(2, 1)\nobserve y[t] ~ poisson(rate)", y, lang.Options{})
	fixed, err := lang.Compile("observe count[t] ~ poisson(2)", lang.Data{"count": y}, lang.Options{})
	modeltest.OK(t, err)
	result, err := compare.Models(t.Context(), []compare.Run{{Name: "fixed", Model: fixed}, free}, compare.Options{})
	modeltest.OK(t, err)
	best, other := result.Models[0], result.Models[1]
	if best.Name != "free" || result.RankedBy != "evidence" || result.First != 6 || len(result.Notes) != 1 || !strings.Contains(result.Notes[0], "fixed has no unknown") {
		t.Fatalf("%s is first by %s, from row %d: %q", best.Name, result.RankedBy, result.First, result.Notes)
	}
	var all, sum, squares, leftOut float64
	for row, count := range y {
		logFactorial, _ := math.Lgamma(count + 1)
		atTwo := count*math.Ln2 - 2 - logFactorial
		all, leftOut = all+atTwo, leftOut+modeltest.GammaPoisson(y)-modeltest.GammaPoisson(slices.Delete(slices.Clone(y), row, row+1))
		if row >= 6 {
			difference := atTwo - modeltest.GammaPoisson(y[:row+1]) + modeltest.GammaPoisson(y[:row])
			sum, squares = sum+difference, squares+difference*difference
		}
	}
	near.Check(t, "the evidence", float64(best.Evidence.Log), modeltest.GammaPoisson(y), 4*float64(best.Evidence.SE))
	near.Check(t, "the likelihood", float64(other.Evidence.Log), all, 1e-9)
	near.Check(t, "the fixed model left out", float64(other.LeaveOneOut.Log), all, 1e-9)
	near.Check(t, "leave-one-out", float64(best.LeaveOneOut.Log), leftOut, densityLimit(500))
	near.Check(t, "the difference in leave-future-out", float64(other.LeaveFutureOut.Difference), sum, densityLimit(500))
	near.Check(t, "its standard error", float64(other.LeaveFutureOut.DifferenceSE), math.Sqrt((squares-sum*sum/6)*6/5), densityLimit(500))
}

func TestDifferentObservationsAreRefused(t *testing.T) {
	run := func(text string, y []float64, conditionOn int) compare.Run {
		model, err := lang.Compile(text, lang.Data{"y": y}, lang.Options{ConditionOn: conditionOn})
		modeltest.OK(t, err)
		return compare.Run{Model: model}
	}
	const short, long = "observe y[t] ~ normal(y[t-1], 1)", "observe y[t] ~ normal(y[t-3], 1)"
	y := []float64{1, 2, 3, 4, 5}
	for want, other := range map[int]compare.Run{3: run(long, y, 0), 2: run(short, y, 2), 0: run(short, []float64{1, 2, 3, 4, 6}, 0)} {
		err := compare.Check([]compare.Run{run(short, y, 0), other}, compare.Options{})
		if mismatch, ok := errors.AsType[*compare.MismatchError](err); !ok || mismatch.ConditionOn != want {
			t.Errorf("got %#v, want a mismatch in the first %d rows", err, want)
		}
	}
	modeltest.OK(t, compare.Check([]compare.Run{run(short, y, 3), run(long, y, 3)}, compare.Options{}))
	if _, err := compare.LeaveOneOut(t.Context(), run(short, y, 0).Model, nil, compare.Sampling{}); err == nil {
		t.Error("a row was left out that the next one reads")
	}
}
