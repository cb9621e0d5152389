package grid

import (
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/ssm"
)

// A solution is the forward-backward algorithm on one axis. Each point's transitions are
// scaled to add up to 1, which keeps the sparse points in the tails from gaining mass.
type solution struct {
	axis
	model         Model
	logLikelihood float64
	increments    []float64
	// Each time has the probabilities of the points. parents[t] holds the log filtered ones of time t-1, scaled for time t's transitions.
	filtered, smoothed, parents [][]float64
	moments                     []moments
	// coarse says that the points are too far apart where the laws have mass.
	coarse bool
}

// A worker evaluates a Kernel on an axis.
type worker struct {
	Kernel
	points, child ssm.States[float64]
	weights       *resample.Weights
	logs          []float64
}

func (s *solution) newWorker() *worker {
	count := len(s.points)
	w := &worker{s.model.Kernel(), ssm.NewStates[float64](1, count), ssm.NewStates[float64](1, count), resample.New(count, 1), s.table()}
	copy(w.points.Column(0), s.points)
	return w
}

func (s *solution) table() []float64 { return kernel.Aligned[float64](len(s.points)) }

// into writes the log density of a move from each point to one child.
func (w *worker) into(t, child int, out []float64) {
	kernel.Fill(w.child.Column(0), w.points.Column(0)[child])
	w.Transition(t, w.points, w.child, out)
}

// join sets the weights to those of each point as a parent. It returns the log of their sum.
func (w *worker) join(parents, transitions []float64) float64 {
	kernel.Map(kernel.OpAdd, w.logs, parents, transitions)
	if !w.weights.Set(w.logs) {
		return slices.Max(w.logs) // -Inf, or not valid
	}
	return w.weights.LogSum(0)
}

// A matrix holds one time's log transition densities, a row for each child, and the log of each parent's total probability.
type matrix struct {
	rows      ssm.States[float64]
	logTotals []float64
}

func (s *solution) fill(m matrix, w *worker, t int) {
	clear(m.logTotals)
	for child, logWidth := range s.logWidths {
		w.into(t, child, m.rows.Column(child))
		kernel.Fill(w.logs, logWidth)
		kernel.Map(kernel.OpAdd, w.logs, w.logs, m.rows.Column(child))
		kernel.Map(kernel.OpExp, w.logs, w.logs)
		kernel.Map(kernel.OpAdd, m.logTotals, m.logTotals, w.logs)
	}
	// A parent whose children all fall between the points, or beyond them, is scaled up only so far.
	const leastTotal = 1e-3
	for k, total := range m.logTotals {
		m.logTotals[k] = kernel.Log(max(total, leastTotal))
	}
}

// solve returns nil if the data are impossible on the axis, or the model is not valid somewhere on it.
func solve(ctx context.Context, model Model, a axis) *solution {
	s := &solution{axis: a, model: model}
	w, m := s.newWorker(), matrix{ssm.NewStates[float64](len(a.points), len(a.points)), s.table()}
	if !s.forward(ctx, w, m) || !s.backward(ctx, w, m) {
		return nil
	}
	return s
}

func (s *solution) forward(ctx context.Context, w *worker, m matrix) bool {
	logs, potentials := s.table(), s.table()
	for t := range s.model.Steps() {
		var parents []float64
		if t == 0 {
			w.Transition(t, w.points, w.points, logs)
		} else {
			if !w.Repeats(t) {
				s.fill(m, w, t)
			}
			parents = s.table()
			for k := range parents {
				parents[k] = logs[k] - s.increments[t-1] - m.logTotals[k]
			}
			for child := range logs {
				logs[child] = w.join(parents, m.rows.Column(child))
			}
		}
		w.Potential(t, w.points, potentials)
		kernel.Map(kernel.OpAdd, logs, logs, s.logWidths)
		increment := w.join(logs, potentials)
		if ctx.Err() != nil || !kernel.IsFinite(increment) {
			return false
		}
		copy(logs, w.logs)
		filtered := s.table()
		w.weights.Probabilities(filtered, 0)
		s.increments, s.filtered, s.parents = append(s.increments, increment), append(s.filtered, filtered), append(s.parents, parents)
		s.logLikelihood += increment
	}
	return true
}

// backward shares each child's smoothed probability among its parents. The matrix must be that of the last time.
func (s *solution) backward(ctx context.Context, w *worker, m matrix) bool {
	const negligible = 1e-14
	last := len(s.filtered) - 1
	s.smoothed = make([][]float64, last+1)
	s.smoothed[last] = s.filtered[last]
	share := s.table()
	for t := last; t > 0 && ctx.Err() == nil; t-- {
		if t < last && !w.Repeats(t+1) {
			s.fill(m, w, t)
		}
		law := s.table()
		for child, probability := range s.smoothed[t] {
			if probability > negligible {
				w.join(s.parents[t], m.rows.Column(child))
				kernel.Fill(share, probability/w.weights.Sum(0))
				kernel.Map(kernel.OpMulAdd, law, share, w.weights.Values(), law)
			}
		}
		// Two grids that are both too coarse for the transition could agree, as the state would stand still on both.
		scaled := 0.0
		for k, probability := range law {
			scaled += float64(probability * min(math.Abs(m.logTotals[k]), 1))
		}
		s.smoothed[t-1], s.coarse = law, s.coarse || scaled > tolerance
	}
	return ctx.Err() == nil
}
