// Package finite is the forward algorithm (Rabiner, 1989) with backward sampling, for states
// of finitely many values and eight sets of parameters at once. It works in
// logarithms throughout, so that no value is ever lost to underflow.
//
// Several states, and states that are read further back than one time, make one Markov
// chain of joint values: the present value of each, with as many earlier ones as the next
// time reads (Hamilton, 1989). A joint value can follow only those that agree with it on
// the times that they share, so a step's work is the number of such pairs.
package finite

import "math"

// A State is one of a model's finite states.
type State struct {
	Values []float64
	// Lag is how far back it is read, and Earlier is as in ssm.Shape.
	Lag     int
	Earlier []int
	// Exists reports whether it has a value at a time. Where it has none, it takes its first.
	Exists func(t int) bool
}

// A Chain numbers the joint values of some states, in a mixed radix whose lowest digits are the
// present values. Its exact.Coefficients hold log m_t g_t for each pair of a joint value and its
// parent. Pair d*Joint() + v leads to the joint value v, and d numbers the values that v has dropped.
type Chain struct {
	steps, width int
	states       []State
	// strides holds the weight of each state's digit at each age.
	strides [][]int
	// present is the number of joint values of one time, and joint that of all the ages.
	present, joint int
	// parents holds the parent of each run of present pairs. It has one run if no state is read later.
	parents []int
}

// Pairs returns the number of pairs of a chain of these states.
func Pairs(states []State) float64 {
	present, joint, memoryless := 1.0, 1.0, true
	for _, s := range states {
		count := float64(len(s.Values))
		present, joint, memoryless = present*count, joint*math.Pow(count, float64(max(s.Lag, 1))), memoryless && s.Lag == 0
	}
	if memoryless {
		return present
	}
	return joint * present
}

// NewChain returns the chain of a model with that many times, whose particles have width columns.
func NewChain(states []State, steps, width int) *Chain {
	c := &Chain{steps: steps, width: width, states: states, strides: make([][]int, len(states)), joint: 1}
	addDigit := func(state int) {
		c.strides[state] = append(c.strides[state], c.joint)
		c.joint *= len(states[state].Values)
	}
	for state := range states {
		addDigit(state)
	}
	c.present = c.joint
	for state, s := range states {
		for range s.Lag - 1 {
			addDigit(state)
		}
	}
	c.parents = make([]int, int(Pairs(states))/c.present)
	for parent := range c.parents {
		pair := 0
		for state, strides := range c.strides {
			for age := 1; age < len(strides); age++ {
				pair += c.digit(parent, state, age-1) * strides[age]
			}
			pair += c.digit(parent, state, len(strides)-1) * strides[0] * c.joint
		}
		c.parents[pair/c.present] = parent
	}
	return c
}

// Joint returns the number of joint values.
func (c *Chain) Joint() int { return c.joint }

// Pairs returns the number of coefficients of time t. The first time's follow the joint value 0.
func (c *Chain) Pairs(t int) int {
	if t == 0 {
		return c.present
	}
	return len(c.parents) * c.present
}

func (c *Chain) memoryless() bool { return len(c.parents) == 1 }

func (c *Chain) digit(joint, state, age int) int {
	return joint / c.strides[state][age] % len(c.states[state].Values)
}

// Value returns a state's value in a pair, lag times back.
func (c *Chain) Value(pair, state, lag int) float64 {
	if lag == 0 {
		return c.states[state].Values[c.digit(pair%c.joint, state, 0)]
	}
	return c.states[state].Values[c.digit(c.parents[pair/c.present], state, lag-1)]
}

// shown is Value at time t, or NaN where the state does not exist.
func (c *Chain) shown(t, pair, state, lag int) float64 {
	if t < lag || !c.states[state].Exists(t-lag) {
		return math.NaN()
	}
	return c.Value(pair, state, lag)
}
