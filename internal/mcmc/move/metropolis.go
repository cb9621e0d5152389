package move

import (
	"cmp"
	"encoding/gob"
	"math"

	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// MetropolisOptions describe a Metropolis. All are optional.
type MetropolisOptions struct {
	// Repeats is the number of proposals in an iteration (1).
	Repeats int
	// Jumps says that the target stays the same between iterations, as a conditional
	// does not, so that a Student's t fitted to the draws may be near it.
	Jumps bool
	// Noisy says that the target is an estimate, with about the IdealVariance.
	Noisy bool
}

// A Metropolis is a normal random walk (Haario, Saksman and Tamminen, 2001), and may
// also jump to draws from a Student's t with the same covariance. Where the target is
// near that shape, one jump does the work of many steps.
//
// Warm-up first moves one coordinate at a time, to find each one's scale however far off
// it is. Then it learns the covariance in growing windows, and last only the step size.
// In its second half every other turn is a jump, which settles their Share.
type Metropolis struct {
	proposer
	options MetropolisOptions
	// aim is the walk's acceptance rate, and ceiling the most that the noise allows.
	aim, ceiling float64
	groups       ByGroup[metropolisGroup]
	fitter       student.Fitter
}

// A metropolisGroup is what a group has learnt.
type metropolisGroup struct {
	// Turn counts the proposals since a warm-up of that many began, and Walked the walk's among them.
	Turn, Warmup, Walked int
	// Axes holds each coordinate's standard deviation given the others.
	Axes []tuner
	// Shape has the mean and the covariance of the last window, in which the chains made that many Moves.
	Shape *student.Mixture
	Moves float64
	// Size is the walk's step, in standard deviations.
	Size   tuner
	Window window
	// These are the recent acceptance rates.
	WalkRate, JumpRate float64
}

// idealSize is the best step, in standard deviations, for a normal target in d
// dimensions (Roberts, Gelman and Gilks, 1997).
func idealSize(d int) float64 { return 2.38 / math.Sqrt(float64(max(d, 1))) }

// MetropolisWarmup returns a number of proposals in which that many chains can learn d coordinates.
func MetropolisWarmup(d, chains int) int {
	proposals := 120 + 50*d + 4*d*d
	if chains < 4 {
		return 5 * proposals // they have nobody to pool with
	}
	return proposals
}

// NewMetropolis returns a move with small steps, which is yet to be given a Schedule.
func NewMetropolis(s *State, options MetropolisOptions) *Metropolis {
	options.Repeats = cmp.Or(options.Repeats, 1)
	m := &Metropolis{proposer: newProposer(s), options: options, groups: make([]metropolisGroup, s.Lanes/s.width())}
	// The best rates run from 0.44 in one dimension to 0.234 in many.
	m.aim, m.ceiling = 0.234+0.206/float64(max(s.Dimension, 1)), 1
	if options.Noisy {
		m.aim, m.ceiling = 0.2, ceilingAt(IdealVariance)
	}
	m.Guess(make([]float64, s.Dimension*s.Lanes))
	m.Schedule(0)
	return m
}

// Schedule implements Move.
func (m *Metropolis) Schedule(iterations int) {
	for k := range m.groups {
		g := &m.groups[k]
		g.Turn, g.Walked, g.Warmup, g.Window = 0, 0, iterations*m.options.Repeats, make(window, m.width())
		for i := range g.Axes {
			g.Axes[i] = tuner{Value: g.Axes[i].Value}
		}
	}
}

// Guess implements Move. A zero is taken for 0.1.
func (m *Metropolis) Guess(deviations []float64) {
	for k := range m.groups {
		g := &m.groups[k]
		g.Axes = make([]tuner, m.Dimension)
		for i := range g.Axes {
			g.Axes[i].Value = 0.1
			if deviation := deviations[i*m.Lanes+k*m.width()]; deviation > 0 {
				g.Axes[i].Value = deviation
			}
		}
		g.shapeByAxes()
	}
}

func (g *metropolisGroup) shapeByAxes() {
	d := len(g.Axes)
	scales := make([]float64, d)
	for i, axis := range g.Axes {
		scales[i] = axis.Value
	}
	g.Shape, g.Moves, g.Size = student.Diagonal(float64(4+d/2), scales), 0, tuner{Value: idealSize(d)}
}

// Cost implements Move.
func (m *Metropolis) Cost() float64 { return float64(m.options.Repeats) }

// Warm implements Move.
func (m *Metropolis) Warm(rng *random.Stream) { m.run(rng, false) }

// Draw implements Move.
func (m *Metropolis) Draw(rng *random.Stream) { m.run(rng, true) }

func (m *Metropolis) run(rng *random.Stream, drawing bool) {
	for range m.options.Repeats {
		for lane := range m.Lanes {
			m.propose(&m.groups[lane/m.width()], lane, rng.Lane(lane))
		}
		m.finish(rng, drawing)
		for k := range m.groups {
			g := &m.groups[k]
			if !drawing && g.Turn < g.Warmup && m.Dimension > 0 {
				m.learn(g, k*m.width())
			}
			g.Turn++
		}
	}
}

func (m *Metropolis) propose(g *metropolisGroup, lane int, rng *random.Stream) {
	m.read(lane)
	switch axesEnd, _ := m.walkSchedule(g); {
	case g.Walked < axesEnd:
		i := g.Walked % m.Dimension
		copy(m.to, m.from)
		m.to[i] += float64(idealSize(1) * g.Axes[i].Value * rng.Normal())
		m.write(lane, 0)
	case m.jumps(g):
		g.Shape.Jump(m.to, m.scratch, rng)
		m.write(lane, g.Shape.LogDensity(m.from, m.scratch)-g.Shape.LogDensity(m.to, m.scratch))
	default:
		g.Shape.Step(m.to, m.from, m.scratch, g.Size.Value, rng)
		m.write(lane, 0)
	}
}

// walkSchedule returns the numbers of the walk's steps after which the axes, and the windows, end.
func (m *Metropolis) walkSchedule(g *metropolisGroup) (axesEnd, windowsEnd int) {
	const triesPerAxis = 16
	steps := g.Warmup
	if m.options.Jumps {
		steps -= steps / 4
	}
	return min(triesPerAxis*m.Dimension, steps/4), steps - steps/10
}

// jumps says whether it is a jump's turn.
func (m *Metropolis) jumps(g *metropolisGroup) bool {
	if !m.options.Jumps || g.Moves == 0 {
		return false
	}
	if g.Turn < g.Warmup {
		return 2*g.Turn >= g.Warmup && g.Turn%2 == 0
	}
	// A step of some size takes size^2 / 2 from the autocorrelation.
	size := min(g.Size.Value, idealSize(m.Dimension))
	return shareOf(g.JumpRate, g.WalkRate*size*size/2, m.ceiling).jumpsAt(g.Turn)
}

// learn adapts to a group's last proposals.
func (m *Metropolis) learn(g *metropolisGroup, first int) {
	width, rate := m.width(), 0.
	for _, logRatio := range m.logRatios[first:][:width] {
		rate += acceptance(logRatio) / float64(width)
	}
	memory := 1 + float64(g.Warmup)/16
	if m.jumps(g) {
		g.JumpRate += (rate - g.JumpRate) / memory
		return
	}
	g.WalkRate += (rate - g.WalkRate) / memory
	axesEnd, windowsEnd := m.walkSchedule(g)
	g.Walked++
	if g.Walked <= axesEnd {
		// One coordinate alone is best accepted more often than a block.
		g.Axes[(g.Walked-1)%m.Dimension].update(rate, min(m.aim*1.5, 0.44), width)
		if g.Walked == axesEnd {
			g.shapeByAxes()
		}
		return
	}
	g.Size.update(rate, m.aim, width)
	for i := 0; i < width && g.Walked <= windowsEnd; i++ {
		m.read(first + i)
		g.Window.add(i, m.from)
	}
	if windowEnds(g.Walked, axesEnd, windowsEnd, float64(8+2*m.Dimension)) {
		m.refit(g)
	}
}

// refit ends a window. Its covariance is blended with the one that the present
// steps imply, which counts for more after few moves.
func (m *Metropolis) refit(g *metropolisGroup) {
	d := m.Dimension
	sample, moves := g.Window.pool()
	clear(g.Window)
	if sample.Points == nil {
		return
	}
	share := moves / (moves + g.Moves/4 + float64(2+d*d/2))
	shape, ratio := m.fitter.Blend(sample, share, g.Shape, g.Size.Value/idealSize(d))
	if ratio > 0 && kernel.IsFinite(ratio) {
		// Steps keep their mean squared length under the new covariance, and so their acceptance.
		g.Shape, g.Moves = shape, moves
		g.Size.rescale(ratio)
	}
}

// Save implements Move.
func (m *Metropolis) Save(group int, to *gob.Encoder) error { return m.groups.Save(group, to) }

// Load implements Move.
func (m *Metropolis) Load(group int, from *gob.Decoder) error { return m.groups.Load(group, from) }
