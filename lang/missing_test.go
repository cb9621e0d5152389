package lang_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smooth"
)

const stationaryAR = "observe y[1] ~ normal(0, 1)\nobserve y[t] ~ normal(0.8 * y[t-1], 0.6)"

var withGaps = []float64{nan, 0.3, 1.7, nan, nan, 0.9, nan}

func autocovariance(i, j int) float64 { return math.Pow(0.8, math.Abs(float64(i-j))) }

func TestMissingLagsAreIntegratedOut(t *testing.T) {
	checks, exact := modeltest.NewChecks(t), seen(withGaps, autocovariance)
	model := mustCompile(t, stationaryAR, lang.Data{"y": withGaps}, lang.Options{})
	agrees(t, checks, model, exact.logLikelihood, func(step int) (mean, sd float64) {
		if !math.IsNaN(withGaps[step]) {
			return 0, 0
		}
		return exact.given(1, func(row int) float64 { return autocovariance(step, row) })
	})
	got := filtered(t, stationaryAR, lang.Data{"y": withGaps}, lang.Options{})
	if got.StateNames[0] != "y.rep" || got.ObservationsUsed != 3 {
		t.Errorf("the states are %q, and %d observations are scored", got.StateNames, got.ObservationsUsed)
	}
	ahead, err := forecast.Run(t.Context(), model, forecast.AfterFiltering(got), forecast.Options{Steps: 2, Seed: 1})
	modeltest.OK(t, err)
	for row, lag := range []float64{2, 3} {
		// The error of the filter's draws of the last gap is at most that of as many futures.
		within(checks, "forecast", ahead.Observations[0].Mean[row], 0.9*math.Pow(0.8, lag), 1/math.Sqrt(float64(len(got.Final))))
	}
}

func TestMissingLagsInAPanelAndAfterUnscoredRows(t *testing.T) {
	y := append(withGaps[:7:7], 1, 2)
	got := filtered(t, "group g\n"+stationaryAR, lang.Data{"y": y}, lang.Options{Groups: strings.Split("aaaaaaabb", "")})
	wantNear(t, "the panel's log-likelihood", got.LogLikelihood, seen(y[:7], autocovariance).logLikelihood+seen(y[7:], autocovariance).logLikelihood)

	got = filtered(t, stationaryAR, lang.Data{"y": withGaps}, lang.Options{ConditionOn: 4})
	wantNear(t, "the conditional log-likelihood", got.LogLikelihood, seen(withGaps, autocovariance).logLikelihood-seen(withGaps[:4], autocovariance).logLikelihood)
}

// The two series have the correlation 0.5 and the same autocorrelation.
func TestPartlyMissingVectorLags(t *testing.T) {
	const text = "C = [[1, 0.5], [0.5, 1]]\nobserve y[1] ~ multi_normal([0, 0], C)\nobserve y[t] ~ multi_normal(0.8 * y[t-1], 0.36 * C)"
	for _, second := range [][]float64{{1, nan, 0.2, 0.5, nan, -1, 2}, {1, 0, 0.2, 0.5, 1, -1, nan}} {
		exact := seen(append(withGaps[:7:7], second...), func(i, j int) float64 { return autocovariance(i%7, j%7) * (0.5 + ifSame(i/7, j/7, 0.5)) })
		wantNear(t, "the log-likelihood", filtered(t, text, lang.Data{"y1": withGaps, "y2": second}, lang.Options{}).LogLikelihood, exact.logLikelihood)
	}
}

// A random walk, whose steps are moving averages, is seen without noise.
func TestMissingLagOfAnARIMA(t *testing.T) {
	const text = "e[t] ~ normal(0, 1)\nobserve y[t] ~ normal(y[t-1] + e[t] + 0.5 * e[t-1], 0)"
	y := []float64{0, 0.3, nan, 1.7, nan, 0.9}
	exact := seen(append([]float64{nan}, y[1:]...), func(i, j int) (covariance float64) {
		for a := 1; a <= i; a++ {
			for b := 1; b <= j; b++ {
				covariance += ifSame(a, b, 1.25) + ifSame(a, b+1, 0.5) + ifSame(a+1, b, 0.5)
			}
		}
		return covariance
	})
	wantNear(t, "the log-likelihood", filtered(t, text, lang.Data{"y": y}, lang.Options{}).LogLikelihood, exact.logLikelihood)
}

func TestMissingCountIsSummedOut(t *testing.T) {
	const text = "param a ~ normal(0, 1)\nobserve y[t] ~ poisson(exp(a) + y[t-1] / 2)"
	data := lang.Data{"y": {2, 3, nan, 6}}
	logLikelihood := func(a float64) float64 {
		density := func(y, before float64) float64 { return distuv.Poisson{Lambda: math.Exp(a) + before/2}.Prob(y) }
		sum := 0.
		for gap := range 60 {
			sum += density(float64(gap), 3) * density(6, float64(gap))
		}
		return math.Log(density(3, 2) * sum)
	}
	likelihoodByParticles(t, modeltest.NewChecks(t), mustCompile(t, text, data, lang.Options{Set: map[string]float64{"a": 0}}), logLikelihood(0))
	wantFit(t, mustCompile(t, text, data, lang.Options{}), fit.PGibbs, posteriorMean(logLikelihood))
}

func TestAGapThatNothingReadsCostsNothing(t *testing.T) {
	got, err := smooth.Run(t.Context(), mustCompile(t, "x[t] ~ normal(0, 1)\nobserve y[t] ~ normal(x[t] + y[t-1], 1)", lang.Data{"y": {1, 2, nan, nan}}, lang.Options{}), smooth.Options{})
	if modeltest.OK(t, err); len(got.StateNames) != 1 {
		t.Errorf("the states are %q", got.StateNames)
	}
}

func TestGapsThatCannotBeIntegratedOut(t *testing.T) {
	data := lang.Data{"y": {nan, 1, 2}, "time": {0, 2, 4}}
	wantRefusal(t, "observe y[t] ~ normal(y[t-1], 1)", data, lang.Options{}, "does not hold at t = 1")
	wantRefusal(t, "observe y[1] ~ normal(0, 1)\nobserve y[t] ~ normal(y[1], 1)", data, lang.Options{}, "Make it a parameter")
	wantRefusal(t, "step 1\n"+stationaryAR, data, lang.Options{}, "nothing is observed between the rows")

	feed, err := lang.CompileFeed(stationaryAR, lang.Options{})
	modeltest.OK(t, err)
	stream, err := filtering.NewStream(feed, filtering.Options{})
	modeltest.OK(t, err)
	_, err = stream.Next(nan)
	modeltest.OK(t, err)
	if _, err := stream.Next(1); err == nil || !strings.Contains(err.Error(), "Give the data as a whole") {
		t.Errorf("the stream gave %v", err)
	}
}
