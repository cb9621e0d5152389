package lang_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/ssm"
)

// wantMeans checks a model that observes each y with unit normal noise around these means.
func wantMeans(t *testing.T, text string, data lang.Data, options lang.Options, means ...float64) {
	t.Helper()
	want := 0.
	for row, y := range data["y"] {
		if !math.IsNaN(y) {
			want += modeltest.LogNormal(y, means[row], 1)
		}
	}
	wantNear(t, text+"\nthe log-likelihood", filtered(t, text, data, options).LogLikelihood, want)
}

// wantAhead checks the forecast of the first observed column, whose noise is a unit normal.
func wantAhead(t *testing.T, text string, data lang.Data, options lang.Options, ahead forecast.Options, means ...float64) {
	t.Helper()
	ahead.Steps, ahead.Draws, ahead.Seed = len(means), 4000, 1
	got, err := forecast.Run(t.Context(), mustCompile(t, text, data, options), forecast.AfterFiltering(filtered(t, text, data, options)), ahead)
	modeltest.OK(t, err)
	checks := modeltest.NewChecks(t)
	for row, mean := range means {
		within(checks, "forecast", got.Observations[0].Mean[row], mean, 1/math.Sqrt(float64(got.Draws)))
	}
}

func day(year int, month time.Month, day int) float64 {
	return float64(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / 86400)
}

func TestStart(t *testing.T) {
	const counter = "n[1] = 0\nn[t] = n[t-1] + 1\nobserve y[t] ~ normal(n[t], 1)\n"
	data := lang.Data{"time": {10, 12, 14}, "y": {1, 2, 4}}
	wantMeans(t, counter+"start 10", data, lang.Options{}, 0, 1, 2)
	wantMeans(t, counter+"start 4", data, lang.Options{}, 3, 4, 5)
	wantMeans(t, counter+"start 4\nstep 1", data, lang.Options{}, 6, 8, 10)
	wantMeans(t, counter+"t0 = 4\nstart t0\nstep 2", data, lang.Options{Set: map[string]float64{"t0": 8}}, 1, 2, 3)
	wantMeans(t, counter+"start 1970-01-09\nstep 1", data, lang.Options{}, 2, 4, 6)
	wantMeans(t, counter+"start 8\nstep 1\ngroup g", data, lang.Options{Groups: []string{"a", "a", "b"}}, 2, 4, 6)
	wantMeans(t, "start 7\nstep 1\nc[t] = accumulate(dt)\nobserve y[t] ~ normal(c[t], 1)", data, lang.Options{}, 3, 2, 2)
	wantAhead(t, counter+"start 4", data, lang.Options{}, forecast.Options{Times: []float64{16, 18}}, 6, 7)
	wantRefusal(t, counter+"start 11", data, lang.Options{}, "starts 1 after the first row")
	wantRefusal(t, counter+"start -1e12", data, lang.Options{}, "beyond the limit")
	if _, err := lang.CompileFeed(counter+"start 0", lang.Options{}); err == nil {
		t.Error("a stream took a start")
	}
}

func TestStartOfADiffusion(t *testing.T) {
	const walk = "start 7\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], sqrt(dt))\nobserve y[t] ~ normal(x[t], 1)"
	model, times := mustCompile(t, walk, unevenData, lang.Options{}), unevenData["time"]
	exact := seen(unevenData["y"], func(i, j int) float64 { return 1 + min(times[i], times[j]) - 7 + ifSame(i, j, 1) })
	agrees(t, modeltest.NewChecks(t), model, exact.logLikelihood, func(step int) (float64, float64) {
		now := model.Times()[step]
		return exact.given(1+now-7, func(row int) float64 { return 1 + min(now, times[row]) - 7 })
	})
}

// summed observes the sum of u over the steps since the row before.
const summed = " u\nstart 0\nstep 1\nc[t] = accumulate(u[t])\nobserve y[t] ~ normal(c[t], 1)"

func TestCovariatesBetweenTheirTimes(t *testing.T) {
	rows := lang.Data{"time": {0, 2, 4}, "y": {nan, 3, 9}, "u": {0, nan, 8}}
	wantMeans(t, "interpolate"+summed, rows, lang.Options{}, 0, 2+4, 6+8)
	wantAhead(t, "interpolate"+summed, rows, lang.Options{}, forecast.Options{Times: []float64{6}, Covariates: lang.Data{"u": {4}}}, 6+4)

	rows = lang.Data{"time": {2, 4}, "y": {3, 9}}
	own := lang.Options{Covariates: lang.Data{"time": {-1, 3.0001, 5}, "u": {0, 4.0001, 0}}}
	wantMeans(t, "interpolate"+summed, rows, own, 2+3, 4+4.0001/1.9999)
	wantMeans(t, "data"+summed, rows, own, 0+0, 2*4.0001)
	wantMeans(t, "data u\nobserve y[t] ~ normal(u[t], 1)", rows, own, 0, 4.0001)

	panel := lang.Data{"time": {2, 2}, "y": {3, 9}}
	own.Groups = []string{"a", "b"}
	wantMeans(t, "group g\ninterpolate"+summed, panel, own, 5, 5)
	own.Covariates, own.CovariateGroups = lang.Data{"time": {0, 2, 0, 2}, "u": {1, 1, 0, 4}}, strings.Split("bbaa", "")
	wantMeans(t, "group g\ninterpolate"+summed, panel, own, 2+4, 1+1)
	own.CovariateGroups = strings.Split("bbcc", "")
	wantRefusal(t, "group g\ninterpolate"+summed, panel, own, `no rows for the g "a"`)
}

