package adapt

import (
	"bytes"
	"encoding/gob"
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
)

// A bench runs Metropolis on a normal target: an autoregression with
// correlation rho, whose coordinates are multiplied by scales.
type bench struct {
	walk                   *Walk
	scales                 []float64
	rho                    float64
	free, proposed, ratios []float64
	rng                    *random.Stream
	first                  uint64
}

func newBench(scales []float64, rho float64, lanes, steps int) *bench {
	size := len(scales) * lanes
	return &bench{
		walk: NewWalk(Options{Dimension: len(scales), Lanes: lanes, Steps: steps}), scales: scales, rho: rho,
		free: make([]float64, size), proposed: make([]float64, size), ratios: make([]float64, lanes), rng: random.NewLanes(lanes, random.Key{}),
	}
}

func (b *bench) logDensity(table []float64, lane int) (sum float64) {
	previous, variance := 0., 1.
	for i, scale := range b.scales {
		z := table[i*len(b.ratios)+lane] / scale
		sum -= (z - b.rho*previous) * (z - b.rho*previous) / (2 * variance)
		previous, variance = z, 1-b.rho*b.rho
	}
	return sum
}

// run makes some steps, in which the lanes that are stuck reject everything.
func (b *bench) run(from, to int, stuck func(step, lane int) bool) (rate float64) {
	lanes := len(b.ratios)
	for step := from; step < to; step++ {
		b.rng.Reset(random.Key{Seed: 1, Chain: b.first, Block: uint64(step)})
		b.walk.Propose(b.proposed, b.free, b.rng)
		for lane, u := range b.rng.Uniforms(lanes) {
			if b.ratios[lane] = b.logDensity(b.proposed, lane) - b.logDensity(b.free, lane); stuck != nil && stuck(step, lane) {
				b.ratios[lane] = math.NaN()
			}
			for k := lane; k < len(b.free) && kernel.Log(u) < b.ratios[lane]; k += lanes {
				b.free[k] = b.proposed[k]
			}
		}
		b.walk.Learn(b.free, b.ratios)
		rate += Acceptance(b.ratios) / float64(to-from)
	}
	return rate
}

func TestWalkLearnsTheTarget(t *testing.T) {
	for _, c := range []struct {
		name         string
		scales       []float64
		rho          float64
		lanes, steps int
		stray        float64
		stuck        func(step, lane int) bool
	}{
		{name: "one parameter", scales: []float64{1e-6}, lanes: 8, steps: 100},
		{name: "scales far apart", scales: []float64{1, 1e7, 1e-7}, rho: 0.5, lanes: 8, steps: 400},
		{name: "a ridge", scales: []float64{1, 1000}, rho: 0.99999, lanes: 8, steps: 400},
		{name: "ten parameters", scales: []float64{1, 2, 3, 4, 5, 60, 70, 80, 90, 1000}, rho: 0.9, lanes: 8, steps: 2000},
		{name: "one chain", scales: []float64{1, 1e7}, rho: 0.5, lanes: 1, steps: 1500},
		{name: "no acceptance", scales: []float64{1, 1e3}, lanes: 8, steps: 500, stuck: func(step, _ int) bool { return step > 40 && step < 120 }},
		{name: "a stuck stray", scales: []float64{1, 1}, lanes: 8, steps: 300, stray: 1e6, stuck: func(_, lane int) bool { return lane == 0 }},
		{name: "a travelling stray", scales: []float64{1, 1}, lanes: 8, steps: 300, stray: 1e6},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newBench(c.scales, c.rho, c.lanes, c.steps)
			b.free[0] = c.stray
			b.run(0, c.steps, c.stuck)
			g, d := b.walk.groups[0], len(c.scales)
			learnt := slices.Clone(g.Factor)
			for i, scale := range c.scales {
				row := g.Factor[i*d:][:d]
				if ratio := math.Sqrt(dot(row, row)) / scale; !(ratio > 0.6 && ratio < 1.6) {
					t.Errorf("the deviation of parameter %d is %.3g times the truth", i, ratio)
				}
			}
			if rate := b.run(c.steps, c.steps+500, c.stuck); !near.Within(rate, b.walk.Target, 0.1) {
				t.Errorf("the acceptance rate is %.2f, for a target of %.2f", rate, b.walk.Target)
			}
			if after := b.walk.groups[0]; after.Size != g.Size || !slices.Equal(after.Factor, learnt) {
				t.Error("it went on learning after warm-up")
			}
		})
	}
}

func TestGroupsAreIndependentAndResume(t *testing.T) {
	scales := []float64{1, 50}
	both, second := newBench(scales, 0.5, 16, 200), newBench(scales, 0.5, 8, 200)
	second.first = 8
	both.run(0, 77, nil)
	var saved bytes.Buffer
	if err := both.walk.Save(1, gob.NewEncoder(&saved)); err != nil {
		t.Fatal(err)
	}
	if err := second.walk.Load(0, gob.NewDecoder(&saved)); err != nil {
		t.Fatal(err)
	}
	secondGroup := func() []float64 { return slices.Concat(both.free[8:16], both.free[24:]) }
	second.free = secondGroup()
	both.run(77, 250, nil)
	second.run(77, 250, nil)
	if !slices.Equal(second.free, secondGroup()) {
		t.Errorf("alone the group reached %v, and beside another %v", second.free, secondGroup())
	}
}

func TestWalkAllocatesNothing(t *testing.T) {
	b, step := newBench([]float64{1, 2}, 0, 8, 400), 0
	if count := testing.AllocsPerRun(1, func() { b.run(step, step+200, nil); step += 200 }); count > 0 {
		t.Errorf("%v allocations", count)
	}
}
