package expr

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
)

// Eval returns the value of n, asking leaf for every leaf but the constants,
// and for every Draw. It is slow: it serves messages, tests and work done once.
func Eval(n *Node, leaf func(*Node) float64) float64 {
	values := map[*Node]float64{}
	Walk(func(m *Node) {
		switch {
		case m.Op == Const:
			values[m] = m.Value
		case m.IsLeaf() || m.Op == Draw:
			values[m] = leaf(m)
		default:
			args := make([]float64, len(m.Args))
			for k, arg := range m.Args {
				args[k] = values[arg]
			}
			values[m] = m.Compute(args)
		}
	}, n)
	return values[n]
}

// kernelOps are the operations that are one vector instruction.
var kernelOps = [Draw + 1]kernel.Op{
	Add: kernel.OpAdd, Sub: kernel.OpSub, Mul: kernel.OpMul, Div: kernel.OpDiv,
	Exp: kernel.OpExp, Log: kernel.OpLog, Log1p: kernel.OpLog1p, Expm1: kernel.OpExpm1,
	Sin: kernel.OpSin, Cos: kernel.OpCos, Sqrt: kernel.OpSqrt, Abs: kernel.OpAbs, Floor: kernel.OpFloor, LogGamma: kernel.OpLogGamma,
	Min: kernel.OpMin, Max: kernel.OpMax, Select: kernel.OpSelect, Finite: kernel.OpFinite,
	Less: kernel.OpLess, LessEqual: kernel.OpLessEqual, Equal: kernel.OpEqual,
}

// Kernel returns the vector instruction that computes n, if there is one.
func (n *Node) Kernel() (kernel.Op, bool) {
	if n.Op == Kernel {
		return kernel.Op(n.Index), true
	}
	return kernelOps[n.Op], kernelOps[n.Op] != kernel.OpCopy
}

// Compute returns the value of an operation other than Draw, given those of
// its arguments.
func (n *Node) Compute(args []float64) float64 {
	switch n.Op {
	case Neg:
		return -args[0]
	case Held, Sloped:
		return args[0]
	case Pow:
		return pow(args[0], args[1])
	case Tanh:
		return tanh(args[0])
	case Call:
		if !n.Function.Mends {
			return n.Function.Eval(args)
		}
		if math.IsNaN(args[0]) {
			return n.Function.Eval(args[1:])
		}
		return args[0]
	}
	var in [4]float64
	copy(in[:], args)
	op, _ := n.Kernel()
	return kernel.Apply(op, in[0], in[1], in[2], in[3])
}

// pow is math.Pow, except that it passes on every NaN and avoids math.Exp,
// whose last bit depends on the CPU.
func pow(a, b float64) float64 {
	if math.IsNaN(a) || math.IsNaN(b) {
		return math.NaN()
	}
	whole, fraction := math.Modf(b)
	switch {
	case fraction == 0 || math.IsInf(b, 0) || a <= 0 || math.IsInf(a, 0):
		return math.Pow(a, b)
	case math.Abs(fraction) == 0.5:
		return math.Pow(a, whole) * math.Pow(a, fraction)
	}
	return math.Pow(a, whole) * kernel.Exp(fraction*kernel.Log(a))
}

var exactPower = &Function{Name: "power", Mends: true, Eval: func(args []float64) float64 { return pow(args[0], args[1]) }}

// OnKernels returns n or, for a power, a form with the same bits that takes
// fractional exponents between 0 and 2 on the vector kernels.
func OnKernels(n *Node) *Node {
	if n.Op != Pow {
		return n
	}
	a, b := n.Args[0], n.Args[1]
	fraction, nan := b.Sub(b.Floor()), n.Const(math.NaN())
	fraction = fraction.Times(2).Floor().Less(fraction.Times(2)).Select(fraction, nan)
	fraction = b.Plus(-1).Abs().Less(n.Const(1)).Select(fraction, nan)
	if fraction.isNaN() {
		return n
	}
	first := multiply(b.Less(n.Const(1)).Select(n.Const(1), a), fraction.Mul(a.Log()).Exp())
	return n.graph.Call(exactPower, first, a, b)
}

// tanhSaturates is an argument from which tanh rounds to 1.
const tanhSaturates = 20

// tanh avoids math.Exp for the same reason.
func tanh(a float64) float64 {
	grown := kernel.Expm1(2 * min(a, tanhSaturates))
	return grown / (grown + 2)
}
