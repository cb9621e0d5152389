// Package resample turns log weights into indices: single draws, forced moves
// and whole generations of ancestors.
//
// It is the one place that knows the two layouts. With several chains each has
// a SIMD lane, and the kernels do the work (package kernel). With one chain the
// lanes run across its particles (line.go).
//
// A particle is named by its position, particle*lanes + lane, and anything
// given per chain is a slice with one value for each lane.
package resample

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// Weights holds the weights of each chain's particles.
type Weights struct {
	Particles, Lanes int
	table            kernel.Weights
	line             line
	// unlaid says that a single chain's line is out of date.
	unlaid bool
	// zeros and ones are never equal, and each always equals itself.
	zeros, ones []int
	// padding fills a single chain's last vector with weights of zero.
	padding []float64
}

// mostLaidAtOnce is the most particles of a single chain whose line Set lays itself.
const mostLaidAtOnce = 64

// New returns weights for 1, 8 or 16 chains.
func New(particles, lanes int) *Weights {
	w := &Weights{Particles: particles, Lanes: lanes, zeros: make([]int, lanes), ones: make([]int, lanes)}
	width := kernel.Padded(lanes)
	w.table = kernel.NewWeights(kernel.Padded(particles*lanes)/width, width)
	w.padding = slices.Repeat([]float64{math.Inf(-1)}, len(w.table.Values)-particles*lanes)
	if lanes == 1 && particles <= mostLaidAtOnce {
		// No weight exceeds 1. With few, that bound costs a few bits, and spares waiting for their sum.
		w.line.resize(len(w.table.Values))
		w.table.AlsoSum(w.line.ends, longest/float64(particles))
	}
	for lane := range w.ones {
		w.ones[lane] = 1
	}
	return w
}

// NewCoarse is New for weights that only serve to choose particles, or that have far more Monte
// Carlo error than kernel.WeightError. No probability of being chosen is off by more than half of that.
func NewCoarse(particles, lanes int) *Weights {
	w := New(particles, lanes)
	w.table.Coarse = true
	return w
}

// Set takes the log weights, whose padding it may overwrite. It returns false
// if some chain's are Broken, and then nothing may be drawn.
func (w *Weights) Set(logs []float64) bool {
	if w.Lanes > 1 {
		return w.table.Exponentiate(logs)
	}
	if logs = logs[:len(w.table.Values)]; len(w.padding) > 0 {
		kernel.Copy(w.table.Tape, logs[w.Particles:], w.padding)
	}
	w.unlaid = w.Particles > mostLaidAtOnce
	return w.table.ExponentiateJointly(logs)
}

// AnyBroken flags what Set returns, for a tape.
func (w *Weights) AnyBroken() *kernel.Flag { return &w.table.Broken }

// Record makes Coarse weights record on a tape, until it is given nil.
func (w *Weights) Record(tape *kernel.Tape) { w.table.Tape = tape }

// Uniforms is rng's, or the tape's.
func (w *Weights) Uniforms(n int, rng *random.Stream) []float64 {
	if tape := w.table.Tape; tape != nil {
		return tape.Uniforms(n)
	}
	return rng.Uniforms(n)
}

// laid returns a single chain's line.
func (w *Weights) laid() *line {
	if w.unlaid {
		w.lay()
	}
	return &w.line
}

func (w *Weights) lay() {
	w.line.lay(w.table.Values, total(w.table.Sum))
	w.unlaid = false
}

// total adds up a single chain's lanes.
func total(lanes []float64) float64 {
	v := (*[kernel.Width]float64)(lanes)
	return ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]))
}

// Broken reports whether a chain's weights are all zero, or one is NaN or infinite.
func (w *Weights) Broken(lane int) bool { return math.IsNaN(w.Sum(lane)) }

// Values returns the weights, scaled so that each chain's largest is about 1.
func (w *Weights) Values() []float64 { return w.table.Values[:w.Particles*w.Lanes] }

// Sum returns the sum of a chain's Values.
func (w *Weights) Sum(lane int) float64 {
	if w.Lanes == 1 {
		return total(w.table.Sum)
	}
	return w.table.Sum[lane]
}

// LogSum returns the logarithm of the sum of a chain's unscaled weights.
func (w *Weights) LogSum(lane int) float64 { return w.table.Top[lane] + kernel.Log(w.Sum(lane)) }

// ESS writes each chain's effective sample size.
func (w *Weights) ESS(out []float64) {
	if w.Lanes == 1 {
		out[0] = w.Sum(0) * w.Sum(0) / total(w.table.Squares)
		return
	}
	w.table.SumSquares()
	for lane, sum := range w.table.Sum {
		out[lane] = sum * sum / w.table.Squares[lane]
	}
}

// Probabilities writes one chain's normalised weights.
func (w *Weights) Probabilities(out []float64, lane int) {
	sum := w.Sum(lane)
	for i := range w.Particles {
		out[i] = w.table.Values[i*w.Lanes+lane] / sum
	}
}

// Draw sets out to a draw from each chain's weights, given a row of uniforms.
func (w *Weights) Draw(out []int, u []float64) {
	if w.Lanes > 1 {
		w.table.Draw(out, u, w.zeros, w.ones)
	} else {
		out[0] = w.laid().draw(u[0])
	}
}

// DrawUnless is Draw for the chains where a != b. It flags whether any chain's
// out is as it was, and whether that of any which drew is.
func (w *Weights) DrawUnless(out []int, u []float64, a, b []int) (stayed, drewSame *kernel.Flag) {
	stayed, drewSame = &w.table.Stayed, &w.table.DrewSame
	if w.Lanes > 1 {
		w.table.Draw(out, u, a, b)
		return stayed, drewSame
	}
	*stayed, *drewSame = 1, 0
	if before := out[0]; a[0] != b[0] {
		if out[0] = w.laid().draw(u[0]); out[0] == before {
			*drewSame = 1
		}
		*stayed = *drewSame
	}
	return stayed, drewSame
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
		out[0] = w.laid().force(w.table.Values, from[0], u[0], u[1])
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
