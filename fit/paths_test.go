package fit_test

import (
	"math"
	"strings"
	"testing"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
)

// The first rows capture every filter, but the later ones have all the mass. The parameter has data of its own.
func TestFitsStartFromThePathsHeaviestMode(t *testing.T) {
	y, lattice := modeltest.LevelShift(8, 14)
	_, _, want := lattice.Solve()
	text := "param mu ~ normal(0, 1)\n" + modeltest.LevelShiftText + "observe z[t] ~ normal(mu, 1)"
	model, err := lang.Compile(text, lang.Data{"y": y, "z": make([]float64, len(y))}, lang.Options{})
	modeltest.OK(t, err)
	for _, options := range []fit.Options{{Method: fit.Joint}, {Method: fit.PGibbs, Particles: 16}} {
		options.Draws = 100
		result, err := fit.Run(t.Context(), model, options)
		modeltest.OK(t, err)
		near.Check(t, string(options.Method), result.States[0].Mean[21], want.Mean[21], 4*want.SD[21]/math.Sqrt(float64(result.Chains)))
	}
}

func TestParticleGibbsInBlocksMatchesTheExactLikelihood(t *testing.T) {
	const text = `
param phi ~ uniform(0, 0.9)
param s ~ gamma(8, 10)
x[1, 1:4] ~ normal(0, 1)
x[t] ~ normal(phi * x[t-1] + 0.2 * mean(x[t-1]), s)
observe y[t] ~ normal(x[t, 1] + x[t, 2], 1)
observe z[t] ~ normal(x[t, 3] - x[t, 4], 1)`
	data := lang.Data{"y": {0.8, math.NaN(), 2.1, 3.2, 1.4, 3}, "z": {-1, 0.5, 0.1, 2, 1, 0.3}}
	model, err := lang.Compile(text, data, lang.Options{})
	modeltest.OK(t, err)
	sampling := fit.Sampling{ESS: 3000}
	exact, err := fit.Run(t.Context(), model, fit.Options{Method: fit.Exact, Sampling: sampling})
	modeltest.OK(t, err)
	got, err := fit.Run(t.Context(), model, fit.Options{Method: fit.PGibbs, Sampling: sampling})
	modeltest.OK(t, err)
	if !strings.Contains(strings.Join(got.Reasons, " "), "one at a time") {
		t.Fatal(got.Reasons)
	}
	for k, want := range exact.Parameters {
		limit := 4 * math.Hypot(float64(want.MCSE), float64(got.Parameters[k].MCSE))
		near.Check(t, "the mean of "+got.ParameterNames[k], float64(got.Parameters[k].Mean), float64(want.Mean), limit)
		near.Check(t, "its sd", float64(got.Parameters[k].SD), float64(want.SD), limit)
	}
}
