package resolve

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
)

// An arrayFunction takes or gives whole arrays, and evaluates its own arguments.
type arrayFunction struct {
	arity int
	apply func(r *resolver, call *syntax.Expr) array
}

// arrayFunctions is set by init, since evaluating an argument may look into it.
var arrayFunctions map[string]arrayFunction

func init() {
	arrayFunctions = map[string]arrayFunction{
		"pi":                 {0, func(r *resolver, _ *syntax.Expr) array { return scalar(r.graph.Const(math.Pi)) }},
		"sum":                {1, func(r *resolver, e *syntax.Expr) array { return r.reduce(r.evaluate(e.Args[0]), operators["+"]) }},
		"prod":               {1, func(r *resolver, e *syntax.Expr) array { return r.reduce(r.evaluate(e.Args[0]), operators["*"]) }},
		"mean":               {1, (*resolver).mean},
		"dot_product":        {2, (*resolver).dotProduct},
		"softmax":            {1, (*resolver).softmax},
		"cumulative_sum":     {1, (*resolver).cumulativeSum},
		"rep_vector":         {2, (*resolver).repeatedVector},
		"rep_matrix":         {3, (*resolver).repeatedMatrix},
		"append_row":         {2, (*resolver).appendRow},
		"append_col":         {2, (*resolver).appendColumn},
		"diag_matrix":        {1, (*resolver).diagonalMatrix},
		"diagonal":           {1, (*resolver).diagonal},
		"quad_form_diag":     {2, (*resolver).quadFormDiag},
		"cholesky_decompose": {1, (*resolver).choleskyDecompose},
		"inverse":            {1, (*resolver).inverse},
		"matrix_exp":         {1, (*resolver).matrixExp},
	}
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

// foldOver returns sum(k in from:to, term), or the like with another operation.
func (r *resolver) foldOver(in, term *syntax.Expr, identity float64, combine func(a, b *expr.Node) *expr.Node) array {
	total := scalar(r.graph.Const(identity))
	both := &syntax.Expr{Args: []*syntax.Expr{term, term}}
	r.repeat(in, func() { total = r.elementwise(both, []array{total, r.evaluate(term)}, binary(combine)) })
	return total
}

func (r *resolver) mean(e *syntax.Expr) array {
	a := r.evaluate(e.Args[0])
	return scalar(r.reduce(a, operators["+"]).nodes[0].Div(r.graph.Const(float64(len(a.nodes)))))
}

func (r *resolver) dotProduct(e *syntax.Expr) array {
	a, b := r.vector(e.Args[0]), r.vector(e.Args[1])
	a.row, b.row = true, false
	return r.product(e, a, b)
}

// softmax is exp(v) / sum(exp(v)), with the largest element taken off so that nothing overflows.
func (r *resolver) softmax(e *syntax.Expr) array {
	v := r.vector(e.Args[0])
	largest := r.reduce(v, functions["max"]).nodes[0]
	weights := r.tabulate(v.shape, func(k int) *expr.Node { return v.nodes[k].Sub(largest).Exp() })
	total := r.reduce(weights, operators["+"]).nodes[0]
	return r.tabulate(v.shape, func(k int) *expr.Node { return weights.nodes[k].Div(total) })
}

func (r *resolver) cumulativeSum(e *syntax.Expr) array {
	v, total := r.vector(e.Args[0]), r.graph.Const(0)
	return r.tabulate(v.shape, func(k int) *expr.Node {
		total = expr.Sum(total, v.nodes[k])
		return total
	})
}

func (r *resolver) repeatedVector(e *syntax.Expr) array {
	return r.tabulate([]int{r.length(e.Args[1])}, scalar(r.number(e.Args[0])).at)
}

// repeatedMatrix is rep_matrix(x, rows, columns), rep_matrix(v, columns) or rep_matrix(v', rows).
func (r *resolver) repeatedMatrix(e *syntax.Expr) array {
	copies := r.length(e.Args[1])
	if len(e.Args) == 3 {
		return r.tabulate([]int{copies, r.length(e.Args[2])}, scalar(r.number(e.Args[0])).at)
	}
	v := r.vector(e.Args[0])
	rows := r.tabulate([]int{copies, len(v.nodes)}, v.at)
	if v.row {
		return rows
	}
	return r.transposed(rows)
}

// appendRow joins numbers and vectors end to end. Beside a matrix or a row v', a vector is one more row.
func (r *resolver) appendRow(e *syntax.Expr) array {
	return r.appended(e, r.evaluate(e.Args[0]), r.evaluate(e.Args[1]), false)
}

func (r *resolver) appendColumn(e *syntax.Expr) array {
	return r.appended(e, r.evaluate(e.Args[0]), r.evaluate(e.Args[1]), true)
}

// appended puts b below a or, by way of their transposes, beside it.
func (r *resolver) appended(e *syntax.Expr, a, b array, beside bool) array {
	fault := source.Errorf(e.Span, "%s cannot join %s and %s", e.Text, describe(a.shape), describe(b.shape))
	least, most := min(len(a.shape), len(b.shape)), max(len(a.shape), len(b.shape))
	if most > 2 || least == 0 && most == 2 {
		panic(fault)
	}
	if beside {
		a, b = r.transposed(a), r.transposed(b)
	}
	shape := []int{len(a.nodes) + len(b.nodes)}
	if most == 2 || least == 1 && (a.row || b.row) {
		width := a.shape[len(a.shape)-1]
		if b.shape[len(b.shape)-1] != width {
			panic(fault)
		}
		shape = []int{shape[0] / width, width}
	}
	joined := r.tabulate(shape, array{nodes: slices.Concat(a.nodes, b.nodes)}.at)
	if beside {
		return r.transposed(joined)
	}
	return joined
}
