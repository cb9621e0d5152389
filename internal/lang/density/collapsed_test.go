package density_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
)

// linearText has a lag, a state with no noise, one that reads the present, and a separate block.
const linearText = `
	param phi   ~ uniform(-1, 1)
	param sigma ~ half_normal(1)
	data u
	c[1] ~ normal(1, 2)
	c[2] ~ normal(phi * c[1] + u[2], sigma)
	c[t] ~ normal(phi * c[t-1] - 0.4 * c[t-2] + u[t], sigma)
	total[1] = c[1]
	total[t] = total[t-1] + c[t]
	w[1] ~ normal(0, 1)
	w[t] ~ normal(w[t-1], sigma)
	observe y[t] ~ normal(total[t], 0.5)
	observe z[t] ~ normal(2 * c[t] + phi, sigma)
	observe log(v[t]) ~ normal(w[t], 0.3)`

var linearData = lang.Data{
	"u": {0, 0.5, -1, 0.3, 2, 0},
	"y": {0.4, missing, 1.1, missing, 3.9, 3},
	"z": {missing, 1.5, -0.7, missing, 4.4, missing},
	"v": {1.2, 0.8, missing, 2.5, 1.9, 3},
}

// solveLinear takes the state to be c, its lag, total and w. The log Jacobian is that of log(v).
func solveLinear(phi, sigma float64) (solution kalmantest.Solution, logJacobian float64) {
	q := sigma * sigma
	model := kalmantest.Model{
		InitialMean:    []float64{1, 0, 1, 0},
		InitialCov:     [][]float64{{4, 0, 4, 0}, {0, 0, 0, 0}, {4, 0, 4, 0}, {0, 0, 0, 1}},
		Transition:     [][]float64{{phi, -0.4, 0, 0}, {1, 0, 0, 0}, {phi, -0.4, 1, 0}, {0, 0, 0, 1}},
		StateCov:       [][]float64{{q, 0, q, 0}, {0, 0, 0, 0}, {q, 0, q, 0}, {0, 0, 0, q}},
		Observation:    [][]float64{{0, 0, 1, 0}, {2, 0, 0, 0}, {0, 0, 0, 1}},
		ObservationCov: [][]float64{{0.25, 0, 0}, {0, q, 0}, {0, 0, 0.09}},
	}
	var rows [][]float64
	for t, u := range linearData["u"] {
		model.StateOffsets = append(model.StateOffsets, []float64{u, 0, u, 0})
		model.ObservationOffsets = append(model.ObservationOffsets, []float64{0, phi, 0})
		logV := math.Log(linearData["v"][t])
		if rows = append(rows, []float64{linearData["y"][t], linearData["z"][t], logV}); !math.IsNaN(logV) {
			logJacobian -= logV
		}
	}
	return model.Solve(rows), logJacobian
}

func TestLinearStatesAgreeWithAPlainKalmanSmoother(t *testing.T) {
	s := newSubject(t, linearText, linearData)
	if s.Innovations != 0 {
		t.Fatalf("%v are not integrated out", s.Whitened)
	}
	draws := make([][lanes][][]float64, modeltest.Draws(2000))
	for k := range draws {
		draws[k] = s.states(s.x)
	}
	checks := modeltest.NewChecks(t)
	for lane, got := range s.logDensity(s.x) {
		values, logPrior := s.parameters(lane)
		want, logJacobian := solveLinear(values[0], values[1])
		near.Check(t, "the log density", got, logPrior+want.LogLikelihood+logJacobian, 1e-9)
		for time, smoothed := range want.Smoothed {
			var c, total, w, totalBefore []float64
			for _, draw := range draws {
				states := draw[lane]
				c, total, w = append(c, states[0][time]), append(total, states[1][time]), append(w, states[2][time])
				if time > 0 {
					totalBefore = append(totalBefore, states[1][time-1]+states[0][time])
				}
			}
			if time > 0 && !floats.EqualApprox(total, totalBefore, 1e-9) {
				t.Errorf("at time %d, the draws are not those of one path", time+1)
			}
			for component, values := range map[int][]float64{0: c, 2: total, 3: w} {
				name := fmt.Sprintf("lane %d, time %d, component %d", lane, time+1, component)
				checks.Normal(name, values, smoothed.Mean.AtVec(component), smoothed.Cov.At(component, component))
			}
		}
	}
}

