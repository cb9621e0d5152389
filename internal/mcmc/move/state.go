// Package move holds the Metropolis-Hastings moves that every method is made of:
// a random walk, jumps from a Student's t, and Hamiltonian Monte Carlo. A move
// knows only a [Target], and changes the [State] of some chains on it.
//
// Chains run in 1, 8 or 16 lanes, and a table has a row of lanes for each
// coordinate. Moves adapt only in warm-up. A group of eight lanes pools what it
// learns, so sixteen lanes are two groups, which draw as they would apart.
package move

import (
	"encoding/gob"
	"math"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// A Target is a log density in lanes, up to a constant. It may be the log of an
// unbiased estimate (Andrieu and Roberts, 2009), as a chain keeps the value with
// which it reached its point.
type Target interface {
	// Evaluate writes each lane's log density at x, which may hold any floats. NaN
	// means that the model is not valid there. The gradient is nil unless it is wanted.
	Evaluate(x, logDensity, gradient []float64)
}

// An Acceptor is a Target that keeps something with each chain's point, such as a path.
type Acceptor interface {
	// Accept says that a lane's chain has moved to the point last evaluated.
	Accept(lane int)
}

// An Explainer is a Target that can say why a lane's last log density was NaN.
type Explainer interface{ Explain(lane int) string }

// A Move leaves its State's Target invariant. It saves only what it has learnt.
type Move interface {
	// Schedule begins a warm-up of that many calls of Warm. It may be called again,
	// as when the target's coordinates change: what was learnt is then a first guess.
	Schedule(iterations int)
	// Guess gives the move a table of rough standard deviations, in place of the shape
	// that it has learnt. It reads the first lane of each group. Zero means unknown.
	Guess(deviations []float64)
	// Warm moves the chains and adapts. Draw moves them and keeps the Tallies.
	Warm(rng *random.Stream)
	Draw(rng *random.Stream)
	// Cost is the mean number of evaluations in a Draw of the first group, as it is tuned so far.
	Cost() float64
	chains.Saver
}

// A Point is a place for each chain. Gradient is nil unless the State is smooth.
type Point struct{ X, LogDensity, Gradient []float64 }

func (p Point) copyLane(from Point, lane int) {
	lanes := len(p.LogDensity)
	p.LogDensity[lane] = from.LogDensity[lane]
	bylane.Copy(p.X, from.X, lane, lanes)
	bylane.Copy(p.Gradient, from.Gradient, lane, lanes)
}

// A State is some chains on a Target. Several moves may share one.
type State struct {
	Target           Target
	Dimension, Lanes int
	// Current is where the chains are. Whoever else changes its X, or the Target,
	// must Refresh it or fill in the rest.
	Current Point
	// Tallies has one for each lane. States may share them.
	Tallies []Tally
	// Evaluations counts the calls of the Target, as a measure of work. In 16 lanes it
	// depends on both groups, so no choice that bears on a draw may read it there.
	Evaluations int

	proposed Point
	// logRatios holds each lane's log Metropolis-Hastings ratio.
	logRatios, logUniforms []float64
}

// NewState returns chains at the origin. Smooth says that the target has a gradient.
func NewState(target Target, dimension, lanes int, smooth bool) *State {
	newPoint := func() Point {
		p := Point{X: bylane.Table(dimension, lanes), LogDensity: bylane.Table(1, lanes)}
		if smooth {
			p.Gradient = bylane.Table(dimension, lanes)
		}
		return p
	}
	return &State{
		Target: target, Dimension: dimension, Lanes: lanes, Current: newPoint(), Tallies: make([]Tally, lanes),
		proposed: newPoint(), logRatios: bylane.Table(1, lanes), logUniforms: bylane.Table(1, lanes),
	}
}

// Refresh evaluates the target where the chains are.
func (s *State) Refresh() { s.evaluate(s.Current) }

func (s *State) evaluate(p Point) {
	s.Target.Evaluate(p.X, p.LogDensity, p.Gradient)
	s.Evaluations++
	for lane, value := range p.LogDensity {
		if math.IsInf(value, 1) {
			p.LogDensity[lane] = math.NaN()
		}
	}
}

// width is the number of lanes in a group.
func (s *State) width() int { return min(s.Lanes, chains.GroupSize) }

// addDensities completes the log ratios, which hold the proposal's part:
// log q(from | to) - log q(to | from).
func (s *State) addDensities() {
	for lane, proposed := range s.proposed.LogDensity {
		s.logRatios[lane] += proposed - s.Current.LogDensity[lane]
	}
}

// finish evaluates the proposals, and accepts or rejects each.
func (s *State) finish(rng *random.Stream, tally bool) {
	s.evaluate(s.proposed)
	s.addDensities()
	s.decide(rng, tally)
}

// decide moves each chain to its proposal with probability min(1, exp(log ratio)).
func (s *State) decide(rng *random.Stream, tally bool) {
	kernel.Map(kernel.OpLog, s.logUniforms, rng.Uniforms(s.Lanes))
	for lane := range s.Lanes {
		if tally {
			s.tally(lane)
		}
		if s.accepted(lane) {
			s.accept(lane)
		}
	}
}

// accepted gives the last decision, which is a rejection for NaN.
func (s *State) accepted(lane int) bool { return s.logUniforms[lane] < s.logRatios[lane] }

func (s *State) accept(lane int) {
	s.Current.copyLane(s.proposed, lane)
	if acceptor, ok := s.Target.(Acceptor); ok {
		acceptor.Accept(lane)
	}
}

func (s *State) tally(lane int) {
	s.Tallies[lane].Proposed++
	if s.accepted(lane) {
		s.Tallies[lane].Accepted++
	} else if math.IsNaN(s.proposed.LogDensity[lane]) {
		s.tallyInvalid(lane)
	}
}

func (s *State) tallyInvalid(lane int) {
	t := &s.Tallies[lane]
	t.Invalid++
	if explainer, ok := s.Target.(Explainer); ok && t.FirstInvalid == "" {
		t.FirstInvalid = explainer.Explain(lane)
	}
}

// acceptance returns the probability of accepting a proposal.
func acceptance(logRatio float64) float64 {
	if math.IsNaN(logRatio) {
		return 0
	}
	return kernel.Exp(min(logRatio, 0))
}

// Save implements chains.Saver, for the Current point and the Tallies.
func (s *State) Save(group int, to *gob.Encoder) error { return s.saver().Save(group, to) }

// Load implements chains.Saver.
func (s *State) Load(group int, from *gob.Decoder) error { return s.saver().Load(group, from) }

func (s *State) saver() chains.Saver {
	return Savers{
		tables(s.Lanes, s.Current.X, s.Current.LogDensity, s.Current.Gradient),
		chains.Tables[Tally]{Lanes: s.Lanes, All: [][]Tally{s.Tallies}},
	}
}
