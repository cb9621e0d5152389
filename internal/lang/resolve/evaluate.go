package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
)

// evaluate returns the graph of an expression.
func (r *resolver) evaluate(e *syntax.Expr) array {
	r.depth++
	if r.depth > maxDepth {
		panic(tooDeep(e.Span))
	}
	defer func() { r.depth-- }()
	switch e.Kind {
	case syntax.Number:
		r.spend(1)
		return scalar(r.graph.Const(e.Value))
	case syntax.Name:
		return r.read(e.Span, e, nil)
	case syntax.Index:
		return r.index(e)
	case syntax.List:
		return r.stack(e)
	case syntax.Unary:
		return r.elementwise(e, r.evaluateAll(e.Args), prefixOperators[e.Text])
	case syntax.Binary:
		return r.binary(e)
	case syntax.Conditional:
		return r.conditional(e)
	case syntax.Call:
		return r.call(e)
	case syntax.Transpose:
		return r.transpose(e)
	case syntax.Bounded:
		panic(source.Errorf(e.Span, "a distribution is not a value").WithHint("It stands after ~, or inside another such as mixture."))
	}
	panic(source.Errorf(e.Span, "a range cannot stand here").WithHint("It counts a loop or a sum, as in sum(k in 1:K, b[k])."))
}

func (r *resolver) binary(e *syntax.Expr) array {
	operands := r.evaluateAll(e.Args)
	switch a, b := operands[0], operands[1]; {
	case e.Text == "*" && len(a.shape) > 0 && len(b.shape) > 0:
		return r.product(e, a, b)
	case e.Text == "/" && len(a.shape) == 2 && len(b.shape) == 2:
		panic(source.Errorf(e.Span, "/ between two matrices is ambiguous").
			WithHint("Write A ./ B to divide each pair of elements, or A * inverse(B)."))
	}
	return r.elementwise(e, operands, operators[e.Text])
}

func (r *resolver) evaluateAll(expressions []*syntax.Expr) []array {
	arrays := make([]array, len(expressions))
	for k, e := range expressions {
		arrays[k] = r.evaluate(e)
	}
	return arrays
}

// number evaluates an expression that must be a scalar.
func (r *resolver) number(e *syntax.Expr) *expr.Node {
	value := r.evaluate(e)
	value.mustFit(nil, e.Span)
	return value.nodes[0]
}

// integer evaluates a size or a bound of a range.
func (r *resolver) integer(e *syntax.Expr) int { return wholeNumber(r.number(e), e.Span) }

func wholeNumber(n *expr.Node, span source.Span) int {
	switch {
	case n.Op != expr.Const:
		panic(notConstant(span))
	case n.Value != math.Floor(n.Value):
		panic(source.Errorf(span, "this must be a whole number, but is %v", n.Value))
	case math.Abs(n.Value) > maxSize:
		panic(source.Errorf(span, "%v is beyond the limit of %d for a size or an index", n.Value, maxSize))
	}
	return int(n.Value)
}

func notConstant(span source.Span) *source.Error {
	return source.Errorf(span, "this must be a constant")
}

// elementwise applies f to each element of the arguments of e.
func (r *resolver) elementwise(e *syntax.Expr, args []array, f function) array {
	result := r.tabulate(commonShape(args, e.Args), func(k int) *expr.Node { return f.apply(across(args, k)) })
	result.row = len(result.shape) == 1 && !slices.ContainsFunc(args, func(a array) bool { return len(a.shape) > 0 && !a.row })
	return result
}

func (r *resolver) conditional(e *syntax.Expr) array {
	condition := r.evaluate(e.Args[0])
	// In a loop, k == 1 ? a : b[k-1] must not read b[0].
	if n := condition.nodes[0]; (r.loop != nil || r.arguments != nil) && len(condition.shape) == 0 && n.Op == expr.Const && !math.IsNaN(n.Value) {
		if n.Value != 0 {
			return r.evaluate(e.Args[1])
		}
		return r.evaluate(e.Args[2])
	}
	return r.elementwise(e, append([]array{condition}, r.evaluateAll(e.Args[1:])...), primitive(expr.Select, 3))
}

func (r *resolver) index(e *syntax.Expr) array {
	base, subscripts := e.Args[0], e.Args[1:]
	if base.Kind == syntax.Name {
		return r.read(e.Span, base, subscripts)
	}
	return r.part("this", r.evaluate(base), subscripts)
}

// part returns what subscripts select from a value.
func (r *resolver) part(name string, value array, subscripts []*syntax.Expr) array {
	selected := r.gather(name, value.shape, subscripts, func(index []int) *expr.Node {
		k := 0
		for axis, size := range value.shape {
			k = k*size + index[axis] - 1
		}
		return value.nodes[k]
	})
	selected.row = value.row && len(selected.shape) == 1
	return selected
}

// read returns the value of a name with its subscripts, if any.
func (r *resolver) read(span source.Span, name *syntax.Expr, subscripts []*syntax.Expr) array {
	if argument, ok := r.arguments[name.Text]; ok {
		return r.part(name.Text, argument, subscripts)
	}
	r.checkPure(name)
	if r.report != nil {
		if value, ok := r.report.read(span, name, subscripts); ok {
			return value
		}
	}
	if node := r.builtIn(name); node != nil {
		return r.gather(name.Text, nil, subscripts, func([]int) *expr.Node { return node })
	}
	if clock, ok := clockNames[name.Text]; ok && r.symbols[name.Text] == nil && name.Text != r.model.Group {
		return r.readClock(span, name.Text, clock, subscripts)
	}
	sym := r.lookup(name)
	if sym.kind == timeless {
		return r.readTimeless(span, sym, r.afterGroup(span, sym, subscripts))
	}
	return r.readSeries(span, sym, subscripts)
}

// builtIn returns the value of t, pi or a loop variable, or nil for any other name.
func (r *resolver) builtIn(name *syntax.Expr) *expr.Node {
	switch counter := r.loop.find(name.Text); {
	case counter != nil:
		return r.graph.Const(float64(counter.value))
	case name.Text == "pi" && r.symbols["pi"] == nil:
		return r.graph.Const(math.Pi)
	case name.Text != "t":
		return nil
	case r.line == nil:
		panic(readsTime(name.Span, "t"))
	}
	return r.graph.Leaf(expr.Time, 0, 0)
}

func readsTime(span source.Span, name string) *source.Error {
	return source.Errorf(span, "%s changes with time, but this statement does not", name).
		WithHint("A value that changes with time is defined with [t], as in m[t] = ...")
}
