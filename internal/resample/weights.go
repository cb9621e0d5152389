// Package resample turns log weights into indices: single draws, forced moves
// and whole generations of ancestors.
//
// It is the one place that knows the two layouts. With several chains each has
// a SIMD lane, and the kernels do the work (package kernel). With one chain the
// lanes run across its particles (single.go and line.go).
//
// A particle is named by its position, particle*lanes + lane, and anything
// given per chain is a slice with one value for each lane.
package resample

import (
	"math"

	"github.com/mote/mote/internal/kernel"
)

// Weights holds the weights of each chain's particles.
type Weights struct {
	Particles, Lanes int
	table            kernel.Weights
	// laneEnds holds the running sums of a single chain's eight lane totals.
	laneEnds [kernel.Width]float64
	line     line
	// zeros and ones are never equal, and each always equals itself.
	zeros, ones []int
}

// New returns weights for 1, 8 or 16 chains.
func New(particles, lanes int) *Weights {
	w := &Weights{Particles: particles, Lanes: lanes, zeros: make([]int, lanes), ones: make([]int, lanes)}
	width := kernel.Padded(lanes)
	w.table = kernel.NewWeights(kernel.Padded(particles*lanes)/width, width)
	for lane := range w.ones {
		w.ones[lane] = 1
	}
	return w
}

// Set takes the log weights, whose padding it may overwrite. It returns false
// if some chain's are Broken, and then nothing may be drawn.
func (w *Weights) Set(logs []float64) bool {
	if w.Lanes == 1 {
		return w.setSingle(logs)
	}
	w.table.Exponentiate(logs)
	var even, odd float64
	for sums := w.table.Sum; len(sums) >= 4; sums = sums[4:] {
		even, odd = even+(sums[0]+sums[2]), odd+(sums[1]+sums[3])
	}
	return !math.IsNaN(even + odd)
}

// Broken reports whether a chain's weights are all zero, or one is NaN or infinite.
func (w *Weights) Broken(lane int) bool { return math.IsNaN(w.Sum(lane)) }

// Values returns the weights, scaled so that each chain's largest is about 1.
func (w *Weights) Values() []float64 { return w.table.Values[:w.Particles*w.Lanes] }

// Sum returns the sum of a chain's Values.
func (w *Weights) Sum(lane int) float64 {
	if w.Lanes == 1 {
		return w.laneEnds[kernel.Width-1]
	}
	return w.table.Sum[lane]
}

// LogSum returns the logarithm of the sum of a chain's unscaled weights.
func (w *Weights) LogSum(lane int) float64 { return w.table.Top[lane] + kernel.Log(w.Sum(lane)) }

// ESS returns a chain's effective sample size.
func (w *Weights) ESS(lane int) float64 {
	squares := w.table.Squares[lane]
	if w.Lanes == 1 {
		for _, part := range w.table.Squares[1:] {
			squares += part
		}
	}
	return w.Sum(lane) * w.Sum(lane) / squares
}

// Probabilities writes one chain's normalised weights.
func (w *Weights) Probabilities(out []float64, lane int) {
	sum := w.Sum(lane)
	for i := range w.Particles {
		out[i] = w.table.Values[i*w.Lanes+lane] / sum
	}
}

// Draw sets out to a draw from each chain's weights, given a row of uniforms.
func (w *Weights) Draw(out []int, u []float64) { w.DrawUnless(out, u, w.zeros, w.ones) }

// DrawUnless is Draw for the chains where a != b.
func (w *Weights) DrawUnless(out []int, u []float64, a, b []int) {
	if w.Lanes > 1 {
		w.table.Draw(out, u, a, b)
	} else if a[0] != b[0] {
		out[0] = w.pick(&w.laneEnds, u[0])
	}
}

// Force sets out to a forced move away from each chain's particle in from,
// given two rows of uniforms: it proposes another particle k in proportion to
// its weight, and accepts with probability min(1, (S - w_from) / (S - w_k)).
func (w *Weights) Force(out, from []int, u []float64) { w.ForceWhere(out, from, u, w.zeros, w.zeros) }

// ForceWhere is Force for the chains where a == b.
func (w *Weights) ForceWhere(out, from []int, u []float64, a, b []int) {
	if w.Lanes > 1 {
		w.table.Force(out, from, u, a, b)
	} else if a[0] == b[0] {
		out[0] = w.forceSingle(from[0], u[0], u[1])
	}
}

// MultiplyUnless adds factors to logs, for the chains where a != b.
func (w *Weights) MultiplyUnless(logs, factors []float64, a, b []int) {
	if w.Lanes > 1 {
		w.table.AddUnless(logs, factors, a, b)
	} else if a[0] != b[0] {
		kernel.Map(kernel.OpAdd, logs, logs, factors)
	}
}
