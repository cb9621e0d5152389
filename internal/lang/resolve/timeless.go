package resolve

import (
	"math"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
)

// sizes reads the subscripts of param and data, where b[3] declares three
// elements. One that counts a loop, as in b[k], names a single element.
func (r *resolver) sizes(target syntax.Target) []subscript {
	var counters []string
	for b := r.loop; b != nil; b = b.outer {
		counters = append(counters, b.name)
	}
	part := r.fixedSubscripts(target.Subscripts)
	for axis, e := range target.Subscripts {
		if e.Kind != syntax.Range && !e.Mentions(counters...) {
			part[axis] = subscript{span: e.Span, from: 1, to: r.length(e), isRange: true}
		}
	}
	return part
}

// claim returns the elements that a statement defines once and for all.
func (r *resolver) claim(target syntax.Target, sym *symbol, part []subscript) []*element {
	if sym.shaped && (len(part) == 0 || len(sym.shape) == 0) {
		panic(redefined(target.Span, sym.name, sym.first.Span))
	}
	sym.grow(target, part)
	elements := r.elements(sym, part)
	for _, e := range elements {
		if e.order != 0 {
			panic(redefined(target.Span, e.name, e.span))
		}
		e.order, e.span = r.order, r.span
	}
	return elements
}

func (r *resolver) defineCovariate(s *syntax.Statement, sym *symbol) {
	if subscripts := s.Target.Subscripts; len(subscripts) > 0 && subscripts[0].Mentions("t") {
		panic(source.Errorf(subscripts[0].Span, "a column is declared without its time").
			WithHint("Write data %s here, and %[1]s[t] where it is read.", sym.name))
	}
	for _, e := range r.claim(s.Target, sym, r.sizes(s.Target)) {
		r.interpolated[e] = s.Interpolated
	}
}

// defineConstant resolves a constant or a function of parameters.
func (r *resolver) defineConstant(s *syntax.Statement, sym *symbol) {
	part := r.fixedSubscripts(s.Target.Subscripts)
	r.readsParameter = false
	value := r.evaluate(s.Value)
	if len(part) == 0 {
		part = whole(value.shape)
	}
	value.mustFit(shapeOf(part), s.Value.Span)
	for k, e := range r.claim(s.Target, sym, part) {
		e.readsParameter = r.readsParameter
		node := value.at(k)
		if set, ok := r.settings.take(e.name); ok {
			if e.readsParameter {
				panic(source.Errorf(s.Target.Span, "cannot set %s: it is a function of parameters", e.name).
					WithHint("Set the parameters that it reads."))
			}
			node = r.graph.Const(set)
		}
		r.name(e, node)
	}
}

// name gives an element a value that is not an unknown of its own.
func (r *resolver) name(e *element, value *expr.Node) {
	e.value = value
	named := ir.Named{Name: e.name, Span: r.span, Value: value, Own: r.own}
	switch {
	case value.Op != expr.Const:
		r.model.Derived = append(r.model.Derived, named)
	case math.IsNaN(value.Value):
		panic(source.Errorf(r.span, "%s is not a number", e.name))
	default:
		r.model.Fixed = append(r.model.Fixed, named)
	}
}

func (r *resolver) defineParameter(s *syntax.Statement, sym *symbol) {
	part := r.sizes(s.Target)
	law := r.law(s.Law)
	if len(part) == 0 {
		part = whole(law.shape)
	}
	law.mustFit(shapeOf(part))
	elements := r.claim(s.Target, sym, part)
	for _, e := range elements {
		e.readsParameter = true
	}
	r.factorise(law, elements, func(e *element, prior *ir.Law) *expr.Node {
		if set, ok := r.settings.take(e.name); ok {
			r.checkSupport(e.name, set, prior)
			r.name(e, r.graph.Const(set))
		} else {
			e.value = r.unknown(ir.Parameter{Name: e.name}, prior)
		}
		return e.value
	})
}

// unknown adds a parameter and returns its leaf.
func (r *resolver) unknown(parameter ir.Parameter, prior *ir.Law) *expr.Node {
	parameter.Prior, parameter.Own = ir.Statement{Span: r.span, Law: prior}, r.own
	r.model.Parameters = append(r.model.Parameters, parameter)
	return r.graph.Leaf(expr.Parameter, len(r.model.Parameters)-1, 0)
}

// readTimeless returns the part of a constant or parameter that subscripts select.
func (r *resolver) readTimeless(span source.Span, sym *symbol, subscripts []*syntax.Expr) array {
	if !sym.shaped {
		panic(readEarly(span, sym.name, sym.first.Span))
	}
	if len(sym.shape) == 0 && len(subscripts) > 0 {
		panic(source.Errorf(span, "%s is one number, the same at all times", sym.name).WithHint("Write %s without an index.", sym.name))
	}
	sym.readWhole = sym.readWhole || len(subscripts) < len(sym.shape)
	return r.gather(sym.name, sym.shape, subscripts, func(index []int) *expr.Node {
		e := r.element(sym, index)
		switch {
		case e.value == nil:
			panic(source.Errorf(span, "%s is not defined above", e.name))
		case e.order > r.order:
			panic(readEarly(span, e.name, e.span))
		}
		r.readsParameter = r.readsParameter || e.readsParameter
		return e.value
	})
}
