package pairchain_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/csmc/pairchain"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
)

// What the sampler draws, less what the chain expects at the same particles, has mean zero.
func TestChainDescribesTheSampler(t *testing.T) {
	const steps, particles = 3, 3
	checks := modeltest.NewChecks(t)
	for _, options := range []csmc.ForwardOptions{
		{Particles: particles, Lanes: 8, Parent: csmc.Keep, Resampling: smc.Multinomial},
		{Particles: particles, Lanes: 1, Parent: csmc.Sample, Resampling: smc.Systematic},
	} {
		model := modeltest.NewLinearGaussian(steps, options.Parent == csmc.Sample)
		forward, err := csmc.NewForward(model, options)
		modeltest.OK(t, err)
		lanes, drawReference := options.Lanes, model.PosteriorSampler()
		reference, output, rng := forward.NewPath(), forward.NewPath(), random.NewLanes(lanes, random.Key{Seed: 1})
		for _, rule := range csmc.Builtins() {
			backward, err := forward.NewBackward(rule, csmc.FromReference)
			modeltest.OK(t, err)
			var updates, jumps []float64
			for range modeltest.Draws(3000) / lanes {
				drawReference(reference, rng)
				modeltest.OK(t, forward.Run(t.Context(), reference, rng))
				modeltest.OK(t, backward.Run(output, rng))
				for lane := range lanes {
					chain, err := pairchain.At(forward, lane, rule)
					modeltest.OK(t, err)
					x, jump := make([]float64, particles), output.Column(0)[lane]-reference.Column(0)[lane]
					for i := range x {
						x[i] = forward.States[0].Column(0)[i*lanes+lane]
					}
					updates = append(updates, float64(min(backward.Slots[lane]^forward.Slots[lane], 1))-chain.Marginal(0).UpdateRate())
					jumps = append(jumps, jump*jump-chain.Marginal(0).SquaredJump(x))
				}
			}
			checks.Mean(fmt.Sprint("updates of ", rule, options), updates, 0)
			checks.Mean(fmt.Sprint("jumps of ", rule, options), jumps, 0)
		}
	}
}

func TestOtherPassesAreRefused(t *testing.T) {
	for guided, options := range map[bool]csmc.ForwardOptions{
		false: {Particles: 2, Resampling: smc.Stratified},
		true:  {Particles: 2, Parent: csmc.Force},
	} {
		forward, err := csmc.NewForward(modeltest.NewLinearGaussian(3, guided), options)
		modeltest.OK(t, err)
		modeltest.OK(t, forward.Run(t.Context(), forward.NewPath(), random.New(1)))
		if _, err := pairchain.At(forward, 0, csmc.CMBS); !errors.Is(err, csmc.ErrBiased) {
			t.Errorf("after %+v the error is %v", options, err)
		}
	}
}

// With two particles of equal weight, backward sampling moves half the time.
// The coupled rule always does.
func Example() {
	even := []float64{0.5, 0.5}
	for _, rule := range []csmc.Builtin{csmc.BS, csmc.MBS, csmc.CMBS} {
		chain, _ := pairchain.New(rule, even, [][][]float64{{even, even}, {even, even}})
		fmt.Println(rule, chain.Marginal(0).UpdateRate(), chain.Marginal(1).UpdateRate(), chain.Marginal(2).UpdateRate())
	}
	// Output:
	// bs 0.5 0.5 0.5
	// m-bs 0.75 0.5 1
	// cm-bs 1 1 1
}
