package collapsed

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
)

type matrix = [][]float64

func rowsOf(names ...string) (rows matrix) {
	for t := range steps {
		var row []float64
		for _, name := range names {
			row = append(row, data[name][t])
		}
		rows = append(rows, row)
	}
	return rows
}

// checkKalman compares the first variables with the oracle's first components.
func checkKalman(t *testing.T, name string, solver *exact.Solver, variables int, want kalmantest.Solution) *Description {
	t.Helper()
	lean := make([]float64, 1)
	modeltest.OK(t, NewFilter(solver, 1).Evaluate(t.Context(), lean, nil, random.Key{}))
	wantNear(t, name+": the quick log-likelihood", lean[0], want.LogLikelihood, 1e-8)
	var got *Description
	for pass, marginals := range []kalmantest.Marginals{want.Filtered, want.Smoothed} {
		got = describe(t, solver, pass == 1)
		for time, increment := range want.Increments {
			wantNear(t, fmt.Sprint(name, ": increment ", time), got.Increments[time], increment, 1e-8)
			for k, s := range got.States[:variables] {
				label := fmt.Sprintf("%s, pass %d: %s[%d]", name, pass, got.Names[k], time+1)
				wantNear(t, label, s.Mean[time], marginals[time].Mean.AtVec(k), 1e-8)
				wantNear(t, label+"'s variance", s.SD[time]*s.SD[time], marginals[time].Cov.At(k, k), 1e-8)
			}
		}
	}
	return got
}

func TestKalmanAgreesWithTheOracleAndWithParticles(t *testing.T) {
	checks := modeltest.NewChecks(t)
	for _, c := range []struct {
		name, text string
		variables  int
		want       kalmantest.Solution
	}{
		{"covariate and gaps", `
			data u
			x[1] ~ normal(1, 2)
			x[t] ~ normal(0.8 * x[t-1] + u[t] + 0.5, 0.7)
			rise[t] = x[t] - x[t-1]
			observe y[t] ~ normal(x[t], 0.9)`, 1,
			kalmantest.Scalar{InitialMean: 1, InitialSD: 2, Phi: 0.8, Intercept: 0.5, StateSD: 0.7, ObservationSD: 0.9, Inputs: data["u"]}.Solve(data["y"])},
		{"a smooth trend", `
			v[1] ~ normal(0, 1)
			p[1] = 0
			v[t] ~ normal(v[t-1], 0.5)
			p[t] = p[t-1] + v[t-1]
			observe w[t] ~ normal(p[t], 2)`, 2,
			kalmantest.Model{
				InitialMean: []float64{0, 0}, InitialCov: matrix{{1, 0}, {0, 0}}, Transition: matrix{{1, 0}, {1, 1}}, StateCov: matrix{{0.25, 0}, {0, 0}},
				Observation: matrix{{0, 1}}, ObservationCov: matrix{{4}},
			}.Solve(rowsOf("w"))},
		{"lags, and an observation of the past", `
			x[1] ~ normal(0, 1)
			x[2] ~ normal(0.5 * x[t-1], 1)
			x[3] ~ normal(0.5 * x[t-1], 1)
			x[t] ~ normal(0.5 * x[t-1] - 0.8 * x[t-3], 1)
			change[t] = x[t] - x[t-3]
			observe y[t] ~ normal(x[t] - x[t-1], 1.5)`, 1,
			kalmantest.Model{
				InitialMean: []float64{0, 0, 0}, InitialCov: matrix{{1, 0, 0}, {0, 0, 0}, {0, 0, 0}},
				Transition: matrix{{0.5, 0, -0.8}, {1, 0, 0}, {0, 1, 0}}, StateCov: matrix{{1, 0, 0}, {0, 0, 0}, {0, 0, 0}},
				Observation: matrix{{1, -1, 0}}, ObservationCov: matrix{{2.25}},
			}.Solve(rowsOf("y"))},
	} {
		solver := solverOf(t, c.text, data)
		checkByDraws(t, checks, c.name, solver, checkKalman(t, c.name, solver, c.variables, c.want))
	}
}

