package resolve

import (
	"math"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
)

// An arrayFunction takes or gives whole arrays, and evaluates its own arguments.
type arrayFunction struct {
	arity int
	apply func(call *syntax.Expr) array
}

func (r *resolver) arrayFunctions() map[string]arrayFunction {
	return map[string]arrayFunction{
		"pi":          {0, func(*syntax.Expr) array { return scalar(r.graph.Const(math.Pi)) }},
		"sum":         {1, func(e *syntax.Expr) array { return r.reduce(r.evaluate(e.Args[0]), operators["+"]) }},
		"dot_product": {2, func(e *syntax.Expr) array { return r.product(e, r.vector(e.Args[0]), r.vector(e.Args[1])) }},
		"rep_vector": {2, func(e *syntax.Expr) array {
			return r.tabulate([]int{r.length(e.Args[1])}, scalar(r.number(e.Args[0])).at)
		}},
		"diag_matrix": {1, func(e *syntax.Expr) array { return r.diagonal(r.vector(e.Args[0]).nodes) }},
	}
}

func (r *resolver) diagonal(elements []*expr.Node) array {
	size := len(elements)
	return r.tabulate([]int{size, size}, func(k int) *expr.Node {
		if k/size != k%size {
			return r.graph.Const(0)
		}
		return elements[k/size]
	})
}

func (r *resolver) vector(e *syntax.Expr) array {
	value := r.evaluate(e)
	if len(value.shape) != 1 {
		panic(source.Errorf(e.Span, "this is %s, where a vector is needed", describe(value.shape)))
	}
	return value
}

func (r *resolver) length(e *syntax.Expr) int {
	size := r.integer(e)
	if size < 1 {
		panic(source.Errorf(e.Span, "a size must be at least 1, but this is %d", size))
	}
	return size
}

func (r *resolver) reduce(a array, f function) array {
	r.spend(len(a.nodes))
	result := a.nodes[0]
	for _, node := range a.nodes[1:] {
		result = f.apply([]*expr.Node{result, node})
	}
	return scalar(result)
}

// sumOver returns sum(k in from:to, term).
func (r *resolver) sumOver(in, term *syntax.Expr) array {
	total := scalar(r.graph.Const(0))
	r.repeat(in, func() {
		pair := []array{total, r.evaluate(term)}
		total = r.tabulate(commonShape(pair, []*syntax.Expr{term, term}), func(k int) *expr.Node { return expr.Sum(pair[0].at(k), pair[1].at(k)) })
	})
	return total
}
