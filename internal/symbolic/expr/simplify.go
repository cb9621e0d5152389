package expr

import "math"

// A simplifier applies the rules that look only at a node and what lies under
// it, and that are worth applying however the nodes are shared.
type simplifier struct {
	facts
	split func(*Node) expFactors
}

func simplify(roots []*Node, facts facts) []*Node {
	s := simplifier{facts, memoize(splitExps)}
	exact := delicate(roots, facts)
	return mapNodes(roots, memoize(func(n *Node, simplified func(*Node) *Node) *Node {
		m := n.mapArgs(simplified)
		if m.Op == Pow {
			return s.power(m, exact[n])
		}
		return s.rewrite(m)
	}))
}

// rewrite simplifies a node whose arguments are already simple.
func (s simplifier) rewrite(n *Node) *Node {
	if len(n.Args) == 0 {
		return n
	}
	if known := s.span(n); known.lo == known.hi && !known.nan {
		return n.Const(known.lo + 0)
	}
	a := n.Args[0]
	switch n.Op {
	case Add:
		return Sum(a, n.Args[1])
	case Sub:
		return minus(a, n.Args[1])
	case Neg:
		return negate(a)
	case Mul:
		return s.product(a, n.Args[1])
	case Div:
		return divide(a, n.Args[1])
	case Abs:
		return s.abs(a)
	case Exp:
		if a.Op == Log {
			return s.nonNegative(a.Args[0])
		}
	case Log:
		return s.log(a)
	case Sqrt:
		if parts := s.split(a); parts.exps != nil && s.level(parts.rest) < s.level(a) {
			return multiply(parts.rest.Sqrt(), parts.exps.Sqrt())
		}
	case Min, Max:
		return s.extreme(n)
	case Select:
		return s.selection(a, n.Args[1], n.Args[2])
	}
	return n
}

// multiply and divide drop factors of 1. Unlike Product and over they keep those
// of 0, which pass on a NaN.
func multiply(a, b *Node) *Node {
	switch {
	case a.Is(1):
		return b
	case b.Is(1):
		return a
	}
	return a.Mul(b)
}

func divide(a, b *Node) *Node {
	if b.Is(1) {
		return a
	}
	return a.Div(b)
}

func (s simplifier) product(a, b *Node) *Node {
	switch {
	case a.Is(-1):
		return negate(b)
	case b.Is(-1):
		return negate(a)
	case a == b && (a.Op == Abs || a.Op == Neg):
		return s.product(a.Args[0], a.Args[0])
	case a == b && a.Op == Sqrt:
		return s.nonNegative(a.Args[0])
	}
	return multiply(a, b)
}

func (s simplifier) abs(a *Node) *Node {
	switch known := s.span(a); {
	case known.lo >= 0:
		return a
	case known.hi <= 0:
		return negate(a)
	case a.Op == Neg:
		return a.Args[0].Abs()
	}
	return a.Abs()
}

// extreme drops an argument of Min or Max that can never win.
func (s simplifier) extreme(n *Node) *Node {
	for k, kept := range n.Args {
		winner, loser := s.span(kept), s.span(n.Args[1-k])
		if !loser.nan && (n.Op == Max && winner.lo >= loser.hi || n.Op == Min && winner.hi <= loser.lo) {
			return kept
		}
	}
	return n
}

func (s simplifier) log(a *Node) *Node {
	if a.Op == Sqrt {
		return s.log(a.Args[0]).Times(0.5)
	}
	if parts := s.split(a); parts.exps != nil {
		return Sum(parts.rest.Log(), parts.exponent)
	}
	return a.Log()
}

// expFactors is a product as rest * exps, where exps = exp(exponent). Both are
// nil if it has no such factor.
type expFactors struct{ rest, exps, exponent *Node }

func splitExps(n *Node, split func(*Node) expFactors) expFactors {
	switch n.Op {
	case Exp:
		return expFactors{n.Const(1), n, n.Args[0]}
	case Sqrt:
		if a := split(n.Args[0]); a.rest.Is(1) {
			return expFactors{a.rest, n, a.exponent.Times(0.5)}
		}
	case Mul, Div:
		a, b := split(n.Args[0]), split(n.Args[1])
		if a.exps == nil && b.exps == nil {
			break
		}
		a, b = a.orOne(), b.orOne()
		if n.Op == Mul {
			return expFactors{multiply(a.rest, b.rest), multiply(a.exps, b.exps), Sum(a.exponent, b.exponent)}
		}
		return expFactors{divide(a.rest, b.rest), divide(a.exps, b.exps), minus(a.exponent, b.exponent)}
	}
	return expFactors{rest: n}
}

func (f expFactors) orOne() expFactors {
	if f.exps == nil {
		return expFactors{f.rest, f.rest.Const(1), f.rest.Const(0)}
	}
	return f
}

// largestPower is the greatest exponent that becomes multiplications.
const largestPower = 64

// power replaces n = a^b with operations that have kernels. If it must be
// exact, as 2^3 must in a count, it does not go through logarithms.
func (s simplifier) power(n *Node, exact bool) *Node {
	a, b := n.Args[0], n.Args[1]
	switch {
	case b.Is(0):
		return s.rewrite(a.Equal(a)) // 1, or NaN
	case b.Op == Const && math.Abs(b.Value) <= largestPower && 2*b.Value == math.Floor(2*b.Value):
		whole, half := math.Modf(math.Abs(b.Value))
		result := raise(a, int(whole))
		if half != 0 {
			result = multiply(result, s.rewrite(a.Sqrt()))
		}
		if b.Value < 0 {
			return n.Const(1).Div(result)
		}
		return result
	case exact:
		return n
	case s.span(a).positive, b.Op == Const && b.Value != math.Floor(b.Value):
		return s.product(b, s.log(a)).Exp()
	}
	// The logarithm is kept finite so that 0^0 and Inf^0 are 1.
	logSize := s.log(s.abs(a)).Max(n.Const(-math.MaxFloat64)).Min(n.Const(math.MaxFloat64))
	one, halved := n.Const(1), b.Times(0.5)
	sign := halved.Floor().Equal(halved).Select(one, b.Floor().Equal(b).Select(one.Neg(), n.Const(math.NaN())))
	if s.span(a).lo >= 0 {
		sign = one
	}
	return multiply(b.Mul(logSize).Exp(), choose(a.Less(n.Const(0)), sign, one))
}

// raise returns a^power by repeated squaring.
func raise(a *Node, power int) *Node {
	switch {
	case power == 0:
		return a.Const(1)
	case power%2 == 1:
		return multiply(raise(a, power-1), a)
	}
	return raise(a, power/2).Square()
}
