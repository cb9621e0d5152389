package move

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/testutil/modeltest"
	"github.com/mote/mote/internal/testutil/near"
	"github.com/mote/mote/random"
)

func warm(m Move, rng *random.Stream, iterations int) {
	m.Schedule(iterations)
	for range iterations {
		m.Warm(rng)
	}
}

// checkMoments draws 64 batches in all, each of that many iterations, and checks some
// coordinates' means and variances. It returns the worst one's autocorrelation time.
func checkMoments(checks *modeltest.Checks, l law, s *State, m Move, rng *random.Stream, length int) (slowest float64) {
	watched := []int{0, l.dimension / 2, l.dimension - 1}
	batches, squares := make([][]float64, 2*len(watched)), make([]float64, 2*len(watched))
	for range 64 / s.Lanes {
		means := bylane.Table(len(batches), s.Lanes)
		for range length {
			m.Draw(rng)
			for k := range means {
				row := k / s.Lanes
				mean, variance := l.moments(watched[row/2])
				value := (s.Current.X[watched[row/2]*s.Lanes+k%s.Lanes] - mean) / math.Sqrt(variance)
				if row%2 == 1 {
					value = value*value - 1
				}
				means[k] += value / float64(length)
				squares[row] += value * value / float64(length)
			}
		}
		for k, mean := range means {
			batches[k/s.Lanes] = append(batches[k/s.Lanes], mean)
		}
	}
	for row, means := range batches {
		checks.Mean(fmt.Sprintf("%s in %d lanes: moment %d of x[%d]", l.name, s.Lanes, row%2+1, watched[row/2]), means, 0)
		slowest = max(slowest, float64(length)*kernel.Dot(means, means)/squares[row])
	}
	return slowest
}

func TestHMCIsRightAndEfficient(t *testing.T) {
	checks := modeltest.NewChecks(t)
	// The limits on gradients for an effective draw catch a metric or a length that is several times off.
	for _, c := range []struct {
		law
		lanes, length int
		gradients     float64
	}{
		{autoregression("ridge", 3, 3, 0.999, 8), 8, 100, 10},
		{autoregression("ridge", 3, 3, 0.999, 8), 1, 100, 10},
		{autoregression("ill-conditioned", 40, 40, 0.99, 6), 8, 50, 20},
		{autoregression("half dense", 20, 10, 0.5, 2), 1, 50, 40},
		{autoregression("diagonal", 30, 0, 0.9, 2), 16, 50, 200},
		{autoregression("large", 1000, 5, 0, 3), 8, 30, 40},
		{funnel(5, 0.5), 8, 600, 100},
		{heavy(10, 9), 8, 200, 30},
		{hidden(200), 8, 50, 150},
	} {
		s, rng := c.start(c.lanes, random.Key{Seed: 1}, true)
		h := NewHMC(s, HMCOptions{Dense: c.dense})
		if c.lanes == 1 {
			warm(h, rng, 400)
		} else {
			warm(h, rng, 100)
		}
		s.Evaluations = 0
		length := modeltest.Draws(c.length)
		cost := checkMoments(checks, c.law, s, h, rng, length) * float64(s.Evaluations*c.lanes) / float64(64*length)
		t.Logf("%s in %d lanes: %.1f gradients for an effective draw", c.name, c.lanes, cost)
		if !(cost < c.gradients) {
			t.Errorf("%s in %d lanes takes over %v", c.name, c.lanes, c.gradients)
		}
	}
}

func TestHMCBringsInChainsFromBothTails(t *testing.T) {
	l := logExponential(5)
	s, rng := l.start(8, random.Key{Seed: 2}, true)
	s.Current.X[0], s.Current.X[9] = 30, -100
	s.Refresh()
	h := NewHMC(s, HMCOptions{Dense: l.dense})
	warm(h, rng, 100)
	if size, steps := h.Tuning(0); !(size > 0.2 && steps < 10) {
		t.Errorf("they left the group with %v steps of %v", steps, size)
	}
	checkMoments(modeltest.NewChecks(t), l, s, h, rng, modeltest.Draws(200))
}

func TestLongStepsCrossAFunnel(t *testing.T) {
	l := funnel(2, 0.8)
	l.dense = 2
	s, rng := l.start(8, random.Key{Seed: 6}, true)
	h := NewHMC(s, HMCOptions{Dense: 2, Conditional: true, LongSteps: 8})
	warm(h, rng, 150)
	checkMoments(modeltest.NewChecks(t), l, s, h, rng, modeltest.Draws(1000))
}

func TestHMCTellsInvalidPointsFromDivergences(t *testing.T) {
	l := halfNormal(3)
	s, rng := l.start(8, random.Key{Seed: 3}, true)
	h := NewHMC(s, HMCOptions{Dense: l.dense})
	warm(h, rng, 100)
	checkMoments(modeltest.NewChecks(t), l, s, h, rng, modeltest.Draws(200))
	if total := Total(s.Tallies...); total.Invalid == 0 || total.Divergent > 0 || total.Invalid+total.Accepted > total.Proposed {
		t.Errorf("at an edge: %+v", total)
	}

	s, rng = funnel(5, 3).start(8, random.Key{Seed: 3}, true)
	h = NewHMC(s, HMCOptions{Dense: 1})
	warm(h, rng, 100)
	kernel.Fill(s.Current.X, 0)
	kernel.Fill(s.Current.X[:8], -12)
	s.Refresh()
	h.Draw(rng)
	if total := Total(s.Tallies...); total.Divergent < 6 || total.Invalid > 0 {
		t.Errorf("in a funnel's neck: %+v", total)
	}
}

