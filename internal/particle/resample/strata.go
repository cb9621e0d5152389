package resample

import (
	"math/bits"

	"github.com/mote/mote/internal/simd/kernel"
)

// inStrata sets out[j] to the particle at quantile (j + u[j]) / len(out), or
// with the one u for all. It cuts the line into a cell for each point. Each
// particle marks the first cell whose point it could own, later particles
// overwrite childless ones, and a running maximum fills the rest.
func (l *line) inStrata(out []int, weights []float64, sum float64, u []float64) {
	cells := newCells(len(out), sum, u)
	// firsts[i] is the number of points before the end of particle i.
	firsts, scale := grown(&l.points, len(weights)), cells.scale
	cells.pointsBeforeEnds(firsts, weights, scale, 0)
	// Rounding can take the last ends a few cells past the last point, or leave
	// that point beyond the last particle with any length.
	last := len(weights) - 1
	for weights[last]*scale < 1 {
		last--
	}
	marks := grown(&l.marks, len(out)+2*kernel.Width)
	clear(marks)
	mark(marks, firsts[:last], 0)
	nodes := l.wholeVectors(out)
	kernel.RunningMaxima(nodes, marks)
	if len(out)%kernel.Width != 0 {
		copy(out, nodes)
	}
}

// cells cut a line into equal stretches, 1<<shift long, with a point in each.
type cells struct {
	shift uint
	// scale turns weights into lengths.
	scale float64
	// u places the point in each cell, or in all of them.
	u []float64
}

func newCells(count int, sum float64, u []float64) cells {
	shift := uint(52-bits.Len(uint(count))) & 63
	return cells{shift, float64(count<<shift) / sum, u}
}

// pointsBefore returns the number of points before a place on the line.
func (c cells) pointsBefore(end int) int {
	j, shift := end>>(c.shift&63), c.shift&63
	if len(c.u) > 1 {
		j = min(j, len(c.u)-1)
	}
	return j + ((j<<shift+int(c.u[min(j, len(c.u)-1)]*float64(int(1)<<shift)))-end)>>63&1
}

// pointsBeforeEnds is pointsBefore for the end of each weight, laid from start on.
func (c cells) pointsBeforeEnds(out []int, weights []float64, scale float64, start int) {
	if cell := 1 << c.shift; len(c.u) == 1 {
		kernel.RunningSums(out, weights, scale, start+cell-1-int(c.u[0]*float64(cell)), c.shift)
		return
	}
	kernel.RunningSums(out, weights, scale, start, 0)
	for i, end := range out {
		out[i] = c.pointsBefore(end)
	}
}

// mark writes the successor of each particle, numbered from base, where its
// points begin. It is unrolled, as it is the one scalar loop of a large filter.
func mark(marks, firsts []int, base int) {
	i := 0
	for ; i < len(firsts)-3; i, base = i+4, base+4 {
		marks[firsts[i]], marks[firsts[i+1]], marks[firsts[i+2]], marks[firsts[i+3]] = base+1, base+2, base+3, base+4
	}
	for ; i < len(firsts); i, base = i+1, base+1 {
		marks[firsts[i]] = base + 1
	}
}