// finiteText has a lag of two, a state that starts late, and a separate block with no past.
const finiteText = `
	param p  ~ beta(2, 2)
	param mu ~ normal(0, 1)
	s[1:2] ~ categorical(0.2, 0.3, 0.5)
	s[t] ~ categorical(s[t-2] == 1 ? p : 0, 0.4 * (s[t-2] == 1 ? 1 - p : 1), 0.6 * (s[t-2] == 1 ? 1 - p : 1))
	r[t] ~ bernoulli(s[t-1] / 4)
	k[t] ~ bernoulli(p)
	observe y[t] ~ normal(mu * s[t] + r[t], 0.7)
	observe n[t] ~ binomial(2, 0.6 * k[t])`

var finiteData = lang.Data{"y": {9, 0.3, missing, 1.2}, "n": {0, 1, missing, 0}}

// enumerateFinite returns the joint density with y of each path of s and r, by its code, and the likelihood of n.
func enumerateFinite(p, mu float64) (weights []float64, ofN float64) {
	for code := range 81 * 8 {
		s := [4]int{code%3 + 1, code/3%3 + 1, code/9%3 + 1, code/27%3 + 1}
		weight := 1.0
		for t, now := range s {
			switch {
			case t < 2:
				weight *= []float64{0.2, 0.3, 0.5}[now-1]
			case s[t-2] == 1:
				weight *= []float64{p, 0.4 * (1 - p), 0.6 * (1 - p)}[now-1]
			default:
				weight *= []float64{0, 0.4, 0.6}[now-1]
			}
			if t > 0 {
				r := float64(code / 81 >> (t - 1) & 1)
				weight *= math.Exp(dist.Bernoulli{Probability: float64(s[t-1]) / 4}.LogDensity(r))
				weight *= math.Exp(score(finiteData["y"][t], dist.Normal{Mean: mu*float64(now) + r, SD: 0.7}))
			}
		}
		weights = append(weights, weight)
	}
	ofZero := 1 - p + p*0.4*0.4
	return weights, ofZero * ofZero * p * 2 * 0.6 * 0.4
}

func TestFiniteStatesAgreeWithEnumeration(t *testing.T) {
	s := newSubject(t, finiteText, finiteData)
	var counts [lanes][81 * 8]float64
	var firstK [lanes][2]float64
	for range modeltest.Draws(4000) {
		for lane, states := range s.states(s.x) {
			regime, r, k := states[0], states[1], states[2]
			if !math.IsNaN(r[0]) || k[1] != 1 {
				t.Fatalf("r is %v, and k is %v", r, k)
			}
			code := regime[0] + 3*regime[1] + 9*regime[2] + 27*regime[3] - 40 + 81*(r[1]+2*r[2]+4*r[3])
			counts[lane][int(code)]++
			firstK[lane][int(k[0])]++
		}
	}
	checks := modeltest.NewChecks(t)
	for lane, got := range s.logDensity(s.x) {
		values, logPrior := s.parameters(lane)
		weights, ofN := enumerateFinite(values[0], values[1])
		near.Check(t, "the log density", got, logPrior+math.Log(floats.Sum(weights)*ofN), 1e-9)
		checks.Fit(fmt.Sprint("the paths of lane ", lane), counts[lane][:], weights)
		checks.Fit(fmt.Sprint("k in lane ", lane), firstK[lane][:], []float64{1 - values[0], values[0] * 0.4 * 0.4})
	}
}
