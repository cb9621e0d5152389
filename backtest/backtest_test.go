package backtest_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/backtest"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
)

// worth is about the fewest independent draws that weighted draws of a fit stand for.
const worth = 100

func run(t *testing.T, text string, data lang.Data, compile lang.Options, options backtest.Options) *backtest.Result {
	t.Helper()
	model, err := lang.Compile(text, data, compile)
	modeltest.OK(t, err)
	result, err := backtest.Run(t.Context(), model, options)
	modeltest.OK(t, err)
	if result.Unconverged != nil {
		t.Errorf("the fits of %v rows did not converge", result.Unconverged)
	}
	return result
}

func TestEveryOriginMatchesKalman(t *testing.T) {
	y := modeltest.DriftData()
	for _, proposal := range []lang.Proposal{lang.Auto, lang.Bootstrap} {
		result := run(t, modeltest.Drift, lang.Data{"y": y}, lang.Options{Proposal: proposal}, backtest.Options{First: 3, Steps: 2})
		if len(result.Origins) != len(y)-3 || (result.Particles > 0) != (proposal == lang.Bootstrap) {
			t.Fatalf("%v: %d origins and %d particles", proposal, len(result.Origins), result.Particles)
		}
		var sum, count [2]float64
		for _, origin := range result.Origins {
			truth, scores := modeltest.SolveDrift(y[:origin.Rows], 2), origin.Scores[0]
			// Only the parameter's share of a forecast rests on so few draws, and two steps hold 2.5 drifts at most.
			limit := 4 * math.Hypot(2.5*math.Sqrt(truth.Filtered.Variances(2)[origin.Rows-1]/worth), 2/math.Sqrt(backtest.DefaultDraws))
			for step, actual := range y[origin.Rows:min(origin.Rows+2, len(y))] {
				name := fmt.Sprintf("%v, from %d, step %d: the ", proposal, origin.Rows, step+1)
				mean, sd := truth.PredictedData.Means(0)[origin.Rows+step], math.Sqrt(truth.PredictedData.Variances(0)[origin.Rows+step])
				near.Check(t, name+"mean", origin.Observations[0].Mean[step], mean, limit)
				near.Check(t, name+"sd", origin.Observations[0].SD[step], sd, limit)
				if !near.OrAbsent(scores.CRPS[step], modeltest.NormalCRPS(actual, mean, sd), limit) ||
					!near.OrAbsent(scores.LogScore[step], modeltest.LogNormal(actual, mean, sd), limit) {
					t.Errorf("%sscores are %v and %v", name, scores.CRPS[step], scores.LogScore[step])
				}
				if !math.IsNaN(actual) {
					sum[step], count[step] = sum[step]+scores.CRPS[step], count[step]+1
				}
			}
		}
		for step := range sum {
			near.Check(t, "the mean CRPS", result.Scores[0].CRPS[step], sum[step]/count[step], 1e-12)
		}
	}
}

// Particles begin at the last states of each fit's draws, with their lags and with what the next step works out of them.
func TestParticlesGoOnFromTheFit(t *testing.T) {
	const last = "\nobserve y[t] ~ normal(x[t] + m, 1)"
	for _, states := range []string{
		"x[1:3] ~ normal(0, 5)\nx[t] ~ normal(x[t-3] - 0.5 * x[t-1], 0.3)",
		"x[1] ~ normal(0, 5)\nx[t] ~ normal(m - 0.9 * x[t-1], 0.3)",
	} {
		text, data := "param m ~ normal(0, 0.5)\n"+states+last, lang.Data{"y": {4, -4, 4, 1, -4, 5, -2, -3, 5}}
		options := backtest.Options{First: 5, Steps: 1}
		exact, particles := run(t, text, data, lang.Options{}, options), run(t, text, data, lang.Options{Proposal: lang.Bootstrap}, options)
		if exact.Particles != 0 || particles.Particles == 0 {
			t.Fatalf("the filters have %d and %d particles", exact.Particles, particles.Particles)
		}
		for k, origin := range exact.Origins {
			got, want := particles.Origins[k].Observations[0], origin.Observations[0]
			limit := 4 * want.SD[0] / math.Sqrt(worth)
			near.Check(t, fmt.Sprint("the mean from ", origin.Rows), got.Mean[0], want.Mean[0], limit)
			near.Check(t, fmt.Sprint("the sd from ", origin.Rows), got.SD[0], want.SD[0], limit)
		}
	}
}