func TestKalmanTakesWhatTheOracleCannot(t *testing.T) {
	checks := modeltest.NewChecks(t)
	for name, text := range map[string]string{
		"coefficients that change": `
			data u
			b[1] ~ normal(0, 1)
			b[t] ~ normal(u[t] > 0 ? -b[t-1] : b[t-1] * cos(t), 1 + t / 9)
			observe w[t] ~ normal(b[t] * u[t] + 0.3 * w[t-1], 1 + abs(u[t]))
			observe n[t] ~ poisson(t)`,
		"a state that begins late": `
			x[t] ~ normal(0, 1)
			e[t] ~ normal(x[t-1], 0.5)
			observe w[t] ~ normal(x[t] - x[t-1] + e[t], 1)`,
	} {
		solver := solverOf(t, text, data)
		checkByDraws(t, checks, name, solver, describe(t, solver, true))
	}
}

func TestCorrelatedObservationsWithGaps(t *testing.T) {
	solver := solverOf(t, `
		x[1, 1:2] ~ multi_normal([0, 1], [[1, 0.5], [0.5, 2]])
		x[t, 1:2] ~ multi_normal([0.5 * x[t-1, 2], x[t-1, 1]], [[1, -0.3], [-0.3, 1]])
		observe y[t, 1:2] ~ multi_normal(x[t], [[2, 1], [1, 3]])`, lang.Data{"y1": data["y"], "y2": data["z"]})
	checkKalman(t, "multi_normal", solver, 2, kalmantest.Model{
		InitialMean: []float64{0, 1}, InitialCov: matrix{{1, 0.5}, {0.5, 2}}, Transition: matrix{{0, 0.5}, {1, 0}}, StateCov: matrix{{1, -0.3}, {-0.3, 1}},
		Observation: matrix{{1, 0}, {0, 1}}, ObservationCov: matrix{{2, 1}, {1, 3}},
	}.Solve(rowsOf("y", "z")))
}

// The lags of a season are added up in one call, and those with slopes of their own one by one.
func TestALongSumOfLags(t *testing.T) {
	y := make([]float64, 60)
	for time := range y {
		y[time] = math.Sin(float64(time * time))
	}
	y[30] = math.NaN()
	described := func(slope string) *Description {
		return describe(t, solverOf(t, `
			s[1:20] ~ normal(0, 2)
			s[t] ~ normal(0.3 * s[t-1] + sum(k in 2:20, `+slope+` * s[t-k]), 0.5)
			observe y[t] ~ normal(s[t], 1)`, lang.Data{"y": y}), true)
	}
	got, want := described("-0.9"), described("(-0.9 + 1e-13 * k)")
	for time := range y {
		wantNear(t, fmt.Sprint("increment ", time), got.Increments[time], want.Increments[time], 1e-8)
		wantNear(t, fmt.Sprint("mean ", time), got.States[0].Mean[time], want.States[0].Mean[time], 1e-8)
		wantNear(t, fmt.Sprint("sd ", time), got.States[0].SD[time], want.States[0].SD[time], 1e-8)
	}
}

