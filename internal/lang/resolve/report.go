package resolve

import (
	"cmp"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
)

var reductions = map[string]ir.OperandKind{
	"max": ir.Max, "min": ir.Min, "sum": ir.Sum, "mean": ir.Mean, "argmax": ir.ArgMax, "argmin": ir.ArgMin, "first": ir.First, "last": ir.Last,
}

// A reporter resolves the report statements, once the rest of the model is assembled.
type reporter struct {
	*resolver
	// above holds the reports so far, and leaves the node of each operand.
	above  map[string]array
	leaves map[ir.Operand]*expr.Node
	// shown gives the parameter or function of parameters that a node is, and paths the names of the states.
	shown map[*expr.Node]ir.Operand
	paths map[string]bool
	// overTime is set in the argument of a reduction, and accumulates once that has read an accumulator.
	overTime, accumulates bool
}

func (r *resolver) checkOutsideLoops(report *syntax.Statement) {
	if r.loop != nil {
		panic(source.Errorf(report.Span, "a report cannot stand in a loop").WithHint("For a vector x, max(x) gives a report for each element."))
	}
}

func (r *resolver) resolveReports(statements []*syntax.Statement) {
	p := &reporter{resolver: r, above: map[string]array{}, leaves: map[ir.Operand]*expr.Node{}}
	p.listResults()
	for _, s := range statements {
		if s.Role != syntax.Report {
			continue
		}
		name := s.Target.Name
		if _, repeated := p.above[name]; repeated || r.symbols[name] != nil || name == "t" || name == r.model.Group {
			panic(source.Errorf(s.Target.Span, "the name %s is in use", name).WithHint("Give the report a name of its own."))
		}
		if len(r.model.States) == 0 {
			panic(source.Errorf(s.Span, "the model has no states, so it has no path to report on").
				WithHint("A function of the parameters is written %s = ...", name))
		}
		r.scope = scope{span: s.Span, order: r.statements + 1, own: true, report: p}
		value := r.evaluate(s.Value)
		p.above[name] = value
		for k, index := range r.indices(whole(value.shape)) {
			named := ir.Named{Name: elementName(name, index), Span: s.Span, Value: p.inResults(value.nodes[k])}
			r.model.Reports.Values = append(r.model.Reports.Values, named)
		}
	}
}

func (p *reporter) listResults() {
	m := p.model
	p.shown, p.paths = map[*expr.Node]ir.Operand{}, map[string]bool{}
	for _, derived := range m.Derived {
		p.shown[derived.Value] = ir.Operand{Kind: ir.ShownParameter, Name: derived.Name, Own: derived.Own}
	}
	for k, parameter := range m.Parameters {
		if !parameter.Hidden {
			p.shown[p.graph.Leaf(expr.Parameter, k, 0)] = ir.Operand{Kind: ir.ShownParameter, Name: parameter.Name, Own: parameter.Own}
		}
	}
	for _, v := range slices.Concat(m.States, m.Intermediates) {
		p.paths[v.Name] = true
	}
}

// inResults replaces the parameters in n by the values that results show.
func (p *reporter) inResults(n *expr.Node) *expr.Node {
	rewriter := p.newRewriter(func(leaf *expr.Node) *expr.Node { return leaf })
	expr.Walk(func(m *expr.Node) {
		if operand, ok := p.shown[m]; ok {
			rewriter.done[m] = p.leaf(operand)
		}
	}, n)
	return rewriter.rewrite(n)
}

func (p *reporter) leaf(operand ir.Operand) *expr.Node {
	if p.leaves[operand] == nil {
		operands := &p.model.Reports.Operands
		p.leaves[operand] = p.graph.Leaf(expr.Input, len(*operands), 0)
		*operands = append(*operands, operand)
	}
	return p.leaves[operand]
}

// holdsPath reports whether e names a state or a column.
func (p *reporter) holdsPath(e *syntax.Expr) bool {
	if sym := p.symbols[e.Text]; e.Kind == syntax.Name && sym != nil {
		return sym.kind != timeless
	}
	return slices.ContainsFunc(e.Args, p.holdsPath)
}

