package lang_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// The density on the free scale must integrate to one, and give the draws' mean.
func TestPriorsOnTheFreeScale(t *testing.T) {
	checks := modeltest.NewChecks(t)
	inLanguage := func(law string) func(int) ssm.Prior {
		return compile(t, "param a ~ "+law+"\nobserve w[t] ~ normal(a, 1)", lang.Options{}).Prior
	}
	for name, c := range map[string]struct {
		prior func(lanes int) ssm.Prior
		mean  float64
	}{
		"normal":    {inLanguage("normal(1, 2)"), 1},
		"gamma":     {inLanguage("gamma(3, 2)"), 1.5},
		"uniform":   {inLanguage("uniform(-1, 5)"), 2},
		"truncated": {inLanguage("normal(0, 1) T[, 0]"), -math.Sqrt(2 / math.Pi)},
		"Go beta": {func(lanes int) ssm.Prior {
			return ssm.Independent([]ssm.Parameter{{Name: "a", Prior: dist.Beta{Alpha: 2, Beta: 6}}}, lanes)
		}, 0.25},
	} {
		for _, lanes := range []int{1, 8} {
			prior, rng := c.prior(lanes), random.NewLanes(lanes, random.Key{Seed: 6})
			free, back, values, logs := make([]float64, lanes), make([]float64, lanes), make([]float64, lanes), make([]float64, lanes)
			const step = 1. / 64
			mass, mean := 0., 0.
			for u := -30 + step/2; u < 30; u += step {
				free[lanes-1] = u
				prior.Constrain(values, logs, free)
				mass += step * math.Exp(logs[lanes-1])
				mean += step * math.Exp(logs[lanes-1]) * values[lanes-1]
				if prior.Free(back, values); math.Abs(u) < 10 && !near.Within(back[lanes-1], u, 1e-9) {
					t.Fatalf("%s: %v comes back as %v", name, u, back[lanes-1])
				}
			}
			if !(near.Within(mass, 1, 1e-9) && near.Within(mean, c.mean, 1e-9)) {
				t.Errorf("%s: the mass is %v and the mean %v", name, mass, mean)
			}
			var draws []float64
			for len(draws) < 20_000 {
				prior.Draw(free, rng)
				prior.Constrain(values, logs, free)
				draws = append(draws, values...)
			}
			checks.Mean(fmt.Sprint(name, lanes), draws, c.mean)
		}
	}
}

func TestPathDensity(t *testing.T) {
	model := compile(t, "param s ~ half_normal(1)\nx[1] ~ normal(0, 1)\nx[t] ~ normal(x[t-1], s)\nobserve y[t] ~ normal(x[t], 2)", lang.Options{})
	inGo := ssm.Unknown[float64]{
		Parameters: []ssm.Parameter{{Name: "s", Prior: dist.HalfNormal{SD: 1}}},
		Given: func(values []float64) ssm.OneByOne[float64] {
			return ssm.OneByOne[float64]{
				LogFirst:      func(x float64) float64 { return modeltest.LogNormal(x, 0, 1) },
				LogTransition: func(_ int, previous, x float64) float64 { return modeltest.LogNormal(x, previous, values[0]) },
				LogPotential: func(t int, x float64) float64 {
					if y := linearData["y"][t]; !math.IsNaN(y) {
						return modeltest.LogNormal(y, x, 2)
					}
					return 0
				},
			}
		},
	}
	for _, lanes := range []int{1, 16} {
		rng := random.New(7)
		path := ssm.NewStates[float64](1, model.Steps()*lanes)
		copy(path.Column(0), rng.Normals(path.Len()))
		parameters, densities := rng.Uniforms(lanes), [2][]float64{}
		for k, batch := range []ssm.Batch[float64]{model.Batch(lanes), inGo.Batch(lanes)} {
			setParameters(batch, parameters...)
			densities[k] = make([]float64, lanes)
			batch.(ssm.PathDensity[float64]).LogDensity(densities[k], path)
		}
		for lane, got := range densities[0] {
			if want := densities[1][lane]; !near.Within(got/want, 1, 1e-12) {
				t.Errorf("lane %d of %d: %v in the language, %v in Go", lane, lanes, got, want)
			}
		}
	}
}