// Every pattern of zeros, and of states without noise, makes another plan.
func TestRandomSparseSystems(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range modeltest.Draws(60) {
		n, density := 1+rng.IntN(6), rng.Float64()
		var text strings.Builder
		row := func(lag string) (slopes []float64, sum string) {
			slopes, sum = make([]float64, n), "0"
			for j := range slopes {
				if rng.Float64() < density {
					slopes[j] = float64(rng.IntN(9)-4) / 5
					sum += fmt.Sprintf(" + %v * x%d[t%s]", slopes[j], j, lag)
				}
			}
			return slopes, sum
		}
		define := func(i int, time, mean string) []float64 {
			variances := make([]float64, n)
			if variances[i] = float64(rng.IntN(3)); variances[i] == 0 {
				fmt.Fprintf(&text, "x%d[%s] = %s\n", i, time, mean)
			} else {
				fmt.Fprintf(&text, "x%d[%s] ~ normal(%s, sqrt(%v))\n", i, time, mean, variances[i])
			}
			return variances
		}
		m := kalmantest.Model{InitialMean: slices.Repeat([]float64{1}, n), ObservationCov: matrix{{1, 0}, {0, 1}}}
		for i := range n {
			m.InitialCov = append(m.InitialCov, define(i, "1", "1"))
		}
		for i := range n {
			slopes, mean := row("-1")
			m.Transition, m.StateCov = append(m.Transition, slopes), append(m.StateCov, define(i, "t", mean))
		}
		for _, name := range []string{"y", "z"} {
			slopes, mean := row("")
			m.Observation = append(m.Observation, slopes)
			fmt.Fprintf(&text, "observe %s[t] ~ normal(%s, 1)\n", name, mean)
		}
		model, err := lang.Compile(text.String(), data, lang.Options{})
		modeltest.OK(t, err)
		solver, err := exact.Of(model)
		modeltest.OK(t, err)
		// Computed states that no later time reads are listed after the others.
		want, got := m.Solve(rowsOf("y", "z")), describe(t, solver, true)
		checkKalman(t, text.String(), solver, 0, want)
		for k, name := range got.Names {
			for time, marginal := range want.Smoothed {
				i := int(name[1] - '0')
				wantNear(t, text.String()+name, got.States[k].Mean[time], marginal.Mean.AtVec(i), 1e-8)
				wantNear(t, text.String()+name+"'s variance", math.Pow(got.States[k].SD[time], 2), marginal.Cov.At(i, i), 1e-8)
			}
		}
	}
}

// A straight line with a flat prior is least squares, whatever the scales.
func TestDiffuseStartsAndPreciseObservations(t *testing.T) {
	const count, sd = 200, 1e-6
	times, y, rng := make([]float64, count), make([]float64, count), random.New(1)
	for k := range y {
		times[k], y[k] = float64(k), 3+0.5*float64(k)+sd*rng.Normal()
	}
	smoothed := describe(t, solverOf(t, `
		level[1] ~ normal(0, 1e8)
		slope[1] ~ normal(0, 1e8)
		level[t] = level[t-1] + slope[t-1]
		slope[t] = slope[t-1]
		observe y[t] ~ normal(level[t], 1e-6)`, lang.Data{"y": y}), true)
	intercept, slope := stat.LinearRegression(times, y, nil, false)
	middle, squares := stat.Mean(times, nil), stat.Variance(times, nil)*(count-1)
	for k, time := range times {
		want := sd * math.Sqrt(1./count+(time-middle)*(time-middle)/squares)
		wantNear(t, "the level", smoothed.States[0].Mean[k], intercept+slope*time, want/100)
		wantNear(t, "the level's sd", smoothed.States[0].SD[k], want, want/100)
		wantNear(t, "the slope's sd", smoothed.States[1].SD[k], sd/math.Sqrt(squares), sd/math.Sqrt(squares)/100)
	}
}

func TestAStateThatDiesAway(t *testing.T) {
	y := modeltest.NewLinearGaussian(1200, false).Y
	solver := solverOf(t, "a[1] ~ normal(0, 1)\nb[1] ~ normal(0, 1)\na[t] = a[t-1] / 2\nb[t] ~ normal(b[t-1], 1)\nobserve y[t] ~ normal(a[t] + b[t], 1)", lang.Data{"y": y})
	checkKalman(t, "decay", solver, 2, kalmantest.Model{
		InitialMean: []float64{0, 0}, InitialCov: matrix{{1, 0}, {0, 1}}, Transition: matrix{{0.5, 0}, {0, 1}}, StateCov: matrix{{0, 0}, {0, 1}},
		Observation: matrix{{1, 1}}, ObservationCov: matrix{{1}},
	}.Solve(slices.Collect(slices.Chunk(y, 1))))
}

// The loads become steady, are upset by gaps, and become steady again.
func TestSteadyStretches(t *testing.T) {
	y := modeltest.NewLinearGaussian(400, false).Y
	y[100], y[200], y[201], y[399] = nan, nan, nan, nan
	solver := solverOf(t, "a[1] ~ normal(0, 1)\nb[1] ~ normal(0, 1)\na[t] ~ normal(0.9 * b[t-1], 1)\nb[t] ~ normal(-0.5 * a[t-1], 2)\nobserve y[t] ~ normal(a[t] + b[t], 1)", lang.Data{"y": y})
	checkKalman(t, "steady", solver, 2, kalmantest.Model{
		InitialMean: []float64{0, 0}, InitialCov: matrix{{1, 0}, {0, 1}}, Transition: matrix{{0, 0.9}, {-0.5, 0}}, StateCov: matrix{{1, 0}, {0, 4}},
		Observation: matrix{{1, 1}}, ObservationCov: matrix{{1}},
	}.Solve(slices.Collect(slices.Chunk(y, 1))))
}

