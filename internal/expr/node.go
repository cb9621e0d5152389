// Package expr is the expression graph that models, densities and proposals
// are written in. Equal expressions are one node, so sharing is automatic.
package expr

import (
	"math"
	"sync"
)

// An Op says what a node computes. Any NaN argument makes the result NaN,
// except in the branch that Select does not take.
type Op uint8

// Leaves.
const (
	Const     Op = iota // Value
	Parameter           // parameter Index
	Time                // the row number, from 1
	Data                // column Index, Lag rows back; NaN where missing
	FirstData           // column Index in the first row
	Present             // 1 where column Index has a value, Lag rows back, else 0
	State               // state Index, Lag times back
	Input               // value Index, whose meaning is up to whoever built the graph
)

// Operations. Comparisons give 1 or 0.
const (
	Add Op = iota + Input + 1
	Sub
	Mul
	Div
	Pow
	Neg
	Exp
	Log
	Log1p
	Expm1
	Sqrt
	Abs
	Floor
	Sin
	Cos
	Tanh
	LogGamma // of a non-negative argument; NaN below zero
	Min
	Max
	Less
	LessEqual
	Equal
	Select // Args[1] where Args[0] is not 0, else Args[2]
	Call   // Function of Args
)

// A Function is a scalar function that has no vector kernel.
type Function struct {
	Name string
	Eval func(args []float64) float64
}

// A Node is an immutable expression. Compare nodes of one Graph with ==.
type Node struct {
	Op         Op
	Args       []*Node
	Value      float64
	Index, Lag int
	Function   *Function
	graph      *Graph
}

// A Graph owns nodes. Its zero value is ready, and safe for concurrent use.
type Graph struct {
	mu    sync.Mutex
	nodes map[identity]*Node
}

// maxArgs is the most arguments of any node.
const maxArgs = 6

type identity struct {
	op         Op
	args       [maxArgs]*Node
	value      uint64
	index, lag int
	function   *Function
}

func (g *Graph) intern(n Node) *Node {
	id := identity{op: n.Op, value: math.Float64bits(n.Value), index: n.Index, lag: n.Lag, function: n.Function}
	copy(id.args[:], n.Args)
	g.mu.Lock()
	defer g.mu.Unlock()
	if known := g.nodes[id]; known != nil {
		return known
	}
	if g.nodes == nil {
		g.nodes = map[identity]*Node{}
	}
	n.graph = g
	g.nodes[id] = &n
	return &n
}

// Graph returns the graph that owns n.
func (n *Node) Graph() *Graph { return n.graph }

// Const returns a number.
func (g *Graph) Const(value float64) *Node { return g.intern(Node{Op: Const, Value: value}) }

// Leaf returns a leaf other than a constant.
func (g *Graph) Leaf(op Op, index, lag int) *Node {
	return g.intern(Node{Op: op, Index: index, Lag: lag})
}

// Apply returns op of args, or its value if they are all constants.
func (g *Graph) Apply(op Op, args ...*Node) *Node { return g.fold(Node{Op: op, Args: args}) }

// Call returns f of args, or its value if they are all constants.
func (g *Graph) Call(f *Function, args ...*Node) *Node {
	return g.fold(Node{Op: Call, Function: f, Args: args})
}

func (g *Graph) fold(n Node) *Node {
	if n.Op == Select && n.Args[0].Op == Const {
		switch condition := n.Args[0]; {
		case math.IsNaN(condition.Value):
			return condition
		case condition.Value != 0:
			return n.Args[1]
		}
		return n.Args[2]
	}
	var values [maxArgs]float64
	for k, arg := range n.Args {
		if arg.Op != Const {
			return g.intern(n)
		}
		values[k] = arg.Value
	}
	return g.Const(n.compute(values[:len(n.Args)]))
}
