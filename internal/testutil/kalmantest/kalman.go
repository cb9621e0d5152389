// Package kalmantest gives exact answers for linear-Gaussian models, as an oracle
// for tests. It is written to be plain, and shares no code with the samplers.
package kalmantest

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// A Model is, with times counted from 0 and matrices given by rows,
//
//	x[0] ~ N(InitialMean, InitialCov)
//	x[t] ~ N(Transition x[t-1] + StateOffsets[t], StateCov)
//	y[t] ~ N(Observation x[t] + ObservationOffsets[t], ObservationCov)
//
// Nil offsets are zero, and StateOffsets[0] is not read. Covariances may be
// singular, as long as that of each y[t] given the past is not.
type Model struct {
	InitialMean                      []float64
	InitialCov                       [][]float64
	Transition, StateCov             [][]float64
	Observation, ObservationCov      [][]float64
	StateOffsets, ObservationOffsets [][]float64
}

// A Gaussian is a mean and a covariance matrix.
type Gaussian struct {
	Mean *mat.VecDense
	Cov  *mat.Dense
}

// Marginals holds a distribution for each time.
type Marginals []Gaussian

// Means returns the mean of one component at each time.
func (m Marginals) Means(component int) []float64 {
	return m.each(func(g Gaussian) float64 { return g.Mean.AtVec(component) })
}

// Variances returns the variance of one component at each time.
func (m Marginals) Variances(component int) []float64 {
	return m.each(func(g Gaussian) float64 { return g.Cov.At(component, component) })
}

func (m Marginals) each(figure func(Gaussian) float64) []float64 {
	figures := make([]float64, len(m))
	for t, g := range m {
		figures[t] = figure(g)
	}
	return figures
}

// A Solution holds the exact distributions. To forecast, append missing rows.
type Solution struct {
	LogLikelihood float64
	Increments    []float64 // the log density of y[t] given earlier rows
	Predicted     Marginals // x[t] given earlier rows
	PredictedData Marginals // y[t] given earlier rows
	Filtered      Marginals // x[t] given rows up to t
	Smoothed      Marginals // x[t] given all rows
}

// Solve filters and smooths the rows y[t], in which NaN is a missing cell. It
// panics on a malformed model.
func (m Model) Solve(y [][]float64) Solution {
	var s Solution
	var evidence []information
	state := Gaussian{mat.NewVecDense(len(m.InitialMean), m.InitialMean), matrix(m.InitialCov)}
	for t, row := range y {
		if t > 0 {
			state = state.through(m.Transition, m.StateOffsets, t, m.StateCov)
		}
		data := state.through(m.Observation, m.ObservationOffsets, t, m.ObservationCov)
		seen, increment := observe(matrix(m.Observation), data, row)
		s.Predicted, s.PredictedData = append(s.Predicted, state), append(s.PredictedData, data)
		state = state.given(seen)
		s.Filtered, s.Increments, evidence = append(s.Filtered, state), append(s.Increments, increment), append(evidence, seen)
		s.LogLikelihood += increment
	}
	s.Smoothed = smooth(matrix(m.Transition), s.Predicted, evidence)
	return s
}

// through returns the distribution of linear x + offsets[t] + noise.
func (g Gaussian) through(linear, offsets [][]float64, t int, noiseCov [][]float64) Gaussian {
	a := matrix(linear)
	out := Gaussian{times(a, g.Mean), product(a, g.Cov, a.T())}
	if offsets != nil {
		out.Mean.AddVec(out.Mean, mat.NewVecDense(len(linear), offsets[t]))
	}
	out.Cov.Add(out.Cov, matrix(noiseCov))
	return out
}

// information is the gradient of a log-likelihood in the mean of a state, and
// its negative Hessian.
type information struct {
	score     *mat.VecDense
	curvature *mat.Dense
}

func noInformation(states int) information {
	return information{mat.NewVecDense(states, nil), mat.NewDense(states, states, nil)}
}

// given returns the distribution conditioned on the data behind seen.
func (g Gaussian) given(seen information) Gaussian {
	out := Gaussian{times(g.Cov, seen.score), product(g.Cov, seen.curvature, g.Cov)}
	out.Mean.AddVec(g.Mean, out.Mean)
	out.Cov.Sub(g.Cov, out.Cov)
	// Rounding errors that break symmetry would grow from step to step.
	out.Cov.Add(out.Cov, mat.DenseCopyOf(out.Cov.T()))
	out.Cov.Scale(0.5, out.Cov)
	return out
}

// observe returns what the cells present in row say of the state, and their log
// density under the prediction data.
func observe(observation *mat.Dense, data Gaussian, row []float64) (information, float64) {
	var picks [][]float64
	var errors []float64
	for i, value := range row {
		if !math.IsNaN(value) {
			pick := make([]float64, len(row))
			pick[i] = 1
			picks, errors = append(picks, pick), append(errors, value-data.Mean.AtVec(i))
		}
	}
	if picks == nil {
		return noInformation(observation.RawMatrix().Cols), 0
	}
	pick, residual := matrix(picks), mat.NewVecDense(len(errors), errors)
	cov := product(pick, data.Cov, pick.T())
	var precision mat.Dense
	if err := precision.Inverse(cov); err != nil {
		panic(fmt.Sprintf("kalmantest: the predicted data have no density: %v", err))
	}
	logDet, _ := mat.LogDet(cov)
	logDensity := -(float64(len(errors))*math.Log(2*math.Pi) + logDet + mat.Inner(residual, &precision, residual)) / 2
	h := product(pick, observation)
	return information{times(product(h.T(), &precision), residual), product(h.T(), &precision, h)}, logDensity
}

// smooth runs the backward recursion of de Jong, which inverts no state
// covariance and so allows deterministic states.
func smooth(transition *mat.Dense, predicted Marginals, evidence []information) Marginals {
	smoothed := make(Marginals, len(predicted))
	later := noInformation(transition.RawMatrix().Cols)
	for t := len(predicted) - 1; t >= 0; t-- {
		// carry is the derivative of the next predicted mean in this one.
		carry := product(transition, predicted[t].Cov, evidence[t].curvature)
		carry.Sub(transition, carry)
		later = information{times(carry.T(), later.score), product(carry.T(), later.curvature, carry)}
		later.score.AddVec(later.score, evidence[t].score)
		later.curvature.Add(later.curvature, evidence[t].curvature)
		smoothed[t] = predicted[t].given(later)
	}
	return smoothed
}

func matrix(rows [][]float64) *mat.Dense {
	out := mat.NewDense(len(rows), len(rows[0]), nil)
	for i, row := range rows {
		out.SetRow(i, row)
	}
	return out
}

func product(factors ...mat.Matrix) *mat.Dense {
	var out mat.Dense
	out.Product(factors...)
	return &out
}

func times(a mat.Matrix, v mat.Vector) *mat.VecDense {
	var out mat.VecDense
	out.MulVec(a, v)
	return &out
}
