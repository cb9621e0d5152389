package collapsed

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
)

func logLikelihoodAt(t *testing.T, text string, data lang.Data, parameters ...float64) float64 {
	t.Helper()
	out := make([]float64, 1)
	modeltest.OK(t, NewFilter(solverOf(t, text, data), 1).Evaluate(t.Context(), out, parameters, random.Key{}))
	return out[0]
}

func TestObservationsWithNoNoise(t *testing.T) {
	solver := solverOf(t, `
		a[1] ~ normal(0, 1)
		b[1] ~ normal(0, 2)
		a[t] ~ normal(0.5 * a[t-1], 1)
		b[t] ~ normal(b[t-1], 0.5)
		observe y[t] ~ normal(a[t] + b[t], 0)`, data)
	checkKalman(t, "a sum", solver, 2, kalmantest.Model{
		InitialMean: []float64{0, 0}, InitialCov: matrix{{1, 0}, {0, 4}}, Transition: matrix{{0.5, 0}, {0, 1}},
		StateCov: matrix{{1, 0}, {0, 0.25}}, Observation: matrix{{1, 1}}, ObservationCov: matrix{{0}},
	}.Solve(rowsOf("y")))
	f := NewFilter(solver, 1)
	path := f.Paths(nil, random.Key{Seed: 1})
	for time, y := range data["y"] {
		if !math.IsNaN(y) {
			wantNear(t, "a drawn sum", path[0][time]+path[1][time], y, 1e-12)
		}
	}
	if _, err := smc.NewFilter(solver.Model, smc.Options{Particles: 10, Lanes: 1}); err == nil || !strings.Contains(err.Error(), "uses particles") {
		t.Errorf("a particle filter gives %v", err)
	}
}

func TestRankOneCovarianceAtEveryScale(t *testing.T) {
	const start, end = "param q ~ half_normal(1)\nx[1] ~ normal([0, 0], 3)\n", "\nobserve w[t] ~ normal(x[t, 1], 1)"
	for _, covariance := range []string{
		"q^2 * [[0.3^4/4, 0.3^3/2], [0.3^3/2, 0.3^2]]",
		"[[exp(2 * log(q)) * 0.045^2, q * q * 0.045 * 0.3], [q * q * 0.045 * 0.3, q * q * 0.09]]", // singular only by its values
	} {
		text := start + "x[t] ~ multi_normal([[1, 0.3], [0, 1]] * x[t-1], " + covariance + ")" + end
		for q := 0.01; q < 100; q *= 1.7 {
			a, b := q*0.045, q*0.3
			want := kalmantest.Model{
				InitialMean: []float64{0, 0}, InitialCov: matrix{{9, 0}, {0, 9}}, Transition: matrix{{1, 0.3}, {0, 1}},
				StateCov: matrix{{a * a, a * b}, {a * b, b * b}}, Observation: matrix{{1, 0}}, ObservationCov: matrix{{1}},
			}.Solve(rowsOf("w"))
			wantNear(t, fmt.Sprint(covariance, " at ", q), logLikelihoodAt(t, text, data, q), want.LogLikelihood, 1e-9)
		}
	}
}

func TestDeterminedObservationsAddNothing(t *testing.T) {
	copies := lang.Data{"w": data["w"], "k": make([]float64, steps), "v[1]": data["w"]}
	for _, w := range data["w"] {
		copies["v[2]"] = append(copies["v[2]"], 0.3*w)
	}
	copies["c"] = copies["v[2]"]
	const walks = "param s ~ half_normal(1)\nx[1] ~ normal(0.1, [1, 3])\nx[t] ~ normal(0.9 * x[t-1], s)\nm[t] = x[t, 1] + 0.7 * x[t, 2]\n"
	const exactly, noisily = walks + "observe w[t] ~ normal(m[t], 0)\n", walks + "observe w[t] ~ normal(m[t], s)\n"
	const constant = "param s ~ half_normal(1)\nx[1] ~ normal(0.3, s)\nx[t] = x[t-1]\n"
	for text, same := range map[string]string{
		exactly + "observe c[t] ~ normal(0.3 * m[t], 0)":                                         exactly,
		walks + "observe v[t] ~ multi_normal([m[t], 0.3 * m[t]], s^2 * [[1, 0.3], [0.3, 0.09]])": noisily,
		constant + "observe k[t] ~ normal(1.1 * x[t], 0)":                                        constant + "observe k[1] ~ normal(1.1 * x[t], 0)",
	} {
		for s := 0.05; s < 20; s *= 1.9 {
			got, want := logLikelihoodAt(t, text, copies, s), logLikelihoodAt(t, same, copies, s)
			if !near.OrAbsent(got, want, 1e-9) || math.IsNaN(want) {
				t.Errorf("%s\nhas log-likelihood %v at %v, want %v", text, got, s, want)
			}
		}
	}
	_, err := Describe(t.Context(), solverOf(t, "x[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], 0)\nobserve w[t] ~ normal(x[t], 0)", data), Options{})
	if err == nil || !strings.Contains(err.Error(), "step 2, an observation with no noise contradicts") {
		t.Errorf("a constant with two values gives %v", err)
	}
}

func TestNoNoiseIsRefusedWithoutAKalmanFilter(t *testing.T) {
	for text, want := range map[string]string{
		"x[t] ~ student_t(4, 0, 1)\nobserve w[t] ~ normal(x[t], 0)":                   "x is student_t",
		"observe w[t] ~ normal(1, 0)":                                                 "no state is normal",
		"param b ~ multi_normal(0, [[1, 2], [2, 4]])\nobserve w[t] ~ normal(b[2], 1)": "b[2] no variance",
		"x[t] ~ multi_normal(0, [[0, 1], [1, 1]])\nobserve w[t] ~ normal(x[t, 1], 1)": "semidefinite",
	} {
		if _, err := lang.Compile(text, data, lang.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %q", text, err, want)
		}
	}
}
