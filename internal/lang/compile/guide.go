package compile

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// mostGuided is the most states that are drawn jointly: the formulas grow with its cube.
const mostGuided = 32

// A guide is the part of one phase that is jointly normal, given the past and
// the states that are drawn before it.
type guide struct {
	model *Model
	t     int
	// states and observations index the model's.
	states, observations []int
}

// newGuide returns nil if no observation can guide a state at time t.
func (m *Model) newGuide(t int) *guide {
	if !slices.IsSorted(m.ir.Order(t)) { // its formulas take the states as they come
		return nil
	}
	g := &guide{model: m, t: t}
	for k, state := range m.ir.States {
		if state.At(t).Normal() != nil {
			g.states = append(g.states, k)
		}
	}
	for k := range m.ir.Observations {
		if law := g.observed(k); law != nil && slices.ContainsFunc(g.readBy(law), func(state int) bool { return g.isLinear(law, state) }) {
			g.observations = append(g.observations, k)
		}
	}
	for g.narrow() {
	}
	if len(g.states) == 0 || len(g.states) > mostGuided {
		return nil
	}
	return g
}

func (g *guide) observed(k int) *ir.Law { return g.model.ir.Observations[k].At(g.t).Normal() }

func (g *guide) statement(state int) *ir.Statement { return g.model.ir.States[state].At(g.t) }

func (g *guide) has(state int) bool { return slices.Contains(g.states, state) }

func (g *guide) readBy(law *ir.Law) []int {
	return slices.DeleteFunc(currentStates(law.Args...), func(state int) bool { return !g.has(state) })
}

func (g *guide) leaves(states []int) (leaves []*expr.Node) {
	for _, state := range states {
		leaves = append(leaves, g.model.ir.Graph.Leaf(expr.State, state, 0))
	}
	return leaves
}

// isLinear reports whether states enter a normal law only through an affine mean.
func (g *guide) isLinear(law *ir.Law, states ...int) bool {
	_, _, affine := expr.Affine(law.Args[0], g.leaves(states))
	return affine && !slices.ContainsFunc(currentStates(law.Args[1]), func(state int) bool { return slices.Contains(states, state) })
}

// narrow drops what does not belong to the guide, and reports whether it must look again.
func (g *guide) narrow() bool {
	drop := func(state int) bool {
		g.states = slices.DeleteFunc(g.states, func(k int) bool { return k == state })
		return true
	}
	g.observations = slices.DeleteFunc(g.observations, func(k int) bool { return len(g.readBy(g.observed(k))) == 0 })
	var laws []*ir.Law
	needed, seen := map[int]bool{}, map[*expr.Node]bool{}
	var need func([]*expr.Node)
	need = func(nodes []*expr.Node) {
		for _, n := range nodes {
			if n.Op == expr.State && n.Lag == 0 {
				needed[n.Index] = true
			} else if !seen[n] {
				seen[n] = true
				need(n.Args)
			}
		}
	}
	for _, k := range g.observations {
		laws = append(laws, g.observed(k))
		need(g.observed(k).Args)
	}
	for state := len(g.model.ir.States) - 1; state >= 0; state-- {
		switch {
		case !needed[state]:
			drop(state)
			continue
		case g.has(state):
			laws = append(laws, g.statement(state).Law)
		default:
			// It is drawn first, from its own law, and so can read none of the guide.
			if read := currentStates(g.statement(state).Roots()...); slices.ContainsFunc(read, g.has) {
				return drop(read[slices.IndexFunc(read, g.has)])
			}
		}
		need(g.statement(state).Roots())
	}
	if len(g.states) > mostGuided {
		return false
	}
	for _, law := range laws {
		read := g.readBy(law)
		if len(read) == 0 || g.isLinear(law, read...) {
			continue
		}
		if k := slices.IndexFunc(read, func(state int) bool { return !g.isLinear(law, state) }); k >= 0 {
			return drop(read[k])
		}
		return drop(read[0]) // a product of states
	}
	return false
}

func (g *guide) absorbs(observation int) bool {
	return g != nil && slices.Contains(g.observations, observation)
}
