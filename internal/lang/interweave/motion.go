package interweave

import (
	"maps"
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A motion is how the states that a block moves follow from what a view holds.
type motion struct {
	*workspace
	view
	block
	states []int
}

// formulas returns, for each of the moving states at time t, what is held as a function of the
// path, and the state as a function of that. The second reads moving states at earlier times only.
func (m motion) formulas(t int) (held, rebuilt []*expr.Node) {
	held, rebuilt = make([]*expr.Node, len(m.states)), make([]*expr.Node, len(m.states))
	var solve func(leaf *expr.Node) *expr.Node
	solve = func(leaf *expr.Node) *expr.Node {
		if !m.moved(leaf) || leaf.Lag > 0 {
			return leaf
		}
		k, _ := slices.BinarySearch(m.states, leaf.Index)
		if s := m.solutions[t][leaf.Index]; s == nil {
			held[k], rebuilt[k] = leaf, m.heldSeries[leaf.Index]
		} else if rebuilt[k] == nil {
			held[k], rebuilt[k] = s.held, expr.Substitute(s.value, solve)
		}
		return rebuilt[k]
	}
	var readers []*expr.Node
	for _, state := range m.states {
		readers = append(readers, m.Needs[state].Reader(solve(m.state(state))))
	}
	rebuilt = m.Optimize(append(rebuilt, readers...))[:len(m.states)]
	for k, formula := range rebuilt {
		if m.Needs[m.states[k]] == expr.NeedsNothing {
			rebuilt[k] = m.multipliedOut(formula)
		}
	}
	return m.Optimize(held), rebuilt
}

// multipliedOut writes a formula that is linear in the moving states as intercept + the sum of
// slopes times those, which leaves the least work to be done time by time.
func (m motion) multipliedOut(formula *expr.Node) *expr.Node {
	linear := analysis.Affine(formula, m.moved)
	if linear == nil {
		return formula
	}
	parts := m.Optimize(append(linear.Slopes, linear.Intercept))
	sum := parts[len(linear.Leaves)]
	for k, leaf := range linear.Leaves {
		sum = expr.Sum(sum, expr.Product(parts[k], leaf))
	}
	return sum
}

// density returns the sum of time t's terms that the block touches and that squares does not
// absorb, Jacobians included. The checked sum is also NaN if a moving state or its law is not valid.
func (m motion) density(t int, sums *squares) (density, checked *expr.Node) {
	density, check := m.Graph.Const(0), m.Graph.Const(0)
	replaced := map[int]*expr.Node{}
	for _, k := range m.states {
		if m.States[k].At(t) != nil {
			check = expr.Sum(check, m.state(k).Times(0))
		}
		if s := m.solutions[t][k]; s != nil && s.held != nil {
			replaced[s.term], check = s.density, check.Add(s.check)
		}
	}
	for _, term := range slices.Sorted(maps.Keys(m.block.terms)) {
		n, isReplaced := replaced[term]
		if !isReplaced {
			n = m.workspace.terms[t][term]
		}
		if n == nil || !expr.Reads(n, m.changed) {
			continue
		}
		if !isReplaced && t == m.phases-1 && sums.absorb(m.workspace, m.block, term) {
			continue
		}
		density = expr.Sum(density, expr.DropTerms(n, expr.Marking(m.changed), 1))
	}
	// Simplified first, as the derivative of exp(x/2)^2 does not simplify afterwards.
	density = m.Optimize([]*expr.Node{density})[0]
	return density, m.Optimize([]*expr.Node{expr.Sum(check, density)})[0]
}
