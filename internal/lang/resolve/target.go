package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// increment resolves target += value. With a time, each such statement observes a column of
// its own, which has a value in every row: so every method scores it as it does the data.
func (r *resolver) increment(s *syntax.Statement) {
	switch subscripts := s.Target.Subscripts; {
	case len(subscripts) == 0:
		r.incrementPrior(s)
		return
	case len(subscripts) > 1:
		panic(source.Errorf(s.Target.Span, "target has no index but the time").WithHint("Write target[t] += ..., which adds up an array."))
	}
	sym := &symbol{name: "target", first: s, order: r.order, kind: observed, clock: ir.Row, shaped: true, elements: map[string]*element{}}
	r.listLines(s, sym)
}

// defineTerm resolves a line of target[t].
func (r *resolver) defineTerm(l *line) {
	e := r.element(l.symbol, nil)
	l.define(e, ir.Statement{Span: l.Span, Law: &ir.Law{Family: family.Term, Args: []*expr.Node{r.term(l.Value)}}})
	e.order = math.MaxInt // after the data's own columns
}

// term adds up the elements of a value, as Stan does.
func (r *resolver) term(e *syntax.Expr) *expr.Node {
	total := r.graph.Const(0)
	for _, n := range r.evaluate(e).nodes {
		total = expr.Sum(total, n)
	}
	if total.Op == expr.Const && !family.Real.Contains(total.Value) {
		panic(source.Errorf(e.Span, "this term is %v, but must be finite", total.Value))
	}
	return total
}

// incrementPrior adds a term to the prior of the last parameter that it reads. In a panel, one
// that names the groups counts once for each, and so joins a parameter that each has.
func (r *resolver) incrementPrior(s *syntax.Statement) {
	r.own = r.model.Group != "" && s.Value.Mentions(r.model.Group)
	term, last := r.term(s.Value), -1
	expr.Walk(func(n *expr.Node) {
		if n.Op == expr.Parameter {
			last = max(last, n.Index)
		}
	}, term)
	if last < 0 {
		return // its parameters are set, which drops their prior
	}
	if r.own {
		further := slices.IndexFunc(r.model.Parameters[last:], func(p ir.Parameter) bool { return p.Own })
		if further < 0 {
			panic(source.Errorf(s.Span, "a term for each %s must come after a parameter that each has", r.model.Group).
				WithHint("Declare %s above the parameters with [%s].", r.model.Parameters[last].Name, r.model.Group))
		}
		last += further
	}
	prior := &r.model.Parameters[last].Prior
	f, args := prior.Law.Flatten()
	args = slices.Clone(args)
	if f.IsTilted {
		args[len(args)-1] = args[len(args)-1].Add(term)
	} else {
		f, args = family.Tilted(f.WithArity(len(args))), append(args, term)
	}
	prior.Law = &ir.Law{Family: f, Args: args}
}
