package population

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/student"
)

// The kinds of move: a fresh draw from the proposal, or a step within it.
const (
	jump = iota
	slide
	kinds
)

// Mixing is counted in particles of a chain for each effective draw. Moves aim at
// wantedMixing, and are made again, further apart, if they exceed slowestMixing.
const wantedMixing, slowestMixing = 5.5, 8

// moves holds what the chains do, as learnt from the moves before.
type moves struct {
	proposals [2]*student.Mixture
	fitters   [2]student.Fitter
	// mixes says that a proposal of several components is worth looking for.
	mixes bool
	// jumps is the number of jumps in eight moves, and stride the length of the other moves.
	jumps  int
	stride float64
	// spacing is the number of moves from one of a chain's particles to the next.
	spacing int
	// ceiling is the acceptance rate that noise in the likelihood allows.
	ceiling float64
}

func firstMoves() moves { return moves{mixes: true, jumps: 6, stride: 0.7, spacing: 1, ceiling: 1} }

func (m *moves) kindAt(turn int) int {
	if turn*m.jumps%8 < m.jumps {
		return jump
	}
	return slide
}

// outcomes counts the moves of each kind.
type outcomes struct{ proposed, accepted [kinds]int }

func (o *outcomes) add(other outcomes) {
	for kind := range kinds {
		o.proposed[kind], o.accepted[kind] = o.proposed[kind]+other.proposed[kind], o.accepted[kind]+other.accepted[kind]
	}
}

func (o outcomes) rate(kind int) float64 {
	return float64(o.accepted[kind]) / float64(o.proposed[kind])
}

func (s *sampler[S]) takeOutcomes() (all outcomes) {
	for g := range s.tallies {
		all.add(s.tallies[g].outcomes)
		s.tallies[g].outcomes = outcomes{}
	}
	return all
}

// tune learns from a round of moves, and says whether it must be made again.
func (m *moves) tune(o outcomes, mixing float64, longestSpacing int) (again bool) {
	const goodJumps, goodSlides, longestStride = 0.6, 0.3, 0.9
	m.mixes = o.rate(jump) < goodJumps*m.ceiling || m.proposals[0].Components()+m.proposals[1].Components() > 2
	// Each kind is judged by how much of the past it forgets. Neither is given up:
	// jumps cross between modes, and slides free a chain that is stuck in a tail.
	switch byJumps, bySlides := o.rate(jump), o.rate(slide)*(1-student.Memory(m.stride)); {
	case byJumps > 2*bySlides && byJumps > m.ceiling/4:
		m.jumps = 7
	case byJumps > bySlides/2:
		m.jumps = 4
	default:
		m.jumps = 1
	}
	m.stride = min(m.stride*math.Sqrt(min(max(o.rate(slide)/(goodSlides*m.ceiling), 0.02), 4)), longestStride)
	again = mixing > slowestMixing && m.spacing < longestSpacing
	wanted := float64(m.spacing) * min(mixing/wantedMixing, 4)
	if m.spacing = int(math.Round(wanted)); again {
		m.spacing = int(math.Ceil(wanted))
	}
	m.spacing = min(max(m.spacing, 1), longestSpacing)
	return again
}

// longestSpacing bounds the work spent on chains that do not mix, whose effective
// sample size then tells of it.
func (s *sampler[S]) longestSpacing() int {
	d := len(s.heads[0].free)
	if s.StateParticles > 0 {
		return 4 + d
	}
	return 24 + 4*d
}

// mixingTime returns the number of a chain's particles that are worth one draw,
// for the slowest of the parameters and the likelihood. It looks only at the side
// of the median that each is on, as they need have no variance.
func (s *sampler[S]) mixingTime() (slowest float64) {
	d, sample := len(s.heads[0].free), make([]float64, len(s.heads))
	for j := range d + 1 {
		of := func(p *particle[S]) float64 {
			if j < d {
				return p.free[j]
			}
			return s.target.tempered(p.logLikelihoods)
		}
		for chain := range sample {
			sample[chain] = of(&s.heads[chain])
		}
		slices.Sort(sample)
		median, sum, squares := sample[len(sample)/2], 0, 0
		for chain := range slices.Chunk(s.particles, chainLength) {
			below := 0
			for i := range chain {
				if of(&chain[i]) < median {
					below++
				}
			}
			sum, squares = sum+below, squares+below*below
		}
		if size := len(s.particles); sum > 0 {
			mean := float64(sum) / float64(len(sample))
			slowest = max(slowest, (float64(squares)-float64(mean*float64(sum)))/(float64(sum)*(1-float64(sum)/float64(size))))
		} else if j < d {
			slowest = chainLength // half of the chains have not left one point
		}
	}
	return slowest
}
