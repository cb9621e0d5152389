package smooth_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/smooth"
	"github.com/mote/mote/ssm"
)

func ExampleRun() {
	y := []float64{0.3, 1.2, 1.9, 3.3}
	model := ssm.OneByOne[float64]{
		Times:         len(y),
		First:         func(rng *random.Stream) float64 { return rng.Normal() },
		Next:          func(_ int, previous float64, rng *random.Stream) float64 { return previous + rng.Normal() },
		LogTransition: func(_ int, previous, x float64) float64 { return -(x - previous) * (x - previous) / 2 },
		LogPotential:  func(t int, x float64) float64 { return -(y[t] - x) * (y[t] - x) / 2 },
	}
	result, err := smooth.Run(context.Background(), model, smooth.Options{Sampling: smooth.Sampling{Seed: 1, ESS: 10000}})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%v, converged: %v, %s = %.1f\n", result.Sweep.Rule, result.Verdict.Converged, result.StateNames[0], result.States[0].Mean)
	// Output: cm-bs, converged: true, x = [0.5 1.2 1.9 2.6]
}

func TestMatchesKalman(t *testing.T) {
	for name, c := range map[string]struct {
		guided  bool
		options smooth.Options
	}{
		"defaults":      {},
		"guided":        {guided: true},
		"single chains": {options: smooth.Options{Sampling: smooth.Sampling{Chains: 3}}},
		"padded group":  {options: smooth.Options{Sampling: smooth.Sampling{Chains: 5}, Particles: 2}},
		"tracing":       {options: smooth.Options{Rule: csmc.AT, Resampling: smc.Systematic}},
	} {
		t.Run(name, func(t *testing.T) {
			model := modeltest.NewLinearGaussian(8, c.guided)
			c.options.ESS, c.options.Quantiles = 3000, true
			result, err := smooth.Run(t.Context(), model, c.options)
			modeltest.OK(t, err)
			if !result.Verdict.Converged {
				t.Fatal(result.Verdict)
			}
			x, exact := result.States[0], model.Exact().Smoothed
			for time, mean := range exact.Means(0) {
				// Four standard errors. A square may mix no faster than independent draws,
				// and the 95% quantile, from some 2000 of them, has 2.1 times a mean's error.
				sd := math.Sqrt(exact.Variances(0)[time])
				limit := 4 * sd / math.Sqrt(min(x.ESS[time], float64(result.Chains*result.Draws)))
				if !near.Within(x.Mean[time], mean, limit) || !near.Within(x.SD[time], sd, limit) || !near.Within(x.Q95[time]-mean, 1.645*sd, 4*2.1*sd/math.Sqrt(2000)) {
					t.Errorf("time %d: mean %v, sd %v, q95 %v; want mean %v, sd %v", time, x.Mean[time], x.SD[time], x.Q95[time], mean, sd)
				}
			}
		})
	}
}

func TestThePilotGivesTracingMoreParticles(t *testing.T) {
	particles := func(rule csmc.Rule, shard int) int {
		options := smooth.Options{Rule: rule, Sampling: smooth.Sampling{Draws: 1, Warmup: new(0)}}
		options.Shard.Index, options.Shard.Count = shard, 2
		result, err := smooth.Run(t.Context(), modeltest.NewLinearGaussian(60, false), options)
		modeltest.OK(t, err)
		return result.Sweep.Particles
	}
	sampling, tracing := particles(csmc.CMBS, 0), particles(csmc.FMAT, 0)
	if sampling > 32 || tracing < 4*sampling {
		t.Errorf("%d particles for backward sampling and %d for tracing", sampling, tracing)
	}
	if other := particles(csmc.FMAT, 1); other != tracing {
		t.Errorf("one shard chose %d particles and the other %d", tracing, other)
	}
}

// Ancestor tracing never renews the early times, but they hold nothing to renew.
func TestThePilotIgnoresTimesThatCannotMove(t *testing.T) {
	const times = 200
	model := ssm.OneByOne[[2]float64]{
		Times: times,
		First: func(*random.Stream) [2]float64 { return [2]float64{} },
		Next: func(t int, _ [2]float64, rng *random.Stream) [2]float64 {
			return [2]float64{float64(t/(times-1)) * rng.Normal(), rng.Normal()}
		},
		LogPotential: func(_ int, x [2]float64) float64 { return -x[1] * x[1] },
		Variables:    []ssm.Variable[[2]float64]{{Name: "shown", Of: func(x [2]float64) float64 { return x[0] }}},
	}
	result, err := smooth.Run(t.Context(), model, smooth.Options{Sampling: smooth.Sampling{Chains: 4, ESS: 100}})
	modeltest.OK(t, err)
	if result.Sweep.Particles > 32 || !result.Verdict.Converged {
		t.Errorf("%d particles; %v", result.Sweep.Particles, result.Verdict)
	}
}
