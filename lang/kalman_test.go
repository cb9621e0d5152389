package lang_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
)

var nan = math.NaN()

type matrix = [][]float64

var linearData = lang.Data{
	"y": {nan, 0.4, -1.1, nan, 2.0, 0.7},
	"z": {0.3, nan, -0.2, nan, 1.1, nan},
	"w": {0.5, 1.2, -0.3, 0.8, 1.9, 0.1},
	"u": {0, 0, 2, 0, -1, 0},
}

func rowsOf(names ...string) (rows matrix) {
	for t := range linearData["y"] {
		var row []float64
		for _, name := range names {
			row = append(row, linearData[name][t])
		}
		rows = append(rows, row)
	}
	return rows
}

// Each text is the Kalman model beside it, whose first components are its states.
var linearModels = []struct {
	name, text string
	states     int
	exact      kalmantest.Solution
}{
	{"covariate and gaps", `
		data u
		x[1] ~ normal(1, 2)
		x[t] ~ normal(0.8 * x[t-1] + u[t] + 0.5, 0.7)
		observe y[t] ~ normal(x[t], 0.9)`, 1,
		kalmantest.Scalar{InitialMean: 1, InitialSD: 2, Phi: 0.8, Intercept: 0.5, StateSD: 0.7, ObservationSD: 0.9, Inputs: linearData["u"]}.Solve(linearData["y"])},
	{"time in the mean", `
		x[1] ~ normal(0, 1)
		x[t] ~ normal(x[t-1] / 2 + t / 4, 1)
		observe w[t] ~ normal(x[t], 1)`, 1,
		kalmantest.Scalar{InitialSD: 1, Phi: 0.5, StateSD: 1, ObservationSD: 1, Inputs: []float64{0, 0.5, 0.75, 1, 1.25, 1.5}}.Solve(linearData["w"])},
	{"two states, two observations", `
		a[1] ~ normal(0, 1)
		b[1] ~ normal(a[1], 1)
		a[t] ~ normal(0.5 * a[t-1], 1)
		b[t] ~ normal(0.5 * b[t-1] + a[t], 1)
		observe y[t] ~ normal(a[t] + b[t], 1.5)
		observe z[t] ~ normal(b[t] - 2 * a[t], 2)`, 2,
		kalmantest.Model{
			InitialMean: []float64{0, 0}, InitialCov: matrix{{1, 1}, {1, 2}},
			Transition: matrix{{0.5, 0}, {0.5, 0.5}}, StateCov: matrix{{1, 1}, {1, 2}},
			Observation: matrix{{1, 1}, {-2, 1}}, ObservationCov: matrix{{2.25, 0}, {0, 4}},
		}.Solve(rowsOf("y", "z"))},
	{"an observation of the previous state", `
		x[1] ~ normal(0, 1)
		x[t] ~ normal(0.7 * x[t-1], 1)
		observe y[t] ~ normal(x[t] - x[t-1], 1)`, 1,
		kalmantest.Model{
			InitialMean: []float64{0, 0}, InitialCov: matrix{{1, 0}, {0, 0}},
			Transition: matrix{{0.7, 0}, {1, 0}}, StateCov: matrix{{1, 0}, {0, 0}},
			Observation: matrix{{1, -1}}, ObservationCov: matrix{{1}},
		}.Solve(rowsOf("y"))},
	{"a deterministic state", `
		v[1] ~ normal(0, 1)
		p[1] ~ normal(0, 1)
		v[t] ~ normal(v[t-1], 0.5)
		p[t] = p[t-1] + v[t]
		observe w[t] ~ normal(p[t], 2)`, 2,
		kalmantest.Model{
			InitialMean: []float64{0, 0}, InitialCov: matrix{{1, 0}, {0, 1}},
			Transition: matrix{{1, 0}, {1, 1}}, StateCov: matrix{{0.25, 0.25}, {0.25, 0.25}},
			Observation: matrix{{0, 1}}, ObservationCov: matrix{{4}},
		}.Solve(rowsOf("w"))},
	{"lags", `
		x[1] ~ normal(0, 1)
		x[2] ~ normal(0.5 * x[t-1], 1)
		x[3] ~ normal(0.5 * x[t-1], 1)
		x[t] ~ normal(0.5 * x[t-1] - 0.8 * x[t-3], 1)
		observe w[t] ~ normal(x[t], 1)`, 1,
		kalmantest.Model{
			InitialMean: []float64{0, 0, 0}, InitialCov: matrix{{1, 0, 0}, {0, 0, 0}, {0, 0, 0}},
			Transition: matrix{{0.5, 0, -0.8}, {1, 0, 0}, {0, 1, 0}}, StateCov: matrix{{1, 0, 0}, {0, 0, 0}, {0, 0, 0}},
			Observation: matrix{{1, 0, 0}}, ObservationCov: matrix{{1}},
		}.Solve(rowsOf("w"))},
}

