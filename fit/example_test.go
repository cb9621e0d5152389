package fit_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

var counts = []float64{5, 3, 0, 2, 0, 3, 2, 3, 6, 1, 2, 1, 2, 1, 3, 3, 3, 5, 2, 4, 4, 0, 2, 3, 7, 12, 3, 10, 9, 2}

func ExampleRun() {
	model, err := lang.Compile(`
		param sigma ~ gamma(4, 8)
		x[1] ~ normal(1, 1)
		x[t] ~ normal(x[t-1], sigma)
		observe y[t] ~ poisson_log(x[t])`, lang.Data{"y": counts}, lang.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := fit.Run(context.Background(), model, fit.Options{Sampling: fit.Sampling{Seed: 1}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s is about %.1f; converged: %v\n", result.Method, result.ParameterNames[0], result.Parameters[0].Mean, result.Verdict.Converged)
	// Output: joint: sigma is about 0.4; converged: true
}

// A model written in Go gets particle Gibbs if it gives the densities of its states.
func ExampleRun_goModel() {
	first := dist.Normal{Mean: 1, SD: 1}
	model := ssm.Unknown[float64]{
		Parameters: []ssm.Parameter{{Name: "sigma", Prior: dist.Gamma{Shape: 4, Rate: 8}}},
		Given: func(values []float64) ssm.OneByOne[float64] {
			step := dist.Normal{SD: values[0]}
			return ssm.OneByOne[float64]{
				Times: len(counts), First: first.Draw, LogFirst: first.LogDensity,
				Next:          func(_ int, x float64, rng *random.Stream) float64 { return x + step.Draw(rng) },
				LogTransition: func(_ int, x, next float64) float64 { return step.LogDensity(next - x) },
				LogPotential:  func(t int, x float64) float64 { return dist.Poisson{Mean: math.Exp(x)}.LogDensity(counts[t]) },
			}
		},
	}
	result, err := fit.Run(context.Background(), model, fit.Options{Sampling: fit.Sampling{Seed: 1, Chains: 8, Draws: 500}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: sigma is about %.1f\n", result.Method, result.Parameters[0].Mean)
	// Output: pgibbs: sigma is about 0.4
}
