package expr

import (
	"math"
	"slices"
)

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
		return plus(a, n.Args[1])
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

// multiply and divide drop factors of 1. Unlike times and over they keep those
// of 0, which pass on a NaN.
func multiply(a, b *Node) *Node {
	switch {
	case a.is(1):
		return b
	case b.is(1):
		return a
	}
	return a.Mul(b)
}

func divide(a, b *Node) *Node {
	if b.is(1) {
		return a
	}
	return a.Div(b)
}

func (s simplifier) product(a, b *Node) *Node {
	switch {
	case a.is(-1):
		return negate(b)
	case b.is(-1):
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
		return plus(parts.rest.Log(), parts.exponent)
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
		if a := split(n.Args[0]); a.rest.is(1) {
			return expFactors{a.rest, n, a.exponent.Times(0.5)}
		}
	case Mul, Div:
		a, b := split(n.Args[0]), split(n.Args[1])
		if a.exps == nil && b.exps == nil {
			break
		}
		a, b = a.orOne(), b.orOne()
		if n.Op == Mul {
			return expFactors{multiply(a.rest, b.rest), multiply(a.exps, b.exps), plus(a.exponent, b.exponent)}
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
	case b.is(0):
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

// nonNegative returns a, or NaN where it is negative.
func (s simplifier) nonNegative(a *Node) *Node {
	return s.selection(s.rewrite(a.Const(0).LessEqual(a)), a, a.Const(math.NaN()))
}

func (s simplifier) selection(condition, yes, no *Node) *Node {
	if yes.Op == Select && yes.Args[0] == condition {
		yes = yes.Args[1]
	}
	if no.Op == Select && no.Args[0] == condition {
		no = no.Args[2]
	}
	switch known := s.span(condition); {
	case (known.lo > 0 || known.hi < 0 || yes == no) && s.passesNaN(condition, yes):
		return yes
	case known.lo == 0 && known.hi == 0 && s.passesNaN(condition, no):
		return no
	case no.isNaN() && s.level(condition) < s.level(yes):
		return validIf(condition, yes)
	case no.isNaN() && (condition.Op == Less || condition.Op == LessEqual) && condition.Args[0].is(0) && condition.Args[1] == yes:
		return s.signGuard(condition.Op, yes)
	}
	return s.mergeNested(condition, yes, no)
}

// validIf returns n, or NaN where condition is 0, as a factor or a term that
// can join others of its level.
func validIf(condition, n *Node) *Node {
	nan := n.Const(math.NaN())
	if n.Op == Mul || n.Op == Div || n.Op == Exp {
		return n.Mul(condition.Select(n.Const(1), nan))
	}
	return n.Add(condition.Select(n.Const(0), nan))
}

// signGuard returns a where 0 < a (or 0 <= a) and NaN elsewhere, testing as
// little of a as it can.
func (s simplifier) signGuard(compare Op, a *Node) *Node {
	test := func(n *Node) *Node { return s.rewrite(n.graph.Apply(compare, n.Const(0), n)) }
	nan := a.Const(math.NaN())
	if a.Op == Sqrt {
		return s.rewrite(s.selection(test(a.Args[0]), a.Args[0], nan).Sqrt())
	}
	if parts := s.split(a); parts.exps != nil && s.level(parts.rest) < s.level(a) {
		return multiply(s.selection(test(parts.rest), parts.rest, nan), parts.exps)
	}
	return test(a).Select(a, nan)
}

// mergeNested makes one Select of two, where all but one branch is of a lower
// level.
func (s simplifier) mergeNested(condition, yes, no *Node) *Node {
	outer := condition.Select(yes, no)
	inner, innerIsYes, ok := s.soleBranch(outer)
	if !ok {
		return outer
	}
	high, highIsYes, ok := s.soleBranch(inner)
	if !ok {
		return outer
	}
	zero := outer.Const(0)
	reached, otherwise := inner.Args[0], inner.Args[2]
	if !highIsYes {
		reached, otherwise = reached.Equal(zero), inner.Args[1]
	}
	if innerIsYes {
		return condition.Select(reached, zero).Select(high, choose(condition, otherwise, no))
	}
	return condition.Select(zero, reached).Select(high, choose(condition, yes, otherwise))
}

// soleBranch returns the branch of a Select that alone gives it its level.
func (f facts) soleBranch(n *Node) (branch *Node, isYes, ok bool) {
	if n.Op != Select || f.level(n.Args[0]) == f.level(n) || f.level(n.Args[1]) == f.level(n.Args[2]) {
		return nil, false, false
	}
	if f.level(n.Args[1]) == f.level(n) {
		return n.Args[1], true, true
	}
	return n.Args[2], false, true
}

// searchLimit bounds the nodes that one question may visit.
const searchLimit = 200

// passesNaN reports whether n is sure to be NaN wherever condition is.
func (f facts) passesNaN(condition, n *Node) bool {
	sources := []*Node{n}
	for k := 0; k < len(sources) && len(sources) < searchLimit; k++ {
		sources = append(sources, strictArgs(sources[k])...)
	}
	budget := searchLimit
	var covered func(*Node) bool
	covered = func(m *Node) bool {
		if !f.span(m).nan || slices.Contains(sources, m) {
			return true
		}
		budget--
		return budget > 0 && f.makesNoNaN(m) && !slices.ContainsFunc(m.Args, func(arg *Node) bool { return !covered(arg) })
	}
	return covered(condition)
}

// strictArgs returns the arguments whose NaN always becomes n's.
func strictArgs(n *Node) []*Node {
	switch {
	case n.Op == Select && n.Args[2].isNaN():
		return n.Args[:2]
	case n.Op == Select:
		return n.Args[:1]
	case n.Op == Call || n.Op == Draw:
		return nil
	}
	return n.Args
}

// makesNoNaN reports whether n is NaN only where an argument is.
func (f facts) makesNoNaN(n *Node) bool {
	bounded := func(arg *Node) bool { s := f.span(arg); return !math.IsInf(s.lo, 0) && !math.IsInf(s.hi, 0) }
	switch n.Op {
	case Less, LessEqual, Equal, Min, Max, Select, Neg, Abs, Floor, Exp, Expm1:
		return true
	case Add, Sub, Mul:
		return bounded(n.Args[0]) && bounded(n.Args[1])
	}
	return false
}
