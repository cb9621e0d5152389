package expr

// LiftingSigns is Substitution, which also moves each negation up until a sum can take
// it in for free. Reverse accumulation leaves many. No value changes, but for the sign of a zero.
func LiftingSigns(replace func(leaf *Node) *Node) func(*Node) *Node {
	return memoize(func(n *Node, rewrite func(*Node) *Node) *Node {
		if n.IsLeaf() {
			return replace(n)
		}
		return liftSign(n.mapArgs(rewrite))
	})
}

func liftSign(n *Node) *Node {
	if len(n.Args) == 0 {
		return n
	}
	a, aNegated := unsigned(n.Args[0])
	b, bNegated := unsigned(n.Args[len(n.Args)-1])
	switch {
	case n.Op == Neg:
		return negate(n.Args[0])
	case n.Op == Add && n.Args[0] == n.Args[1] && n.Args[0].Op == Mul && a.Args[0].Op == Const: // the derivative of a square
		return a.Args[0].Times(2).Mul(a.Args[1])
	case n.Op == Select && n.Args[1].Op == Neg && b.Is(0):
		return n.Args[0].Select(n.Args[1].Args[0], b).Neg()
	case n.Op == Select && bNegated && n.Args[1].Is(0):
		return n.Args[0].Select(n.Args[1], b).Neg()
	case !aNegated && !bNegated:
	case n.Op == Add, n.Op == Sub:
		sum := signedSum{a, aNegated}.add(b, bNegated != (n.Op == Sub))
		if sum.negative {
			return sum.node.Neg()
		}
		return sum.node
	case (n.Op == Mul || n.Op == Div) && aNegated == bNegated:
		return n.graph.Apply(n.Op, a, b)
	case n.Op == Mul && a.Op == Const:
		return a.Neg().Mul(b)
	case n.Op == Mul && b.Op == Const:
		return a.Mul(b.Neg())
	case n.Op == Mul, n.Op == Div:
		return n.graph.Apply(n.Op, a, b).Neg()
	}
	return n
}

func unsigned(n *Node) (size *Node, negated bool) {
	if n.Op == Neg {
		return n.Args[0], true
	}
	return n, false
}
