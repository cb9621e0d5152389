package compile

import (
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// findNeeds works out what a computed state's readers need of it. They find it
// in a column, so the optimiser would not see that a carried 1 - I/N must stay
// at 0 when I is N.
func (m *seriesModel) findNeeds() {
	m.needs = make([]expr.Need, len(m.ir.States))
	if !slices.ContainsFunc(m.ir.States, func(state ir.Variable) bool { return computations(state) != nil }) {
		return
	}
	roots := m.ir.Expressions()
	for t := range m.ir.Phases() {
		roots = append(roots, m.terms(t)...)
	}
	// A state passes its need on to those that it is computed from.
	for len(roots) > 0 {
		needOf, leaves := expr.Needs(roots), analysis.AnyState.Leaves(roots...)
		roots = nil
		for _, leaf := range leaves {
			if need := needOf(leaf); need > m.needs[leaf.Index] {
				for _, value := range computations(m.ir.States[leaf.Index]) {
					m.needs[leaf.Index], roots = need, append(roots, need.Reader(value))
				}
			}
		}
	}
}

// computations returns the formulas that a state has at the times when it is not random.
func computations(state ir.Variable) (values []*expr.Node) {
	for _, s := range state.Statements() {
		if s.Law == nil {
			values = append(values, s.Value)
		}
	}
	return values
}
