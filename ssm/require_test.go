package ssm_test

import (
	"fmt"
	"testing"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// misspelt means to have a transition density, but its Join has a parameter too few.
type misspelt struct{ ssm.Batch[float64] }

func (misspelt) Join(_ int, _, _ ssm.States[float64], _ []float64) {}

func blindWalk() ssm.OneByOne[float64] {
	return ssm.OneByOne[float64]{
		Times:        10,
		First:        func(rng *random.Stream) float64 { return rng.Normal() },
		Next:         func(_ int, x float64, rng *random.Stream) float64 { return x + rng.Normal() },
		LogPotential: func(_ int, x float64) float64 { return -x * x / 2 },
	}
}

func ExampleRequire() {
	model := blindWalk()
	fmt.Println(ssm.Require(model, ssm.HasTransitionDensity))

	model.LogTransition = func(_ int, from, to float64) float64 { return -(to - from) * (to - from) / 2 }
	fmt.Printf("%q\n", ssm.Abilities(model))
	// Output:
	// the model lacks a transition density, which takes a Batch that is a TransitionDensity, or a OneByOne with LogTransition
	// ["a transition density" "named variables" "validation"]
}

func TestRequireFindsWhatSamplersWouldMiss(t *testing.T) {
	walk := blindWalk()
	mistyped := ssm.WithBatch(walk, ssm.Batch[float64](misspelt{walk.Batch(1)}))
	if ssm.Require(mistyped, ssm.HasTransitionDensity) == nil {
		t.Error("a Join of the wrong type counts")
	}
	// A OneByOne's batch has these methods whether or not its fields are set.
	for _, ability := range []ssm.Ability{ssm.HasLookAhead, ssm.HasPredictions, ssm.HasParameters, "flight"} {
		if ssm.Require(walk, ability) == nil {
			t.Errorf("a plain walk has %s", ability)
		}
	}
	walk.LogLookAhead = func(int, float64) float64 { return 0 }
	unknown := ssm.Unknown[float64]{
		Parameters: []ssm.Parameter{{Name: "a", Prior: dist.Normal{SD: 1}}},
		Given:      func([]float64) ssm.OneByOne[float64] { return walk },
	}
	if err := ssm.Require(unknown, ssm.HasLookAhead, ssm.HasParameters); err != nil {
		t.Error(err)
	}
	if ssm.Require(ssm.Unknown[float64]{}) == nil || ssm.Abilities(ssm.Unknown[float64]{}) != nil {
		t.Error("a model that is not valid passes")
	}
}
