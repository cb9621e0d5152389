package scan

import (
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// A stage is one pass over time. They take turns: on many times at once, then time
// by time from the first, then from the last.
type stage int

const (
	atOnce stage = iota
	forward
	backward
	kindsOfStage
)

func (s stage) kind() stage { return s % kindsOfStage }

// next returns the first stage of a kind from s on.
func (s stage) next(kind stage) stage { return s + (kind-s.kind()+kindsOfStage)%kindsOfStage }

// directionOf returns the kind of stage that can read its own results at a lag.
func directionOf(lag int) stage {
	if lag > 0 {
		return forward
	}
	return backward
}

// largeCycle is the size from which a recursion takes in the plain arithmetic
// around it, as that is cheaper than to keep all its operands for a later stage.
const largeCycle = 24

// A vertex is an expression that varies, or one that is read at another time.
type vertex struct {
	node     *expr.Node
	operands []*vertex
	// stage computes it, and readers may be of that stage or, for a leaf, of from.
	stage, from stage
	// inLarge says that its stage is that of a large cycle.
	inLarge bool
	// cycle is nil, or the vertex that stands for the one it is in.
	cycle *vertex
	// These are for Tarjan's algorithm; number is 0 until it is visited.
	number, low int
	open        bool
}

// A plan gives each expression the earliest stage that can compute it. The
// cycles of the graph, which pass through lags, are what must go time by time.
type plan struct {
	system
	vertices map[*expr.Node]*vertex
	// order has operands before their readers, cycles apart.
	order, stack []*vertex
}

// visit finds the strongly connected components (Tarjan, 1972), and places each.
func (p *plan) visit(n *expr.Node) *vertex {
	if v := p.vertices[n]; v != nil {
		return v
	}
	v := &vertex{node: n, number: len(p.vertices) + 1, open: true}
	v.low, p.vertices[n] = v.number, v
	first := len(p.stack)
	p.stack = append(p.stack, v)
	for _, operand := range p.operands(n) {
		w := p.visit(operand)
		v.operands = append(v.operands, w)
		if w.open {
			v.low = min(v.low, w.low)
		}
	}
	if v.low == v.number {
		component := p.stack[first:]
		if len(component) > 1 || slices.Contains(v.operands, v) {
			placeCycle(component)
		} else {
			placeAlone(v)
		}
		for _, w := range component {
			w.open = false
		}
		p.order, p.stack = append(p.order, component...), p.stack[:first]
	}
	return v
}

func (p *plan) operands(n *expr.Node) (operands []*expr.Node) {
	if formula := p.formula(n); formula != nil {
		return []*expr.Node{formula}
	}
	for _, arg := range n.DistinctArgs() {
		if p.reads(arg).varies() {
			operands = append(operands, arg)
		}
	}
	return operands
}

func placeCycle(cycle []*vertex) {
	var earliest, kind stage
	for _, v := range cycle {
		if v.node.IsLeaf() {
			if kind != atOnce && kind != directionOf(v.node.Lag) {
				panic("scan: a series depends on both its past and its future")
			}
			kind = directionOf(v.node.Lag)
		}
		for _, w := range v.operands {
			if !w.open {
				earliest = max(earliest, w.from)
			}
		}
	}
	own := earliest.next(kind)
	if len(cycle) < largeCycle && own > kindsOfStage && bringForward(cycle, own-kindsOfStage) {
		own -= kindsOfStage
	}
	for _, v := range cycle {
		v.stage, v.inLarge = own, len(cycle) >= largeCycle
		v.from, v.cycle = v.stage, cycle[0]
	}
}

// bringForward moves what a cycle waits for into an earlier loop, if that is a little plain arithmetic.
// A small loop mostly waits for its own last results, so two in one take the time of the slower.
func bringForward(cycle []*vertex, to stage) bool {
	const mostMoved = 12
	var moved []*vertex
	var reaches func(v *vertex) bool
	reaches = func(v *vertex) bool {
		if v.open || v.from <= to || slices.Contains(moved, v) {
			return true
		}
		moved = append(moved, v)
		return len(moved) <= mostMoved && v.cycle == nil && isPlain(v.node.Op) && all(v.operands, reaches)
	}
	if !all(cycle, func(v *vertex) bool { return all(v.operands, reaches) }) {
		return false
	}
	for _, v := range moved {
		v.stage, v.from = to, to
	}
	return true
}

func all(vertices []*vertex, holds func(*vertex) bool) bool {
	return !slices.ContainsFunc(vertices, func(v *vertex) bool { return !holds(v) })
}

func placeAlone(v *vertex) {
	for _, w := range v.operands {
		if w.from > v.from {
			v.from, v.inLarge = w.from, false
		}
		v.inLarge = v.inLarge || w.from == v.from && w.inLarge
	}
	switch n := v.node; {
	case n.IsLeaf() && len(v.operands) > 0:
		if v.from = v.operands[0].stage; v.from.kind() != directionOf(n.Lag) {
			v.from, v.inLarge = v.from+1, false
		}
	case !n.IsLeaf():
		v.inLarge = v.inLarge && isPlain(n.Op)
	}
	if v.stage = v.from; !v.inLarge {
		v.stage = v.from.next(atOnce)
	}
	if !v.node.IsLeaf() {
		v.from = v.stage
	}
}

func isPlain(op expr.Op) bool {
	return op == expr.Add || op == expr.Sub || op == expr.Mul || op == expr.Div || op == expr.Neg || op == expr.Select
}
