// Package pairchain computes exactly what a selection rule does at fixed particles.
//
// Given the positions of a forward pass, the slots of the reference and of the
// output, (b_t, l_t), are a Markov chain backwards in time. It starts at (j, j')
// with probability W(j) K_T(j, j'), and steps from there to (i, i') with
// probability B_t(i | j) K_{t,j,j'}(i, i'). Its marginals give the update rate
// and the expected squared jump with no backward pass drawn.
//
// For N particles a step costs N^3 under the built-in rules, and N^4 under
// CM-BS and the user's own. Times and indices count from 0. A function of the
// index is a slice of its N values.
package pairchain

import (
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/csmc"
)

// A Chain is the law of the index pairs at all times. It is not safe for concurrent use.
type Chain struct {
	kernels   *kernels
	w         []float64
	backward  [][][]float64
	marginals []Marginal
}

// New returns the chain for the last weights w and the probabilities
// backward[t][j][i] = B_t(i | j), which must not change afterwards. The rule need
// not be admissible.
func New(rule csmc.Rule, w []float64, backward [][][]float64) (*Chain, error) {
	if rule == nil || rule == csmc.Builtin(0) {
		return nil, errors.New("the chain of index pairs needs a rule")
	}
	if err := csmc.CheckWeights(w, backward); err != nil {
		return nil, err
	}
	recursion, last := NewRecursion(rule, len(w)), len(backward)
	c := &Chain{recursion.kernels, w, backward, make([]Marginal, last+1)}
	c.marginals[last] = cloned(recursion.Start(w))
	for t := last - 1; t >= 0; t-- {
		c.marginals[t] = cloned(recursion.Step(t, backward[t]))
	}
	return c, nil
}

// Steps returns the number of times.
func (c *Chain) Steps() int { return len(c.marginals) }

// Marginal returns P_t, which the caller must not change.
func (c *Chain) Marginal(t int) Marginal { return c.marginals[t] }

// PathProbability returns the probability that the reference and the output
// have these slots at all times. Long paths underflow.
func (c *Chain) PathProbability(reference, output []int) float64 {
	last, row := len(c.backward), c.kernels.row
	c.kernels.rule.Final(c.w, reference[last], row)
	probability := c.w[reference[last]] * row[output[last]]
	for t, b := range c.backward {
		pair := pairOf(t, b, reference[t+1], output[t+1])
		c.kernels.rule.Step(pair, reference[t], row)
		probability *= pair.P[reference[t]] * row[output[t]]
	}
	return probability
}

// The methods below describe the step from time t+1 to time t, so t is not the last.

// BackwardMean returns B_t f: at j, the sum over i of B_t(i | j) f(i).
func (c *Chain) BackwardMean(t int, f []float64) []float64 {
	means := make([]float64, len(c.w))
	for j, p := range c.backward[t] {
		means[j] = floats.Dot(p, f)
	}
	return means
}

// Excess returns D_{t,j,j'}(f) at [j][j']: by how much the mean of
// f(b_t) f(l_t), given that pair at time t+1, exceeds that of independent draws.
func (c *Chain) Excess(t int, f []float64) [][]float64 {
	excess := newMatrix(len(c.w))
	c.eachDeparture(t, func(j, k int, departure [][]float64) { excess[j][k] = bilinear(f, departure, f) })
	return excess
}

// Gain returns at [j][j'] by how much the chance that l_t differs from b_t,
// given that pair at time t+1, exceeds that of independent draws.
func (c *Chain) Gain(t int) [][]float64 {
	gain := newMatrix(len(c.w))
	c.eachDeparture(t, func(j, k int, departure [][]float64) {
		for i, row := range departure {
			gain[j][k] -= row[i]
		}
	})
	return gain
}

// ExpectedPairProduct returns the mean of f[b_t][b_{t+1}] f[l_t][l_{t+1}].
func (c *Chain) ExpectedPairProduct(t int, f [][]float64) float64 {
	given, means := newMatrix(len(c.w)), make([]float64, len(c.w))
	for j, p := range c.backward[t] {
		for i := range p {
			given[j][i] = f[i][j]
		}
		means[j] = floats.Dot(p, given[j])
	}
	later := c.marginals[t+1]
	product := later.ExpectedProduct(means)
	c.eachDeparture(t, func(j, k int, departure [][]float64) {
		product += later[j][k] * bilinear(given[j], departure, given[k])
	})
	return product
}

// eachDeparture visits the pairs at time t+1 whose departure may not be zero.
func (c *Chain) eachDeparture(t int, visit func(j, k int, departure [][]float64)) {
	departure := newMatrix(len(c.w))
	for j := range c.w {
		for k := range c.w {
			if c.kernels.departs(j, k) {
				zero(departure)
				c.kernels.addDeparture(departure, 1, pairOf(t, c.backward[t], j, k))
				c.kernels.flush(departure)
				visit(j, k, departure)
			}
		}
	}
}