func TestCovariatesAreNotExtrapolated(t *testing.T) {
	for _, c := range []struct {
		word  string
		times []float64
		want  string
	}{
		{"interpolate", []float64{1.5, 9}, `Covariates["u"][0], at a step before this first value`},
		{"interpolate", []float64{0, 3.5}, `Covariates["u"][1], at a step after this last value`},
		{"data", []float64{0, 2}, "after this last value"},
		{"data", []float64{2, 0}, "in the covariates, the times must be finite and rise"},
		{"data", []float64{0}, `their "time" has 1`},
	} {
		own := lang.Options{Covariates: lang.Data{"time": c.times, "u": {1, 2}}}
		wantRefusal(t, c.word+summed, lang.Data{"time": {2, 4}, "y": {3, 9}}, own, c.want)
	}
}

func TestAccumulatingToAReport(t *testing.T) {
	const text = "start 0\nstep 0.5\nc[t] = accumulate(dt, y)\nobserve y[t] ~ normal(c[t], 1)"
	data := lang.Data{"time": {1, 2, 3, 4, 5, 6, 7}, "y": {nan, nan, 2, nan, nan, 4, nan}}
	wantMeans(t, text, data, lang.Options{}, 1, 2, 3, 1, 2, 3, 1)
	wantAhead(t, text, data, lang.Options{}, forecast.Options{Times: []float64{8, 9, 10, 11}}, 2, 3, 1, 2)
	// A report that is not scored still resets the count.
	wantNear(t, "the log-likelihood", filtered(t, text, data, lang.Options{ConditionOn: 3}).LogLikelihood, modeltest.LogNormal(4, 3, 1))

	const pair = "start 0\nstep 1\nc[t, 1:2] = accumulate(dt, y)\nobserve y[t, 1:2] ~ normal(c[t], 1)"
	got := filtered(t, pair, lang.Data{"time": {1, 2, 3}, "y1": {1, 1, 1}, "y2": {nan, 2, 1}}, lang.Options{})
	wantNear(t, "the log-likelihood", got.LogLikelihood, 5*modeltest.LogNormal(0, 0, 1))
}

func TestCalendar(t *testing.T) {
	const text = "observe y[t] ~ normal(month[t] + weekday[t] / 10 + yearday[t] / 100, 1)"
	// A Wednesday, a Thursday afternoon and a Sunday.
	data := lang.Data{"time": {day(1969, 12, 31), day(2024, 2, 29) + 0.75, day(2024, 3, 3)}, "y": {15, 3, 4}}
	wantMeans(t, text, data, lang.Options{}, 12.3+3.65, 2.4+0.6, 3.7+0.63)
	wantAhead(t, text, data, lang.Options{}, forecast.Options{Times: []float64{day(2024, 3, 4), day(2024, 12, 31)}}, 3.1+0.64, 12.2+3.66)
	logLikelihood, _ := streamed(t, text, lang.Options{}, data["y"], data["time"])
	wantNear(t, "the stream's log-likelihood", logLikelihood, filtered(t, text, data, lang.Options{}).LogLikelihood)
}

func TestStepsFromTheStartKeepToCalendarMonths(t *testing.T) {
	const text = "n[1] = month[1]\nn[t] = n[t-1] + month[t]\nobserve y[t] ~ normal(n[t], 1)\nstart "
	y := []float64{1, 2}
	firsts, ends := []float64{day(2024, 2, 1), day(2024, 3, 1)}, []float64{day(2024, 4, 30), day(2024, 5, 31)}
	wantMeans(t, text+"2022-02-01", lang.Data{"time": firsts, "y": y}, lang.Options{}, 2*78+2, 2*78+5)
	wantMeans(t, text+"2023-12-31", lang.Data{"time": ends, "y": y}, lang.Options{}, 12+10, 12+15)
	wantMeans(t, text+"2023-01-01", lang.Data{"time": {day(2024, 1, 1), day(2024, 4, 1)}, "y": y}, lang.Options{}, 23, 27)
	wantMeans(t, text+"2024-01-15", lang.Data{"time": {day(2024, 1, 29), day(2024, 2, 5)}, "y": y}, lang.Options{}, 3, 5)
}

func TestArgmaxIsATimeOnlyWhereStepsAreNotRows(t *testing.T) {
	const text = "x[t] ~ normal(0, 1)\nreport peak = argmax(x)\nobserve y[t] ~ normal(x[t], "
	for sd, want := range map[string]float64{"1)": 2, "month[t])": 2, "time)": 11, "1)\nstart 10": 11} {
		model := mustCompile(t, text+sd, lang.Data{"time": {10, 11, 12}, "y": {1, 2, 3}}, lang.Options{})
		got := make([]float64, 1)
		ssm.ReportsOf(model).Compute(got, nil, [][]float64{{0, 5, 1}}, 1)
		wantNear(t, sd, got[0], want)
	}
}

func TestNewWordsAreFreeAsNames(t *testing.T) {
	const text = `
		data month
		start = 1
		interpolate = 2
		ode[t] = month[t] + start
		weekday[t] = ode[t] * interpolate
		observe y[t] ~ normal(weekday[t] + sum(yearday in 1:2, yearday), 1)`
	wantMeans(t, text, lang.Data{"month": {4, 2}, "y": {3, 1}}, lang.Options{}, 13, 9)
}
