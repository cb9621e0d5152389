package expr

import (
	"math"
	"slices"
)

// Derivative returns the derivative of n in one leaf.
func Derivative(n, leaf *Node) *Node { return Gradient(n, []*Node{leaf})[0] }

// Gradient returns the derivative of n in each leaf, by reverse accumulation:
// together they cost a small multiple of n. It is the constant 0 for a leaf
// that n does not read, and means nothing where n is NaN.
func Gradient(n *Node, leaves []*Node) []*Node {
	varies := reaches(among(leaves))
	var order []*Node
	Walk(func(m *Node) { order = append(order, m) }, n)
	adjoints := map[*Node]adjoint{n: {n.Const(1), n.Const(1)}}
	for _, m := range slices.Backward(order) {
		outer, reached := adjoints[m]
		if !reached {
			continue
		}
		for k, arg := range m.Args {
			if !varies(arg) {
				continue
			}
			if inner := outer.through(m, k); !inner.value.is(0) {
				adjoints[arg] = adjoints[arg].add(inner)
			}
		}
	}
	return mapNodes(leaves, func(leaf *Node) *Node {
		if total, reached := adjoints[leaf]; reached {
			return total.gated()
		}
		return n.Const(0)
	})
}

func among(nodes []*Node) func(*Node) bool {
	set := make(map[*Node]bool, len(nodes))
	for _, n := range nodes {
		set[n] = true
	}
	return func(n *Node) bool { return set[n] }
}

// An adjoint is the derivative of the root in some node: value where gate is
// not 0, and 0 elsewhere. The gate is kept apart because a branch that is not
// taken may hold NaN, which a factor of 0 would not remove.
type adjoint struct{ gate, value *Node }

func (a adjoint) gated() *Node { return a.gate.Select(a.value, a.value.Const(0)) }

func (a adjoint) add(b adjoint) adjoint {
	switch {
	case a.gate == nil:
		return b
	case a.gate == b.gate:
		return adjoint{a.gate, a.value.Add(b.value)}
	}
	return adjoint{choose(a.gate, a.gate.Const(1), b.gate), a.gated().Add(b.gated())}
}

// where narrows a to where condition is not 0.
func (a adjoint) where(condition *Node) adjoint {
	return adjoint{a.gate.Select(condition, condition.Const(0)), a.value}
}

// through passes the adjoint of n on to its argument k.
func (a adjoint) through(n *Node, k int) adjoint {
	args := n.Args
	switch {
	case n.Op == Select && k > 0 && args[3-k].isNaN():
		return a
	case n.Op == Select && k == 1:
		return a.where(args[0])
	case n.Op == Select && k == 2:
		return a.where(args[0].Equal(n.Const(0)))
	case n.Op == Min || n.Op == Max:
		first := args[0].Equal(n)
		if k == 0 {
			return a.where(first)
		}
		return a.where(first.Equal(n.Const(0)))
	}
	return adjoint{a.gate, chain(a.value, n, k)}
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
		return times(outer, n.Args[1-k])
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
	return times(outer, partial(n, k))
}

func partial(n *Node, k int) *Node {
	a, zero, one := n.Args[0], n.Const(0), n.Const(1)
	switch n.Op {
	case Pow:
		b := n.Args[1]
		if k == 0 && b.is(1) {
			return one
		}
		if k == 0 {
			return b.Equal(zero).Select(zero, times(b, a.Pow(b.Plus(-1))))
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
		pairs = plus(pairs, one.Div(plus(outerPair, x.Const(float64(k*(7-k))))))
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
