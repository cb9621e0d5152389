package density_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
)

// Paths of the regimes are drawn by enumeration, and must have the same law after one sweep.
func TestASweepLeavesTheLawOfTheRegimesAsItIs(t *testing.T) {
	const steps, paths = 6, 1 << 6
	model, err := lang.Compile(`
		s[1] ~ bernoulli(0.4)
		s[t] ~ bernoulli(s[t-1] ? 0.7 : 0.3)
		c[1:2] ~ normal(s[t], 1)
		c[t] ~ normal((1 - s[t]) * c[t-1] - 0.4 * c[t-2] + s[t], 0.3)
		level[1] ~ normal(0, 2)
		level[t] ~ normal(level[t-1], s[t] ? 2 : 0.1)
		observe y[t] ~ normal(level[t] + c[t], 0)`, lang.Data{"y": {0.2, 0.5, missing, 1.3, 0.9, 1.1}}, lang.Options{})
	modeltest.OK(t, err)
	posterior, err := model.Switching()
	modeltest.OK(t, err)
	density, path := posterior.New(), whiten.Path{bylane.Table(steps, lanes)}
	put := func(lane, code int) {
		for time := range steps {
			path[0][time*lanes+lane] = float64(code >> time & 1)
		}
	}
	weights := make([]float64, paths)
	density.Hold(path)
	for first := 0; first < paths; first += lanes {
		for lane := range lanes {
			put(lane, first+lane)
		}
		density.Evaluate(nil, weights[first:][:lanes], nil)
	}
	for code, logWeight := range weights {
		weights[code] = math.Exp(logWeight)
	}
	sums := floats.CumSum(make([]float64, paths), weights)

	rng, counts, changed := random.NewLanes(lanes, random.Key{Seed: 1}), make([]float64, paths), 0
	for range modeltest.Draws(5000) {
		var before [lanes]int
		for lane, u := range rng.Uniforms(lanes) {
			before[lane], _ = slices.BinarySearch(sums, u*sums[paths-1])
			put(lane, before[lane])
		}
		swept := density.Sweep(nil, path, rng)[0]
		for lane := range lanes {
			code := 0
			for time := range steps {
				code |= int(swept[time*lanes+lane]) << time
			}
			if counts[code]++; code != before[lane] {
				changed++
			}
		}
	}
	modeltest.NewChecks(t).Fit("the paths after a sweep", counts, weights)
	if share := float64(changed) / floats.Sum(counts); share < 0.5 {
		t.Errorf("only %.2f of the paths changed", share)
	}
}
