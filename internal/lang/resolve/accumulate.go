package resolve

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
)

const (
	accumulate = "accumulate"
	// carry is a name that no model can write.
	carry = "accumulator's carry"
)

// spellOutAccumulators replaces each c[t] = accumulate(e) by
//
//	c[1] = 0
//	c[t] = carry * c[t-1] + e
//
// where carry is 0 in the step after a row, and else 1. For accumulate(e, y) it is
// carry[y], which is 0 only after a row in which y has a value.
func (r *resolver) spellOutAccumulators(statements []*syntax.Statement) (spelt []*syntax.Statement) {
	for _, written := range statements {
		s := *written
		s.Body = r.spellOutAccumulators(s.Body)
		if s.Role == syntax.Define && s.Value != nil && s.Value.Kind == syntax.Call && s.Value.Text == accumulate {
			spelt = append(spelt, r.accumulator(s)...)
		} else {
			spelt = append(spelt, &s)
		}
	}
	return spelt
}

func (r *resolver) accumulator(s syntax.Statement) []*syntax.Statement {
	call, subscripts := s.Value, s.Target.Subscripts
	switch {
	case len(call.Args) != 1 && len(call.Args) != 2:
		panic(source.Errorf(call.Span, "accumulate takes 1 or 2 arguments, not %d", len(call.Args)).
			WithHint("Write accumulate(e), or accumulate(e, y) to reset only where the column y has a value."))
	case len(subscripts) == 0 || !isName(subscripts[0], "t"):
		panic(misplacedAccumulator(call.Span))
	case r.layout[syntax.Step] == nil:
		panic(source.Errorf(call.Span, "accumulate needs steps to add up, but this model takes one for each row").
			WithHint("Add a line such as step 1, in the units of the data's times."))
	}
	node := func(kind syntax.Kind, text string, args ...*syntax.Expr) *syntax.Expr {
		return &syntax.Expr{Kind: kind, Span: call.Span, Text: text, Args: args}
	}
	zero, one := node(syntax.Number, ""), node(syntax.Number, "")
	one.Value = 1

	first := s
	first.Target.Subscripts, first.Value = slices.Concat([]*syntax.Expr{one}, subscripts[1:]), zero

	kept := node(syntax.Index, "", slices.Concat([]*syntax.Expr{node(syntax.Name, carry)}, call.Args[1:])...)
	before := node(syntax.Index, "", node(syntax.Name, s.Target.Name), node(syntax.Binary, "-", subscripts[0], one))
	before.Args = append(before.Args, subscripts[1:]...)
	s.Value = node(syntax.Binary, "+", node(syntax.Binary, ".*", kept, before), call.Args[0])
	return []*syntax.Statement{&first, &s}
}

// readCarryToReport returns carry[y], for a column y or some of its elements.
func (r *resolver) readCarryToReport(column *syntax.Expr) array {
	name, subscripts := column, []*syntax.Expr(nil)
	if column.Kind == syntax.Index {
		name, subscripts = column.Args[0], column.Args[1:]
	}
	sym := r.symbols[name.Text]
	if name.Kind != syntax.Name || sym == nil || sym.kind != observed && sym.kind != covariate || column.Mentions("t") {
		panic(source.Errorf(column.Span, "this must name a column of the data, without a time").
			WithHint("In accumulate(e, y), the sum resets after each row in which the column y has a value."))
	}
	r.findShape(sym)
	return r.gather(sym.name, sym.shape, subscripts, func(index []int) *expr.Node {
		e := r.element(sym, index)
		r.line.reads = append(r.line.reads, reading{span: column.Span, element: e, lag: 1})
		clock := r.clock(column.Span, carry, clockColumn{ir.CarryToReport, e})
		return r.readSeries(column.Span, clock, []*syntax.Expr{now(column.Span)}).nodes[0]
	})
}

func misplacedAccumulator(span source.Span) *source.Error {
	return source.Errorf(span, "accumulate must be the whole right side of a [t] line").
		WithHint("Write cases[t] = accumulate(infected[t]), and read cases[t] here.")
}
