package resample

import (
	"math/bits"

	"github.com/mote/mote/internal/kernel"
)

// A line resamples one chain in linear time, almost without branches.
//
// It lays the weights end to end as integers that add up to about 2^52, which
// is as fine as a running sum of floats and three times as quick. The line is
// cut into cells of 2^shift. Each particle marks the first cell whose point it
// could own, later particles overwrite childless ones, and a running maximum
// fills the rest.
type line struct {
	lengths, points []int
	marks           []int32
	shift           uint

	tree tree

	// One lane of several, copied out.
	weights, uniforms []float64
	ancestors         []int
}

func grown[T any](buffer *[]T, n int) []T {
	if cap(*buffer) < n {
		*buffer = kernel.Aligned[T](n)
	}
	return (*buffer)[:n]
}

// measure returns the weights' lengths on a line of that many cells.
func (l *line) measure(weights []float64, sum float64, cells int) []int {
	l.shift = uint(52 - bits.Len(uint(cells)))
	lengths := grown(&l.lengths, len(weights))
	kernel.RoundScaled(lengths, weights, float64(cells<<l.shift)/sum)
	clear(grown(&l.marks, cells))
	return lengths
}

// systematic sets out[j] to the particle at quantile (j + u) / len(out).
func (l *line) systematic(out []int, weights []float64, sum, u float64) {
	lengths := l.measure(weights, sum, len(out))
	marks, shift := l.marks[:len(out)], l.shift&63
	// start>>shift is the number of points before a particle's start.
	start := 1<<shift - 1 - int(u*float64(int(1)<<shift))
	mark := func(i int) {
		if cell := uint(start) >> shift; cell < uint(len(marks)) {
			marks[cell] = int32(i)
		}
	}
	// Unrolled by hand: this loop and the next are a fifth of a large filter's time.
	i := 0
	for ; i < len(lengths)-3; i += 4 {
		mark(i)
		start += lengths[i]
		mark(i + 1)
		start += lengths[i+1]
		mark(i + 2)
		start += lengths[i+2]
		mark(i + 3)
		start += lengths[i+3]
	}
	for ; i < len(lengths); i++ {
		mark(i)
		start += lengths[i]
	}
	l.fill(out, lengths)
}

// stratified sets out[j] to the particle at quantile (j + u[j]) / len(out).
func (l *line) stratified(out []int, weights []float64, sum float64, u []float64) {
	lengths := l.measure(weights, sum, len(out))
	marks, shift := l.marks[:len(out)], l.shift&63
	points, within := grown(&l.points, len(out)), 1<<shift-1
	kernel.RoundScaled(points, u, float64(within))
	start := 0
	for i, length := range lengths {
		cell := uint(start) >> shift
		if cell >= uint(len(points)) {
			break
		}
		if cell += uint(oneIf(points[cell] < start&within)); cell >= uint(len(marks)) {
			break
		}
		marks[cell] = int32(i)
		start += length
	}
	l.fill(out, lengths)
}

func (l *line) fill(out, lengths []int) {
	owner, marks, j := 0, l.marks[:len(out)], 0
	for ; j < len(marks)-3; j += 4 {
		out[j] = max(owner, int(marks[j]))
		out[j+1] = max(out[j], int(marks[j+1]))
		out[j+2] = max(out[j+1], int(marks[j+2]))
		owner = max(out[j+2], int(marks[j+3]))
		out[j+3] = owner
	}
	for ; j < len(marks); j++ {
		owner = max(owner, int(marks[j]))
		out[j] = owner
	}
	// Rounding can leave the last point beyond the last particle with any weight.
	last := len(lengths) - 1
	for lengths[last] == 0 {
		last--
	}
	for j := len(out) - 1; j >= 0 && out[j] > last; j-- {
		out[j] = last
	}
}

// residual gives each particle the whole part of its expected number of
// children, and draws the rest from what is left over. It overwrites weights.
func (l *line) residual(out []int, weights []float64, sum float64, u []float64) {
	placed := 0
	for i, weight := range weights {
		expected := weight * float64(len(out)) / sum
		whole := min(int(expected), len(out)-placed)
		for range whole {
			out[placed] = i
			placed++
		}
		weights[i] = expected - float64(whole)
	}
	if placed < len(out) {
		l.tree.multinomial(out[placed:], weights, u[:len(out)-placed])
	}
}
