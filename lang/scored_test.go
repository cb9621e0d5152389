package lang_test

import (
	"math"
	"strings"
	"testing"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smooth"
)

func mustCompile(t *testing.T, text string, data lang.Data, options lang.Options) *lang.Model {
	t.Helper()
	model, err := lang.Compile(text, data, options)
	modeltest.OK(t, err)
	return model
}

// filtered returns the result of the exact filter.
func filtered(t *testing.T, text string, data lang.Data, options lang.Options) *filtering.Result {
	t.Helper()
	result, err := filtering.Run(t.Context(), mustCompile(t, text, data, options), filtering.Options{Method: filtering.Exact, Final: true})
	modeltest.OK(t, err)
	return result
}

// streamed returns a stream's log-likelihood and its model, after the rows.
func streamed(t *testing.T, text string, options lang.Options, columns ...[]float64) (logLikelihood float64, _ *lang.Feed) {
	t.Helper()
	feed, err := lang.CompileFeed(text, options)
	modeltest.OK(t, err)
	stream, err := filtering.NewStream(feed, filtering.Options{})
	modeltest.OK(t, err)
	for row := range columns[0] {
		var values []float64
		for _, column := range columns {
			values = append(values, column[row])
		}
		estimate, err := stream.Next(values...)
		modeltest.OK(t, err)
		logLikelihood = estimate.LogLikelihood
	}
	return logLikelihood, feed
}

func wantRefusal(t *testing.T, text string, data lang.Data, options lang.Options, want string) {
	t.Helper()
	if _, err := lang.Compile(text, data, options); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

const twoLags = "observe y[t] ~ normal(0.5 * y[t-1] - 0.2 * y[t-2] + y[1] / 10, 1)"

var sixRows = []float64{0.3, 1.7, 2.2, 0.9, -1.1, 0.4}

func twoLagsFrom(y []float64, first int) (logLikelihood float64) {
	for t := first; t < len(y); t++ {
		logLikelihood += modeltest.LogNormal(y[t], 0.5*y[t-1]-0.2*y[t-2]+y[0]/10, 1)
	}
	return logLikelihood
}

func TestConditioningOnFirstRows(t *testing.T) {
	for k := range len(sixRows) {
		options, first := lang.Options{ConditionOn: k}, max(k, 2)
		whole := filtered(t, twoLags, lang.Data{"y": sixRows}, options)
		wantNear(t, "the log-likelihood", whole.LogLikelihood, twoLagsFrom(sixRows, first))
		logLikelihood, feed := streamed(t, twoLags, options, sixRows)
		wantNear(t, "the stream's log-likelihood", logLikelihood, twoLagsFrom(sixRows, first))
		if want := len(sixRows) - first; whole.ObservationsUsed != want || feed.ObservationsUsed() != want {
			t.Errorf("given %d rows, %d and %d are scored, want %d", k, whole.ObservationsUsed, feed.ObservationsUsed(), want)
		}
	}
	wantRefusal(t, twoLags, lang.Data{"y": sixRows}, lang.Options{ConditionOn: 6}, "leaves none to score")
	wantRefusal(t, twoLags, lang.Data{"y": sixRows}, lang.Options{ConditionOn: -1}, "cannot condition on -1 rows")
}

func TestConditioningInEachGroup(t *testing.T) {
	y, groups := append(sixRows[:6:6], 1, 2, 3, 5), strings.Split("aaaaaabbbb", "")
	got := filtered(t, "group g\n"+twoLags, lang.Data{"y": y}, lang.Options{ConditionOn: 3, Groups: groups})
	wantNear(t, "the log-likelihood", got.LogLikelihood, twoLagsFrom(y[:6], 3)+twoLagsFrom(y[6:], 3))
	wantNear(t, "the count", float64(got.ObservationsUsed), 3+1)
}

func TestConditioningCountsRowsAndNotSteps(t *testing.T) {
	model := mustCompile(t, "step 1"+ornsteinUhlenbeck, unevenData, lang.Options{ConditionOn: 2})
	got, err := smooth.Run(t.Context(), model, smooth.Options{})
	modeltest.OK(t, err)
	times := unevenData["time"]
	y := []float64{nan, nan, nan, -0.7 - 0.31, 1.3 - 0.7, 0.2 - 0.8}
	want := seen(y, func(i, j int) float64 { return decay(times[i], times[j]) + ifSame(i, j, 0.64) })
	wantNear(t, "the log-likelihood", got.LogLikelihood, want.logLikelihood)
	wantNear(t, "the count", float64(got.ObservationsUsed), 3)
}

func TestFitAndForecastReadUnscoredRows(t *testing.T) {
	checks, data, options := modeltest.NewChecks(t), lang.Data{"y": sixRows}, lang.Options{ConditionOn: 5}
	model := mustCompile(t, twoLags, data, options)
	ahead, err := forecast.Run(t.Context(), model, forecast.AfterFiltering(filtered(t, twoLags, data, options)), forecast.Options{Steps: 1, Seed: 1})
	modeltest.OK(t, err)
	within(checks, "the forecast", ahead.Observations[0].Mean[0], 0.5*0.4+0.2*1.1+0.03, 1/math.Sqrt(float64(ahead.Draws)))

	model = mustCompile(t, "param a ~ normal(0, 1)\nobserve y[t] ~ normal(a * y[t-1], 1)", data, options)
	fitted, err := fit.Run(t.Context(), model, fit.Options{Sampling: fit.Sampling{Seed: 1, Threads: 1}})
	modeltest.OK(t, err)
	a := fitted.Parameters[0]
	within(checks, "the slope", float64(a.Mean), -1.1*0.4/(1+1.1*1.1), float64(a.MCSE))
	wantNear(t, "the count", float64(fitted.ObservationsUsed), 1)
}

func TestAnUnreadAccumulatorLeavesTheStart(t *testing.T) {
	const walk = "step 1\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], sqrt(dt))\nobserve y[t] ~ normal(x[t], 1)\n"
	got, times := filtered(t, walk+"area[t] = accumulate(x[t] * dt)", unevenData, lang.Options{}), unevenData["time"]
	want := seen(unevenData["y"], func(i, j int) float64 { return 1 + min(times[i], times[j]) - times[0] + ifSame(i, j, 1) })
	wantNear(t, "the log-likelihood", got.LogLikelihood, want.logLikelihood)
}
