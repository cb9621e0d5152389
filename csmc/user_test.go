package csmc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
)

// ownKernel and ownRule hide that what they hold is built in.
type (
	ownKernel struct{ Kernel }
	ownRule   struct{ Rule }
)

type kernelFunc func(p []float64, from int, row []float64)

func (k kernelFunc) Row(p []float64, from int, row []float64) { k(p, from, row) }

func TestUserKernelsAndRulesMatchExactMatrices(t *testing.T) {
	exact, checks, pooled, seed := loadExactSweeps(t), modeltest.NewChecks(t), pools{}, counter()
	check := func(forward sweepKind, size size, lanes int) {
		options := forward.options(size.N, lanes)
		options.UniformSlots = true
		valid, _ := exact.after(forward)
		var kinds []sweepKind
		// Where a user's rule would be refused, the parent's kernel is wrapped instead.
		ownRules := forward.parent == Sample || forward.scheme == smc.Multinomial && !forward.pair
		if !ownRules || forward.parent == Force {
			options.Parent = ownKernel{forward.parent}
		}
		b := newBench(t, modeltest.NewTwoState(size.T, forward.pair), options)
		for _, kind := range valid {
			if ownRules && kind.origin == FromReference {
				b.add(ownRule{kind.rule}, kind.origin)
			} else if !ownRules && kind.rule == MBS {
				b.add(kind.rule, kind.origin)
			} else {
				continue
			}
			kinds = append(kinds, kind)
		}
		for k, counts := range b.run(modeltest.Draws(8_000), seed()) {
			matrix := exact[kinds[k]][size]
			checks.Add(fmt.Sprintf("%v, %+v, %d lanes", kinds[k], size, lanes), counts.fit(matrix).P())
			pooled.add(fmt.Sprintf("%v, origin %d, %+v", kinds[k].rule, kinds[k].origin, size), counts, matrix)
		}
	}
	for _, lanes := range layouts {
		for _, size := range exactSizes {
			eachForward(func(forward sweepKind) { check(forward, size, lanes) })
		}
	}
	pooled.check(checks)
}

// eagerAsTheFirst is reversible, but not if the reference is always first.
func eagerAsTheFirst(p []float64, from int, row []float64) {
	for k := range row {
		row[k] = p[0] * p[k]
	}
	row[from] += 1 - p[0]
}

func TestKernelThatReadsLabelsIsNotBiasedByDefault(t *testing.T) {
	checks, model := modeltest.NewChecks(t), modeltest.NewTwoState(2, true)
	pi, _ := model.Posterior()
	for _, lanes := range layouts {
		b := newBench(t, model, ForwardOptions{Particles: 2, Lanes: lanes, Parent: kernelFunc(eagerAsTheFirst)}).add(AT, 0)
		checks.Add(fmt.Sprint(lanes, " lanes"), b.run(modeltest.Draws(100_000), 1)[0].drift(pi).P())
	}
}

// greedy is backward sampling that always ends on the heaviest particle.
type greedy struct{ Rule }

func (greedy) Final(w []float64, _ int, row []float64) {
	best := 0
	for k := range w {
		if w[k] > w[best] {
			best = k
		}
	}
	Keep.Row(w, best, row)
}

// alwaysForced forces a move for Q, even where the pair is apart.
type alwaysForced struct{ Rule }

func (alwaysForced) Step(pair Pair, from int, row []float64) { Force.Row(pair.Q, from, row) }

func TestInvalidUserKernelsAndRulesAreRefused(t *testing.T) {
	fixed := func(values ...float64) Kernel {
		return kernelFunc(func(_ []float64, _ int, row []float64) { copy(row, values) })
	}
	rotate := kernelFunc(func(p []float64, from int, row []float64) { Keep.Row(p, (from+1)%len(p), row) })
	for _, c := range []struct {
		options Options
		want    string
	}{
		{Options{Parent: rotate}, "not reversible"},
		{Options{Parent: fixed(0.25, 0.25, 0.5)}, "the flow back"},
		{Options{Parent: fixed(0.2, 0.2, 0.2)}, "add up to"},
		{Options{Parent: fixed(-1, 1, 1)}, "has probability -1"},
		{Options{Rule: greedy{BS}}, "not admissible"},
		{Options{Rule: alwaysForced{BS}}, "not admissible"},
	} {
		c.options.Particles = 3
		if _, err := NewChain(modeltest.NewLinearGaussian(30, false), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got the error %v, want one with %q", c.options, err, c.want)
		}
	}
}

// turncoat is backward sampling until it is told to force every move.
type turncoat struct {
	Rule
	turned *bool
}

func (r turncoat) Step(pair Pair, from int, row []float64) {
	if *r.turned {
		r.Rule = alwaysForced{}
	}
	r.Rule.Step(pair, from, row)
}

func TestTheMovesOfUserRulesAreChecked(t *testing.T) {
	for _, lanes := range layouts {
		rule := turncoat{BS, new(bool)}
		chain := startedChain(t, modeltest.NewLinearGaussian(300, false), Options{Particles: 3, Lanes: lanes, Rule: rule}, random.Key{})
		*rule.turned = true
		before, err := pathOf(chain.Path(), 0, 1), chain.Sweep(t.Context(), random.Key{Block: 1})
		if err == nil || !strings.Contains(err.Error(), "not admissible") {
			t.Errorf("%d lanes: got the error %v", lanes, err)
		}
		samePath(t, "the path after a refused sweep", pathOf(chain.Path(), 0, 1), before)
	}
}
