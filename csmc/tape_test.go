package csmc_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// stepByStep hides from a sweep that a batch is Steady.
type stepByStep struct {
	ssm.Batch[float64]
	ssm.TransitionDensity[float64]
}

// watched counts the tapes that are recorded.
type watched struct {
	stepByStep
	propagate.Steady
	tapes int
}

func (w *watched) Record(tape *kernel.Tape) {
	if w.Steady.Record(tape); tape != nil {
		w.tapes++
	}
}

const twoStates = `
param s ~ half_normal(1)
x[1] ~ normal(0, 1)
z[1] ~ normal(0, 1)
x[t] ~ normal(0.8 * x[t-1] + cos(t), s)
z[t] ~ logistic(0.5 * z[t-1] + 0.1 * x[t-1]^2, 1)
observe y[t] ~ normal(x[t] + z[t], 1)`

// Its backward weights are often all zero, and a chain with s > 1 comes to a negative scale.
const boundedSteps = `
param s ~ half_normal(1)
x[1] ~ uniform(-1, 1)
x[t] ~ uniform(x[t-1] - 0.5, x[t-1] + 0.5)
observe y[t] ~ normal(x[t], 40 - s * t)`

func TestPlayedSweepsEqualThoseMadeStepByStep(t *testing.T) {
	var kinds []csmc.Options
	for _, rule := range []csmc.Rule{csmc.AT, csmc.FMAT, csmc.BS, csmc.FMBS, csmc.MBS, csmc.CMBS} {
		for _, scheme := range []smc.Resampling{smc.Multinomial, smc.Stratified, smc.Systematic} {
			for _, parent := range []csmc.Kernel{csmc.Keep, csmc.Sample, csmc.Force} {
				kinds = append(kinds, csmc.Options{Particles: 2 + len(kinds)%19, Lanes: 8 << (len(kinds) % 2), Resampling: scheme, Parent: parent, Rule: rule})
			}
		}
		for _, particles := range []int{2, 16, 21, 64} {
			kinds = append(kinds, csmc.Options{Particles: particles, Lanes: 1, Rule: rule})
		}
	}
	kernel.EachTier(func(tier kernel.Tier) {
		for name, text := range map[string]string{"two states": twoStates, "bounded steps": boundedSteps} {
			t.Run(fmt.Sprint(name, "/", tier), func(t *testing.T) { comparePlayed(t, text, 37, kinds) })
		}
	})
	// These times outgrow the cache, and the window of the model's tables.
	t.Run("long", func(t *testing.T) {
		comparePlayed(t, twoStates, 30_000, []csmc.Options{{Particles: 2, Lanes: 8}, {Particles: 9, Lanes: 1}})
	})
}

func comparePlayed(t *testing.T, text string, steps int, kinds []csmc.Options) {
	y := slices.Clone(random.New(1).Normals(steps))
	y[5] = math.NaN()
	model, err := lang.Compile(text, lang.Data{"y": y}, lang.Options{Proposal: lang.Bootstrap})
	if err != nil {
		t.Fatal(err)
	}
	played := 0
	for _, options := range kinds {
		own, other := model.Batch(options.Lanes), model.Batch(options.Lanes)
		steady := &watched{stepByStep: stepByStep{own, own.(ssm.TransitionDensity[float64])}, Steady: own.(propagate.Steady)}
		fast, err := csmc.NewChain(ssm.WithBatch(model, steady), options)
		if err != nil {
			continue // a biased combination
		}
		slow, err := csmc.NewChain(ssm.WithBatch(model, stepByStep{other, other.(ssm.TransitionDensity[float64])}), options)
		if err != nil {
			t.Fatal(err)
		}
		for sweep := range uint64(4) {
			s := slices.Repeat([]float64{0.4 + 0.1*float64(sweep)}, options.Lanes)
			s[len(s)/2] *= 2
			own.(ssm.Parametric).SetParameters(s)
			other.(ssm.Parametric).SetParameters(s)
			key := random.Key{Block: sweep}
			if got, want := fast.Sweep(t.Context(), key), slow.Sweep(t.Context(), key); (got == nil) != (want == nil) {
				t.Fatalf("%+v: sweep %d ends with %v, and step by step with %v", options, sweep, got, want)
			}
			for c := range model.Shape().Columns {
				if !slices.Equal(fast.Path().Column(c), slow.Path().Column(c)) {
					t.Fatalf("%+v: sweep %d gives another path", options, sweep)
				}
			}
		}
		if steady.tapes == 2 {
			played++
		}
	}
	if played <= len(kinds)/2 {
		t.Errorf("only %d of %d kinds of sweep were played", played, len(kinds))
	}
}
