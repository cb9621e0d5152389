package csmc

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// The power of these tests. With n sweeps, a matrix whose rows are off by d in
// total variation adds at least 4 n d^2 to the chi-square, and far more if the
// error falls on rare paths, as the known biases do. About 95 is needed to fail
// nine times in ten. At worst, one kind of sweep therefore shows d = 0.02 on one
// lane and 0.014 on eight; pooled over the 10 to 24 forward passes that share a
// backward pass, 0.006 and 0.004; with MOTE_LONG_TESTS, 0.0014 and 0.001.
func sweepsFor(lanes int) int {
	if lanes == 1 {
		return modeltest.Draws(64_000)
	}
	return modeltest.Draws(128_000)
}

// caught is a p-value below the threshold of TestSweepsMatchExactMatrices.
const caught = modeltest.FalseAlarm / 2000

// A pool adds up independent tallies, and what each should be. A fault in code
// that they share moves the same cells in all, so it grows with their number.
// The sum varies less than a multinomial, which errs on the side of passing.
type pool struct{ seen, expected tally }

type pools map[string]pool

func (p pools) add(name string, counts tally, matrix [][]float64) {
	if _, known := p[name]; !known {
		p[name] = pool{newTally(len(counts)), newTally(len(counts))}
	}
	for r, row := range counts {
		floats.Add(p[name].seen[r], row)
		floats.AddScaled(p[name].expected[r], floats.Sum(row), matrix[r])
	}
}

func (p pools) check(checks *modeltest.Checks) {
	for name, pool := range p {
		checks.Add("pooled over "+name, pool.seen.fit(pool.expected).P())
	}
}

func TestSweepsMatchExactMatrices(t *testing.T) {
	exact, checks, pooled, seed := loadExactSweeps(t), modeltest.NewChecks(t), pools{}, counter()
	check := func(forward sweepKind, size size, lanes int, uniformSlots bool) {
		options := forward.options(size.N, lanes)
		options.UniformSlots = uniformSlots
		valid, _ := exact.after(forward)
		b := newBench(t, modeltest.NewTwoState(size.T, forward.pair), options).addKinds(valid)
		for k, counts := range b.run(sweepsFor(lanes), seed()) {
			kind, matrix := valid[k], exact[valid[k]][size]
			checks.Add(fmt.Sprintf("%v, %+v, %d lanes, uniform slots %t", kind, size, lanes, uniformSlots), counts.fit(matrix).P())
			for _, group := range []string{"all", kind.scheme.String(), fmt.Sprint("parent ", kind.parent)} {
				pooled.add(fmt.Sprintf("%s: %v, origin %d, %+v, %d lanes", group, kind.rule, kind.origin, size, lanes), counts, matrix)
			}
		}
	}
	for _, lanes := range layouts {
		for _, size := range exactSizes {
			eachForward(func(forward sweepKind) {
				check(forward, size, lanes, false)
				if forward.scheme == smc.Multinomial {
					check(forward, size, lanes, true)
				}
			})
		}
	}
	pooled.check(checks)
}

// A refused sweep is what the valid one with a sampled parent would become, if
// it failed to sample.
func TestRefusedSweepsWouldBeCaught(t *testing.T) {
	exact, seed := loadExactSweeps(t), counter()
	for _, lanes := range layouts {
		eachForward(func(forward sweepKind) {
			_, biased := exact.after(forward)
			if biased == nil {
				return
			}
			least := slices.Repeat([]float64{1}, len(biased))
			for _, size := range exactSizes {
				b := newBench(t, modeltest.NewTwoState(size.T, forward.pair), forward.options(size.N, lanes))
				for _, kind := range biased {
					b.backwards = append(b.backwards, b.forward.newBackward(kind.rule, kind.origin))
				}
				for k, counts := range b.run(sweepsFor(lanes), seed()) {
					valid := biased[k]
					valid.parent = Sample
					least[k] = min(least[k], counts.fit(exact[valid][size]).P())
				}
			}
			for k, p := range least {
				if p > caught {
					t.Errorf("%v, %d lanes: not caught, with a p-value of %.2g", biased[k], lanes, p)
				}
			}
		})
	}
}

// A shortcut is a forward pass with a fault found in released libraries.
type shortcut struct {
	scheme smc.Resampling
	// resample draws the ancestors and slot of time t.
	resample func(f *Forward[float64], t int, rng *random.Stream)
	// fixedStart always puts the reference first at time 0.
	fixedStart bool
}

