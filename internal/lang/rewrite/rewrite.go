// Package rewrite changes a resolved model, in a list of named passes, into the
// one that is compiled. Each pass has a file of its own, and leaves a valid ir.Model.
//
// A fault is raised as a panic with a *source.Error, as in package resolve.
package rewrite

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// passes run in this order.
var passes = []struct {
	name string
	run  func(*ir.Model)
}{
	{"positive", keepPositive},
	{"runge-kutta", integrate},
	{"order", orderStates},
	{"noiseless", settleNoiseless},
	{"lead-in", findLeadIn},
	{"condition", readUnscored},
}

// Run rewrites a model in place. If dump is set, it is shown the model after each pass.
func Run(m *ir.Model, dump func(pass string, m *ir.Model)) {
	for _, pass := range passes {
		pass.run(m)
		if dump != nil {
			dump(pass.name, m)
		}
	}
}

// substitute replaces the leaves in all the timelines.
func substitute(timelines []*ir.Timeline, replace func(leaf *expr.Node) *expr.Node) {
	replaced := expr.Substitution(replace)
	for _, l := range timelines {
		*l = l.Map(func(s *ir.Statement) *ir.Statement { return s.Map(replaced) })
	}
}

// reach visits the leaves under roots, and those that the states among them read at any time.
func reach(m *ir.Model, roots []*expr.Node, visit func(leaf *expr.Node)) {
	seen, followed := map[*expr.Node]bool{}, make([]bool, len(m.States))
	for waiting := slices.Clone(roots); len(waiting) > 0; {
		n := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		if seen[n] {
			continue
		}
		seen[n] = true
		waiting = append(waiting, n.Args...)
		if n.IsLeaf() {
			visit(n)
		}
		if n.Op == expr.State && !followed[n.Index] {
			followed[n.Index] = true
			waiting = append(waiting, m.States[n.Index].Roots()...)
		}
	}
}
