package compile

import (
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A phase holds the optimised expressions of one set of statements: a Feynman-Kac model's M_t and log G_t (Del Moral, 2004).
type phase struct {
	// states are formulas of noise and of the past.
	states    []*expr.Node
	potential *expr.Node
	// joins[d] adds to a log weight the terms of the transition density and the
	// potential that read a particle d+1 times back, as backward sampling needs.
	joins []*expr.Node
	// lookAhead holds the parts of all these that a parent can work out in
	// advance, once for its children and for the backward pass, if there can be one.
	lookAhead             []*expr.Node
	guided, pairPotential bool
}

func (m *seriesModel) newPhase(t int, mayGuide bool) *phase {
	p := &phase{}
	draws := &drawer{graph: m.ir.Graph, values: make([]*expr.Node, len(m.ir.States))}
	widening := m.ir.Graph.Const(0)
	draws.missing = func(k int) {
		s := m.ir.Timeline(k).At(t)
		if draws.statement(k, s, draws.known); m.widens && t > 0 && canWiden(s) {
			term := m.widen(t, k, draws)
			widening = expr.Sum(widening, term)
		} else if slices.Contains(m.nudged, k) && isDiscrete(s) {
			term := m.nudge(t, k, draws)
			widening = expr.Sum(widening, term)
		}
	}
	var guide *guide
	if mayGuide {
		guide = m.newGuide(t)
		p.guided = guide != nil
	}
	potential := guide.draw(draws)
	draws.all()
	potential = expr.Sum(potential, widening)

	target := m.terms(t)
	weighed := make([]*expr.Node, len(target))
	for k, term := range target[len(m.ir.States):] {
		if term != nil && !guide.absorbs(len(m.ir.States)+k) {
			potential, weighed[len(m.ir.States)+k] = potential.Add(term), term
		}
	}

	sums := append([]guardedSum{{potential, m.supportTerms(t, weighed)}}, m.joins(t, target)...)
	p.states = m.optimizeStep(draws.values, sums)
	sums[0].total = m.nanIfInvalid(t, sums[0].total, p.states)
	p.potential = sums[0].value()
	for _, join := range sums[1:] {
		p.joins = append(p.joins, join.value())
	}
	reads := expr.Union(leafSources)
	p.pairPotential = reads(p.potential)&fromPast != 0
	if !m.shape.Lags && m.noDensity == nil {
		p.lookAhead = m.lookAhead(reads, slices.Concat(p.states, []*expr.Node{p.potential}, p.joins))
	}
	return p
}

// repeats reports whether an early time of a model with lags has the statements of
// the time before. Such times share their code, or a long lag would cost its square.
func (m *seriesModel) repeats(t int) bool {
	if !m.shape.Lags || t < 2 {
		return false
	}
	for k := range m.ir.TermCount() {
		if m.ir.Timeline(k).At(t) != m.ir.Timeline(k).At(t-1) {
			return false
		}
	}
	return true
}

// terms returns the log density of each state and then of each observation at
// time t, or nil where there is none. Their sum is the target's, whatever the proposal.
func (m *seriesModel) terms(t int) []*expr.Node {
	states := len(m.ir.States)
	terms := make([]*expr.Node, states+len(m.ir.Observations))
	for k := range terms {
		switch s := m.ir.Timeline(k).At(t); {
		case s == nil || s.Law == nil:
		case k < states:
			terms[k] = s.Law.LogDensity(m.ir.Graph.Leaf(expr.State, k, 0))
		default:
			column := m.ir.Observations[k-states].Column
			terms[k] = m.ifPresent(column, s.Law.LogDensity(m.ir.Graph.Leaf(expr.Data, column, 0)))
		}
	}
	return terms
}

// ifPresent is value where a column has a cell, and zero where it has none.
func (m *seriesModel) ifPresent(column int, value *expr.Node) *expr.Node {
	return m.present(column).Select(value, value.Const(0))
}

func (m *seriesModel) present(column int) *expr.Node {
	if m.columns[column].complete {
		return m.ir.Graph.Const(1)
	}
	return m.ir.Graph.Leaf(expr.Present, column, 0)
}

// optimize also drops the tests for missing cells in columns that have none.
func (m *description) optimize(roots []*expr.Node) []*expr.Node {
	return expr.Optimize(expr.SubstituteAll(roots, func(leaf *expr.Node) *expr.Node {
		if leaf.Op == expr.Present && m.columns[leaf.Index].complete {
			return leaf.Const(1)
		}
		return leaf
	}), levels)
}

// optimizeStep returns the optimised formulas of the states and of any values
// after them. It optimises the sums with them, in place.
func (m *seriesModel) optimizeStep(values []*expr.Node, sums []guardedSum) []*expr.Node {
	roots := slices.Clone(values)
	for _, sum := range sums {
		roots = append(append(roots, sum.total), sum.guards...)
	}
	for k, need := range m.needs {
		roots = append(roots, need.Reader(values[k]))
	}
	roots = m.optimize(roots)
	rest := roots[len(values):]
	for k := range sums {
		sums[k].total, rest = rest[0], rest[1+copy(sums[k].guards, rest[1:]):]
	}
	return roots[:len(values)]
}

// nanIfInvalid makes the potential NaN wherever a state is, so that invalid
// arguments are found at once even if no observation reads the state.
func (m *seriesModel) nanIfInvalid(t int, potential *expr.Node, formulas []*expr.Node) *expr.Node {
	// A flow that is added to a compartment needs no test of its own, unless a
	// path can be given, whose states are not these formulas.
	watched, added := carriesNaN(potential), map[*expr.Node]bool{}
	if m.noDensity != nil {
		added = addends(formulas)
	}
	var rest []*expr.Node
	for k, state := range m.ir.States {
		if leaf := m.ir.Graph.Leaf(expr.State, k, 0); state.At(t) != nil && !watched[leaf] && !added[formulas[k]] {
			rest = append(rest, leaf)
		}
	}
	for pair := range slices.Chunk(rest, 2) {
		zero := potential.Const(0)
		if len(pair) == 2 { // (b - b)^2 a + potential is one instruction
			zero = pair[1].Sub(pair[1]).Square()
		}
		potential = pair[0].Mul(zero).Add(potential)
	}
	return potential
}

func (m *seriesModel) joins(t int, target []*expr.Node) (joins []guardedSum) {
	if m.noDensity != nil {
		return nil
	}
	reach := min(t, 1)
	for _, leaf := range analysis.AnyState.Leaves(target...) {
		reach = max(reach, leaf.Lag)
	}
	for d := range reach {
		ofParticle := expr.Marking(func(leaf *expr.Node) bool { return leaf.Op == expr.State && leaf.Lag > d })
		sum := m.ir.Graph.Leaf(expr.Input, 0, 0) // the log weight so far
		var guards []*expr.Node
		if d > 0 && m.readsRestricted() {
			guards = append(guards, sum) // it holds the terms of the times between
		}
		kept, count, level := make([]*expr.Node, len(target)), 0, ofParticle.Memo()
		for k, term := range target {
			if term != nil && level(term) == 1 {
				kept[k], count = expr.DropTerms(term, ofParticle, 1), count+1
				sum = sum.Add(kept[k])
			}
		}
		if count > 1 {
			guards = append(guards, m.supportTerms(t, kept)...)
		}
		joins = append(joins, guardedSum{sum, guards})
	}
	return joins
}

// lookAhead returns the largest operations that read the previous state and
// nothing unknown at its time.
func (m *seriesModel) lookAhead(reads func(*expr.Node) sources, roots []*expr.Node) (found []*expr.Node) {
	unknown := fromData | fromPresent
	if m.peeks {
		unknown = fromPresent
	}
	seen := map[*expr.Node]bool{}
	var visit func(*expr.Node)
	visit = func(n *expr.Node) {
		if seen[n] || n.IsLeaf() || reads(n)&fromPast == 0 {
			return
		}
		seen[n] = true
		if reads(n)&unknown == 0 {
			found = append(found, n)
			return
		}
		for _, arg := range n.Args {
			visit(arg)
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return found
}