// reduce evaluates a call that takes a path to a number, and says whether e is one.
// Inside its argument, sum, mean, min and max are over the elements of an array as usual.
func (p *reporter) reduce(e *syntax.Expr) (_ array, ok bool) {
	kind, ok := reductions[e.Text]
	ordinary := kind <= ir.Mean
	switch {
	case !ok || ordinary && (len(e.Args) != 1 || p.overTime || !p.holdsPath(e)):
		return array{}, false
	case p.overTime:
		panic(source.Errorf(e.Span, "%s cannot stand inside another function of a path", e.Text).
			WithHint("Take each by itself, as in max(x) - first(x)."))
	}
	checkArity(e, 1)
	if !p.holdsPath(e) {
		panic(source.Errorf(e.Args[0].Span, "%s takes a value that changes with time", e.Text))
	}
	p.overTime, p.accumulates = true, false
	series := p.evaluate(e.Args[0])
	p.overTime = false
	return p.tabulate(series.shape, func(k int) *expr.Node {
		of := p.inResults(series.nodes[k])
		if expr.Reads(of, func(leaf *expr.Node) bool {
			return leaf.Op == expr.Input && p.model.Reports.Operands[leaf.Index].Of != nil
		}) {
			panic(source.Errorf(e.Args[0].Span, "a report cannot be read inside a function of a path"))
		}
		return p.leaf(ir.Operand{Kind: kind, Of: of, AtRows: p.accumulates})
	}), true
}

// read evaluates t, a path or an earlier report, and says whether name is one of those.
func (p *reporter) read(span source.Span, name *syntax.Expr, subscripts []*syntax.Expr) (_ array, ok bool) {
	if earlier, ok := p.above[name.Text]; ok {
		return p.part(name.Text, earlier, subscripts), true
	}
	sym := p.symbols[name.Text]
	_, isClock := clockNames[name.Text]
	switch {
	case name.Text == "t" && p.overTime:
		return p.part("t", scalar(p.graph.Leaf(expr.Time, 0, 0)), subscripts), true
	case sym == nil && isClock:
		panic(source.Errorf(span, "a report cannot read %s", name.Text).WithHint("Name the series above, as in z[t] = x[t] * dt."))
	case sym == nil || sym.kind == timeless:
		return array{}, false
	case !p.overTime:
		panic(source.Errorf(span, "%s is a whole path, and a report is a number", sym.name).
			WithHint("Write max(%s), or min, sum, mean, argmax, argmin, first or last.", sym.name))
	case len(subscripts) > 0 && !isName(subscripts[0], "t"):
		panic(source.Errorf(subscripts[0].Span, "a report reads %s at every time", sym.name).
			WithHint("Write %s, or %[1]s[t, 2] for one element. For one time, write sum(t == 5 ? %[1]s : 0).", sym.name))
	}
	return p.gather(sym.name+" at one time", sym.shape, subscripts[min(1, len(subscripts)):], func(index []int) *expr.Node {
		return p.series(span, sym.elements[elementName(sym.name, index)])
	}), true
}

func (p *reporter) series(span source.Span, e *element) *expr.Node {
	switch {
	case e == nil:
		panic(source.Errorf(span, "no line defines all of %s", span.Text()))
	case e.symbol.kind != variable:
		return p.leaf(ir.Operand{Kind: ir.GivenColumn, Name: cmp.Or(e.header, e.name)})
	case !p.paths[e.name]:
		panic(source.Errorf(span, "%s reads no state, so it is not part of the path", e.name).WithHint("Write its formula here."))
	}
	p.accumulates = p.accumulates || readsAccumulator(e, map[*element]bool{})
	return p.leaf(ir.Operand{Kind: ir.ShownState, Name: e.name})
}

// readsAccumulator reports whether e is, or is computed from, a sum over the steps of a row. Between rows that is incomplete.
func readsAccumulator(e *element, seen map[*element]bool) bool {
	d := e.definitions[everyTime]
	if d == nil || seen[e] {
		return e.symbol.name == carry
	}
	seen[e] = true
	return slices.ContainsFunc(d.line.reads, func(read reading) bool { return read.lag == 0 && readsAccumulator(read.element, seen) })
}
