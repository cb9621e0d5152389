package fit_test

import (
	"math"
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
