// Package modeltest holds small models with exact answers, and statistical
// checks whose thresholds follow from their number, for the tests of samplers.
package modeltest

import (
	"math"

	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// TwoState is a Markov chain on 0 and 1, whose paths can be enumerated. A path's
// code reads it as a binary number with the first time as its highest bit.
type TwoState struct {
	Initial    [2]float64
	Transition [2][2]float64
	// Potential[t][x] is g_t(x).
	Potential [][2]float64
	// PairFactor[previous][x], if set, multiplies g_t from time 1 on.
	PairFactor *[2][2]float64
}

// NewTwoState returns the model whose exact sweeps the tests of csmc hold. Its
// potentials repeat after three times.
func NewTwoState(times int, pairPotential bool) TwoState {
	m := TwoState{Initial: [2]float64{0.4, 0.6}, Transition: [2][2]float64{{0.8, 0.2}, {0.3, 0.7}}}
	for t := range times {
		m.Potential = append(m.Potential, [][2]float64{{1, 3}, {4, 1}, {1, 2}}[t%3])
	}
	if pairPotential {
		m.PairFactor = &[2][2]float64{{1, 5}, {2, 1}}
	}
	return m
}

func (m TwoState) pairFactor(previous, x int) float64 {
	if m.PairFactor == nil {
		return 1
	}
	return m.PairFactor[previous][x]
}

// Posterior returns the probability of each path by its code, and the
// normalising constant.
func (m TwoState) Posterior() (probabilities []float64, z float64) {
	probabilities = []float64{m.Initial[0] * m.Potential[0][0], m.Initial[1] * m.Potential[0][1]}
	for _, potential := range m.Potential[1:] {
		var longer []float64
		for code, mass := range probabilities {
			for x, g := range potential {
				longer = append(longer, mass*m.Transition[code&1][x]*m.pairFactor(code&1, x)*g)
			}
		}
		probabilities = longer
	}
	for _, mass := range probabilities {
		z += mass
	}
	for code := range probabilities {
		probabilities[code] /= z
	}
	return probabilities, z
}

// Code returns the code of one chain's path.
func Code(path ssm.States[float64], lane, lanes int) (code int) {
	states := path.Column(0)
	for k := lane; k < len(states); k += lanes {
		code = code<<1 | int(states[k])
	}
	return code
}

// SetCode gives one chain the path of that code.
func SetCode(path ssm.States[float64], lane, lanes, code int) {
	for k := path.Len() - lanes + lane; k >= 0; k, code = k-lanes, code>>1 {
		path.Column(0)[k] = float64(code & 1)
	}
}

// Steps implements ssm.Model.
func (m TwoState) Steps() int { return len(m.Potential) }

// Shape implements ssm.Model.
func (m TwoState) Shape() ssm.Shape {
	return ssm.Shape{Columns: 1, PairPotential: m.PairFactor != nil}
}

// Batch implements ssm.Model. The batch is an ssm.TransitionDensity.
func (m TwoState) Batch(lanes int) ssm.Batch[float64] {
	b := &twoStateBatch{TwoState: m, lanes: lanes}
	for _, g := range m.Potential {
		b.logPotential = append(b.logPotential, [2]float64{math.Log(g[0]), math.Log(g[1])})
	}
	for previous := range 2 {
		for x := range 2 {
			b.logPair[previous][x] = math.Log(m.pairFactor(previous, x))
			b.logJoin[previous][x] = math.Log(m.Transition[previous][x]) + b.logPair[previous][x]
		}
	}
	return b
}

type twoStateBatch struct {
	TwoState
	lanes            int
	logPotential     [][2]float64
	logPair, logJoin [2][2]float64
}

func (b *twoStateBatch) Move(step *ssm.Step[float64], rng *random.Stream) {
	states, chanceOfOne := step.States.Column(0), b.Initial[1]
	for k, u := range rng.Uniforms(len(states)) {
		if step.Time > 0 {
			chanceOfOne = b.Transition[int(step.Parents.Column(0)[k])][1]
		}
		states[k] = float64(math.Float64bits(u-chanceOfOne) >> 63) // 1 if u is below, with no branch to mispredict
	}
}

func (b *twoStateBatch) Weigh(step *ssm.Step[float64], logPotentials []float64) {
	for k, x := range step.States.Column(0) {
		logPotentials[k] = b.logPotential[step.Time][int(x)]
		if b.PairFactor != nil && step.Time > 0 {
			logPotentials[k] += b.logPair[int(step.Parents.Column(0)[k])][int(x)]
		}
	}
}

func (b *twoStateBatch) Join(t int, previous, path ssm.States[float64], logWeights, out []float64) {
	next := path.Column(0)[t*b.lanes:]
	for k, x := range previous.Column(0) {
		out[k] = logWeights[k] + b.logJoin[int(x)][int(next[k&(b.lanes-1)])]
	}
}
