package resolve

import (
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

func inverseLogit(x *expr.Node) *expr.Node { return x.Const(1).Div(x.Neg().Exp().Plus(1)) }

// logOdds returns x where n is inv_logit(x), and else nil.
func logOdds(n *expr.Node) *expr.Node {
	x := n
	for _, op := range []expr.Op{expr.Div, expr.Add, expr.Exp, expr.Neg} {
		if x.Op != op {
			return nil
		}
		if op == expr.Div {
			x = x.Args[1]
		} else {
			x = x.Args[0]
		}
	}
	if inverseLogit(x) != n {
		return nil
	}
	return x
}

// keepPositive rewrites a factor 1 - inv_logit(x), which rounds to 0 from x = 37
// on, as inv_logit(-x). It is for arguments that must be positive, such as a
// shape of beta.
func keepPositive(law *ir.Law) {
	const deepestFactor = 4
	for k, argument := range law.Family.Args {
		if argument.Domain == family.Positive {
			law.Args[k] = withoutComplements(law.Args[k], deepestFactor)
		}
	}
}

func withoutComplements(n *expr.Node, depth int) *expr.Node {
	switch args := n.Args; {
	case depth > 0 && (n.Op == expr.Mul || n.Op == expr.Div):
		return n.Graph().Apply(n.Op, withoutComplements(args[0], depth-1), withoutComplements(args[1], depth-1))
	case n.Op == expr.Sub && args[0].Is(1) && logOdds(args[1]) != nil:
		return inverseLogit(logOdds(args[1]).Neg())
	}
	return n
}
