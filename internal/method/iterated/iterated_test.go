package iterated_test

import (
	"math"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/mcmc/panel"
	"github.com/mote/mote/internal/method/iterated"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
)

const rows = 50

// search runs on data that are independent about m with variance 2, so that the estimate is their mean.
func search(t *testing.T, options iterated.Options) (found iterated.Result, mean float64) {
	t.Helper()
	y := random.New(1).Normals(rows)
	model, err := lang.Compile("param m ~ normal(0, 1)\nx[t] ~ normal(m, 1)\nobserve y[t] ~ normal(x[t], 1)", lang.Data{"y": y}, lang.Options{})
	modeltest.OK(t, err)
	found, err = iterated.Run(t.Context(), panel.Of(model), options, random.Key{Seed: 1})
	modeltest.OK(t, err)
	return found, stat.Mean(y, nil)
}

// A pass moves the swarm by about fifteen times its walk, so far starts need their first walk for longer than the schedule keeps it.
// At the farthest, every log potential is below -1e7.
func TestFewPassesReachTheMaximumFromNearAndFar(t *testing.T) {
	for _, start := range []float64{2, 120, 1e4} {
		scale := max(1, start/120)
		found, mean := search(t, iterated.Options{Particles: 500, Passes: 12, Start: []float64{start}, Scales: []float64{scale}})
		near.Check(t, "m", found.X[0], mean, math.Sqrt(2./rows))
	}
}

func TestMemoryDoesNotGrowWithThePasses(t *testing.T) {
	const particles = 2000
	allocated := func(passes int) (bytes, made float64) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		found, _ := search(t, iterated.Options{Particles: particles, Passes: passes, Start: []float64{0}, Scales: []float64{1}})
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc), float64(len(found.Trace))
	}
	allocated(12) // which makes whatever is made once
	few, fewPasses := allocated(12)
	many, manyPasses := allocated(24)
	// Even garbage counts here, and a pass makes less of it than one number for each particle.
	if each := (many - few) / (manyPasses - fewPasses); manyPasses < fewPasses+6 || each > 8*particles {
		t.Errorf("%v passes took %v bytes, and %v took %v", fewPasses, few, manyPasses, many)
	}
}
