package csmc

import (
	"fmt"
	"strings"
)

// A Rule chooses the output's slot l_t at each time, backwards from the last,
// given the reference's slots b_t. Write B_t(i | j) for the probability that
// particle i of time t is the parent of particle j of time t+1.
//
// A rule is admissible when Final is reversible for w, and
//
//	B_t(i | j) K_{t,j,j'}(i, i') = B_t(i' | j') K_{t,j',j}(i', i).
//
// For a Rule of the user's own, the sampler checks this on made-up weights and
// at every move. CheckRule is a more thorough test.
type Rule interface {
	// Final writes K_T(from, ·), given the last weights.
	Final(w []float64, from int, row []float64)
	// Step writes K_{t,j,j'}(from, ·).
	Step(pair Pair, from int, row []float64)
}

// A Pair is where the reference and the output are at time Time+1.
type Pair struct {
	Time int
	// Reference is j = b_{t+1}, and Output is j' = l_{t+1}.
	Reference, Output int
	// P is B_t(· | j), and Q is B_t(· | j').
	P, Q []float64
}

// Swapped returns the pair with the reference and the output exchanged.
func (p Pair) Swapped() Pair { return Pair{p.Time, p.Output, p.Reference, p.Q, p.P} }

// A Builtin is one of the six rules of Corenflos, "Metropolized backward
// sampling for conditional sequential Monte Carlo". They run on the vector path.
type Builtin int

const (
	AT   Builtin = iota + 1 // ancestor tracing
	FMAT                    // ancestor tracing from a forced move
	BS                      // backward sampling
	FMBS                    // backward sampling from a forced move
	MBS                     // Metropolized backward sampling
	CMBS                    // coupled Metropolized backward sampling
)

// A Definition gives a built-in rule's kernels. Both its matrices and its
// vectorised draws are read off it.
type Definition struct {
	Name string
	// Last is K_T, and Together is the step kernel where j = j'.
	Last, Together Move
	// Where j != j' a rule draws from Q. If it is Coupled, a draw that lands on
	// the reference is followed by a forced move for the weights P*Q.
	Coupled bool
}

var definitions = [...]Definition{
	AT:   {"at", Sample, Keep, false},
	FMAT: {"fm-at", Force, Keep, false},
	BS:   {"bs", Sample, Sample, false},
	FMBS: {"fm-bs", Force, Sample, false},
	MBS:  {"m-bs", Force, Force, false},
	CMBS: {"cm-bs", Force, Force, true},
}

// Builtins returns the six rules.
func Builtins() (rules []Builtin) {
	for rule := AT; rule.valid(); rule++ {
		rules = append(rules, rule)
	}
	return rules
}

func (r Builtin) valid() bool { return r >= AT && int(r) < len(definitions) }

// Definition returns the rule's kernels.
func (r Builtin) Definition() Definition { return definitions[r] }

// NeedsDensity reports whether the rule can run only on an ssm.TransitionDensity.
func (r Builtin) NeedsDensity() bool { return definitions[r].Together != Keep }

// Final implements Rule.
func (r Builtin) Final(w []float64, from int, row []float64) { definitions[r].Last.Row(w, from, row) }

// Step implements Rule.
func (r Builtin) Step(pair Pair, from int, row []float64) {
	switch rule := definitions[r]; {
	case pair.Reference == pair.Output:
		rule.Together.Row(pair.P, from, row)
	case rule.Coupled:
		for k := range row {
			row[k] = pair.P[k] * pair.Q[k]
		}
		forcedRow(row, from, row)
		for k := range row {
			if row[k] *= pair.Q[from]; k != from {
				row[k] += pair.Q[k]
			}
		}
	default:
		copy(row, pair.Q)
	}
}

func (r Builtin) String() string {
	if !r.valid() {
		return "auto"
	}
	return definitions[r].Name
}

// MarshalText implements encoding.TextMarshaler.
func (r Builtin) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. "auto" is zero.
func (r *Builtin) UnmarshalText(text []byte) error {
	var names []string
	for _, rule := range append(Builtins(), 0) {
		if strings.EqualFold(string(text), rule.String()) {
			*r = rule
			return nil
		}
		names = append(names, rule.String())
	}
	return fmt.Errorf("%q is not one of %s", text, strings.Join(names, ", "))
}
