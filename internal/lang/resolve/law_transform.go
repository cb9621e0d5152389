package resolve

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// maxTransformSteps bounds the operations between an observed column and its law.
const maxTransformSteps = 8

// observeTransformed resolves such as observe log(y[t]) ~ law. The elements get the laws of the
// columns themselves, so the likelihood has the Jacobian and draws are on the data's scale.
func (r *resolver) observeTransformed(l *line, law *law, shape []int, elements []*element) {
	before := len(l.reads)
	values := r.evaluate(l.Transform)
	if !slices.Equal(values.shape, shape) {
		panic(misfit(l.Transform.Span, values.shape, shape))
	}
	l.reads = append(l.reads[:before], slices.DeleteFunc(l.reads[before:], func(read reading) bool {
		return read.lag == 0 && !read.first && slices.Contains(elements, read.element)
	})...)
	value := map[*element]*expr.Node{}
	for k, e := range elements {
		value[e] = values.nodes[k]
	}
	r.factorise(law, elements, func(e *element, law *ir.Law) *expr.Node {
		column := r.leaf(e, 0)
		isSibling := func(leaf *expr.Node) bool {
			return leaf.Op == expr.Data && leaf.Lag == 0 && leaf != column && value[r.series[leaf.Index]] != nil
		}
		if expr.Reads(value[e], isSibling) {
			panic(source.Errorf(l.Transform.Span, "the formula for %s reads another column that this line observes", e.name).
				WithHint("Transform each column by itself."))
		}
		l.define(e, ir.Statement{Span: l.Span, Law: r.transform(law, value[e], column, l.Transform.Span)})
		return r.graph.Leaf(expr.Present, column.Index, 0).Select(value[e], column) // as ifPresent knows it
	})
}

// transform returns the law of column, given that of value. It undoes value's operations from the outside in.
func (r *resolver) transform(law *ir.Law, value, column *expr.Node, span source.Span) *ir.Law {
	f, args := law.Flatten()
	f, args = f.WithArity(len(args)), slices.Clone(args)
	reads := func(n *expr.Node) bool { return expr.Reads(n, func(leaf *expr.Node) bool { return leaf == column }) }
	for steps := 0; value != column; steps++ {
		inner, functions := undo(value, reads)
		if functions == nil || steps == maxTransformSteps {
			panic(source.Errorf(span, "this is not a transformation of the column that mote can undo").
				WithHint("Read the column once, inside at most %d of log, log1p, exp, sqrt, logit, ^, +, -, * and /. "+
					"For any other, write the log density and its Jacobian with target[t] +=.", maxTransformSteps))
		}
		for _, g := range functions {
			if f.Discrete && g.Monotone != family.Shift {
				panic(source.Errorf(span, "%s gives whole numbers, so the column can only have something added to it", f.Base().Name).
					WithHint("Observe the column itself, and move any other arithmetic into the arguments."))
			}
			f = family.Transformed(f, g.Monotone)
			if g.operand != nil {
				args = append(args, g.operand)
				if domain := f.Args[len(args)-1].Domain; g.operand.Op == expr.Const && !domain.Contains(g.operand.Value) {
					panic(source.Errorf(span, "this cannot be undone: it has %v where the number must be %s", g.operand.Value, domain))
				}
			}
		}
		value = inner
	}
	return &ir.Law{Family: f, Args: args}
}

// A monotone is a function with its operand, if it takes one.
type monotone struct {
	*family.Monotone
	operand *expr.Node
}

// undo writes n as monotone functions, outermost first, of its one argument that reads the column.
func undo(n *expr.Node, reads func(*expr.Node) bool) (inner *expr.Node, functions []monotone) {
	if n.Op == expr.Sub && n.Args[0].Op == expr.Log {
		if p := n.Args[0].Args[0]; reads(p) && n.Args[1] == p.Neg().Log1p() {
			return p, []monotone{{family.Logit, nil}}
		}
	}
	k := slices.IndexFunc(n.Args, reads)
	if k < 0 || slices.ContainsFunc(n.Args[k+1:], reads) {
		return nil, nil
	}
	inner, other := n.Args[k], n.Args[len(n.Args)-1-k]
	negated := monotone{family.Times, n.Const(-1)}
	type place struct {
		op       expr.Op
		argument int
	}
	return inner, map[place][]monotone{
		{expr.Add, 0}:   {{family.Shift, other}},
		{expr.Add, 1}:   {{family.Shift, other}},
		{expr.Sub, 0}:   {{family.Shift, other.Neg()}},
		{expr.Sub, 1}:   {{family.Shift, other}, negated},
		{expr.Mul, 0}:   {{family.Times, other}},
		{expr.Mul, 1}:   {{family.Times, other}},
		{expr.Div, 0}:   {{family.Over, other}},
		{expr.Div, 1}:   {{family.Times, other}, {family.Power, n.Const(-1)}},
		{expr.Pow, 0}:   {{family.Power, other}},
		{expr.Sqrt, 0}:  {{family.Power, n.Const(0.5)}},
		{expr.Neg, 0}:   {negated},
		{expr.Log, 0}:   {{family.Log, nil}},
		{expr.Log1p, 0}: {{family.Log1p, nil}},
		{expr.Exp, 0}:   {{family.Exp, nil}},
	}[place{n.Op, k}]
}

// checkOperands refuses a transformation that reads a state, which would make the observed value an unknown.
func checkOperands(law *ir.Law, span source.Span) {
	if law.Family.Base() == law.Family {
		return
	}
	for _, operand := range law.Args[len(law.Family.Base().Args):] {
		if expr.Reads(operand, func(leaf *expr.Node) bool { return leaf.Op == expr.State }) {
			panic(source.Errorf(span, "the left side of an observation cannot read a state").
				WithHint("Move it to the right, as in observe log(y[t]) ~ normal(x[t], sd)."))
		}
	}
}
