package population

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/student"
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
	mix   move.Mix
	// spacing is the number of moves from one of a chain's particles to the next.
	spacing int
	// ceiling is the acceptance rate that noise in the likelihood allows.
	ceiling float64
}

func firstMoves() moves { return moves{mixes: true, mix: move.NewMix(), spacing: 1, ceiling: 1} }

// tune learns from a round of moves, and says whether it must be made again.
func (m *moves) tune(o move.Outcomes, mixing float64, longestSpacing int) (again bool) {
	const goodJumps = 0.6
	m.mixes = o.Jumps.Acceptance() < goodJumps*m.ceiling || len(m.proposals[0].Components)+len(m.proposals[1].Components) > 2
	m.mix.Learn(o, m.ceiling)
	again = mixing > slowestMixing && m.spacing < longestSpacing
	wanted := float64(m.spacing) * min(mixing/wantedMixing, 4)
	m.spacing = int(math.Round(wanted))
	if again {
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
