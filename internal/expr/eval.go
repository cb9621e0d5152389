package expr

import (
	"math"

	"github.com/mote/mote/internal/kernel"
)

// Eval returns the value of n, asking leaf for every leaf but the constants.
// It is slow: it serves messages, tests and work done once.
func Eval(n *Node, leaf func(*Node) float64) float64 {
	values := map[*Node]float64{}
	Walk(func(m *Node) {
		switch {
		case m.Op == Const:
			values[m] = m.Value
		case len(m.Args) == 0:
			values[m] = leaf(m)
		default:
			args := make([]float64, len(m.Args))
			for k, arg := range m.Args {
				args[k] = values[arg]
			}
			values[m] = m.compute(args)
		}
	}, n)
	return values[n]
}

// kernelOps are the operations that are one vector instruction.
var kernelOps = map[Op]kernel.Op{
	Add: kernel.OpAdd, Sub: kernel.OpSub, Mul: kernel.OpMul, Div: kernel.OpDiv,
	Exp: kernel.OpExp, Log: kernel.OpLog, Log1p: kernel.OpLog1p, Expm1: kernel.OpExpm1,
	Sqrt: kernel.OpSqrt, Abs: kernel.OpAbs, Floor: kernel.OpFloor, LogGamma: kernel.OpLogGamma,
	Min: kernel.OpMin, Max: kernel.OpMax, Select: kernel.OpSelect,
	Less: kernel.OpLess, LessEqual: kernel.OpLessEqual, Equal: kernel.OpEqual,
}

func (n *Node) compute(args []float64) float64 {
	switch n.Op {
	case Neg:
		return -args[0]
	case Pow:
		if math.IsNaN(args[0]) || math.IsNaN(args[1]) {
			return math.NaN()
		}
		return math.Pow(args[0], args[1])
	case Sin:
		return math.Sin(args[0])
	case Cos:
		return math.Cos(args[0])
	case Tanh:
		return math.Tanh(args[0])
	case Call:
		return n.Function.Eval(args)
	}
	var in [3]float64
	copy(in[:], args)
	return kernel.Apply(kernelOps[n.Op], in[0], in[1], in[2], 0)
}
