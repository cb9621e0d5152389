package lang_test

import (
	"context"
	"math"
	"testing"

	"github.com/mote/mote/internal/testutil/kalmantest"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smooth"
)

func TestOrderChangesWithTime(t *testing.T) {
	model, err := lang.Compile(`
		a[1] ~ normal(0, 1)
		b[1] ~ normal(2 * a[1], 1)
		b[t] ~ normal(0.5 * a[t-1], 1)
		a[t] ~ normal(b[t], 1)
		observe w[t] ~ normal(a[t] + b[t], 1.5)`, linearData, lang.Options{})
	modeltest.OK(t, err)
	exact := kalmantest.Model{ // of b and a
		InitialMean: []float64{0, 0}, InitialCov: matrix{{5, 2}, {2, 1}},
		Transition: matrix{{0, 0.5}, {0, 0.5}}, StateCov: matrix{{1, 1}, {1, 2}},
		Observation: matrix{{1, 1}}, ObservationCov: matrix{{2.25}},
	}.Solve(rowsOf("w"))
	agrees(t, modeltest.NewChecks(t), model, exact.LogLikelihood, func(t int) (float64, float64) {
		return exact.Smoothed.Means(0)[t], math.Sqrt(exact.Smoothed.Variances(0)[t])
	})
}

// Each season is a random walk of its own, and the early times share their code.
func TestSeasonalLag(t *testing.T) {
	const period = 5
	y := []float64{0.3, -1, nan, 0.8, 1.5, 0.1, -1.6, 0.4, nan, 2.2, -0.5, -0.9}
	model, err := lang.Compile(`
		s[1:5] ~ normal(0, 1)
		s[t] ~ normal(s[t-5], 0.7)
		observe y[t] ~ normal(s[t], 1)`, lang.Data{"y": y}, lang.Options{})
	modeltest.OK(t, err)
	covariance := func(i, j int) float64 { return ifSame(i%period, j%period, 1+0.49*float64(min(i, j)/period)) }
	exact := seen(y, func(i, j int) float64 { return covariance(i, j) + ifSame(i, j, 1) })
	agrees(t, modeltest.NewChecks(t), model, exact.logLikelihood, func(t int) (float64, float64) {
		return exact.given(covariance(t, t), func(row int) float64 { return covariance(t, row) })
	})
}

func TestVectorsWithLagsAgree(t *testing.T) {
	model, err := lang.Compile(`
		A = [[0.5, 0.2], [-0.3, 0.4]]
		x[1:2] ~ multi_normal([0, 1], [[2, 1], [1, 2]])
		x[t] ~ multi_normal(A * x[t-1] + 0.3 * x[t-2], [[1, 0.5], [0.5, 1]])
		observe y[t] ~ multi_normal(x[t], [[2, -0.8], [-0.8, 1.5]])`, lang.Data{"y1": linearData["y"], "y2": linearData["z"]}, lang.Options{})
	modeltest.OK(t, err)
	exact, err := smooth.Run(context.Background(), model, smooth.Options{Method: smooth.Exact})
	modeltest.OK(t, err)
	agrees(t, modeltest.NewChecks(t), model, exact.LogLikelihood, func(t int) (float64, float64) { return exact.States[0].Mean[t], exact.States[0].SD[t] })
}
