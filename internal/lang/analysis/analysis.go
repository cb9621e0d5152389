// Package analysis says what structure a model has, given some of its states: which
// states are random, which are linear-Gaussian or finite, and which share no term.
// It reads the model as written, and never its values.
//
// A term is the law of one state or observation. Terms are numbered as by ir.Model.Timeline.
package analysis

import (
	"fmt"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A Set marks some of a model's states. Nil is the empty set.
type Set []bool

// SetOf returns the set of these states of a model.
func SetOf(m *ir.Model, states ...int) Set {
	set := make(Set, len(m.States))
	for _, state := range states {
		set[state] = true
	}
	return set
}

// Has reports whether a state is in the set.
func (s Set) Has(state int) bool { return state < len(s) && s[state] }

// Holds reports whether a leaf is one of the set's states, at any lag.
func (s Set) Holds(leaf *expr.Node) bool { return leaf.Op == expr.State && s.Has(leaf.Index) }

// States lists the set, in order.
func (s Set) States() (states []int) {
	for state, in := range s {
		if in {
			states = append(states, state)
		}
	}
	return states
}

// Rest returns the model's states that are not in the set.
func (s Set) Rest(m *ir.Model) Set {
	rest := SetOf(m)
	for state := range rest {
		rest[state] = !s.Has(state)
	}
	return rest
}

// An Obstacle is the statement that denies a model some structure.
type Obstacle struct {
	Statement *ir.Statement
	Reason    string
}

func (o *Obstacle) Error() string {
	return fmt.Sprintf("on line %d, %s", o.Statement.Span.Line(), o.Reason)
}

func obstacle(s *ir.Statement, format string, args ...any) error {
	return &Obstacle{s, fmt.Sprintf(format, args...)}
}

// A Choice says which leaves are the unknowns. Set.Holds is one.
type Choice func(leaf *expr.Node) bool

// AnyState chooses every state, at every lag.
var AnyState Choice = func(leaf *expr.Node) bool { return leaf.Op == expr.State }

// AnyCurrent chooses every state at lag 0.
var AnyCurrent Choice = func(leaf *expr.Node) bool { return leaf.Op == expr.State && leaf.Lag == 0 }

// Only chooses these leaves.
func Only(leaves ...*expr.Node) Choice {
	return func(leaf *expr.Node) bool { return slices.Contains(leaves, leaf) }
}

// Leaves returns the chosen leaves that some nodes read, each once. A node may be nil.
func (chosen Choice) Leaves(roots ...*expr.Node) (leaves []*expr.Node) {
	expr.Walk(func(n *expr.Node) {
		if n.IsLeaf() && chosen(n) {
			leaves = append(leaves, n)
		}
	}, roots...)
	return leaves
}

// States returns, in order, the states of the chosen leaves that some nodes read.
func (chosen Choice) States(roots ...*expr.Node) (states []int) {
	for _, leaf := range chosen.Leaves(roots...) {
		states = append(states, leaf.Index)
	}
	slices.Sort(states)
	return slices.Compact(states)
}

// roots returns the expressions of all a timeline's statements.
func roots(timeline ir.Timeline) (all []*expr.Node) {
	for _, s := range timeline.Statements() {
		all = append(all, s.Roots()...)
	}
	return all
}
