package rewrite

import (
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// readUnscored lets expressions read the rows that are conditioned on. Their cells
// are missing from the observed column y, which drops their terms, and are held
// in a column u instead. So y[t-k] becomes
//
//	present(u[t-k]) ? u[t-k] : y[t-k]
func readUnscored(m *ir.Model) {
	if m.ConditionOn == 0 {
		return
	}
	g := m.Graph
	substitute(m.Timelines(), func(leaf *expr.Node) *expr.Node {
		if leaf.Op != expr.Data && leaf.Op != expr.FirstData || !m.Columns[leaf.Index].Observed {
			return leaf
		}
		u := m.Derive(ir.Unscored, leaf.Index)
		if leaf.Op == expr.FirstData {
			return g.Leaf(expr.FirstData, u, 0)
		}
		return g.Leaf(expr.Present, u, leaf.Lag).Select(g.Leaf(expr.Data, u, leaf.Lag), leaf)
	})
}
