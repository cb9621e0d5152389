package forecast_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smooth"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

func ExampleRun() {
	model, err := lang.Compile(`
		param rate ~ gamma(1, 1)
		observe y[t] ~ poisson(rate)`, lang.Data{"y": {3, 5, 2, 4, 6, 3}}, lang.Options{})
	if err != nil {
		panic(err)
	}
	fitted, err := fit.Run(context.Background(), model, fit.Options{})
	if err != nil {
		panic(err)
	}
	ahead, err := forecast.Run(context.Background(), model, forecast.AfterSampling(&fitted.Posterior), forecast.Options{Steps: 1})
	if err != nil {
		panic(err)
	}
	fmt.Println(ahead.Observations[0].Q05, ahead.Observations[0].Q50, ahead.Observations[0].Q95)
	// Output: [1] [3] [7]
}

func compile(t *testing.T, text string, data lang.Data) *lang.Model {
	t.Helper()
	model, err := lang.Compile(text, data, lang.Options{})
	modeltest.OK(t, err)
	return model
}

// isNormal checks a forecast whose start is worth that many independent draws.
func isNormal(t *testing.T, name string, got summary.Series, means, variances []float64, draws float64) {
	t.Helper()
	for step, mean := range means {
		sd := math.Sqrt(variances[step])
		limit := 4 * sd * math.Sqrt(1/draws+1./forecast.DefaultDraws)
		if !(near.Within(got.Mean[step], mean, limit) && near.Within(got.SD[step], sd, limit) &&
			near.Within(got.Q05[step]-mean, -1.645*sd, 2.1*limit) && near.Within(got.Q95[step]-mean, 1.645*sd, 2.1*limit)) {
			t.Errorf("%s, step %d: mean %v, sd %v, interval %v to %v; want %v and %v", name, step+1, got.Mean[step], got.SD[step], got.Q05[step], got.Q95[step], mean, sd)
		}
	}
}

func TestForecastsWithLagsMatchKalmanAfterEveryMethod(t *testing.T) {
	const past, steps = 6, 4
	nan := math.NaN()
	u, y := []float64{0, 1, -1, 2, 0, 3, -2, 0, 5, 1}, []float64{0.5, -1, nan, 2, 3.5, 0.5, nan, nan, nan, nan}
	model := compile(t, `data u
		x[1] ~ normal(0, 1)
		x[2] ~ normal(0.5 * x[1] + u[1], 1)
		x[3] ~ normal(0.5 * x[2] + u[2], 1)
		x[t] ~ normal(0.5 * x[t-1] - 0.8 * x[t-3] + u[t-1], 1)
		twice[t] = 2 * x[t]
		observe y[t] ~ normal(x[t] + t, 3)`, lang.Data{"u": u[:past], "y": y[:past]})
	type matrix = [][]float64
	first := matrix{{1, 0, 0}, {0, 0, 0}, {0, 0, 0}}
	kalman := kalmantest.Model{
		InitialMean: make([]float64, 3), InitialCov: first, Transition: matrix{{0.5, 0, -0.8}, {1, 0, 0}, {0, 1, 0}}, StateCov: first,
		Observation: first[:1], ObservationCov: matrix{{9}},
	}
	var rows matrix
	for time, value := range y {
		rows, kalman.ObservationOffsets = append(rows, []float64{value}), append(kalman.ObservationOffsets, []float64{float64(time + 1)})
		kalman.StateOffsets = append(kalman.StateOffsets, []float64{u[max(time-1, 0)], 0, 0})
	}
	truth, starts := kalman.Solve(rows), map[string]forecast.Start{}
	for _, method := range []filtering.Method{filtering.Exact, filtering.Particle} {
		filtered, err := filtering.Run(t.Context(), model, filtering.Options{Method: method, ESS: 4000, Final: true})
		modeltest.OK(t, err)
		starts["filter "+string(method)] = forecast.AfterFiltering(filtered)
	}
	for _, method := range []smooth.Method{smooth.Exact, smooth.CSMC, smooth.FFBS} {
		smoothed, err := smooth.Run(t.Context(), model, smooth.Options{Method: method, Sampling: smooth.Sampling{ESS: 4000}})
		modeltest.OK(t, err)
		starts["smooth "+string(method)] = forecast.AfterSampling(&smoothed.Posterior)
	}
	for name, start := range starts {
		ahead, err := forecast.Run(t.Context(), model, start, forecast.Options{Steps: steps, Covariates: lang.Data{"u": u[past:]}})
		modeltest.OK(t, err)
		isNormal(t, name, ahead.States[0], truth.Predicted.Means(0)[past:], truth.Predicted.Variances(0)[past:], 2000)
		isNormal(t, name, ahead.Observations[0], truth.PredictedData.Means(0)[past:], truth.PredictedData.Variances(0)[past:], 2000)
		if ahead.States[1].Q95[steps-1] != 2*ahead.States[0].Q95[steps-1] {
			t.Errorf("%s: %s does not follow x", name, ahead.StateNames[1])
		}
	}
}