// eachWay runs a check on every linear model, with each proposal and in each layout.
func eachWay(t *testing.T, check func(name string, model *lang.Model, lanes, states int, exact kalmantest.Solution)) {
	for _, c := range linearModels {
		for _, proposal := range []lang.Proposal{lang.Bootstrap, lang.Auto} {
			model, err := lang.Compile(c.text, linearData, lang.Options{Name: c.name, Proposal: proposal})
			modeltest.OK(t, err)
			for _, lanes := range []int{1, 16} {
				check(fmt.Sprint(c.name, ", ", proposal, ", lanes ", lanes), model, lanes, c.states, c.exact)
			}
		}
	}
}

func TestLikelihoodsAreUnbiased(t *testing.T) {
	checks := modeltest.NewChecks(t)
	eachWay(t, func(name string, model *lang.Model, lanes, _ int, exact kalmantest.Solution) {
		filter, err := smc.NewFilter(model, smc.Options{Particles: 101, Lanes: lanes})
		modeltest.OK(t, err)
		var ratios []float64
		for len(ratios) < modeltest.Draws(2000) {
			filter.Restart(random.Key{Seed: 1, Chain: uint64(len(ratios))})
			modeltest.OK(t, filter.Finish(t.Context()))
			for lane := range lanes {
				ratios = append(ratios, math.Exp(filter.LogLikelihood(lane)-exact.LogLikelihood))
			}
		}
		checks.Mean(name, ratios, 1)
	})
}

func TestSweepsGiveTheSmoothedMeansAndVariances(t *testing.T) {
	checks := modeltest.NewChecks(t)
	eachWay(t, func(name string, model *lang.Model, lanes, states int, exact kalmantest.Solution) {
		particles := 4
		if model.NoDensity() != nil {
			particles = 32
		}
		chain, err := csmc.NewChain(model, csmc.Options{Particles: particles, Lanes: lanes})
		modeltest.OK(t, err)
		modeltest.OK(t, chain.Start(t.Context(), random.Key{Seed: 2}))
		// Means of long batches are as good as independent.
		const batch = 100
		sums := make([][2][]float64, states*model.Steps())
		for first := 0; first*lanes < modeltest.Draws(320*batch); first += batch {
			for k := range sums {
				sums[k] = [2][]float64{append(sums[k][0], make([]float64, lanes)...), append(sums[k][1], make([]float64, lanes)...)}
			}
			for sweep := range batch {
				modeltest.OK(t, chain.Sweep(t.Context(), random.Key{Seed: 2, Purpose: 1, Block: uint64(first + sweep)}))
				for state := range states {
					for at, x := range chain.Path().Column(state) {
						k, lane := state*model.Steps()+at/lanes, first/batch*lanes+at%lanes
						deviation := x - exact.Smoothed[at/lanes].Mean.AtVec(state)
						sums[k][0][lane] += deviation / batch
						sums[k][1][lane] += deviation * deviation / batch
					}
				}
			}
		}
		for k, sum := range sums {
			state, time := k/model.Steps(), k%model.Steps()
			checks.Mean(fmt.Sprint(name, ": mean of state ", state, " at ", time), sum[0], 0)
			checks.Mean(fmt.Sprint(name, ": variance of state ", state, " at ", time), sum[1], exact.Smoothed.Variances(state)[time])
		}
	})
}

// Where the state has no memory, the optimal proposal's likelihood has no noise.
func TestTheOptimalProposalIsExactOverManyWindows(t *testing.T) {
	const steps = 30_000
	y, want := make([]float64, steps), 0.
	for k := range y {
		y[k] = math.Sin(float64(k))
		want += modeltest.LogNormal(y[k], 0.3*math.Cos(float64(k+1)), math.Sqrt(5+1e-12))
	}
	model, err := lang.Compile(`
		param s ~ half_normal(1)
		a[t] ~ normal(0.3 * cos(t) * s, s)
		b[t] ~ normal(0, 2)
		observe y[t] ~ normal(a[t] + b[t], 1e-6)`, lang.Data{"y": y}, lang.Options{})
	modeltest.OK(t, err)
	filter, err := smc.NewFilter(model, smc.Options{Particles: 3})
	modeltest.OK(t, err)
	setParameters(filter.Batch(), 1)
	modeltest.OK(t, filter.Finish(t.Context()))
	if got := filter.LogLikelihood(0); !near.Within(got, want, 1e-6) {
		t.Errorf("the log-likelihood is %v, want %v", got, want)
	}
	if last := filter.States(); !near.Within(last.Column(0)[0]+last.Column(1)[0], y[steps-1], 1e-5) {
		t.Errorf("the last states do not add up to the precise observation")
	}
}
