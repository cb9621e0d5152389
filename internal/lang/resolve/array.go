package resolve

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
	"github.com/mote/mote/internal/symbolic/expr"
)

// An array is the value of an expression, row by row. A scalar has no shape.
type array struct {
	shape []int
	nodes []*expr.Node
	// row marks a transposed vector, v'. Any other vector is a row or a column as its place demands.
	row bool
}

func scalar(node *expr.Node) array { return array{nodes: []*expr.Node{node}} }

// at returns element k. A scalar stands for every element.
func (a array) at(k int) *expr.Node { return a.nodes[k%len(a.nodes)] }

// mustFit checks that a is a scalar or has the shape.
func (a array) mustFit(shape []int, span source.Span) {
	if len(a.shape) > 0 && !slices.Equal(a.shape, shape) {
		panic(misfit(span, a.shape, shape))
	}
}

func misfit(span source.Span, got, want []int) *source.Error {
	return source.Errorf(span, "this is %s, where %s is needed", describe(got), describe(want))
}

func describe(shape []int) string {
	switch len(shape) {
	case 0:
		return "a single number"
	case 1:
		return fmt.Sprintf("a vector of size %d", shape[0])
	case 2:
		return "a matrix of size " + join(shape, " by ")
	}
	return "an array of size " + join(shape, " by ")
}

// count returns the number of elements of a shape, and spends it.
func (r *resolver) count(shape []int) int {
	count := 1
	for _, size := range shape {
		count = min(count*size, maxSize+1)
	}
	r.spend(count)
	return count
}

// tabulate returns the array whose element k is f(k).
func (r *resolver) tabulate(shape []int, f func(k int) *expr.Node) array {
	a := array{shape: shape, nodes: make([]*expr.Node, r.count(shape))}
	for k := range a.nodes {
		a.nodes[k] = f(k)
	}
	return a
}

// commonShape returns the shape of those arrays that are not scalars.
func commonShape(arrays []array, written []*syntax.Expr) []int {
	var shape []int
	for k, a := range arrays {
		if len(shape) == 0 {
			shape = a.shape
		}
		a.mustFit(shape, written[k].Span)
	}
	return shape
}

// across returns element k of each array.
func across(arrays []array, k int) []*expr.Node {
	nodes := make([]*expr.Node, len(arrays))
	for j, a := range arrays {
		nodes[j] = a.at(k)
	}
	return nodes
}

// A subscript selects from:to along one axis, or the one place that choice has at run time.
type subscript struct {
	span     source.Span
	from, to int
	isRange  bool
	choice   *expr.Node
}

func whole(shape []int) []subscript {
	part := make([]subscript, len(shape))
	for axis, size := range shape {
		part[axis] = subscript{from: 1, to: size, isRange: true}
	}
	return part
}

func shapeOf(part []subscript) []int {
	var shape []int
	for _, s := range part {
		if s.isRange {
			shape = append(shape, s.to-s.from+1)
		}
	}
	return shape
}

// indices lists the elements of a part, row by row.
func (r *resolver) indices(part []subscript) [][]int {
	indices := make([][]int, r.count(shapeOf(part)))
	r.spend(len(indices) * max(0, len(part)-2))
	for k := range indices {
		indices[k] = make([]int, len(part))
		rest := k
		for axis, s := range slices.Backward(part) {
			size := s.to - s.from + 1
			indices[k][axis], rest = s.from+rest%size, rest/size
		}
	}
	return indices
}

func (r *resolver) subscript(e *syntax.Expr) subscript {
	if e.Kind == syntax.Range {
		s := subscript{span: e.Span, from: r.integer(e.Args[0]), to: r.integer(e.Args[1]), isRange: true}
		if s.to < s.from {
			panic(source.Errorf(e.Span, "the range %d:%d is empty", s.from, s.to))
		}
		return s
	}
	node := r.number(e)
	if node.Op != expr.Const {
		return subscript{span: e.Span, from: 1, to: 1, choice: node}
	}
	k := wholeNumber(node, e.Span)
	return subscript{span: e.Span, from: k, to: k}
}

// fixedSubscripts reads the subscripts on the left of a statement.
func (r *resolver) fixedSubscripts(written []*syntax.Expr) []subscript {
	var part []subscript
	for _, e := range written {
		s := r.subscript(e)
		if s.choice != nil {
			panic(notConstant(e.Span))
		}
		part = append(part, s)
	}
	return part
}

// gather returns the part of an array that subscripts select, asking fetch for
// those elements only. Axes with no subscript are taken whole.
func (r *resolver) gather(name string, shape []int, subscripts []*syntax.Expr, fetch func(index []int) *expr.Node) array {
	if len(subscripts) > len(shape) {
		panic(source.Errorf(subscripts[len(shape)].Span, "too many indices: %s is %s", name, describe(shape)))
	}
	part := whole(shape)
	for axis, e := range subscripts {
		s := r.subscript(e)
		if s.from < 1 || s.to > shape[axis] {
			outside := s.to
			if s.from < 1 {
				outside = s.from
			}
			panic(source.Errorf(e.Span, "index %d is out of range: for %s it runs from 1 to %d", outside, name, shape[axis]))
		}
		part[axis] = s
	}
	// choose settles the run-time subscripts from axis on. Out of range, they give NaN.
	var choose func(index []int, axis int) *expr.Node
	choose = func(index []int, axis int) *expr.Node {
		if axis == len(part) {
			return fetch(index)
		}
		choice := part[axis].choice
		if choice == nil {
			return choose(index, axis+1)
		}
		r.spend(shape[axis])
		node := r.graph.Const(math.NaN())
		for k := shape[axis]; k >= 1; k-- {
			index[axis] = k
			node = choice.Equal(choice.Const(float64(k))).Select(choose(index, axis+1), node)
		}
		return node
	}
	selected := array{shape: shapeOf(part)}
	for _, index := range r.indices(part) {
		selected.nodes = append(selected.nodes, choose(index, 0))
	}
	return selected
}

// stack returns the value of [a, b, ...].
func (r *resolver) stack(e *syntax.Expr) array {
	if len(e.Args) == 0 {
		panic(source.Errorf(e.Span, "an array needs at least one element"))
	}
	rows := r.evaluateAll(e.Args)
	for k, row := range rows {
		if !slices.Equal(row.shape, rows[0].shape) {
			panic(misfit(e.Args[k].Span, row.shape, rows[0].shape))
		}
	}
	width := len(rows[0].nodes)
	return r.tabulate(append([]int{len(rows)}, rows[0].shape...), func(k int) *expr.Node { return rows[k/width].nodes[k%width] })
}
