package rewrite

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// orderStates puts each state after those that it reads at its own time. Where no
// one order serves all times, the states take that of the later ones.
func orderStates(m *ir.Model) {
	order, ok := m.Sort(func(state ir.Variable) ir.Timeline { return state.Timeline })
	if !ok {
		order, _ = m.Sort(func(state ir.Variable) ir.Timeline { return ir.Timeline{Later: state.Later} })
	}
	if slices.IsSorted(order) {
		return
	}
	states, numbers := make([]ir.Variable, len(order)), make([]int, len(order))
	for number, old := range order {
		states[number], numbers[old] = m.States[old], number
	}
	m.States = states
	substitute(m.Timelines(), func(leaf *expr.Node) *expr.Node {
		if leaf.Op == expr.State {
			return m.Graph.Leaf(expr.State, numbers[leaf.Index], leaf.Lag)
		}
		return leaf
	})
}
