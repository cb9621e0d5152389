package lang_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smooth"
	"github.com/mote/mote/ssm"
)

// A process is a Gaussian process of mean zero that is seen with noise at some
// points. Its exact answers come from the covariance matrix, with no recursion.
type process struct {
	logLikelihood float64
	// given returns the law of a quantity with that variance, and that covariance with each value seen.
	given func(variance float64, with func(row int) float64) (mean, sd float64)
}

func seen(y []float64, covariance func(i, j int) float64) process {
	var rows []int
	var values []float64
	for row, value := range y {
		if !math.IsNaN(value) {
			rows, values = append(rows, row), append(values, value)
		}
	}
	n := len(rows)
	joint := mat.NewSymDense(n, nil)
	for a, i := range rows {
		for b, j := range rows {
			joint.SetSym(a, b, covariance(i, j))
		}
	}
	var factor mat.Cholesky
	factor.Factorize(joint)
	return process{distmv.NormalLogProb(values, make([]float64, n), &factor), func(variance float64, with func(int) float64) (float64, float64) {
		cross, gain := mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
		for a, i := range rows {
			cross.SetVec(a, with(i))
		}
		_ = factor.SolveVecTo(gain, cross)
		return mat.Dot(gain, mat.NewVecDense(n, values)), math.Sqrt(variance - mat.Dot(gain, cross))
	}}
}

func ifSame[T comparable](i, j T, value float64) float64 {
	if i == j {
		return value
	}
	return 0
}

