package rewrite

import (
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// keepPositive rewrites a factor 1 - inv_logit(x), which rounds to 0 from x = 37
// on, as inv_logit(-x). It is for arguments that must be positive, such as a
// shape of beta.
func keepPositive(m *ir.Model) {
	const deepestFactor = 4
	for _, l := range m.Timelines() {
		for _, s := range l.Statements() {
			if s.Law == nil {
				continue
			}
			for k, argument := range s.Law.Family.Args {
				if argument.Domain == family.Positive {
					s.Law.Args[k] = withoutComplements(s.Law.Args[k], deepestFactor)
				}
			}
		}
	}
}

func withoutComplements(n *expr.Node, depth int) *expr.Node {
	switch args := n.Args; {
	case depth > 0 && (n.Op == expr.Mul || n.Op == expr.Div):
		return n.Graph().Apply(n.Op, withoutComplements(args[0], depth-1), withoutComplements(args[1], depth-1))
	case n.Op == expr.Sub && args[0].Is(1) && family.LogOdds(args[1]) != nil:
		return family.InverseLogit(family.LogOdds(args[1]).Neg())
	}
	return n
}
