package fit

import (
	"testing"

	"github.com/mote/mote/internal/method/population/likelihood"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
)

// SMC2 asks for a plain maker and a smaller, steered one before it uses either.
func TestAPathMakerKeepsItsParticles(t *testing.T) {
	model, paths := modeltest.NewLinearGaussian(5, false), filterPaths[float64](smc.Options{})
	maker := paths(model, 64)
	estimate := func() (logs [likelihood.Lanes]float64) {
		filter, err := maker.New()
		modeltest.OK(t, err)
		modeltest.OK(t, filter.Evaluate(t.Context(), logs[:], nil, random.Key{Seed: 1}))
		return logs
	}
	before := estimate()
	paths(model, 16)
	if after := estimate(); after != before {
		t.Errorf("another maker changed the estimates from %v to %v", before, after)
	}
}