func wantNear(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !near.Within(got, want, 1e-8*(1+math.Abs(want))) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

// within checks an estimate that has a standard error.
func within(checks *modeltest.Checks, name string, got, want, se float64) {
	checks.Add(name, 2*distuv.UnitNormal.Survival(math.Abs(got-want)/se))
}

// likelihoodByParticles checks the mean of many small filters' estimates.
func likelihoodByParticles(t *testing.T, checks *modeltest.Checks, model *lang.Model, want float64) {
	filtered, err := filtering.Run(context.Background(), model, filtering.Options{Seed: 1, Particles: 64, Replicates: modeltest.Draws(2000), Threads: 1})
	modeltest.OK(t, err)
	within(checks, t.Name()+": likelihood", filtered.LogLikelihood, want, filtered.SE)
}

// agrees checks a linear-Gaussian model's likelihood and smoothed first state, exactly and by particles.
func agrees(t *testing.T, checks *modeltest.Checks, model *lang.Model, logLikelihood float64, state func(t int) (mean, sd float64)) {
	exact, err := smooth.Run(context.Background(), model, smooth.Options{Method: smooth.Exact})
	modeltest.OK(t, err)
	wantNear(t, "the exact log-likelihood", exact.LogLikelihood, logLikelihood)
	likelihoodByParticles(t, checks, model, logLikelihood)
	sampling := smooth.Sampling{Seed: 2, Draws: modeltest.Draws(500), Warmup: new(50), Threads: 1}
	sampled, err := smooth.Run(context.Background(), model, smooth.Options{Particles: 16, Sampling: sampling})
	modeltest.OK(t, err)
	for step := range model.Steps() {
		mean, sd := state(step)
		if name, s := fmt.Sprintf("%s at %d", t.Name(), step+1), sampled.States[0]; sd > 0 {
			wantNear(t, name+": the exact mean", exact.States[0].Mean[step], mean)
			wantNear(t, name+": the exact sd", exact.States[0].SD[step], sd)
			// An sd has the error of a mean over root 2, if its draws are worth as many; they may be worth half.
			se := sd / math.Sqrt(min(s.ESS[step], float64(sampled.Chains*sampled.Draws)))
			within(checks, name+": mean", s.Mean[step], mean, se)
			within(checks, name+": sd", s.SD[step], sd, se)
		}
	}
}

var unevenData = lang.Data{"time": {10, 10.5, 13, 13.1, 17, 18}, "y": {0.4, 0.9, nan, -0.7, 1.3, 0.2}}

const ornsteinUhlenbeck = `
	rate = 0.4
	x[1] ~ normal(0, 1)
	x[t] ~ normal(exp(-rate * dt) * x[t-1], sqrt(-expm1(-2 * rate * dt)))
	observe y[t] ~ normal(x[t] + (time - time[1]) / 10, 0.8)`

func decay(a, b float64) float64 { return math.Exp(-0.4 * math.Abs(a-b)) }

func ornsteinUhlenbeckProcess() process {
	times, y := unevenData["time"], slices.Clone(unevenData["y"])
	for row := range y {
		y[row] -= (times[row] - times[0]) / 10
	}
	return seen(y, func(i, j int) float64 { return decay(times[i], times[j]) + ifSame(i, j, 0.64) })
}

func TestUnevenTime(t *testing.T) {
	checks, exact := modeltest.NewChecks(t), ornsteinUhlenbeckProcess()
	for step, steps := range map[string]int{"": 6, "step 1": 1 + 1 + 3 + 1 + 4 + 1} {
		t.Run(step, func(t *testing.T) {
			model, err := lang.Compile(step+ornsteinUhlenbeck, unevenData, lang.Options{})
			if modeltest.OK(t, err); model.Steps() != steps {
				t.Fatalf("there are %d steps, want %d", model.Steps(), steps)
			}
			agrees(t, checks, model, exact.logLikelihood, func(step int) (float64, float64) {
				return exact.given(1, func(row int) float64 { return decay(model.Times()[step], unevenData["time"][row]) })
			})
		})
	}
}

func TestUnevenStream(t *testing.T) {
	feed, err := lang.CompileFeed(ornsteinUhlenbeck, lang.Options{})
	modeltest.OK(t, err)
	stream, err := filtering.NewStream(feed, filtering.Options{})
	modeltest.OK(t, err)
	var last *filtering.Estimate
	for row, time := range unevenData["time"] {
		last, err = stream.Next(unevenData["y"][row], time)
		modeltest.OK(t, err)
		if _, err := stream.Next(0, time); err == nil {
			t.Fatal("a time that does not rise was taken")
		}
	}
	wantNear(t, "the log-likelihood", last.LogLikelihood, ornsteinUhlenbeckProcess().logLikelihood)
}

// The reports take 4, 4, 2.5 and 3.5 units of time, and the second is lost.
var (
	reports = lang.Data{"time": {4, 8, 10.5, 14}, "y": {3, nan, 0, 9}, "u": {1, 2, 0.5, 1.5}}
	windows = []float64{4, 4, 2.5, 3.5}
)

func TestAccumulatedNormals(t *testing.T) {
	model, err := lang.Compile(`
		step 1
		data u
		w[t] ~ normal(u[t] * dt, sqrt(dt))
		total[t] = accumulate(w[t])
		observe y[t] ~ normal(total[t], 2)`, reports, lang.Options{})
	modeltest.OK(t, err)
	logLikelihood := 0.
	for row, y := range reports["y"] {
		if !math.IsNaN(y) {
			logLikelihood += modeltest.LogNormal(y, reports["u"][row]*windows[row], math.Sqrt(windows[row]+4))
		}
	}
	agrees(t, modeltest.NewChecks(t), model, logLikelihood, func(step int) (mean, sd float64) {
		if step == 0 {
			return 0, 0
		}
		times := model.Times()
		row, _ := slices.BinarySearch(reports["time"], times[step])
		dt, u, y := times[step]-times[step-1], reports["u"][row], reports["y"][row]
		if math.IsNaN(y) {
			return u * dt, math.Sqrt(dt)
		}
		gain := dt / (windows[row] + 4)
		return u*dt + gain*(y-u*windows[row]), math.Sqrt(dt * (1 - gain))
	})
}

const thinnedCounts = `
	step 1
	data u
	births[t] ~ poisson(2 * u[t] * dt)
	total[t] = accumulate(births[t])
	observe y[t] ~ binomial(total[t], 0.5)`

// Half of a sum of Poisson counts is Poisson.
func TestAccumulatedCounts(t *testing.T) {
	data := lang.Data{"time": reports["time"], "u": reports["u"], "y": {3, nan, 0, 4}}
	model, err := lang.Compile(thinnedCounts, data, lang.Options{})
	modeltest.OK(t, err)
	checks, logLikelihood := modeltest.NewChecks(t), 0.
	for _, row := range []int{0, 2, 3} {
		logLikelihood += distuv.Poisson{Lambda: data["u"][row] * windows[row]}.LogProb(data["y"][row])
	}
	likelihoodByParticles(t, checks, model, logLikelihood)

	filtered, err := filtering.Run(context.Background(), model, filtering.Options{Seed: 1, Final: true})
	modeltest.OK(t, err)
	ahead, err := forecast.Run(context.Background(), model, forecast.AfterFiltering(filtered),
		forecast.Options{Steps: 2, Times: []float64{17, 22.5}, Covariates: map[string][]float64{"u": {1, 2}}, Seed: 1})
	modeltest.OK(t, err)
	for row, mean := range []float64{3, 11} {
		within(checks, "forecast", ahead.Observations[0].Mean[row], mean, math.Sqrt(mean/float64(ahead.Draws)))
	}
}

func TestSimulatedReports(t *testing.T) {
	model, err := lang.Compile(thinnedCounts, reports, lang.Options{Steps: 4})
	modeltest.OK(t, err)
	const lanes = 8
	batch := model.Batch(lanes).(interface {
		ssm.Simulator[float64]
		Data(column int) []float64
	})
	path, rng, drawn := ssm.NewStates[float64](2, model.Steps()*lanes), random.NewLanes(lanes, random.Key{Seed: 1}), make([][]float64, 4)
	for range modeltest.Draws(300) {
		modeltest.OK(t, batch.Simulate(path, rng))
		for k, y := range batch.Data(1) {
			if row := slices.Index(reports["time"], model.Times()[k/lanes]); row >= 0 {
				drawn[row] = append(drawn[row], y)
			} else if !math.IsNaN(y) {
				t.Fatalf("step %d is no row, but has the observation %v", k/lanes+1, y)
			}
		}
	}
	checks := modeltest.NewChecks(t)
	for row, values := range drawn {
		checks.Mean("report", values, reports["u"][row]*windows[row])
	}
}

func TestClockNamesAreFree(t *testing.T) {
	model, err := lang.Compile(`
		dt = 0.5
		step = 2
		data time, group
		observe y[t] ~ normal(time[t] * dt + group[t], step)`, lang.Data{"time": {4, 2}, "group": {1, 0}, "y": {3, 1}}, lang.Options{})
	modeltest.OK(t, err)
	filtered, err := filtering.Run(context.Background(), model, filtering.Options{})
	modeltest.OK(t, err)
	wantNear(t, "the log-likelihood", filtered.LogLikelihood, 2*modeltest.LogNormal(0, 0, 2))
}

func TestBadTimes(t *testing.T) {
	for want, data := range map[string]lang.Data{
		`the column "time" has 0 values`: {"y": {1, 2}, "u": {1, 1}},
		"that of row 2 is 1":             {"y": {1, 2}, "u": {1, 1}, "time": {1, 1}},
		"needs two rows":                 {"y": {1}, "u": {1}, "time": {1}},
		"beyond the limit of 20000000":   {"y": {1, 2}, "u": {1, 1}, "time": {0, 1e12}},
		`data["u"][1]: the value is mis`: {"y": {1, 2}, "u": {1, nan}, "time": {1, 4}},
	} {
		if _, err := lang.Compile(thinnedCounts, data, lang.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
