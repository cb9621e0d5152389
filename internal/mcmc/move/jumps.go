package move

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
)

// Jumps take chains between the modes that a mixture describes. They move as many of the
// leading coordinates as it has, learn nothing, and keep no tally.
type Jumps struct {
	proposer
	mixture *student.Mixture
}

// NewJumps returns jumps that may share their State with any move.
func NewJumps(s *State, mixture *student.Mixture) *Jumps { return &Jumps{newProposer(s), mixture} }

// Move makes a jump, and then a slide, as the other move's steps may suit only one of the modes.
func (j *Jumps) Move(rng *random.Stream) {
	const stride = 0.5
	j.propose(rng, func(lane int, to, from, scratch []float64) float64 {
		j.mixture.Jump(to, scratch, rng.Lane(lane))
		return j.mixture.LogDensity(from, scratch) - j.mixture.LogDensity(to, scratch)
	})
	j.propose(rng, func(lane int, to, from, scratch []float64) float64 {
		j.mixture.Slide(to, from, scratch, stride, rng.Lane(lane))
		return j.mixture.LogDensity(from, scratch) - j.mixture.LogDensity(to, scratch)
	})
}

// Scatter starts the chains in the first few components in turn, wherever the target has some density.
// They then disagree unless the jumps can weigh those modes.
func (j *Jumps) Scatter(components int, rng *random.Stream) {
	const tries = 3
	for range tries {
		j.propose(rng, func(lane int, to, _, scratch []float64) float64 {
			j.mixture.DrawFrom((int(rng.Key().Chain)+lane)%components, to, scratch, rng.Lane(lane))
			return math.Inf(1)
		})
	}
}

// Pace is for HMC.Pace, with steps that were tuned in the first component. It halves them until they suit the one that a point most likely belongs to.
func (j *Jumps) Pace(x []float64, lane int) float64 {
	d := len(j.mixture.Components[0].Centre)
	shares := j.mixture.Shares(bylane.Append(j.from[:0], x[:d*j.Lanes], lane, j.Lanes), j.scratch[:d])
	_, exponent := math.Frexp(j.mixture.Narrowness(floats.MaxIdx(shares), j.from[:d], j.scratch[:d]))
	return math.Ldexp(1, -max(exponent-1, 0))
}

// propose takes a function that draws a lane's proposal, and returns its log ratio.
func (j *Jumps) propose(rng *random.Stream, draw func(lane int, to, from, scratch []float64) float64) {
	d := len(j.mixture.Components[0].Centre)
	for lane := range j.Lanes {
		j.read(lane)
		copy(j.to, j.from)
		j.write(lane, draw(lane, j.to[:d], j.from[:d], j.scratch[:d]))
	}
	j.finish(rng, false)
}
