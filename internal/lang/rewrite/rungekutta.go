package rewrite

import (
	"cmp"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
)

// integrate replaces the derivatives x' = f(s, x) by one step, of length h = dt, of the
// classical Runge-Kutta method (Kutta, 1901), from x = x[t-1] at the time s:
//
//	k1 = f(s, x)                   k2 = f(s + h/2, x + h/2 k1)
//	k3 = f(s + h/2, x + h/2 k2)    k4 = f(s + h, x + h k3)
//	x[t] = x + h/6 (k1 + 2 k2 + 2 k3 + k4)
//
// The time and the interpolated covariates follow s. All else that f reads is constant over the step.
func integrate(m *ir.Model) {
	if !slices.ContainsFunc(m.States, func(state ir.Variable) bool { return isDerivative(state.Later) }) {
		return
	}
	statements := make([][]*ir.Statement, len(m.States))
	for t := range m.Phases() {
		for k, s := range integrateAt(m, t) {
			statements[k] = append(statements[k], s)
		}
	}
	for k := range m.States {
		m.States[k].Timeline = ir.NewTimeline(statements[k])
	}
}

func isDerivative(s *ir.Statement) bool { return s != nil && s.Derivative }

// integrateAt returns the statement of each state at time t.
func integrateAt(m *ir.Model, t int) []*ir.Statement {
	derivatives := make([]*expr.Node, len(m.States))
	for k, state := range m.States {
		if s := state.At(t); isDerivative(s) {
			derivatives[k] = s.Value
		}
	}
	next := rungeKutta(m, derivatives)
	// Like any computed state, these are written out wherever another state reads them.
	writeOut := expr.Substitution(func(leaf *expr.Node) *expr.Node {
		if leaf.Op == expr.State && leaf.Lag == 0 && next[leaf.Index] != nil {
			return next[leaf.Index]
		}
		return leaf
	})
	statements := make([]*ir.Statement, len(m.States))
	for k, state := range m.States {
		switch s := state.At(t); {
		case next[k] != nil:
			statements[k] = &ir.Statement{Span: s.Span, Value: next[k]}
		case s != nil:
			statements[k] = s.Map(writeOut)
		}
	}
	first := slices.IndexFunc(next, func(n *expr.Node) bool { return n != nil })
	if first >= 0 && circular(m, t, statements) {
		panic(source.Errorf(statements[first].Span, "the odes read a value at [t] that is drawn given their own [t]").
			WithHint("Let one of the two read the other at [t-1]."))
	}
	return statements
}

// circular reports whether the states, with those statements, and the observations wait for each other at time t.
func circular(m *ir.Model, t int, statements []*ir.Statement) bool {
	statements = slices.Clone(statements)
	asState := map[*expr.Node]*expr.Node{}
	for _, o := range m.Observations {
		asState[m.Graph.Leaf(expr.Data, o.Column, 0)] = m.Graph.Leaf(expr.State, len(statements), 0)
		statements = append(statements, o.At(t))
	}
	asStates := expr.Substitution(func(leaf *expr.Node) *expr.Node { return cmp.Or(asState[leaf], leaf) })
	var all ir.Model
	for _, s := range statements {
		timeline := ir.Timeline{Later: s}.Map(func(s *ir.Statement) *ir.Statement { return s.Map(asStates) })
		all.States = append(all.States, ir.Variable{Timeline: timeline})
	}
	_, ok := all.Sort(func(state ir.Variable) ir.Timeline { return state.Timeline })
	return !ok
}

// rungeKutta returns the value after one step of each state that has a derivative, and nil for the others.
func rungeKutta(m *ir.Model, derivatives []*expr.Node) []*expr.Node {
	g := m.Graph
	h := g.Leaf(expr.Data, slices.IndexFunc(m.Columns, func(c ir.Column) bool { return c.Origin == ir.Gap }), 0)
	// stage returns f at s + share h, and x + share h slope.
	stage := func(share float64, slope []*expr.Node) []*expr.Node {
		return expr.SubstituteAll(derivatives, func(leaf *expr.Node) *expr.Node {
			switch {
			case leaf.Op == expr.Data:
				return during(m, leaf, share)
			case leaf.Op != expr.State || leaf.Lag > 0 || derivatives[leaf.Index] == nil:
				return leaf
			case share == 0:
				return g.Leaf(expr.State, leaf.Index, 1)
			}
			return g.Leaf(expr.State, leaf.Index, 1).Add(h.Times(share).Mul(slope[leaf.Index]))
		})
	}
	k1 := stage(0, nil)
	k2 := stage(0.5, k1)
	k3 := stage(0.5, k2)
	k4 := stage(1, k3)
	next := make([]*expr.Node, len(derivatives))
	for k, f := range derivatives {
		if f != nil {
			sum := k1[k].Add(k2[k].Add(k3[k]).Times(2)).Add(k4[k])
			next[k] = g.Leaf(expr.State, k, 1).Add(h.Div(g.Const(6)).Mul(sum))
		}
	}
	return next
}

// during returns a column's value at a share, 0, 1/2 or 1, of the way through the step. A
// covariate that is held takes its value from within, as it may change at either end.
func during(m *ir.Model, leaf *expr.Node, share float64) *expr.Node {
	g, column := m.Graph, m.Columns[leaf.Index]
	covariate := column.Origin == ir.Given && !column.Observed
	moves := column.Origin == ir.Time || column.Interpolated
	switch {
	case leaf.Lag > 0, moves && share == 1:
		return leaf
	case moves && share == 0:
		return g.Leaf(expr.Data, leaf.Index, 1)
	case covariate:
		return g.Leaf(expr.Data, m.Derive(ir.Midway, leaf.Index), 0)
	case moves:
		return g.Leaf(expr.Data, leaf.Index, 1).Add(leaf).Times(0.5)
	}
	return leaf
}
