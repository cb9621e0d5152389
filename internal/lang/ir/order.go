package ir

import "github.com/mote/mote/internal/symbolic/expr"

// Order returns the states so that, at time t, each reads only earlier ones.
func (m *Model) Order(t int) []int {
	order, _ := m.Sort(func(state Variable) Timeline { return Timeline{Later: state.At(t)} })
	return order
}

// Sort is a topological sort, by depth-first search: it puts each state after those that
// some of its statements read at their own time. It fails where they read each other.
func (m *Model) Sort(some func(state Variable) Timeline) (order []int, ok bool) {
	started, placed := make([]bool, len(m.States)), make([]bool, len(m.States))
	done := map[*expr.Node]bool{}
	ok = true
	var visit func(*expr.Node)
	place := func(state int) {
		if started[state] {
			ok = ok && placed[state]
			return
		}
		started[state] = true
		for _, root := range some(m.States[state]).Roots() {
			visit(root)
		}
		placed[state], order = true, append(order, state)
	}
	visit = func(n *expr.Node) {
		if done[n] {
			return
		}
		if n.Op == expr.State && n.Lag == 0 {
			place(n.Index)
		}
		for _, arg := range n.Args {
			visit(arg)
		}
		done[n] = true
	}
	for state := range m.States {
		place(state)
	}
	return order, ok
}
