package rewrite

import (
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// findLeadIn starts the model an interval before the first row if an observation
// depends on an accumulator, which needs that time to count the first report. One
// that is only shown must not change the likelihood.
func findLeadIn(m *ir.Model) {
	if !m.Accumulates() {
		return
	}
	var roots []*expr.Node
	for _, o := range m.Observations {
		roots = append(roots, o.Roots()...)
	}
	reach(m, roots, func(leaf *expr.Node) {
		if leaf.Op == expr.Data {
			origin := m.Columns[leaf.Index].Origin
			m.LeadIn = m.LeadIn || origin == ir.Carry || origin == ir.CarryToReport
		}
	})
}
