package ascent_test

import (
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/mcmc/ledger"
	"github.com/mote/mote/internal/method/ascent"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
)

// regression returns the log-likelihood of a linear regression with errors of sd 1, a part for each row, and its exact quadratic.
// The data's own errors have that sd, and if lone, only the first row informs the last coefficient.
func regression(t *testing.T, sd float64, lone bool) (parts func(x []float64) []float64, exact ascent.Quadratic) {
	const rows, d = 200, 4
	rng, covariates, y := random.New(1), make([][]float64, rows), make([]float64, rows)
	for i := range y {
		z := rng.Normals(d)
		covariates[i] = []float64{1, z[0], z[0] + z[1]/2, z[2]}
		if lone {
			covariates[i][d-1] = max(float64(5-5*i), 0)
		}
		y[i] = sd * rng.Normal()
	}
	parts = func(x []float64) (terms []float64) {
		for i, row := range covariates {
			terms = append(terms, -math.Pow(y[i]-floats.Dot(row, x), 2)/2)
		}
		return terms
	}
	o, scales := objective(func(x []float64, _ random.Key) []float64 { return parts(x) }), []float64{1, 1, 1, 1}
	summit, err := ascent.Climb(t.Context(), o, make([]float64, d), scales)
	modeltest.OK(t, err)
	exact, err = ascent.Curvature(t.Context(), o, summit.X, scales)
	modeltest.OK(t, err)
	return parts, exact
}

func objective(parts func(x []float64, key random.Key) []float64) ascent.Objective {
	return ascent.Objective{{
		Rows:  ascent.Rows(4),
		Parts: func(_ context.Context, x []float64, key random.Key) ([]float64, error) { return parts(x, key), nil },
		Evaluate: func(_ context.Context, points [][]float64, key random.Key) (heights []float64, _ error) {
			for _, x := range points {
				key.Part++
				heights = append(heights, floats.Sum(parts(x, key)))
			}
			return heights, nil
		},
	}}
}

// The outer product is the information only in the first three cases. In the others it is nine times that, or has no share for one coefficient.
func TestFewNoisyValuesGiveTheMaximumAndItsCurvature(t *testing.T) {
	const noise, trials = 1.5, 20
	for name, c := range map[string]struct {
		sd, lost, narrowed float64
		lone               bool
	}{
		"a right model": {sd: 1}, "filters that get lost": {sd: 1, lost: 0.05}, "a guess that is far too narrow": {sd: 1, narrowed: 0.95},
		"a wrong model": {sd: 3}, "a lone row": {sd: 1, lone: true},
	} {
		parts, exact := regression(t, c.sd, c.lone)
		o := objective(func(x []float64, key random.Key) []float64 {
			rng, terms := random.NewLanes(1, key), parts(x)
			floats.AddScaled(terms, noise/math.Sqrt(float64(len(terms))), rng.Normals(len(terms)))
			if rng.Uniform() < c.lost {
				terms[7] -= 40
			}
			return terms
		})
		var losses []float64
		logRatios := make([][]float64, len(exact.Centre))
		for seed := range uint64(trials) {
			l := ledger.New(t.Context(), sampling.Options{Seed: seed, Threads: 1})
			guess := ascent.Diagonal([]float64{0.3, -0.3, 0, 0.05}, []float64{0.07, 0.07, 0.07, 0.1 * (1 - c.narrowed)})
			found, err := ascent.Polish(l, o, guess, ascent.PolishOptions{Noise: noise, Scales: []float64{1, 1, 1, 1}})
			modeltest.OK(t, err)
			if !found.Settled {
				t.Errorf("%s: seed %d did not settle", name, seed)
			}
			losses = append(losses, exact.Fall(found.Centre))
			for k := range logRatios {
				logRatios[k] = append(logRatios[k], math.Log(found.SD(k)/exact.SD(k)))
			}
		}
		// Polish aims at a quarter of a standard error in each of four coefficients, and at a sixth of each standard error.
		const loss, doubt = 4 * 0.25 * 0.25 / 2, 1. / 6
		near.Check(t, name+": the loss", stat.Mean(losses, nil), 0, loss*(1+3*math.Sqrt(0.5/trials)))
		for _, logs := range logRatios {
			near.Check(t, name+": the error of a standard error", floats.Norm(logs, 2)/math.Sqrt(trials), 0, doubt*(1+3*math.Sqrt(0.5/trials)))
		}
	}
}
