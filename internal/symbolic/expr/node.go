// Package expr is the expression graph that models, densities and proposals
// are written in. Equal expressions are one node, so sharing is automatic.
package expr

import (
	"math"
	"slices"
	"sync"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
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
	// A random value is a formula of these, which are independent.
	Normal  // standard normal value Index
	Uniform // uniform value Index
	// A simulation has its own observations, in place of Data and FirstData.
	Simulated      // the value of term Index, Lag times back
	FirstSimulated // the value of term Index at the first time
	Input          // value Index, whose meaning is up to whoever built the graph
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
	Kernel // the kernel.Op Index, which has no other name here and no derivative
	Finite // 1 where its argument is finite, else 0: the one operation that stops a NaN
	Held   // its argument, with a derivative of 0
	Sloped // Args[0], as a function of Args[1] whose derivative is Args[2]
	Call   // Function of Args
	Draw   // a random value from Function, given Args, of which there may be none
)

// A Function is a scalar function that has no vector kernel.
type Function struct {
	Name string
	Eval func(args []float64) float64
	// Partial, if set, gives the derivative in argument k. Without it the
	// derivative is a finite difference.
	Partial func(args []*Node, k int) *Node
	// Draw takes the place of Eval in a Draw node.
	Draw func(rng *random.Stream, args []float64) float64
	// Mends says that the node's first argument is a quick attempt, which stands
	// unless it is NaN. Eval, Draw and Attempt get the other arguments.
	Mends bool
	// Attempt, if set, lets a redraw try the vector kernels before Draw.
	Attempt Attempt
}

// An Attempt is one round of a rejection method, as formulas of two uniform
// values. Wherever slack >= 0, value must have the law that is wanted.
type Attempt func(u, v *Node, args []*Node) (value, slack *Node)

// A Node is an immutable expression. Compare nodes of one Graph with ==.
type Node struct {
	Op         Op
	Args       []*Node
	Value      float64
	Index, Lag int
	Function   *Function
	graph      *Graph
}

// IsLeaf reports whether n is a constant or another leaf.
func (n *Node) IsLeaf() bool { return n.Op <= Input }

// Is reports whether n is the constant value, of either sign if that is 0.
func (n *Node) Is(value float64) bool { return n.Op == Const && n.Value == value }

func (n *Node) isNaN() bool { return n.Op == Const && math.IsNaN(n.Value) }

// IsSquare reports whether n multiplies one node by itself.
func (n *Node) IsSquare() bool { return n.Op == Mul && n.Args[0] == n.Args[1] }

// DistinctArgs returns Args, but the base of a square only once.
func (n *Node) DistinctArgs() []*Node {
	if n.IsSquare() {
		return n.Args[:1]
	}
	return n.Args
}

// A Graph owns nodes. Its zero value is ready, and safe for concurrent use.
type Graph struct {
	mu    sync.Mutex
	nodes map[identity]*Node
}

type identity struct {
	op         Op
	args       [3]*Node
	more       *Node // stands for any further arguments
	value      uint64
	index, lag int
	function   *Function
}

func (g *Graph) intern(n Node) *Node {
	id := identity{op: n.Op, value: math.Float64bits(n.Value), index: n.Index, lag: n.Lag, function: n.Function}
	if held := copy(id.args[:], n.Args); held < len(n.Args) {
		id.more = g.intern(Node{Op: Call, Args: n.Args[held:]})
	}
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

// Instruction returns op of args, or its value if they are all constants.
func (g *Graph) Instruction(op kernel.Op, args ...*Node) *Node {
	return g.fold(Node{Op: Kernel, Index: int(op), Args: args})
}

// Call returns f of args, or its value if they are all constants.
func (g *Graph) Call(f *Function, args ...*Node) *Node {
	return g.fold(Node{Op: Call, Function: f, Args: args})
}

// Draw returns a random value from f's Draw. Every call makes a new one,
// independent of all others: use the node twice to use the value twice.
func (g *Graph) Draw(f Function, args ...*Node) *Node {
	return g.intern(Node{Op: Draw, Function: &f, Args: args})
}

// Redraw returns first, or where that is NaN a new value from f's Draw.
func (g *Graph) Redraw(first *Node, f Function, args ...*Node) *Node {
	f.Mends = true
	return g.intern(Node{Op: Draw, Function: &f, Args: append([]*Node{first}, args...)})
}

// mapArgs returns n with each argument replaced.
func (n *Node) mapArgs(replace func(*Node) *Node) *Node {
	args, changed := make([]*Node, len(n.Args)), false
	for k, arg := range n.Args {
		args[k] = replace(arg)
		changed = changed || args[k] != arg
	}
	if !changed {
		return n
	}
	return n.graph.fold(Node{Op: n.Op, Index: n.Index, Function: n.Function, Args: args})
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
	if n.Op == Draw || slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.Op != Const }) {
		return g.intern(n)
	}
	values := make([]float64, len(n.Args))
	for k, arg := range n.Args {
		values[k] = arg.Value
	}
	return g.Const(n.Compute(values))
}
