package ssm_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// run filters a model to its end.
func run[S any](model ssm.Model[S]) *smc.Filter[S] {
	filter, err := smc.NewFilter(model, smc.Options{Particles: 50_000, Seed: 1})
	if err == nil {
		err = filter.Finish(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
	return filter
}

// Stochastic volatility: the log variance of returns is an autoregression.
func ExampleOneByOne() {
	returns := []float64{0.3, -0.8, 2.1, -1.7, 0.4}
	const phi, sigma = 0.95, 0.3
	model := ssm.OneByOne[float64]{
		Times: len(returns),
		First: func(rng *random.Stream) float64 { return sigma / math.Sqrt(1-phi*phi) * rng.Normal() },
		Next:  func(_ int, x float64, rng *random.Stream) float64 { return phi*x + sigma*rng.Normal() },
		LogPotential: func(t int, x float64) float64 {
			return distuv.Normal{Sigma: math.Exp(x / 2)}.LogProb(returns[t])
		},
	}
	filter := run(model)
	fmt.Printf("log-likelihood %.1f\n", filter.LogLikelihood(0))
	fmt.Printf("today's volatility %.1f\n", filter.Mean(0, func(x float64) float64 { return math.Exp(x / 2) }))
	// Output:
	// log-likelihood -9.0
	// today's volatility 1.3
}

// A state can be of any type. Here only the position is seen, and only the
// velocity has noise.
func ExampleOneByOne_structState() {
	type cart struct{ position, velocity float64 }
	seen := []float64{0, 2, 4, 6, 8}
	model := ssm.OneByOne[cart]{
		Times: len(seen),
		First: func(rng *random.Stream) cart { return cart{velocity: 5 * rng.Normal()} },
		Next: func(_ int, c cart, rng *random.Stream) cart {
			return cart{c.position + c.velocity, c.velocity + 0.1*rng.Normal()}
		},
		LogPotential: func(t int, c cart) float64 { return distuv.UnitNormal.LogProb(seen[t] - c.position) },
	}
	fmt.Printf("velocity %.1f\n", run(model).Mean(0, func(c cart) float64 { return c.velocity }))
	// Output: velocity 2.0
}
