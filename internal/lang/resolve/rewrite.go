package resolve

import (
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A rewriter replaces leaves. Unlike expr.Substitute it remembers its work
// from one expression to the next, and counts it towards the model's size.
type rewriter struct {
	*resolver
	replace func(leaf *expr.Node) *expr.Node
	done    map[*expr.Node]*expr.Node
}

func (r *resolver) newRewriter(replace func(leaf *expr.Node) *expr.Node) *rewriter {
	return &rewriter{r, replace, map[*expr.Node]*expr.Node{}}
}

func (w *rewriter) rewrite(n *expr.Node) *expr.Node {
	if w.done[n] != nil {
		return w.done[n]
	}
	w.spend(1)
	var result *expr.Node
	switch {
	case len(n.Args) == 0:
		result = w.replace(n)
	case n.Op == expr.Call:
		result = w.graph.Call(n.Function, w.rewriteAll(n.Args)...)
	default:
		result = w.graph.Apply(n.Op, w.rewriteAll(n.Args)...)
	}
	w.done[n] = result
	return result
}

func (w *rewriter) rewriteAll(nodes []*expr.Node) []*expr.Node {
	results := make([]*expr.Node, len(nodes))
	for k, n := range nodes {
		results[k] = w.rewrite(n)
	}
	return results
}

func (w *rewriter) statement(s *ir.Statement) *ir.Statement {
	w.spend(1 + len(s.Roots())/cheapSteps)
	s = s.Map(w.rewrite)
	if s.Law != nil {
		checkLimits(s.Law, s.Span)
		checkOperands(s.Law, s.Span)
	}
	return s
}
