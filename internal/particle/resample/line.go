package resample

import (
	"github.com/mote/mote/internal/simd/kernel"
)

// A line is one chain's weights laid end to end, as integers that add up to
// nearly 2^52. That is as fine as a running sum of floats, but it is exact: a
// weight of zero has no length, and taking one length from the total loses nothing.
type line struct {
	// levels[0] holds kernel.Origin plus the running sums, padded with the last.
	// Each level above holds every eighth value of the one below.
	levels [][]int
	ends   []int
	// eighths are the places of those values, for each level above the first.
	eighths [][]int

	points, nodes, marks []int
	// One lane of several, copied out.
	weights, uniforms []float64
	ancestors         []int
}

// widestTop is the most values that every point is compared with.
const widestTop = 2 * kernel.Width

// longest leaves a margin for rounding each of up to 2^28 weights upwards.
const longest = 0x1p52 - 0x1p32

func grown[T any](buffer *[]T, n int) []T {
	if cap(*buffer) < n {
		*buffer = kernel.Aligned[T](n)
	}
	return (*buffer)[:n]
}

// lay takes whole vectors of weights, whose sum is at most bound.
func (l *line) lay(weights []float64, bound float64) {
	if len(l.ends) != len(weights) {
		l.resize(len(weights))
	}
	kernel.RunningSums(l.ends, weights, longest/bound, kernel.Origin, 0)
}

func (l *line) length() int { return l.ends[len(l.ends)-1] - kernel.Origin }

func (l *line) resize(size int) {
	l.ends = kernel.Aligned[int](size)
	l.levels, l.eighths = append(l.levels[:0], l.ends), l.eighths[:0]
	for size > widestTop {
		eighths := make([]int, kernel.Padded(size/kernel.Width))
		for i := range eighths {
			eighths[i] = min(i*kernel.Width+kernel.Width, size) - 1
		}
		size = len(eighths)
		l.levels, l.eighths = append(l.levels, kernel.Aligned[int](size)), append(l.eighths, eighths)
	}
}

// owner returns the particle that covers a point, by a search without branches. Each round
// waits for the last one's loads, so it splits what is left in four while it can.
func (l *line) owner(point int) (particle int) {
	ends, left := l.ends, len(l.ends)
	// passed has all its bits set if that many particles end at or before the point.
	passed := func(count int) int { return (ends[count-1] - (kernel.Origin + point + 1)) >> 63 }
	for ; left >= 4; left -= 3 * (left / 4) {
		part := left / 4
		particle += part&passed(particle+part) + part&passed(particle+2*part) + part&passed(particle+3*part)
	}
	for ; left > 1; left -= left / 2 {
		particle += left / 2 & passed(particle+left/2)
	}
	return particle
}

// span returns where a particle starts, and its length.
func (l *line) span(particle int) (start, length int) {
	start = kernel.Origin
	if particle > 0 {
		start = l.ends[particle-1]
	}
	return start - kernel.Origin, l.ends[particle] - start
}

func (l *line) draw(u float64) int { return l.owner(int(u * float64(l.length()))) }

func (l *line) force(weights []float64, from int, propose, accept float64) int {
	start, own := l.span(from)
	rest := l.length() - own
	// Lengths are too coarse for the others beside a dominant weight, but then
	// hardly any move is accepted.
	if rest < l.length()>>20 {
		if accept > 0x1p-19 {
			return from
		}
		return forceFromDominant(weights, from, propose, accept)
	}
	point := int(propose * float64(rest))
	if point >= start {
		point += own
	}
	proposal := l.owner(point)
	if _, other := l.span(proposal); accept*float64(l.length()-other) < float64(rest) {
		return proposal
	}
	return from
}

func forceFromDominant(weights []float64, from int, propose, accept float64) int {
	rest := 0.
	for k, weight := range weights {
		if k != from {
			rest += weight
		}
	}
	point, passed := propose*rest, 0.
	for k, weight := range weights {
		if k == from {
			continue
		}
		if passed += weight; passed > point {
			if accept*(rest+(weights[from]-weight)) < rest {
				return k
			}
			break
		}
	}
	return from
}

// multinomial sets out[j] to the particle at quantile u[j], by walking down the levels.
func (l *line) multinomial(tape *kernel.Tape, out []int, u []float64) {
	for below, eighths := range l.eighths {
		kernel.Gather(tape, l.levels[below+1], l.levels[below], eighths)
	}
	nodes, points := l.wholeVectors(out), grown(&l.points, len(out))
	kernel.Locate(tape, nodes, points, u, l.levels[len(l.eighths)])
	for level := len(l.eighths) - 1; level >= 0; level-- {
		kernel.Descend(tape, nodes, points, l.levels[level])
	}
	if len(out)%kernel.Width != 0 {
		kernel.Copy(tape, out, nodes)
	}
}

// wholeVectors returns out if kernels can write it, and otherwise a stand-in.
func (l *line) wholeVectors(out []int) []int {
	if len(out)%kernel.Width == 0 {
		return out
	}
	return grown(&l.nodes, len(out))
}

// residual gives each particle the whole part of its expected number of
// children, and draws the rest from what is left over. It overwrites weights.
func (l *line) residual(out []int, weights []float64, sum float64, u []float64) {
	// As in inStrata, each particle marks where its children begin.
	placed, marks := 0, grown(&l.marks, len(out)+2*kernel.Width)
	clear(marks)
	for i, scale := 0, float64(len(out))/sum; i < len(weights); i++ {
		expected := float64(weights[i] * scale)
		whole := min(int(expected), len(out)-placed)
		marks[placed], weights[i] = i, expected-float64(whole)
		placed += whole
	}
	kernel.RunningMaxima(marks[:placed], marks)
	copy(out[:placed], marks)
	if left := len(out) - placed; left > 0 {
		l.lay(weights, float64(left+1))
		l.multinomial(nil, out[placed:], u[:left])
	}
}
