package mote_test

import (
	"context"
	"fmt"
	"math"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/filtering"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// From a model and its data to a forecast.
func Example() {
	ctx, flows := context.Background(), []float64{1120, 1160, 963, 1210, 1160, 1160, 813, 1230, 1370, 1140}
	model, err := lang.Compile(`
		param drift ~ half_normal(100)
		level[1] ~ normal(1000, 500)
		level[t] ~ normal(level[t-1], drift)
		observe y[t] ~ normal(level[t], 120)`, lang.Data{"y": flows}, lang.Options{})
	check(err)
	fitted, err := fit.Run(ctx, model, fit.Options{Sampling: fit.Sampling{Seed: 1}})
	check(err)
	ahead, err := forecast.Run(ctx, model, forecast.AfterSampling(&fitted.Posterior), forecast.Options{Steps: 10})
	check(err)
	fmt.Printf("%s, converged: %v; the next flow may exceed 1300: %v\n", fitted.Method, fitted.Verdict.Converged, ahead.Observations[0].Q95[0] > 1300)
	// Output: exact, converged: true; the next flow may exceed 1300: true
}

// A stream that is saved and restored goes on as if it had never stopped.
func Example_savedStream() {
	const text = `
		param drift ~ half_normal(100)
		level[1] ~ normal(1000, 500)
		level[t] ~ normal(level[t-1], drift)
		observe y[t] ~ normal(level[t], 120)`
	model, err := lang.CompileFeed(text, lang.Options{Set: map[string]float64{"drift": 38}})
	check(err)
	stream, err := filtering.NewStream(model, filtering.Options{Seed: 1})
	check(err)
	estimate, err := stream.Next(1120) // a value for each of model.Columns()
	check(err)
	fmt.Printf("%.0f\n", estimate.States[0].Mean)
	saved, err := stream.MarshalBinary()
	check(err)

	model, err = lang.CompileFeed(text, lang.Options{Set: map[string]float64{"drift": 38}})
	check(err)
	resumed, err := filtering.NewStream(model, filtering.Options{Seed: 1})
	check(err)
	// Later, on a new stream of the same model and options:
	err = resumed.UnmarshalBinary(saved)
	check(err)
	estimate, err = resumed.Next(1160)
	check(err)
	fmt.Printf("%.0f\n", estimate.States[0].Mean)
	// Output:
	// 1113
	// 1137
}

// A random walk in noise, whose particles are drawn towards each observation.
// The exact log-likelihood is -2.79.
func Example_guidedFilter() {
	y, noise := []float64{0.5, 0.9}, dist.Normal{SD: 1}
	model := ssm.OneByOne[float64]{
		Times: len(y), First: noise.Draw, LogFirst: noise.LogDensity,
		Next:          func(_ int, previous float64, rng *random.Stream) float64 { return previous + noise.Draw(rng) },
		LogTransition: func(_ int, previous, x float64) float64 { return noise.LogDensity(x - previous) },
		LogPotential:  func(t int, x float64) float64 { return noise.LogDensity(y[t] - x) },
	}
	model.Proposal = &ssm.Proposal[float64]{
		First:    func(rng *random.Stream) float64 { return y[0] + rng.Normal() },
		LogFirst: func(x float64) float64 { return dist.Normal{Mean: y[0], SD: 1}.LogDensity(x) },
		Next:     func(t int, previous float64, rng *random.Stream) float64 { return (previous+y[t])/2 + rng.Normal() },
		LogNext: func(t int, previous, x float64) float64 {
			return dist.Normal{Mean: (previous + y[t]) / 2, SD: 1}.LogDensity(x)
		},
	}
	filtered, err := filtering.Run(context.Background(), model, filtering.Options{Seed: 1})
	check(err)
	fmt.Printf("%.1f\n", filtered.LogLikelihood)
	// Output: -2.8
}

// One particle's move and weight, with the distributions of the language. A count
// of 0 has the log density -exp(x).
func Example_distributions() {
	rng, previous, y := random.New(1), 1.0, 0.0
	x := dist.Normal{Mean: previous, SD: 0.5}.Draw(rng)
	logWeight := dist.PoissonLog{LogMean: x}.LogDensity(y)
	fmt.Printf("%.3f\n", logWeight/math.Exp(x))
	// Output: -1.000
}
