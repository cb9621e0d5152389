package modeltest

import (
	"math"

	"github.com/mote/mote/internal/testutil/kalmantest"
)

// Drift is a model with a lag and an unknown parameter, whose answers are exact as it is linear in that too.
const Drift = `param drift ~ normal(0, 2)
	x[1] ~ normal(0, 1)
	x[2] ~ normal(0.5 * x[1] + drift, 1)
	x[t] ~ normal(0.5 * x[t-1] + 0.3 * x[t-2] + drift, 1)
	observe y[t] ~ normal(x[t], 1)`

// DriftData returns some rows for Drift, one of them missing.
func DriftData() []float64 {
	return []float64{0.4, 1.9, 1.1, 3.2, 2.1, 4.4, 3.0, math.NaN(), 5.1, 3.3, 4.6, 6.9, 7.7, 5.2, 6.1, 4.0}
}

// SolveDrift takes y and then that many missing rows. Its states are x[t], x[t-1] and the drift.
func SolveDrift(y []float64, ahead int) kalmantest.Solution {
	type matrix = [][]float64
	var rows matrix
	for _, value := range y {
		rows = append(rows, []float64{value})
	}
	for range ahead {
		rows = append(rows, []float64{math.NaN()})
	}
	return kalmantest.Model{
		InitialMean: []float64{0, 0, 0}, InitialCov: matrix{{1, 0, 0}, {0, 0, 0}, {0, 0, 4}},
		Transition: matrix{{0.5, 0.3, 1}, {1, 0, 0}, {0, 0, 1}}, StateCov: matrix{{1, 0, 0}, {0, 0, 0}, {0, 0, 0}},
		Observation: matrix{{1, 0, 0}}, ObservationCov: matrix{{1}},
	}.Solve(rows)
}

// NormalCRPS is the continuous ranked probability score of a normal forecast.
func NormalCRPS(actual, mean, sd float64) float64 {
	z := (actual - mean) / sd
	return sd * (z*math.Erf(z/math.Sqrt2) + 2*math.Exp(LogNormal(z, 0, 1)) - 1/math.SqrtPi)
}

// GammaPoisson is the log probability of counts whose rate has a gamma prior of shape 2 and rate 1.
func GammaPoisson(counts []float64) float64 {
	logGamma := func(x float64) float64 {
		value, _ := math.Lgamma(x)
		return value
	}
	shape, logProbability := 2., 0.
	for _, count := range counts {
		shape, logProbability = shape+count, logProbability-logGamma(count+1)
	}
	return logProbability + logGamma(shape) - shape*math.Log(1+float64(len(counts)))
}
