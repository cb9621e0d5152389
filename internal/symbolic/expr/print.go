package expr

import (
	"fmt"
	"strconv"
	"strings"
)

var opNames = [...]string{
	Const: "const", Parameter: "param", Time: "t", Data: "data", FirstData: "first", Present: "present",
	State: "state", Normal: "normal", Uniform: "uniform", Simulated: "simulated", FirstSimulated: "firstSimulated", Input: "input",
	Add: "+", Sub: "-", Mul: "*", Div: "/", Pow: "^", Neg: "neg",
	Exp: "exp", Log: "log", Log1p: "log1p", Expm1: "expm1", Sqrt: "sqrt", Abs: "abs", Floor: "floor",
	Sin: "sin", Cos: "cos", Tanh: "tanh", LogGamma: "lgamma", Min: "min", Max: "max",
	Less: "<", LessEqual: "<=", Equal: "==", Select: "select", Kernel: "kernel", Finite: "finite", Held: "held",
	Sloped: "sloped",
}

// Name returns what n is, without its arguments.
func (n *Node) Name() string {
	switch {
	case n.Op == Const:
		return strconv.FormatFloat(n.Value, 'g', -1, 64)
	case n.Function != nil:
		return n.Function.Name
	case n.Lag != 0:
		return fmt.Sprintf("%s%d[t-%d]", opNames[n.Op], n.Index, n.Lag)
	case n.IsLeaf() && n.Op != Time:
		return opNames[n.Op] + strconv.Itoa(n.Index)
	}
	return opNames[n.Op]
}

// String returns n as a formula. Operations that occur more than once are
// named first, as in "v1 = exp(state0); (v1 * v1)", which keeps it short.
func (n *Node) String() string {
	uses := map[*Node]int{}
	Walk(func(m *Node) {
		for _, arg := range m.Args {
			uses[arg]++
		}
	}, n)
	p := printer{names: map[*Node]string{}}
	Walk(func(m *Node) {
		if uses[m] > 1 && !m.IsLeaf() {
			name := "v" + strconv.Itoa(len(p.names)+1)
			p.WriteString(name + " = ")
			p.print(m)
			p.WriteString("; ")
			p.names[m] = name
		}
	}, n)
	p.print(n)
	return p.String()
}

type printer struct {
	strings.Builder
	names map[*Node]string
}

func (p *printer) print(n *Node) {
	if name, ok := p.names[n]; ok {
		p.WriteString(name)
		return
	}
	separator := ", "
	switch n.Op {
	case Add, Sub, Mul, Div, Pow, Less, LessEqual, Equal:
		separator = " " + n.Name() + " "
	default:
		p.WriteString(n.Name())
	}
	if n.IsLeaf() {
		return
	}
	p.WriteByte('(')
	for k, arg := range n.Args {
		if k > 0 {
			p.WriteString(separator)
		}
		p.print(arg)
	}
	p.WriteByte(')')
}