const counts = "param rate ~ gamma(2, 1)\nobserve y[t] ~ poisson(rate)"

func TestAShiftBringsAnotherFit(t *testing.T) {
	y := []float64{1, 0, 2, 1, 1, 0, 2, 3, 4, 3, 5, 4, 4, 6, 5, 4, 5, 6, 4, 5}
	result := run(t, counts, lang.Data{"y": y}, lang.Options{}, backtest.Options{First: 6, Steps: 2})
	if len(result.Fits) < 2 || len(result.Fits) > 5 {
		t.Errorf("it fitted at %v", result.Fits)
	}
	for _, origin := range result.Origins {
		past := y[:origin.Rows:origin.Rows]
		for step, got := range origin.Scores[0].LogScore {
			want := modeltest.GammaPoisson(append(past, y[origin.Rows+step])) - modeltest.GammaPoisson(past)
			// The relative variance of a density over the posterior is a ratio of such evidences.
			twice := modeltest.GammaPoisson(append(past, y[origin.Rows+step], y[origin.Rows+step])) - modeltest.GammaPoisson(past)
			near.Check(t, fmt.Sprint("the log score from ", origin.Rows), got, want, 4*math.Sqrt(math.Expm1(twice-2*want)/worth))
		}
	}
}

func TestNothingSeesALaterRowOrTheThreads(t *testing.T) {
	y, options := modeltest.DriftData(), backtest.Options{First: 9, Steps: 1, Draws: 100}
	options.Fit.Sampling = fit.Sampling{Threads: 1}
	before := run(t, modeltest.Drift, lang.Data{"y": y}, lang.Options{}, options)
	y[13], options.Fit.Threads = 9, 3
	for k, origin := range run(t, modeltest.Drift, lang.Data{"y": y}, lang.Options{}, options).Origins {
		if same := reflect.DeepEqual(origin.Observations, before.Origins[k].Observations); same != (origin.Rows <= 13) {
			t.Errorf("after a change to row 14, the forecast from row %d is the same: %v", origin.Rows, same)
		}
	}
}

// The mean of the next row under each of the exact filters, and with steps between the rows.
func TestOtherKindsOfModel(t *testing.T) {
	nan := math.NaN()
	for name, c := range map[string]struct {
		text     string
		data     lang.Data
		mean, sd float64
	}{
		"a lag of a missing cell": {"observe y[t] ~ normal(0.5 * y[t-1], 1)", lang.Data{"y": {0, 8, nan, 1}}, 2, math.Sqrt(1.25)},
		// The second row says that a is normal(1.6, 1/5), and the third leaves that as it is.
		"no random state": {
			"param a ~ normal(0, 1)\nm[1] = 0\nm[t] = 0.5 * m[t-1] + y[t-1]\nobserve y[t] ~ normal(t == 3 ? 0 : a * m[t], 1)",
			lang.Data{"y": {2, 4, -0.5, 1}}, 1.6 * 2, math.Sqrt(4./5 + 1),
		},
		// The regime is seen to stay twice, so p is beta(3, 1).
		"a regime": {
			"param p ~ beta(1, 1)\ns[1] ~ bernoulli(0.5)\ns[t] ~ bernoulli(s[t-1] ? p : 1 - p)\nobserve y[t] ~ normal(s[t], 0.01)",
			lang.Data{"y": {1, 1, 1, 0}}, 0.75, math.Sqrt(0.75*0.25 + 1e-4),
		},
		"steps": {
			"step 0.5\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1] + dt, sqrt(dt))\nobserve y[t] ~ normal(x[t], 0.01)",
			lang.Data{"y": {0, 1, 5, 9}, "time": {0, 1, 3, 7}}, 9, 2,
		},
	} {
		got := run(t, c.text, c.data, lang.Options{}, backtest.Options{First: 3, Steps: 1}).Origins[0].Observations[0]
		limit := 4 * c.sd / math.Sqrt(5*worth) // as no weight has been gathered
		near.Check(t, name+": the mean", got.Mean[0], c.mean, limit)
		near.Check(t, name+": the sd", got.SD[0], c.sd, limit)
	}
}

