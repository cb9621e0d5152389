package compile

import (
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// mostGuided is the most states that are drawn jointly: the formulas grow with its cube.
const mostGuided = 32

// A guide is the part of one phase that the locally optimal proposal draws: some states, and
// observations of them, that are jointly normal given the past and the states drawn before.
type guide struct {
	model  *seriesModel
	t      int
	states analysis.Set
	// observations holds the numbers of their terms.
	observations []int
}

// newGuide returns nil if no observation can guide a state at time t.
func (m *seriesModel) newGuide(t int) *guide {
	if !slices.IsSorted(m.ir.Order(t)) { // its formulas take the states as they come
		return nil
	}
	g := &guide{model: m, t: t, states: analysis.SetOf(m.ir)}
	for k := range g.states {
		g.states[k] = g.statement(k).Normal() != nil
	}
	for term := len(g.states); term < m.ir.TermCount(); term++ {
		if g.statement(term).Normal() != nil && slices.ContainsFunc(g.readBy(term), g.isLinear(term)) {
			g.observations = append(g.observations, term)
		}
	}
	for g.dropUnobserved(); g.dropOne(); {
		g.dropUnobserved()
	}
	if count := len(g.states.States()); count == 0 || count > mostGuided {
		return nil
	}
	return g
}

func (g *guide) statement(term int) *ir.Statement { return g.model.ir.Timeline(term).At(g.t) }

// unknown is the analysis.Choice of the guide's states.
func (g *guide) unknown(leaf *expr.Node) bool { return leaf.Lag == 0 && g.states.Holds(leaf) }

// readBy returns the leaves of the guide's states that a term reads, in order of the states.
func (g *guide) readBy(term int) []*expr.Node {
	leaves := analysis.Choice(g.unknown).Leaves(g.statement(term).Roots()...)
	slices.SortFunc(leaves, func(a, b *expr.Node) int { return a.Index - b.Index })
	return leaves
}

// equation returns a normal term as linear-Gaussian in the guide's states, or nil.
func (g *guide) equation(term int) *analysis.Equation {
	equation, _ := analysis.Gaussian(g.model.ir, term, g.t, g.unknown)
	return equation
}

// isLinear returns a test of whether a normal term is linear-Gaussian in one leaf, given all others.
func (g *guide) isLinear(term int) func(*expr.Node) bool {
	return func(leaf *expr.Node) bool {
		_, err := analysis.Gaussian(g.model.ir, term, g.t, analysis.Only(leaf))
		return err == nil
	}
}

// ancestors returns the states that the guide's observations read at their own time, directly or through others.
func (g *guide) ancestors() analysis.Set {
	found := analysis.SetOf(g.model.ir)
	for term := g.model.ir.TermCount() - 1; term >= 0; term-- {
		if found.Has(term) || g.absorbs(term) {
			for _, leaf := range analysis.AnyCurrent.Leaves(g.statement(term).Roots()...) {
				found[leaf.Index] = true
			}
		}
	}
	return found
}

// dropUnobserved drops the observations that read none of the states, and the states that are no others' ancestors.
func (g *guide) dropUnobserved() {
	g.observations = slices.DeleteFunc(g.observations, func(term int) bool { return len(g.readBy(term)) == 0 })
	for state, isAncestor := range g.ancestors() {
		g.states[state] = g.states[state] && isAncestor
	}
}

// dropOne drops a state that keeps the guide from being jointly normal, and reports whether there was one.
func (g *guide) dropOne() bool {
	terms := slices.Clone(g.observations)
	for _, state := range slices.Backward(g.ancestors().States()) {
		if g.states.Has(state) {
			terms = append(terms, state)
		} else if read := g.readBy(state); read != nil {
			// That ancestor is drawn first, from its own law, and so can read none of the guide.
			g.states[read[0].Index] = false
			return true
		}
	}
	if len(g.states.States()) > mostGuided {
		return false
	}
	k := slices.IndexFunc(terms, func(term int) bool { return g.equation(term) == nil })
	if k < 0 {
		return false
	}
	read, isLinear := g.readBy(terms[k]), g.isLinear(terms[k])
	// If the term is linear in each, it has a product of them.
	blamed := max(slices.IndexFunc(read, func(leaf *expr.Node) bool { return !isLinear(leaf) }), 0)
	g.states[read[blamed].Index] = false
	return true
}

// absorbs reports whether the guide, which may be nil, accounts for an observation's term.
func (g *guide) absorbs(term int) bool { return g != nil && slices.Contains(g.observations, term) }
