package smc_test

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

// randomWalk has unit steps, and is seen through unit noise.
func randomWalk(y ...float64) ssm.Model[float64] {
	return ssm.OneByOne[float64]{
		Times:        len(y),
		First:        (*random.Stream).Normal,
		Next:         func(_ int, x float64, rng *random.Stream) float64 { return x + rng.Normal() },
		LogPotential: func(t int, x float64) float64 { return distuv.UnitNormal.LogProb(y[t] - x) },
	}
}

// A filter can be read after each step. The exact means are 0.5, 1.4 and 3.
func ExampleFilter_Step() {
	model := randomWalk(1, 2, 4)
	filter, err := smc.NewFilter(model, smc.Options{Particles: 100_000, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	for range model.Steps() {
		if err := filter.Step(); err != nil {
			log.Fatal(err)
		}
		mean := filter.Mean(0, func(x float64) float64 { return x })
		fmt.Printf("mean %.1f, resampled %t\n", mean, filter.Report(0).Resampled)
	}
	// Output:
	// mean 0.5, resampled false
	// mean 1.4, resampled false
	// mean 3.0, resampled true
}

// The targets need not be a filter's. These are a standard normal cut off below
// 1, 2, 3 and then 4, so the last one's constant is P(X > 4) = 3.17e-05.
func Example_sequenceOfTargets() {
	targets := ssm.OneByOne[float64]{
		Times: 4,
		First: (*random.Stream).Normal,
		// Metropolis moves that leave the previous target, X > t, invariant.
		Next: func(t int, x float64, rng *random.Stream) float64 {
			for range 5 {
				if proposal := 0.9*x + math.Sqrt(1-0.9*0.9)*rng.Normal(); proposal > float64(t) {
					x = proposal
				}
			}
			return x
		},
		// The ratio of this target to the previous one.
		LogPotential: func(t int, x float64) float64 {
			if x > float64(t+1) {
				return 0
			}
			return math.Inf(-1)
		},
	}
	filter, err := smc.NewFilter(targets, smc.Options{Particles: 200_000, Seed: 1})
	if err == nil {
		err = filter.Finish(context.Background())
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0e\n", math.Exp(filter.LogLikelihood(0)))
	// Output: 3e-05
}

// A scheme of one's own: systematic resampling, from the last particle to the
// first. The exact log-likelihood is -6.04.
func ExampleScheme() {
	backwards := func(weights []float64, rng *random.Stream, ancestors []int) {
		n, i := float64(len(ancestors)), len(weights)
		owed := -rng.Uniform() // the children due to the particles passed so far
		for j := range ancestors {
			for ; owed <= 0 && i > 0; owed += n * weights[i] {
				i--
			}
			ancestors[j], owed = i, owed-1
		}
	}
	options := smc.Options{Particles: 100_000, Scheme: backwards, Trigger: smc.WhenESSBelow(1)}
	filter, err := smc.NewFilter(randomWalk(1, 2, 4), options)
	if err != nil {
		log.Fatal(err)
	}
	err = filter.Finish(context.Background())
	fmt.Printf("%.1f %v\n", filter.LogLikelihood(0), err)
	// Output: -6.0 <nil>
}