func (s shortcut) run(f *Forward[float64], reference ssm.States[float64], rng *random.Stream) {
	f.Reference = reference
	if !s.fixedStart {
		f.weights.UniformSlots(row(f.Slots, 0, f.Lanes), rng)
	}
	f.propagate(0, rng)
	f.mover.SetParents(f.mover.Room, f.undrawn)
	for t := 1; t < len(f.States); t++ {
		s.resample(f, t, rng)
		f.mover.Inherit(f.States[t-1], f.Ancestors.Column(t))
		f.propagate(t, rng)
	}
}

func resampleRightly(f *Forward[float64], t int, rng *random.Stream) {
	if err := f.resample(t, rng); err != nil {
		panic(err)
	}
}

func overwriteSlot(f *Forward[float64], t int, rng *random.Stream) {
	ancestors, slots := f.Ancestors.Column(t), row(f.Slots, t, f.Lanes)
	f.weights.Resample(resample.Scheme(f.setting.Resampling), ancestors, rng)
	f.weights.UniformSlots(slots, rng)
	for lane, slot := range slots {
		ancestors[slot] = row(f.Slots, t-1, f.Lanes)[lane]
	}
}

func overwriteFirstOfSorted(f *Forward[float64], t int, rng *random.Stream) {
	ancestors := f.Ancestors.Column(t)
	f.weights.Resample(resample.Multinomial, ancestors, rng)
	f.weights.EachChain(resample.AllLanes, ancestors, func(lane int, _ []float64, chosen []int) {
		for j := range chosen {
			chosen[j] = ancestors[j*f.Lanes+lane] / f.Lanes
		}
		slices.Sort(chosen)
		chosen[0] = 0
	})
}

func TestShortcutsWouldBeCaught(t *testing.T) {
	exact := loadExactSweeps(t)
	leastP := func(s shortcut, lanes int) float64 {
		least, seed := 1., counter()
		for _, pair := range []bool{false, true} {
			for _, size := range exactSizes {
				forward := sweepKind{scheme: s.scheme, parent: Keep, pair: pair}
				valid, _ := exact.after(forward)
				b := newBench(t, modeltest.NewTwoState(size.T, pair), forward.options(size.N, lanes)).addKinds(valid)
				b.runForward = func(_ context.Context, reference ssm.States[float64], rng *random.Stream) error {
					s.run(b.forward, reference, rng)
					return nil
				}
				for k, counts := range b.run(sweepsFor(lanes), seed()) {
					if least = min(least, counts.fit(exact[valid[k]][size]).P()); least < caught {
						return least
					}
				}
			}
		}
		return least
	}
	for _, lanes := range layouts {
		for name, s := range map[string]shortcut{
			"overwriting a stratified slot":         {smc.Stratified, overwriteSlot, false},
			"overwriting a systematic slot":         {smc.Systematic, overwriteSlot, false},
			"overwriting a sorted multinomial slot": {smc.Multinomial, overwriteFirstOfSorted, true},
			"a fixed first slot under stratified":   {smc.Stratified, resampleRightly, true},
		} {
			if p := leastP(s, lanes); p > caught {
				t.Errorf("%s, %d lanes: not caught, with a p-value of %.2g", name, lanes, p)
			}
		}
	}
	if p := leastP(shortcut{smc.Stratified, resampleRightly, false}, 8); p < caught {
		t.Errorf("a pass with no shortcut was caught too, with a p-value of %.2g", p)
	}
}

// With no matrix to go by, the drift alone shows that a refusal is right.
func TestRefusedSweepsDrift(t *testing.T) {
	model := modeltest.NewTwoState(3, true)
	pi, _ := model.Posterior()
	b := newBench(t, model, ForwardOptions{Particles: 2, Lanes: 8})
	rules := []Builtin{AT, FMAT, MBS, CMBS}
	for _, rule := range rules {
		b.backwards = append(b.backwards, b.forward.newBackward(rule, FromReference))
	}
	for k, counts := range b.run(4*sweepsFor(8), 1) {
		if p := counts.drift(pi).P(); p > caught {
			t.Errorf("%v: not caught, with a p-value of %.2g", rules[k], p)
		}
	}
}
