package adapt

import (
	"encoding/gob"
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// A Mixture moves all parameters of one group, by a Walk or by a jump: a draw,
// wherever the chain is, from a Student's t with the walk's centre and
// covariance. Where the posterior is near that shape, one jump does the work of
// many steps. Warm-up tries both, and settles how to share the turns.
type Mixture struct {
	walk *Walk
	// From step firstJump of warm-up, every second one is a jump.
	firstJump, steps int
	jumped           bool
	learnt           mixtureState
}

type mixtureState struct {
	Step int
	// The recent acceptance rates.
	Walks, Jumps float64
}

// NewMixture returns a proposal for d parameters in 1 or 8 lanes. Steps and
// target are as in Options.
func NewMixture(d, lanes, steps int, target float64) *Mixture {
	jumps := steps / 4
	walk := NewWalk(Options{Dimension: d, Lanes: lanes, Steps: steps - jumps, Target: target})
	return &Mixture{walk: walk, firstJump: steps - 2*jumps, steps: steps}
}

// Guess is as for a Walk.
func (m *Mixture) Guess(deviations []float64) { m.walk.Guess(deviations) }

// Propose fills proposed, and writes what each lane's log Metropolis ratio must
// have added for it. Turn counts the calls after warm-up.
func (m *Mixture) Propose(proposed, logCorrections, free []float64, turn int, rng *random.Stream) {
	if m.jumped = m.jumps(turn); m.jumped && m.walk.groups[0].Moves > 0 {
		m.jump(proposed, logCorrections, free, rng)
		return
	}
	clear(logCorrections)
	m.walk.Propose(proposed, free, rng)
}

func (m *Mixture) jumps(turn int) bool {
	s, d := m.learnt, m.walk.Dimension
	if s.Step < m.steps {
		return s.Step >= m.firstJump && (s.Step-m.firstJump)%2 == 0
	}
	// The mean squared distances moved, in standard deviations.
	size := m.walk.groups[0].Size.Value
	switch byJumps, byWalks := 2*s.Jumps, s.Walks*min(size, idealSize(d))*min(size, idealSize(d)); {
	case byJumps > 1.2*byWalks:
		return turn%5 != 0 // steps still free a chain that jumps leave stuck in a tail
	case byJumps > byWalks/2:
		return turn%2 != 0
	}
	return turn%8 == 7
}

func (m *Mixture) jump(proposed, logCorrections, free []float64, rng *random.Stream) {
	g, lanes, d := &m.walk.groups[0], m.walk.Lanes, m.walk.Dimension
	freedom, z := 4+d/2, m.walk.scratch.point
	noise := rng.Normals((d + freedom) * lanes)
	for lane := range lanes {
		chiSquare := 0.
		for k := d*lanes + lane; k < len(noise); k += lanes {
			chiSquare += float64(noise[k] * noise[k])
		}
		for i := range z {
			z[i] = free[i*lanes+lane] - g.Centre[i]
		}
		from, stretch := whiten(z, g.Factor), math.Sqrt(float64(freedom)/chiSquare)
		for i := range z {
			z[i] = stretch * noise[i*lanes+lane]
			proposed[i*lanes+lane] = g.Centre[i] + dot(z[:i+1], g.Factor[i*d:])
		}
		logCorrections[lane] = float64(freedom+d) / 2 * kernel.Log((float64(freedom)+dot(z, z))/(float64(freedom)+from))
	}
}

// Learn is as for a Walk.
func (m *Mixture) Learn(free, logRatios []float64) {
	if m.learnt.Step >= m.steps {
		return
	}
	m.learnt.Step++
	rate := &m.learnt.Jumps
	if !m.jumped {
		rate = &m.learnt.Walks
		m.walk.Learn(free, logRatios)
	}
	*rate += (Acceptance(logRatios) - *rate) / (1 + float64(m.steps)/16)
}

// Save writes what has been learnt.
func (m *Mixture) Save(to *gob.Encoder) error {
	if err := to.Encode(m.learnt); err != nil {
		return err
	}
	return m.walk.Save(0, to)
}

// Load reads what Save wrote.
func (m *Mixture) Load(from *gob.Decoder) error {
	m.learnt = mixtureState{}
	if err := from.Decode(&m.learnt); err != nil {
		return err
	}
	return m.walk.Load(0, from)
}
