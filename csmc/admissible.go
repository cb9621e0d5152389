package csmc

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/random"
)

// A Violation is a place where a rule is not admissible.
type Violation struct {
	// Final says that the fault is in K_T, for the weights Pair.P. Otherwise it
	// is in the step kernel for Pair.
	Final bool
	Pair  Pair
	// Cause names the row or the move that is wrong.
	Cause error
}

func (v *Violation) Error() string {
	if v.Final {
		return fmt.Sprintf("in Final for w = %.3g, %v", v.Pair.P, v.Cause)
	}
	return fmt.Sprintf("in Step for Time = %d, Reference = %d, Output = %d, P = %.3g, Q = %.3g, %v",
		v.Pair.Time, v.Pair.Reference, v.Pair.Output, v.Pair.P, v.Pair.Q, v.Cause)
}

// CheckRule tries a rule on some thousands of made-up weights for 2 to 8
// particles, with ties, zeros and dominant weights among them. It returns the
// first *Violation, which has the fewest particles, or nil.
func CheckRule(rule Rule) error {
	const mostParticles, trials, times = 8, 50, 4
	rng := random.New(1)
	for particles := 2; particles <= mostParticles; particles++ {
		for trial := range trials {
			backward := make([][][]float64, times-1)
			for t := range backward {
				for range particles {
					backward[t] = append(backward[t], madeUpWeights(particles, trial > 0, rng))
				}
			}
			if err := CheckRuleAt(rule, madeUpWeights(particles, trial > 0, rng), backward); err != nil {
				return err
			}
		}
	}
	return nil
}

func madeUpWeights(particles int, awkward bool, rng *random.Stream) []float64 {
	w := make([]float64, particles)
	for floats.Sum(w) == 0 {
		for i := range w {
			w[i] = rng.Uniform()
			if awkward {
				choices := [...]float64{w[i], w[i], w[i], 0, 1, 1e-20 * w[i]}
				w[i] = choices[int(rng.Uniform()*float64(len(choices)))]
			}
		}
	}
	floats.Scale(1/floats.Sum(w), w)
	return w
}

// CheckRuleAt returns the first *Violation, or nil if the rule is admissible
// for the last weights w and the probabilities backward[t][j][i] = B_t(i | j).
func CheckRuleAt(rule Rule, w []float64, backward [][][]float64) error {
	if err := CheckWeights(w, backward); err != nil {
		return err
	}
	n := len(w)
	m := newMatrices(n)
	if err := m.checkFinal(rule.Final, w, len(backward)); err != nil {
		return err
	}
	for t, b := range backward {
		for j := range n * n {
			if err := m.checkStep(rule, Pair{Time: t, Reference: j / n, Output: j % n, P: b[j/n], Q: b[j%n]}); err != nil {
				return err
			}
		}
	}
	return nil
}

// spotCheck tries a user's kernel, and the steps of a rule if there is one, at
// a sampler's own size. Checking only the moves that a chain makes is not
// enough: a wrong rule can hold it where it makes none.
func spotCheck(final func(w []float64, from int, row []float64), rule Rule, particles, steps int) error {
	const effort = 512 // the work is trials * particles^2
	if particles > effort {
		return nil
	}
	m, rng := newMatrices(particles), random.New(1)
	pick := func(n int) int { return int(rng.Uniform() * float64(n)) }
	for trial := range min(effort/particles, 32) {
		p, q := madeUpWeights(particles, trial > 0, rng), madeUpWeights(particles, trial > 0, rng)
		if err := m.checkFinal(final, p, steps-1); err != nil {
			return err
		}
		if rule == nil || steps == 1 {
			continue
		}
		t, j := pick(steps-1), pick(particles)
		for _, pair := range []Pair{{t, j, j, p, p}, {t, j, (j + 1 + pick(particles-1)) % particles, p, q}} {
			if err := m.checkStep(rule, pair); err != nil {
				return err
			}
		}
	}
	return nil
}

// matrices holds a kernel and the one that must balance it.
type matrices struct{ forth, back []float64 }

func newMatrices(n int) matrices { return matrices{make([]float64, n*n), make([]float64, n*n)} }

func (m matrices) checkFinal(final func(w []float64, from int, row []float64), w []float64, time int) error {
	for from := range w {
		final(w, from, row(m.forth, from, len(w)))
	}
	if err := checkBalance(m.forth, m.forth, w, w); err != nil {
		return &Violation{Final: true, Pair: Pair{Time: time, P: w, Q: w}, Cause: err}
	}
	return nil
}

func (m matrices) checkStep(rule Rule, pair Pair) error {
	for from := range pair.P {
		rule.Step(pair, from, row(m.forth, from, len(pair.P)))
		rule.Step(pair.Swapped(), from, row(m.back, from, len(pair.P)))
	}
	if err := checkBalance(m.forth, m.back, pair.P, pair.Q); err != nil {
		return &Violation{Pair: pair, Cause: err}
	}
	return nil
}

// CheckWeights returns an error unless w and every backward[t][j] are
// probabilities, all for one number of particles.
func CheckWeights(w []float64, backward [][][]float64) error {
	if !isProbabilities(w) {
		return errors.New("the last weights are not probabilities that add up to 1")
	}
	for t, b := range backward {
		if len(b) != len(w) {
			return fmt.Errorf("backward[%d] has %d rows, for %d particles", t, len(b), len(w))
		}
		for j, p := range b {
			if len(p) != len(w) || !isProbabilities(p) {
				return fmt.Errorf("backward[%d][%d] is not %d probabilities that add up to 1", t, j, len(w))
			}
		}
	}
	return nil
}

func isProbabilities(p []float64) bool { return checkRow(0, p) == nil && floats.Min(p) >= 0 }

// checkBalance checks that the matrix forth is stochastic, and balances back.
func checkBalance(forth, back, p, q []float64) error {
	n := len(p)
	for from := range n {
		if err := checkRow(from, row(forth, from, n)); err != nil {
			return err
		}
	}
	for k := range forth {
		from, to := k/n, k%n
		if err := checkFlows(p, q, from, to, forth[k], back[to*n+from]); err != nil {
			return err
		}
	}
	return nil
}

// tolerance is the rounding error allowed in a user's probabilities.
const tolerance = 1e-9

func checkRow(from int, row []float64) error {
	sum := 0.
	for k, probability := range row {
		if probability < -tolerance {
			return fmt.Errorf("the move from %d to %d has probability %.10g", from, k, probability)
		}
		sum += probability
	}
	if !(math.Abs(sum-1) <= tolerance) {
		return fmt.Errorf("the moves from %d have probabilities that add up to %.10g", from, sum)
	}
	return nil
}

// checkFlows checks that p[from] forth = q[to] back.
func checkFlows(p, q []float64, from, to int, forth, back float64) error {
	if flow, reverse := p[from]*forth, q[to]*back; !(math.Abs(flow-reverse) <= tolerance*max(p[from], q[to])) {
		return fmt.Errorf("the flow from %d to %d is %.10g, but the flow back is %.10g", from, to, flow, reverse)
	}
	return nil
}