func TestANonlinearIntermediateIsDrawn(t *testing.T) {
	got := describe(t, solverOf(t, "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 1)\nrise[t] = x[t] - x[t-1]\nsquare[t] = rise[t]^2\nobserve y[t] ~ normal(x[t], 1)", data), true)
	rise, square := got.States[1], got.States[2]
	for time := range steps {
		wantNear(t, "the square", square.Mean[time], rise.Mean[time]*rise.Mean[time]+rise.SD[time]*rise.SD[time], 4*square.SD[time]/math.Sqrt(1e4))
	}
	if len(got.Notes) != 1 || !strings.HasPrefix(got.Notes[0], "square is not linear") {
		t.Errorf("the notes are %q", got.Notes)
	}
}

func TestMetropolisGivesThePosterior(t *testing.T) {
	model, err := lang.Compile("param s ~ half_normal(1)\nparam m ~ normal(0, 1)\nx[1] ~ normal(m, 1)\nx[t] ~ normal(x[t-1], s)\nobserve y[t] ~ normal(x[t], 0.5)", data, lang.Options{})
	modeltest.OK(t, err)
	// The mean m is integrated out, as x[1] is then normal(0, sqrt(2)), and E m = E x[1] / 2.
	var total float64
	var want [5]float64
	for s := 0.005; s < 6; s += 0.01 {
		solution := kalmantest.Scalar{InitialSD: math.Sqrt2, Phi: 1, StateSD: s, ObservationSD: 0.5}.Solve(data["y"])
		weight, means := math.Exp(solution.LogLikelihood-s*s/2), solution.Smoothed.Means(0)
		for k, value := range []float64{s, s * s, means[0] / 2, means[steps-1], s * (means[steps-1]*means[steps-1] + solution.Smoothed.Variances(0)[steps-1])} {
			want[k] += weight * value
		}
		total += weight
	}
	solver, err := exact.Of(model)
	modeltest.OK(t, err)
	checks := modeltest.NewChecks(t)
	const count = 128
	result, err := chains.Run(t.Context(), Metropolis(solver, model.Prior, nil, count, nil), sampling.Options{Seed: 1, Chains: count, Draws: modeltest.Draws(256)})
	modeltest.OK(t, err)
	var means [5][count]float64
	for _, d := range result.Joint {
		s, x := d.Parameters[0], d.States[0]
		for k, value := range []float64{s, s * s, d.Parameters[1], x, s * x * x} {
			means[k][d.Chain] += value * count / float64(len(result.Joint))
		}
	}
	for k, name := range []string{"s", "s^2", "m", "x", "s x^2"} {
		checks.Mean(name, means[k][:], want[k]/total)
	}
}

func BenchmarkLikelihood(b *testing.B) {
	seasonal := "s[t] ~ normal(0"
	for lag := 1; lag < 12; lag++ {
		seasonal = fmt.Sprintf("s[%d] ~ normal(0, 1)\n%s - s[t-%[1]d]", lag, seasonal)
	}
	const level = "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 1)\n"
	for name, text := range map[string]string{
		"level":    level + "observe y[t] ~ normal(x[t], 1)",
		"seasonal": level + seasonal + ", 1)\nobserve y[t] ~ normal(x[t] + s[t], 1)",
		"regimes":  "s[1] ~ bernoulli(0.5)\ns[t] ~ bernoulli(0.1 + 0.8 * s[t-1])\nobserve y[t] ~ normal(s[t], 1)",
	} {
		b.Run(name, func(b *testing.B) {
			f, out := NewFilter(solverOf(b, text, lang.Data{"y": modeltest.NewLinearGaussian(1000, false).Y}), 8), make([]float64, 8)
			for b.Loop() {
				_ = f.Evaluate(b.Context(), out, nil, random.Key{})
			}
		})
	}
}
