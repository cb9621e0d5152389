package collapsed

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
)

var nan = math.NaN()

var data = lang.Data{
	"y": {nan, 0.4, -1.1, nan, 2.0, 0.7, 1.3},
	"z": {0.3, nan, -0.2, nan, 1.1, 0.5, nan},
	"w": {0.5, 1.2, -0.3, 0.8, 1.9, 0.1, -0.6},
	"u": {0, 0, 2, 0, -1, 0, 1},
	"n": {1, 0, 3, 2, nan, 1, 4},
}

const steps = 7

func solverOf(t testing.TB, text string, data lang.Data) *exact.Solver {
	t.Helper()
	model, err := lang.Compile(text, data, lang.Options{})
	modeltest.OK(t, err)
	solver, err := exact.Of(model)
	modeltest.OK(t, err)
	return solver
}

func describe(t *testing.T, solver *exact.Solver, smooth bool) *Description {
	t.Helper()
	described, err := Describe(t.Context(), solver, Options{Smooth: smooth})
	modeltest.OK(t, err)
	return described
}

func wantNear(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !near.OrAbsent(got, want, tolerance) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

// checkByDraws compares a smoothed description with independent paths, and its
// likelihood with particle filters', which share nothing with it but the model.
func checkByDraws(t *testing.T, checks *modeltest.Checks, name string, solver *exact.Solver, smoothed *Description) {
	f, count := NewFilter(solver, exact.Lanes), modeltest.Draws(2000)
	f.pass(exact.Past)
	values := make([][]float64, len(smoothed.Names)*steps)
	for k := 0; k < count; k += exact.Lanes {
		for c, column := range f.draw(random.Key{Seed: 1, Block: uint64(k)}) {
			for time := range steps {
				values[c*steps+time] = append(values[c*steps+time], column[time*exact.Lanes:][:exact.Lanes]...)
			}
		}
	}
	for at, draws := range values {
		label, s := fmt.Sprintf("%s: %s[%d]", name, smoothed.Names[at/steps], at%steps+1), smoothed.States[at/steps]
		mean, sd := s.Mean[at%steps], s.SD[at%steps]
		if !(sd > 1e-9) {
			wantNear(t, label, slices.Max(draws), mean, 1e-8)
			continue
		}
		checks.Mean(label, draws, mean)
		if slices.Min(draws)+slices.Max(draws) != 2*mean {
			for k, draw := range draws {
				draws[k] = (draw - mean) * (draw - mean)
			}
			checks.Mean(label+"'s variance", draws, sd*sd)
		}
	}
	filter, err := smc.NewFilter(solver.Model, smc.Options{Particles: 200, Lanes: 8})
	modeltest.OK(t, err)
	var ratios []float64
	for len(ratios) < count/4 {
		filter.Restart(random.Key{Seed: 2, Chain: uint64(len(ratios))})
		modeltest.OK(t, filter.Finish(t.Context()))
		for lane := range 8 {
			ratios = append(ratios, math.Exp(filter.LogLikelihood(lane)-smoothed.LogLikelihood))
		}
	}
	if slices.Max(ratios)-slices.Min(ratios) < 1e-9 {
		wantNear(t, name+": the likelihoods' ratio", ratios[0], 1, 1e-9)
	} else {
		checks.Mean(name+": the likelihoods' ratio", ratios, 1)
	}
}

func TestNearMissesAreRefused(t *testing.T) {
	const first, observed = "x[1] ~ normal(0, 1)\n", "\nobserve w[t] ~ normal(x[t], 1)"
	const walk = first + "x[t] ~ normal(x[t-1], 1)\n"
	for text, want := range map[string]string{
		first + "x[t] ~ normal(x[t-1], 1 + abs(x[t-1]))" + observed:           "on line 2, the sd of x depends on a state",
		first + "x[t] ~ normal(x[t-1] * x[t-1], 1)" + observed:                "x is not linear",
		first + "x[t] ~ normal(1 / x[t-1], 1)" + observed:                     "x is not linear",
		first + "x[t] ~ normal(max(x[t-1], 0), 1)" + observed:                 "x is not linear",
		first + "x[t] ~ normal(x[t-1] > 0 ? x[t-1] : 0, 1)" + observed:        "x is not linear",
		first + "x[t] ~ normal(x[t-1], 1) T[0, 9]" + observed:                 "x is truncated",
		first + "x[t] ~ student_t(30, x[t-1], 1)" + observed:                  "x is student_t",
		first + "x[t] = min(x[t-1], 3)" + observed:                            "x is not linear",
		"x[1] ~ normal(0, 1) T[0, 9]\nx[t] ~ normal(x[t-1], 1)" + observed:    "on line 1, x is truncated",
		walk + "b[t] ~ normal(0, 1)\nobserve w[t] ~ normal(b[t] * x[t], 1)":   "w is not linear",
		walk + "observe w[t] ~ normal(0, exp(x[t]))":                          "the sd of w depends",
		walk + "observe w[t] ~ normal(x[t], 1) T[-9, 9]":                      "w is truncated",
		walk + "e[t] = exp(x[t])\nobserve w[t] ~ normal(e[t], 1)":             "w is not linear",
		walk + "s[t] ~ bernoulli(0.5)\nobserve w[t] ~ normal(x[t] + s[t], 1)": "s is bernoulli",
		"x[t] ~ poisson(3)" + observed:                                        "x has no fixed, finite set",
		"x[t] ~ binomial(99, 0.5)" + observed:                                 "x has 100 values",
		"s[t, 1:10] ~ bernoulli(0.5)\nx[t] ~ bernoulli(0.5)" + observed:       "2048 joint values",
	} {
		model, err := lang.Compile(text, data, lang.Options{})
		modeltest.OK(t, err)
		if _, err := exact.Of(model); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngives %v, want %q", text, err, want)
		}
	}
}