// The groups share a rate, and c has not begun at the first origin. A forecast has seen every group's rows up to its time, and no others.
func TestAPanelIsCutAtEachTime(t *testing.T) {
	y, times := []float64{1, 0, 2, 1, 9, 7, 8, 3, 4}, []float64{1, 2, 3, 4, 2, 3, 4, 3, 4}
	panel := lang.Options{Groups: strings.Split("a a a a b b b c c", " ")}
	result := run(t, "group g\n"+counts, lang.Data{"y": y}, panel, backtest.Options{Steps: 1, Times: times})
	var last []int
	for _, origin := range result.Origins {
		row, shape, rate := origin.Earlier+origin.Rows-1, 2., 1.
		for k, time := range times {
			if time <= times[row] {
				shape, rate = shape+y[k], rate+1
			}
		}
		last = append(last, row)
		sd := math.Sqrt(shape/rate + shape/rate/rate)
		near.Check(t, fmt.Sprint("the mean after row ", row), origin.Observations[0].Mean[0], shape/rate, 4*sd/math.Sqrt(10*worth))
		near.Check(t, "the actual value", origin.Scores[0].Actual[0], y[row+1], 0)
	}
	if !slices.Equal(last, []int{1, 4, 2, 5, 7}) || !slices.Equal(result.Fits, []int{2, 3}) {
		t.Errorf("it forecast after the rows %v, and fitted at %v", last, result.Fits)
	}
}

// Each group's drift and last two states are all but observed.
func TestEachGroupGoesOnFromItsOwnParametersAndStates(t *testing.T) {
	const text = "group g\nparam drift[g] ~ normal(0, 10)\nx[1:2] ~ normal(0, 50)\nx[t] ~ normal(x[t-2] + drift[g], 0.1)\nobserve y[t] ~ normal(x[t], 0.1)"
	y, panel := []float64{0, 10, 1, 11, 2, 50, 30, 45, 25, 40}, lang.Options{Groups: strings.Split("a a a a a b b b b b", " ")}
	for _, origin := range run(t, text, lang.Data{"y": y}, panel, backtest.Options{First: 3, Steps: 1}).Origins {
		got := origin.Observations[0]
		near.Check(t, "the mean", got.Mean[0], y[origin.Earlier+origin.Rows], 4*got.SD[0]/math.Sqrt(worth))
		if got.SD[0] > 0.5 {
			t.Errorf("after row %d the sd is %v", origin.Earlier+origin.Rows, got.SD[0])
		}
	}
}

func TestWhatCannotBeBacktestedIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		text    string
		compile lang.Options
		options backtest.Options
	}{
		"from 1 to 3":      {counts, lang.Options{}, backtest.Options{First: 4, Steps: 1}},
		"the 2 rows after": {counts, lang.Options{}, backtest.Options{First: 2, Steps: 3}},
		"only conditioned": {counts, lang.Options{ConditionOn: 2}, backtest.Options{First: 2, Steps: 1}},
		"do not rise":      {"group g\n" + counts, lang.Options{Groups: slices.Repeat([]string{"a"}, 4)}, backtest.Options{Steps: 1, Times: []float64{1, 3, 2, 4}}},
		"no way to draw":   {counts + "\ntarget[t] += -rate", lang.Options{}, backtest.Options{First: 2, Steps: 1}},
	} {
		model, err := lang.Compile(c.text, lang.Data{"y": {1, 2, 3, 4}}, c.compile)
		modeltest.OK(t, err)
		if _, err := backtest.Run(t.Context(), model, c.options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
