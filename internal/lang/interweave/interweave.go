// Package interweave derives the parameter updates of particle Gibbs from a
// resolved model.
//
// A view (view.go, guided.go) says what stays fixed, by giving states as formulas of it.
// In each view the parameters fall into blocks that share no term (block.go).
// A block becomes a conditional (conditional.go), whose passes over time
// (pass.go) rebuild only the states that it moves (rebuild.go) and add up only
// the terms that it touches, unless a few sums stand for them (squares.go).
// A panel adds up its groups' conditionals (panel.go), whose code they share (kind.go).
package interweave

import (
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/prior"
	"github.com/mote/mote/ssm"
)

// A Model is a resolved model that has a transition density, with its data.
type Model struct {
	*ir.Model
	Space prior.Space
	Steps int
	// Terms returns the log density at a time of each state, and then of each
	// observation, or nil where there is none.
	Terms    func(t int) []*expr.Node
	Optimize func(roots []*expr.Node) []*expr.Node
	// Needs holds what must be exactly right in each computed state.
	Needs []expr.Need
	// Leaf returns a chain's value of a leaf that reads the time or the data.
	Leaf func(leaf *expr.Node, t, lane int) float64

	// phases is the number of sets of statements that the data reaches.
	phases int
}

// Conditionals returns the model's updates for 1, 8 or 16 chains. They share
// their memory, so only one of them can be held at a time.
func Conditionals(model Model, lanes int) (conditionals []ssm.Conditional[float64]) {
	model.phases = min(model.Phases(), model.Steps)
	w := newWorkspace(model, lanes)
	for _, v := range model.views() {
		for _, b := range w.blocks(v, false) {
			conditionals = append(conditionals, w.newConditional(v, b))
		}
	}
	return conditionals
}

// span returns the times of a phase: from to to-1.
func (m Model) span(phase int) (from, to int) {
	if phase == m.phases-1 {
		return phase, m.Steps
	}
	return phase, phase + 1
}

// statement returns what is behind a term, with the leaf that it gives a law to
// and a node that is 1 where it counts.
func (m Model) statement(term, t int) (s *ir.Statement, x, present *expr.Node) {
	if term < len(m.States) {
		return m.Timeline(term).At(t), m.state(term), m.Graph.Const(1)
	}
	column := m.Observations[term-len(m.States)].Column
	return m.Timeline(term).At(t), m.Graph.Leaf(expr.Data, column, 0), m.Graph.Leaf(expr.Present, column, 0)
}

// The columns that passes read and write are State leaves. The path's come
// first; after them each state has one of each of these kinds, and then there
// are spare ones.
const (
	heldColumns = iota + 1
	rebuiltColumns
	adjointColumns
	spareColumns
)

func (m Model) state(k int) *expr.Node { return m.Graph.Leaf(expr.State, k, 0) }

func (m Model) columnOf(kind, k int) *expr.Node { return m.state(kind*len(m.States) + k) }

// row returns a Parameter leaf. Past the model's own they stand for what else
// has one value for each chain.
func (m Model) row(k int) *expr.Node { return m.Graph.Leaf(expr.Parameter, k, 0) }

// leavesOf returns the parameters and states that some nodes read.
func leavesOf(roots ...*expr.Node) (leaves []*expr.Node) {
	expr.Walk(func(n *expr.Node) {
		if n.Op == expr.Parameter || n.Op == expr.State {
			leaves = append(leaves, n)
		}
	}, roots...)
	return leaves
}

// unlagged returns a leaf at the present time.
func unlagged(leaf *expr.Node) *expr.Node { return leaf.Graph().Leaf(leaf.Op, leaf.Index, 0) }
