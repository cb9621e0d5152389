// Package interweave derives the parameter updates of particle Gibbs from a resolved
// model. They interweave its centred and non-centred forms (Yu and Meng, 2011).
//
// A view (view.go, guided.go) says what stays fixed, by giving states as formulas of it.
// In each view the parameters fall into blocks that share no term (block.go).
// A block becomes a conditional (conditional.go), whose programs along time
// (program.go) rebuild only the states that it moves (motion.go) and add up only
// the terms that it touches, unless a few sums stand for them (squares.go).
// An update (update.go) adds up the conditionals of a panel's groups (panel.go).
package interweave

import (
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/prior"
	"github.com/mote/mote/ssm"
)

// A Model is a resolved model with its data.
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

// Conditionals returns the model's updates for 1, 8 or 16 chains.
func Conditionals(model Model, lanes int) (conditionals []ssm.Conditional[float64]) {
	w, whole := newWorkspace(model, lanes), &member{Member: &Member{Model: model}, series: series{leaf: model.Leaf}}
	for k := range model.Parameters {
		whole.Rows = append(whole.Rows, k)
	}
	for _, v := range w.views() {
		for _, b := range w.blocks(v, false) {
			conditionals = append(conditionals, newUpdate([]*part{{conditional: w.newConditional(v, b), member: whole}}, model.Steps))
		}
	}
	return conditionals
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

func (m Model) state(k int) *expr.Node { return m.Graph.Leaf(expr.State, k, 0) }

func (m Model) parameter(k int) *expr.Node { return m.Graph.Leaf(expr.Parameter, k, 0) }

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
