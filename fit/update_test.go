package fit_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
)

func TestAnUpdateIsTheLongerFit(t *testing.T) {
	y := modeltest.DriftData()
	truth := modeltest.SolveDrift(y, 0).Smoothed
	for _, c := range []struct {
		proposal lang.Proposal
		method   fit.Method
		rows     int
		// ess is the earlier fit's, and reason tells how the update is to be made.
		ess    float64
		reason string
	}{
		{lang.Auto, fit.Auto, 11, 4000, "reweighed"}, {lang.Auto, fit.Temper, 10, 1000, "its proposals"}, {lang.Bootstrap, fit.PMMH, 10, 1000, "its proposals"},
		{lang.Auto, fit.Auto, 4, 1000, "more than doubled"}, {lang.Bootstrap, fit.PGibbs, 10, 1000, "by particle filters"},
	} {
		compile := func(rows int) *lang.Model {
			model, err := lang.Compile(modeltest.Drift, lang.Data{"y": y[:rows]}, lang.Options{Proposal: c.proposal})
			modeltest.OK(t, err)
			return model
		}
		options := fit.Options{Method: c.method}
		earlier, err := fit.Run(t.Context(), compile(c.rows), fit.Options{Method: c.method, Sampling: fit.Sampling{ESS: c.ess}})
		modeltest.OK(t, err)
		got, err := fit.Update(t.Context(), compile(len(y)), fit.Earlier{Model: compile(c.rows), Result: earlier}, options)
		modeltest.OK(t, err)
		if !got.Verdict.Converged || (got.Method == fit.Updated) == strings.Contains(got.Reasons[0], "afresh") || !strings.Contains(got.Reasons[0], c.reason) {
			t.Errorf("%+v: the method is %s, as %q. %v", c, got.Method, got.Reasons, got.Verdict)
		}
		check := func(name string, mean, sd float64, state, time int) {
			want := math.Sqrt(truth.Variances(state)[time])
			limit := 4 * want / math.Sqrt(float64(got.Verdict.MinESS))
			near.Check(t, fmt.Sprint(c, ": the mean of ", name), mean, truth.Means(state)[time], limit)
			near.Check(t, fmt.Sprint(c, ": the sd of ", name), sd, want, limit)
		}
		check("the drift", float64(got.Parameters[0].Mean), float64(got.Parameters[0].SD), 2, 0)
		for _, time := range []int{0, 7, 15} {
			check("x", got.States[0].Mean[time], got.States[0].SD[time], 0, time)
		}
	}
}

func TestAnUpdateWithOtherDataDoesNotKeepToTheEarlierDraws(t *testing.T) {
	compile := func(y ...float64) *lang.Model {
		model, err := lang.Compile("param mu ~ normal(0, 100)\nobserve y[t] ~ normal(mu, 1)", lang.Data{"y": y}, lang.Options{})
		modeltest.OK(t, err)
		return model
	}
	earlier, err := fit.Run(t.Context(), compile(0, 0, 0), fit.Options{})
	modeltest.OK(t, err)
	for _, last := range []float64{4, 12, 400} {
		got, err := fit.Update(t.Context(), compile(0, 0, 0, last), fit.Earlier{Model: compile(0, 0, 0), Result: earlier}, fit.Options{})
		modeltest.OK(t, err)
		limit := 4 * 0.5 / math.Sqrt(float64(got.Verdict.MinESS))
		near.Check(t, "the mean", float64(got.Parameters[0].Mean), last/4.0001, limit)
		near.Check(t, "the sd", float64(got.Parameters[0].SD), 0.5, limit)
	}
}

func TestAnUpdateTriesARareEvent(t *testing.T) {
	const text = "param a ~ half_normal(1)\nx[1] ~ normal(0, 1)\nj[t] ~ poisson(1e-6 * exp(tanh(x[t-1])))\n" +
		"x[t] ~ normal(x[t-1], j[t] > 0 ? 2 : 0.25)\nobserve y[t] ~ normal(x[t], 0.3 + a)"
	y := []float64{0.1, -0.2, 0.2, -0.1, 2.9, 3.2, 3, 3.3}
	got := fitAndUpdate(t, func(dropped int) (*lang.Model, error) {
		return lang.Compile(text, lang.Data{"y": y[:len(y)-dropped]}, lang.Options{})
	})
	if !got.Verdict.Converged || !strings.Contains(got.Reasons[0], "rare event") {
		t.Errorf("%v, as %q", got.Verdict, got.Reasons)
	}
}

func TestAnUpdateScoresAPanelsGroups(t *testing.T) {
	y, groups := []float64{0.1, -0.2, 0.4, 1.1, 0.7, 0.9}, []string{"a", "a", "a", "b", "b", "b"}
	got := fitAndUpdate(t, func(dropped int) (*lang.Model, error) {
		const text = "group site\nparam s ~ lognormal(-1, 0.3)\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], s)\nobserve y[t] ~ normal(x[t], 0.5)"
		return lang.Compile(text, lang.Data{"y": y[:len(y)-dropped]}, lang.Options{Groups: groups[:len(y)-dropped]})
	})
	if got.Method != fit.Updated || len(got.ByGroup) != 2 {
		t.Errorf("the method %s gave the groups %v", got.Method, got.ByGroup)
	}
}

// fitAndUpdate fits a model without its last row, and updates that fit with all of them.
func fitAndUpdate(t *testing.T, compile func(dropped int) (*lang.Model, error)) *fit.Result {
	shorter, err := compile(1)
	modeltest.OK(t, err)
	longer, err := compile(0)
	modeltest.OK(t, err)
	options := fit.Options{Sampling: fit.Sampling{ESS: 200}}
	earlier, err := fit.Run(t.Context(), shorter, options)
	modeltest.OK(t, err)
	updated, err := fit.Update(t.Context(), longer, fit.Earlier{Model: shorter, Result: earlier}, options)
	modeltest.OK(t, err)
	return updated
}
