package csmc_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// randomWalk has unit steps, and is seen through unit noise.
func randomWalk(y ...float64) ssm.Model[float64] {
	logNormal := func(z float64) float64 { return -z * z / 2 }
	return ssm.OneByOne[float64]{
		Times:         len(y),
		First:         (*random.Stream).Normal,
		Next:          func(_ int, x float64, rng *random.Stream) float64 { return x + rng.Normal() },
		LogTransition: func(_ int, previous, x float64) float64 { return logNormal(x - previous) },
		LogPotential:  func(t int, x float64) float64 { return logNormal(y[t] - x) },
	}
}

// A chain of four particles samples the posterior of whole paths. The exact
// means are 1, 2 and 3.
func ExampleChain() {
	ctx := context.Background()
	chain, err := csmc.NewChain(randomWalk(1, 2, 4), csmc.Options{Particles: 4})
	if err != nil {
		log.Fatal(err)
	}
	if err := chain.Start(ctx, random.Key{Seed: 1}); err != nil {
		log.Fatal(err)
	}
	const sweeps = 50_000
	var means [3]float64
	for sweep := range uint64(sweeps) {
		if err := chain.Sweep(ctx, random.Key{Seed: 1, Block: 1 + sweep}); err != nil {
			log.Fatal(err)
		}
		for t, x := range chain.Path().Column(0) {
			means[t] += x / sweeps
		}
	}
	fmt.Printf("%v: %.1f\n", chain.Options().Rule, means)
	// Output: cm-bs: [1.0 2.0 3.0]
}

// Two rules follow the same forward passes, which compares them with little
// noise: how often does each move the first state?
func ExampleForward_NewBackward() {
	forward, err := csmc.NewForward(randomWalk(1, 2, 4), csmc.ForwardOptions{Particles: 2})
	if err != nil {
		log.Fatal(err)
	}
	reference, out := forward.NewPath(), forward.NewPath()
	copy(reference.Column(0), []float64{1, 2, 3})
	for _, rule := range []csmc.Rule{csmc.BS, csmc.CMBS} {
		backward, err := forward.NewBackward(rule, csmc.FromReference)
		if err != nil {
			log.Fatal(err)
		}
		const passes = 20_000
		moves, forwardRNG, backwardRNG := 0., random.New(1), random.New(2)
		for range passes {
			if err := forward.Run(context.Background(), reference, forwardRNG); err != nil {
				log.Fatal(err)
			}
			if err := backward.Run(out, backwardRNG); err != nil {
				log.Fatal(err)
			}
			if backward.Slots[0] != forward.Slots[0] {
				moves++
			}
		}
		fmt.Printf("%v: %.2f\n", rule, moves/passes)
	}
	// Output:
	// bs: 0.20
	// cm-bs: 0.33
}

// A combination that would be biased is refused. Left to choose the parent, the
// chain makes it valid.
func ExampleNewChain() {
	options := csmc.Options{Particles: 4, Rule: csmc.CMBS, Resampling: smc.Systematic, Parent: csmc.Keep}
	_, err := csmc.NewChain(randomWalk(1, 2, 4), options)
	fmt.Println(errors.Is(err, csmc.ErrBiased))

	options.Parent = nil
	chain, err := csmc.NewChain(randomWalk(1, 2, 4), options)
	fmt.Println(chain.Options().Parent == csmc.Sample, err)
	// Output:
	// true
	// true <nil>
}