func TestHMCStartsAgainOnNewCoordinates(t *testing.T) {
	s, rng := autoregression("old", 12, 4, 0.9, 4).start(8, random.Key{Seed: 4}, true)
	h := NewHMC(s, HMCOptions{Dense: 4})
	warm(h, rng, 60)
	l := autoregression("new", 12, 4, 0, 0)
	s.Target = l
	clear(s.Current.X)
	s.Refresh()
	warm(h, rng, 80)
	_, steps := h.Tuning(0)
	near.Check(t, "the number of steps", steps, 2, 2)
	factor := slices.Concat(h.metric.rows, h.metric.diagonal)
	checkMoments(modeltest.NewChecks(t), l, s, h, rng, modeltest.Draws(50))
	h.Warm(rng)
	if _, after := h.Tuning(0); after != steps || !slices.Equal(factor, slices.Concat(h.metric.rows, h.metric.diagonal)) {
		t.Error("it went on learning after warm-up")
	}
}

// checkGroups runs two groups in 16 lanes, and then the second alone from a checkpoint in warm-up.
func checkGroups(t *testing.T, l law, smooth bool, newMove func(*State) Move) {
	const saved, warmup, end = 23, 60, 90
	run := func(m Move, lanes int, chain uint64, from, to int) {
		for i := from; i < to; i++ {
			if rng := random.NewLanes(lanes, random.Key{Chain: chain, Block: uint64(i)}); i < warmup {
				m.Warm(rng)
			} else {
				m.Draw(rng)
			}
		}
	}
	both, _ := l.start(16, random.Key{Seed: 5}, smooth)
	together := newMove(both)
	together.Schedule(warmup)
	run(together, 16, 0, 0, saved)
	var checkpoint bytes.Buffer
	modeltest.OK(t, Savers{both, together}.Save(1, gob.NewEncoder(&checkpoint)))
	run(together, 16, 0, saved, end)

	one := NewState(l, l.dimension, 8, smooth)
	alone := newMove(one)
	alone.Schedule(warmup)
	modeltest.OK(t, Savers{one, alone}.Load(0, gob.NewDecoder(&checkpoint)))
	run(alone, 8, 8, saved, end)
	for lane := range 8 {
		got, want := modeltest.Lane(one.Current.X, lane, 8), modeltest.Lane(both.Current.X, 8+lane, 16)
		if !slices.Equal(got, want) || one.Tallies[lane] != both.Tallies[8+lane] || one.Tallies[lane].Proposed == 0 {
			t.Fatalf("%s: chain %d ends at %v alone, and at %v beside another group", l.name, lane, got, want)
		}
	}
}

func TestHMCGroupsDrawAsTheyWouldApart(t *testing.T) {
	for _, l := range []law{funnel(6, 2), halfNormal(4), autoregression("mixed", 9, 4, 0.9, 3)} {
		checkGroups(t, l, true, func(s *State) Move { return NewHMC(s, HMCOptions{Dense: l.dense}) })
		checkGroups(t, l, true, func(s *State) Move { return NewHMC(s, HMCOptions{Dense: l.dense, Conditional: true, LongSteps: 2}) })
	}
}

// unit is a standard normal whose gradient costs next to nothing.
type unit struct{ squares, minusOne []float64 }

func (u unit) Evaluate(x, logDensity, gradient []float64) {
	kernel.Map(kernel.OpMul, gradient, x, u.minusOne)
	kernel.Map(kernel.OpMul, u.squares, x, gradient)
	clear(logDensity)
	addRows(logDensity, u.squares)
	for lane := range logDensity {
		logDensity[lane] /= 2
	}
}

func BenchmarkHMC(b *testing.B) {
	for _, c := range [][2]int{{3, 3}, {25, 25}, {100, 100}, {1000, 10}, {10000, 10}} {
		u := unit{bylane.Table(c[0], 8), bylane.Table(c[0], 8)}
		kernel.Fill(u.minusOne, -1)
		s, rng := NewState(u, c[0], 8, true), random.NewLanes(8, random.Key{})
		s.Refresh()
		h := NewHMC(s, HMCOptions{Dense: c[1]})
		for name, run := range map[string]func(){"warm-up": func() { warm(h, rng, 100) }, "draw": func() { h.Draw(rng) }} {
			b.Run(fmt.Sprintf("%d/%s", c[0], name), func(b *testing.B) {
				warm(h, rng, 100)
				s.Evaluations = 0
				for b.Loop() {
					run()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(s.Evaluations*c[0]), "ns/coordinate-step")
			})
		}
	}
}