func TestFailuresAreExplained(t *testing.T) {
	for text, want := range map[string][]string{
		"data u\nx[t] ~ normal(0, 0.5 + u[t])\nb[t] ~ normal(0, 1)\nobserve w[t] ~ normal(b[t], 1)": {"time step 5", "normal(0, -0.5)"},
		"s[t] ~ bernoulli(0.5)\nobserve n[t] ~ binomial(2 + s[t], 0.5)":                             {"time step 7", "n = 4", "impossible"},
	} {
		_, err := Describe(t.Context(), solverOf(t, text, data), Options{})
		for _, part := range want {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%s\ngives %v, want %q", text, err, part)
			}
		}
	}
}

func TestStatesThatAreNotRandom(t *testing.T) {
	solver := solverOf(t, "h[1] = 1\nh[t] = 0.2 + 0.3 * w[t-1]^2 + 0.5 * h[t-1]\nrise[t] = h[t] - h[t-1]\nobserve w[t] ~ normal(0, sqrt(h[t]))", data)
	smoothed, h, want := describe(t, solver, true), 1., 0.
	for time, w := range data["w"] {
		wantNear(t, "h", smoothed.States[0].Mean[time], h, 1e-12)
		want, h = want+modeltest.LogNormal(w, 0, math.Sqrt(h)), 0.2+0.3*w*w+0.5*h
	}
	wantNear(t, "the log-likelihood", smoothed.LogLikelihood, want, 1e-12)
	checkByDraws(t, nil, "GARCH", solver, smoothed) // nothing is random, so there are no p-values
}

func TestLanesAreApartAndAllocateNothing(t *testing.T) {
	for _, text := range []string{
		"param p ~ beta(1, 1)\nx[1] ~ normal(0, 1)\nx[t] ~ normal(p * x[t-1], sqrt(p - 0.2))\nobserve y[t] ~ normal(x[t] + p, p)",
		"param p ~ beta(1, 1)\ns[1] ~ bernoulli(p)\ns[t] ~ bernoulli(s[t-1] ? p : p - 0.2)\nobserve y[t] ~ normal(s[t], p)",
		"param p ~ beta(1, 1)\nobserve y[t] ~ normal(0, p - 0.2)",
	} {
		solver := solverOf(t, text, data)
		together, alone, values := NewFilter(solver, 8), NewFilter(solver, 1), []float64{0.3, 0.4, 0.1, 0.5, 0.6, 0.7, 0.8, 0.9}
		logs, log := make([]float64, 8), make([]float64, 1)
		modeltest.OK(t, together.Evaluate(t.Context(), logs, values, random.Key{}))
		for lane := range values {
			modeltest.OK(t, alone.Evaluate(t.Context(), log, values[lane:lane+1], random.Key{}))
			if wantNear(t, text, logs[lane], log[0], 0); math.IsNaN(log[0]) != (lane == 2) {
				t.Errorf("%s\nhas log-likelihood %v at %v", text, log[0], values[lane])
			}
		}
		values[2] = 0.25
		if count := testing.AllocsPerRun(2, func() {
			_ = together.Evaluate(t.Context(), logs, values, random.Key{})
			together.Paths(values, random.Key{})
		}); count > 0 {
			t.Errorf("%s\nallocates %v times", text, count)
		}
	}
}
