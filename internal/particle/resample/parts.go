package resample

import (
	"math"
	"sort"

	"github.com/mote/mote/dist"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// PartSize is the number of particles in a part: few enough to stay in the
// second-level cache. Draws depend on it.
const PartSize = 8192

// Parts holds one chain's weights in parts of a fixed size. The methods that
// take a part's number may run side by side for different parts. The others
// join the parts' few figures in order, so no result depends on who did what.
type Parts struct {
	particles         int
	parts             []part
	top, sum, squares float64

	// The resampling in hand.
	scheme   Scheme
	cells    cells
	uniforms []float64
}

type part struct {
	table kernel.Weights
	size  int
	// The sums are on the part's own scale, which factor turns into the whole's.
	top, sum, squares, factor float64
	// The part starts at start on the whole line, and its children at first.
	start, first int
}

// A Room is one goroutine's workspace for Resample.
type Room struct{ line line }

// NewParts returns the parts of that many particles.
func NewParts(particles int) *Parts {
	p := &Parts{particles: particles}
	for from := 0; from < particles; from += PartSize {
		own := part{table: kernel.NewWeights(PartSize/kernel.Width, kernel.Width), size: min(PartSize, particles-from)}
		own.table.Values, own.table.Coarse = own.table.Values[:kernel.Padded(own.size)], true
		p.parts = append(p.parts, own)
	}
	return p
}

// Count returns the number of parts.
func (p *Parts) Count() int { return len(p.parts) }

// Range returns the particles of part k.
func (p *Parts) Range(k int) (from, to int) { return k * PartSize, k*PartSize + p.parts[k].size }

// Set takes part k of the log weights, whose padding it may overwrite.
func (p *Parts) Set(k int, logs []float64) {
	own := &p.parts[k]
	logs = logs[k*PartSize:][:len(own.table.Values)]
	for i := own.size; i < len(logs); i++ {
		logs[i] = math.Inf(-1)
	}
	if own.table.ExponentiateJointly(logs) {
		own.top, own.sum, own.squares = own.table.Top[0], total(own.table.Sum), total(own.table.Squares)
		return
	}
	clear(own.table.Values)
	own.top, own.sum, own.squares = math.Inf(-1), 0, 0
	for _, log := range logs {
		if !math.IsInf(log, -1) {
			own.top = math.NaN()
		}
	}
}

// Join follows Set for every part. It returns false if the weights are all zero,
// or one is NaN or infinite.
func (p *Parts) Join() bool {
	p.top, p.sum, p.squares = math.Inf(-1), 0, 0
	for k := range p.parts {
		p.top = max(p.top, p.parts[k].top)
	}
	for k := range p.parts {
		own := &p.parts[k]
		own.factor = kernel.Exp(own.top - p.top)
		p.sum += float64(own.factor * own.sum)
		p.squares += float64(own.factor * own.factor * own.squares)
	}
	return !math.IsNaN(p.sum)
}

// LogSum returns the logarithm of the sum of the weights.
func (p *Parts) LogSum() float64 { return p.top + kernel.Log(p.sum) }

// ESS returns the effective sample size.
func (p *Parts) ESS() float64 { return p.sum * p.sum / p.squares }

// Weights returns part k's weights on a scale of their own, their sum, and the
// part's share of the whole.
func (p *Parts) Weights(k int) (values []float64, sum, share float64) {
	own := &p.parts[k]
	return own.table.Values[:own.size], own.sum, own.factor * own.sum / p.sum
}

// Uniforms returns the place for a uniform value for each particle, which must
// be filled before a Plan under Stratified.
func (p *Parts) Uniforms() []float64 { return grown(&p.uniforms, p.particles) }

// Plan decides which children each part has, under any scheme but Residual.
func (p *Parts) Plan(scheme Scheme, rng *random.Stream) {
	switch p.scheme = scheme; scheme {
	case Multinomial:
		p.planMultinomial(rng)
		return
	case Systematic:
		p.cells = newCells(p.particles, p.sum, rng.Uniforms(1))
	default:
		p.cells = newCells(p.particles, p.sum, p.uniforms)
	}
	before := 0.
	for k := range p.parts {
		own := &p.parts[k]
		own.start = int(before * p.cells.scale)
		// The sum is taken as in Join, so that it ends on the very same value.
		if own.first = min(p.cells.pointsBefore(own.start), p.particles); before == p.sum {
			own.first = p.particles
		}
		before += float64(own.factor * own.sum)
	}
}

// planMultinomial goes from the last part to the first, and gives each a
// binomial share of the children that are left.
func (p *Parts) planMultinomial(rng *random.Stream) {
	upTo, sum := grown(&p.uniforms, len(p.parts)), 0.
	for k := range p.parts {
		sum += float64(p.parts[k].factor * p.parts[k].sum)
		upTo[k] = sum
	}
	for k, left := len(p.parts)-1, p.particles; k >= 0; k-- {
		own := &p.parts[k]
		if left > 0 {
			left -= int(dist.Binomial{Trials: float64(left), Probability: own.factor * own.sum / upTo[k]}.Draw(rng))
		}
		own.first = left
	}
}

// Resample writes the ancestors of the children that Plan gave to part k.
func (p *Parts) Resample(k int, ancestors []int, room *Room, rng *random.Stream) {
	own, end := &p.parts[k], p.particles
	if k+1 < len(p.parts) {
		end = p.parts[k+1].first
	}
	switch {
	case own.first == end:
	case p.scheme == Multinomial:
		own.multinomial(ancestors[own.first:end], k*PartSize, &room.line, rng)
	default:
		clear(ancestors[own.first:end])
		own.mark(ancestors[:end], k*PartSize, p.cells, grown(&room.line.points, PartSize))
		fillFromMarks(ancestors[own.first:end])
	}
}

func (p *part) multinomial(out []int, base int, l *line, rng *random.Stream) {
	l.lay(p.table.Values[:PartSize], p.sum)
	chosen := grown(&l.ancestors, blockOfDraws)
	for len(out) > 0 {
		l.multinomial(nil, chosen, rng.Uniforms(len(chosen)))
		count := min(len(out), len(chosen))
		for j, particle := range chosen[:count] {
			out[j] = base + particle
		}
		out = out[count:]
	}
}

const blockOfDraws = 256

// mark is as in line.inStrata, and writes only where the part has children.
func (p *part) mark(marks []int, base int, cells cells, firsts []int) {
	weights, scale := p.table.Values[:p.size], cells.scale*p.factor
	cells.pointsBeforeEnds(firsts[:p.size], weights, scale, p.start)
	// Rounding may leave a point beyond the last particle with any length.
	last := len(weights) - 1
	for weights[last]*scale < 1 && weights[last] < 0.5 {
		last--
	}
	last = sort.SearchInts(firsts[:last], len(marks))
	marks[p.first] = base
	mark(marks, firsts[:last], base)
}

// fillFromMarks is kernel.RunningMaxima that touches nothing beyond its slice.
func fillFromMarks(marks []int) {
	whole := len(marks) &^ (kernel.Width - 1)
	kernel.RunningMaxima(marks[:whole], marks)
	for k := max(whole, 1); k < len(marks); k++ {
		marks[k] = max(marks[k], marks[k-1])
	}
}
