package expr

import (
	"math"
	"slices"
)

// The rules for Select, which must lose no NaN.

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
	case no.isNaN() && (condition.Op == Less || condition.Op == LessEqual) && condition.Args[0].Is(0) && condition.Args[1] == yes:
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
	case n.Op == Call || n.Op == Draw || n.Op == Finite:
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
