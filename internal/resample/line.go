package resample

import (
	"math"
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
	lengths, points, guide []int
	marks                  []int32
	shift                  uint

	// One lane of several, copied out.
	weights, uniforms []float64
	ancestors         []int
}

// lookAhead is the number of ends that a multinomial draw compares at once.
const lookAhead = 4

func grown[T any](buffer *[]T, n int) []T {
	if cap(*buffer) < n {
		*buffer = kernel.Aligned[T](n)
	}
	return (*buffer)[:n]
}

// measure returns the weights' lengths on a line of that many cells.
func (l *line) measure(weights []float64, sum float64, cells int) []int {
	l.shift = uint(52 - bits.Len(uint(cells)))
	lengths := grown(&l.lengths, len(weights)+lookAhead)[:len(weights)]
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
	for i, length := range lengths {
		cell := uint(start) >> shift
		if cell >= uint(len(marks)) {
			break
		}
		marks[cell] = int32(i)
		start += length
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
	owner := int32(0)
	for j, mark := range l.marks[:len(out)] {
		owner = max(owner, mark)
		out[j] = int(owner)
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

// multinomial sets out[j] to the particle at quantile u[j]. It starts each
// search from a guide table: the owners of the cells' first points.
func (l *line) multinomial(out []int, weights []float64, sum float64, u []float64) {
	guide := grown(&l.guide, len(weights))
	l.systematic(guide, weights, sum, 0)
	ends, total := l.lengths[:len(weights)+lookAhead], 0
	for i, length := range ends[:len(weights)] {
		total += length
		ends[i] = total
	}
	for i := len(weights); i < len(ends); i++ {
		ends[i] = math.MaxInt
	}
	points, shift := grown(&l.points, len(out)), l.shift&63
	kernel.RoundScaled(points, u, float64(min(total, len(guide)<<shift)-1))
	for j, point := range points {
		i := guide[point>>shift]
		for {
			next := (*[lookAhead]int)(ends[i:])
			i += oneIf(next[0] <= point) + oneIf(next[1] <= point) + oneIf(next[2] <= point)
			if next[3] > point {
				break
			}
		}
		out[j] = i
	}
}

// residual gives each particle the whole part of its expected number of
// children, and draws the rest from what is left over. It overwrites weights.
func (l *line) residual(out []int, weights []float64, sum float64, u []float64) {
	placed, left := 0, 0.
	for i, weight := range weights {
		expected := weight * float64(len(out)) / sum
		whole := min(int(expected), len(out)-placed)
		for range whole {
			out[placed] = i
			placed++
		}
		weights[i] = expected - float64(whole)
		left += weights[i]
	}
	if placed < len(out) {
		l.multinomial(out[placed:], weights, left, u[:len(out)-placed])
	}
}
