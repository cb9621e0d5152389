package move

import (
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
)

// A proposer makes, lane by lane, the proposals that need no gradient.
type proposer struct {
	*State
	from, to, scratch []float64
}

func newProposer(s *State) proposer {
	return proposer{s, bylane.Table(s.Dimension, 1), bylane.Table(s.Dimension, 1), bylane.Table(s.Dimension, 1)}
}

// read sets from to a chain's point.
func (p *proposer) read(lane int) { p.from = bylane.Append(p.from[:0], p.Current.X, lane, p.Lanes) }

// write proposes to, given log q(from | to) - log q(to | from).
func (p *proposer) write(lane int, logRatio float64) {
	bylane.Set(p.proposed.X, lane, p.Lanes, p.to)
	p.logRatios[lane] = logRatio
}

// A Share is the number of turns in eight that go to jumps: draws from a Student's t
// or a mixture, wherever the chain is. The rest go to steps near the chain's point.
type Share int

// shareOf judges each kind by the mean of 1 - autocorrelation that it brings, which for a
// jump is its acceptance rate. Noise in the target bounds such rates by the ceiling. Neither
// kind is given up: jumps cross between modes, and steps free a chain that is stuck in a tail.
func shareOf(byJumps, bySteps, ceiling float64) Share {
	switch often := byJumps > ceiling/4; {
	case often && byJumps > 2*bySteps:
		return 7
	case often && byJumps > 1.2*bySteps:
		return 6
	case byJumps > bySteps/2:
		return 4
	}
	return 1
}

func (s Share) jumpsAt(turn int) bool { return turn*int(s)%8 < int(s) }

// A Mix says how a Student moves: its share of jumps, and the stride of its slides. Its fields are exported for gob.
type Mix struct {
	Share  Share
	Stride tuner
}

// NewMix returns a mix of mostly jumps.
func NewMix() Mix { return Mix{Share: 6, Stride: tuner{Value: 0.7}} }

// Outcomes counts a Student's moves of each kind.
type Outcomes struct{ Jumps, Slides Tally }

// Plus adds up two.
func (o Outcomes) Plus(other Outcomes) Outcomes {
	return Outcomes{Total(o.Jumps, other.Jumps), Total(o.Slides, other.Slides)}
}

// Learn is told of many chains' moves under the mix, and the Ceiling of the target's noise.
func (m *Mix) Learn(o Outcomes, ceiling float64) {
	const goodSlides, longestStride = 0.3, 0.9
	m.Share = shareOf(o.Jumps.Acceptance(), o.Slides.Acceptance()*(1-student.Memory(m.Stride.Value)), ceiling)
	m.Stride.update(min(o.Slides.Acceptance()/ceiling, 1), goodSlides, 8)
	// The next target will differ, so the gain never falls far.
	m.Stride.Value, m.Stride.Crossings = min(m.Stride.Value, longestStride), min(m.Stride.Crossings, 0)
}

// A Student moves chains by jumps and slides within mixtures that were fitted
// elsewhere, as to a population. It learns nothing itself.
type Student struct {
	proposer
	mix      *Mix
	mixtures []*student.Mixture
	// logQ is each chain's log density under its mixture, and proposedLogQ that of its proposal.
	logQ, proposedLogQ []float64
	// Turn counts the moves, and Outcomes those since it was cleared.
	Turn     int
	Outcomes Outcomes
}

// NewStudent returns a move that reads the mix whenever it moves.
func NewStudent(s *State, mix *Mix) *Student {
	return &Student{
		proposer: newProposer(s), mix: mix, mixtures: make([]*student.Mixture, s.Lanes),
		logQ: bylane.Table(1, s.Lanes), proposedLogQ: bylane.Table(1, s.Lanes),
	}
}

// Use gives a chain its mixture. It must be called again if anything else moves the chain.
func (s *Student) Use(lane int, mixture *student.Mixture) {
	s.read(lane)
	s.mixtures[lane], s.logQ[lane] = mixture, mixture.LogDensity(s.from, s.scratch)
}

// Move makes one proposal in each chain.
func (s *Student) Move(rng *random.Stream) {
	jumps, outcome := s.mix.Share.jumpsAt(s.Turn), &s.Outcomes.Slides
	if jumps {
		outcome = &s.Outcomes.Jumps
	}
	for lane, mixture := range s.mixtures {
		if jumps {
			mixture.Jump(s.to, s.scratch, rng.Lane(lane))
		} else {
			s.read(lane)
			mixture.Slide(s.to, s.from, s.scratch, s.mix.Stride.Value, rng.Lane(lane))
		}
		s.proposedLogQ[lane] = mixture.LogDensity(s.to, s.scratch)
		s.write(lane, s.logQ[lane]-s.proposedLogQ[lane])
	}
	s.finish(rng, false)
	s.Turn, outcome.Proposed = s.Turn+1, outcome.Proposed+s.Lanes
	for lane := range s.Lanes {
		if s.accepted(lane) {
			s.logQ[lane] = s.proposedLogQ[lane]
			outcome.Accepted++
		}
	}
}
