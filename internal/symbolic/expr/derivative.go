package expr

import (
	"math"
	"slices"
)

// Derivative returns the derivative of n in one leaf.
func Derivative(n, leaf *Node) *Node { return Gradient(n, []*Node{leaf})[0] }

// Gradient returns the derivative of n in each leaf, by reverse accumulation:
// together they cost a small multiple of n. It is the constant 0 for a leaf
// that n does not read, and means nothing where n is NaN. Any node may be given
// as a leaf, and then counts as an independent variable.
func Gradient(n *Node, leaves []*Node) []*Node {
	isLeaf := among(leaves)
	varies := reaches(isLeaf)
	var order []*Node
	Walk(func(m *Node) { order = append(order, m) }, n)
	all, parts := gates{}, map[*Node][]adjoint{n: {{value: n.Const(1)}}}
	for _, m := range slices.Backward(order) {
		if parts[m] == nil || isLeaf(m) {
			continue
		}
		outer := all.total(parts[m])
		for k, arg := range m.Args {
			if !varies(arg) {
				continue
			}
			if inner := all.through(outer, m, k); !inner.value.Is(0) {
				parts[arg] = addPart(parts[arg], inner)
			}
		}
	}
	return mapNodes(leaves, func(leaf *Node) *Node {
		if parts[leaf] == nil {
			return n.Const(0)
		}
		return sumWithin(parts[leaf], nil)
	})
}

func among(nodes []*Node) func(*Node) bool {
	set := make(map[*Node]bool, len(nodes))
	for _, n := range nodes {
		set[n] = true
	}
	return func(n *Node) bool { return set[n] }
}

// chain returns outer times the derivative of n in its argument k.
func chain(outer, n *Node, k int) *Node {
	a := n.Args[0]
	switch n.Op {
	case Add:
		return outer
	case Sub:
		return [...]*Node{outer, negate(outer)}[k]
	case Neg:
		return negate(outer)
	case Mul:
		return Product(outer, n.Args[1-k])
	case Div:
		if k == 0 {
			return over(outer, n.Args[1])
		}
		return negate(over(outer, n.Args[1]).Mul(n))
	case Log:
		return outer.Div(a)
	case Log1p:
		return outer.Div(a.Plus(1))
	case Sqrt:
		return outer.Times(0.5).Div(n)
	}
	return Product(outer, partial(n, k))
}

func partial(n *Node, k int) *Node {
	a, zero, one := n.Args[0], n.Const(0), n.Const(1)
	switch n.Op {
	case Pow:
		b := n.Args[1]
		if k == 0 && b.Is(1) {
			return one
		}
		if k == 0 {
			return b.Equal(zero).Select(zero, Product(b, a.Pow(b.Plus(-1))))
		}
		return a.Equal(zero).Select(zero, n.Mul(a.Log()))
	case Exp:
		return n
	case Expm1:
		return a.Exp()
	case Abs:
		return a.Less(zero).Select(n.Const(-1), one)
	case Sin:
		return n.graph.Apply(Cos, a)
	case Cos:
		return n.graph.Apply(Sin, a).Neg()
	case Tanh:
		return one.Sub(n.Square())
	case LogGamma:
		return digamma(a)
	case Sloped:
		if k == 1 {
			return n.Args[2]
		}
	case Call:
		if n.Function.Partial != nil {
			return n.Function.Partial(n.Args, k)
		}
		return centralDifference(n, k)
	case Draw:
		return n.Const(math.NaN())
	}
	return zero // steps: Floor, comparisons and the condition of a Select
}

// digamma is a formula, so that it runs on the vector kernels: the asymptotic
// series at z = x + 8, less 1/x + ... + 1/(x+7) taken in pairs.
func digamma(x *Node) *Node {
	one, z := x.Const(1), x.Plus(8)
	inverse := one.Div(z)
	series := x.Const(0)
	for _, c := range []float64{691.0 / 32760, -1.0 / 132, 1.0 / 240, -1.0 / 252, 1.0 / 120, -1.0 / 12} {
		series = series.Plus(c).Mul(inverse.Square())
	}
	pairs, outerPair := x.Const(0), x.Mul(x.Plus(7))
	for k := range 4 {
		pairs = Sum(pairs, one.Div(Sum(outerPair, x.Const(float64(k*(7-k))))))
	}
	return z.Log().Sub(inverse.Times(0.5)).Add(series).Sub(x.Times(2).Plus(7).Mul(pairs))
}

// centralDifference steps by the cube root of the precision, which balances
// rounding against curvature.
func centralDifference(n *Node, k int) *Node {
	at := func(value *Node) *Node {
		args := slices.Clone(n.Args)
		args[k] = value
		return n.graph.Call(n.Function, args...)
	}
	a := n.Args[k]
	step := a.Abs().Times(6e-6).Plus(1e-8)
	return at(a.Add(step)).Sub(at(a.Sub(step))).Div(step.Times(2))
}
