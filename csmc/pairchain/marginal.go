package pairchain

import "github.com/mote/mote/csmc"

// A Marginal holds P_t(i, i') at [i][i']: the probability that at time t the
// reference is particle i and the output particle i'.
type Marginal [][]float64

// ExpectedProduct returns Q_t(f), the mean of f(b_t) f(l_t).
func (m Marginal) ExpectedProduct(f []float64) float64 { return bilinear(f, m, f) }

// UpdateRate returns the probability that l_t differs from b_t.
func (m Marginal) UpdateRate() (rate float64) {
	for i, row := range m {
		for k, probability := range row[:i] {
			rate += probability + m[k][i]
		}
	}
	return rate
}

// SquaredJump returns the mean of (x[l_t] - x[b_t])^2. A particle that is never
// chosen may have any x, even NaN.
func (m Marginal) SquaredJump(x []float64) (jump float64) {
	for i, row := range m {
		for k, probability := range row[:i] {
			if probability += m[k][i]; probability > 0 {
				jump += probability * (x[i] - x[k]) * (x[i] - x[k])
			}
		}
	}
	return jump
}

// A Recursion gives the marginals one after another, backwards from the last
// time. Unlike a Chain it keeps one time only, checks nothing and allocates
// nothing. Each result lasts until the next call.
type Recursion struct {
	kernels               *kernels
	marginal, later, work [][]float64
}

// NewRecursion returns the workspace for that many particles.
func NewRecursion(rule csmc.Rule, particles int) *Recursion {
	return &Recursion{newKernels(rule, particles), newMatrix(particles), newMatrix(particles), newMatrix(particles)}
}

// Start returns the marginal of the last time, whose weights are w.
func (r *Recursion) Start(w []float64) Marginal {
	for j, row := range r.marginal {
		r.kernels.rule.Final(w, j, row)
		for k := range row {
			row[k] *= w[j]
		}
	}
	return r.marginal
}

// Step goes from time t+1 to time t, given b[j][i] = B_t(i | j).
func (r *Recursion) Step(t int, b [][]float64) Marginal {
	r.marginal, r.later = r.later, r.marginal
	// Were the two slots drawn independently, P_t would be B' P_{t+1} B.
	zero(r.work)
	zero(r.marginal)
	for j, row := range r.later {
		for k, probability := range row {
			addScaled(r.work[j], probability, b[k])
		}
		for i, probability := range b[j] {
			addScaled(r.marginal[i], probability, r.work[j])
		}
	}
	r.kernels.addDepartures(r.marginal, r.later, t, b)
	for _, row := range r.marginal {
		for k, probability := range row {
			row[k] = max(probability, 0) // a departure may cancel a term, up to rounding
		}
	}
	return r.marginal
}