// With a normal prior on the drift, the model is linear in a state that holds it.
func TestForecastsAllowForTheParameters(t *testing.T) {
	nan := math.NaN()
	model := compile(t, `param drift ~ normal(0, 2)
		x[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1] + drift, 1)
		observe y[t] ~ normal(x[t], 2)`, lang.Data{"y": {0, 1, 3}})
	type matrix = [][]float64
	truth := kalmantest.Model{
		InitialMean: []float64{0, 0}, InitialCov: matrix{{1, 0}, {0, 4}}, Transition: matrix{{1, 1}, {0, 1}}, StateCov: matrix{{1, 0}, {0, 0}},
		Observation: matrix{{1, 0}}, ObservationCov: matrix{{4}},
	}.Solve(matrix{{0}, {1}, {3}, {nan}, {nan}, {nan}, {nan}})
	for _, method := range []fit.Method{"exact", "pgibbs", "pmmh", "smc2"} {
		fitted, err := fit.Run(t.Context(), model, fit.Options{Method: method})
		modeltest.OK(t, err)
		ahead, err := forecast.Run(t.Context(), model, forecast.AfterSampling(&fitted.Posterior), forecast.Options{Steps: 4})
		modeltest.OK(t, err)
		isNormal(t, string(method), ahead.Observations[0], truth.PredictedData.Means(0)[3:], truth.PredictedData.Variances(0)[3:], 1000)
	}
}

func TestObservationsReadTheirOwnFuture(t *testing.T) {
	model := compile(t, "observe y[t] ~ normal(0.5 * y[t-1] + y[1], 1)", lang.Data{"y": {1, 0, 8}})
	ahead, err := forecast.Run(t.Context(), model, forecast.Start{Draws: make([]summary.Draw, 1)}, forecast.Options{Steps: 3})
	modeltest.OK(t, err)
	isNormal(t, "y", ahead.Observations[0], []float64{5, 3.5, 2.75}, []float64{1, 1.25, 1.3125}, math.Inf(1))
}

func TestADirichletIsRebuiltFromItsElements(t *testing.T) {
	model := compile(t, "param p ~ dirichlet([1, 1, 1])\nobserve y[t] ~ categorical(p)", lang.Data{"y": {1}})
	start := forecast.Start{Parameters: model.Prior(1).Names(), Draws: []summary.Draw{{Parameters: []float64{0.2, 0.1, 0.7}}, {Parameters: []float64{1, 0, 0}}}}
	ahead, err := forecast.Run(t.Context(), model, start, forecast.Options{Steps: 1})
	modeltest.OK(t, err)
	mean, sd := stat.PopMeanStdDev([]float64{1, 2, 3}, []float64{0.6, 0.05, 0.35})
	if got := ahead.Observations[0].Mean[0]; !near.Within(got, mean, 4*sd/math.Sqrt(forecast.DefaultDraws)) {
		t.Errorf("got %v, want %v", got, mean)
	}
}

func TestAModelWrittenInGo(t *testing.T) {
	lg := modeltest.NewLinearGaussian(5, false)
	model := lg.OneByOne()
	model.Observed = []ssm.Observed[float64]{{
		Name: "y", Value: func(t int) float64 { return lg.Y[t] }, Draw: func(_ int, x float64, rng *random.Stream) float64 { return x + rng.Normal() },
	}}
	filtered, err := filtering.Run(t.Context(), model, filtering.Options{ESS: 4000, Final: true})
	modeltest.OK(t, err)
	given := func(d summary.Draw) (ssm.OneByOne[float64], float64) { return model, d.States[0] }
	ahead, err := forecast.RunOneByOne(t.Context(), given, forecast.AfterFiltering(filtered), forecast.Options{Steps: 2})
	modeltest.OK(t, err)
	truth := lg.Solve(append(lg.Y, math.NaN(), math.NaN()))
	isNormal(t, "x", ahead.States[0], truth.Predicted.Means(0)[5:], truth.Predicted.Variances(0)[5:], 2000)
	isNormal(t, "y", ahead.Observations[0], truth.PredictedData.Means(0)[5:], truth.PredictedData.Variances(0)[5:], 2000)
}

func TestFaultsAreNamed(t *testing.T) {
	data := lang.Data{"y": {1, 2, math.NaN()}, "u": {0, 0, 0}}
	for want, text := range map[string]string{
		"reads y at t = 3, where it is missing": "observe y[t] ~ normal(y[t-1], 1)",
		"u, which has 1 future values for 3":    "data u\nobserve y[t] ~ normal(u[t], 1)",
		"time step 6\nmodel:1":                  "observe y[t] ~ normal(0, 5 - t)",
		"the model needs [\"a\"]":               "param a ~ normal(0, 1)\nobserve y[t] ~ normal(a, 1)",
	} {
		_, err := forecast.Run(t.Context(), compile(t, text, data), forecast.Start{Draws: make([]summary.Draw, 1)}, forecast.Options{Steps: 3, Draws: 10, Covariates: lang.Data{"u": {1}}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
