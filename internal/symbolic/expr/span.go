package expr

import "math"

// A span bounds the values of a node, other than NaN.
type span struct {
	lo, hi float64
	// positive says that the value is above 0 unless it underflows.
	positive bool
	// nan says that the value may be NaN.
	nan bool
}

func anything() span { return span{lo: math.Inf(-1), hi: math.Inf(1), nan: true} }

func (s span) finite() bool { return !s.nan && !math.IsInf(s.lo, 0) && !math.IsInf(s.hi, 0) }

func (s span) nonzero() bool { return s.positive || s.hi < 0 }

func (s span) negated() span { return span{lo: -s.hi, hi: -s.lo, nan: s.nan} }

func (s span) abs() span {
	return span{max(s.lo, -s.hi, 0), max(-s.lo, s.hi), s.nonzero(), s.nan}
}

// NonNegative reports whether n is sure to be 0 or more, or NaN.
func NonNegative(n *Node) bool { return spans()(n).lo >= 0 }

// spans returns a function that bounds any node by interval arithmetic.
func spans() func(*Node) span {
	return memoize(func(n *Node, spanOf func(*Node) span) span {
		s := bound(n, spanOf)
		if !(s.lo <= s.hi) {
			return anything()
		}
		s.positive = s.positive || s.lo > 0
		return s
	})
}

func bound(n *Node, spanOf func(*Node) span) span {
	switch {
	case n.Op == Const:
		return span{lo: n.Value, hi: n.Value}
	case n.Op == Time:
		return span{lo: 1, hi: 1 << 53}
	case n.Op == Present:
		return span{lo: 0, hi: 1}
	case n.IsLeaf() || n.Op >= Kernel:
		return anything()
	case n.Op == Select:
		return boundSelect(n, spanOf)
	case len(n.Args) == 1:
		return boundUnary(n, spanOf(n.Args[0]))
	case n.IsSquare():
		a := spanOf(n.Args[0]).abs()
		return span{a.lo * a.lo, a.hi * a.hi, a.positive, a.nan}
	}
	return boundBinary(n, spanOf(n.Args[0]), spanOf(n.Args[1]))
}

func boundUnary(n *Node, a span) span {
	// increasing bounds a function that rises from the given start of its domain.
	increasing := func(start float64, positive bool) span {
		lo, hi := n.Compute([]float64{max(a.lo, start)}), n.Compute([]float64{a.hi})
		return span{lo, hi, positive, a.nan || a.lo < start}
	}
	switch n.Op {
	case Neg:
		return a.negated()
	case Abs:
		return a.abs()
	case Exp:
		return increasing(math.Inf(-1), true)
	case Expm1, Tanh:
		return increasing(math.Inf(-1), a.positive)
	case Floor:
		return increasing(math.Inf(-1), false)
	case Sqrt:
		return increasing(0, a.positive)
	case Log:
		return increasing(0, false)
	case Log1p:
		return increasing(-1, a.positive)
	case Sin, Cos:
		return span{lo: -1, hi: 1, nan: !a.finite()}
	}
	return anything()
}

func boundBinary(n *Node, a, b span) span {
	nan, unbounded := a.nan || b.nan, !a.finite() || !b.finite()
	truth := func(always, never bool) span {
		switch {
		case always:
			return span{lo: 1, hi: 1, nan: nan}
		case never:
			return span{nan: nan}
		}
		return span{hi: 1, nan: nan}
	}
	switch n.Op {
	case Add, Sub:
		if n.Op == Sub {
			b = b.negated()
		}
		return span{a.lo + b.lo, a.hi + b.hi, a.lo >= 0 && b.lo >= 0 && (a.positive || b.positive), unbounded}
	case Mul:
		return corners(n, a, b, unbounded)
	case Div:
		if b.nonzero() {
			return corners(n, a, b, unbounded || b.lo == 0)
		}
	case Pow:
		if a.lo >= 0 {
			return span{0, math.Inf(1), a.positive, nan}
		}
	case Min:
		return span{min(a.lo, b.lo), min(a.hi, b.hi), a.positive && b.positive, nan}
	case Max:
		return span{max(a.lo, b.lo), max(a.hi, b.hi), a.positive || b.positive, nan}
	case Less:
		return truth(below(a, b), a.lo >= b.hi)
	case LessEqual:
		return truth(a.hi <= b.lo, below(b, a))
	case Equal:
		return truth(false, below(a, b) || below(b, a))
	}
	return anything()
}

func below(a, b span) bool { return a.hi < b.lo || a.hi <= 0 && b.positive }

// corners bounds a product or quotient by its values at the ends of the spans.
func corners(n *Node, a, b span, nan bool) span {
	s := span{math.Inf(1), math.Inf(-1), a.positive && b.positive, nan}
	if b.positive {
		b.lo = math.Abs(b.lo) // not -0
	}
	for _, ends := range [][]float64{{a.lo, b.lo}, {a.lo, b.hi}, {a.hi, b.lo}, {a.hi, b.hi}} {
		value := n.Compute(ends)
		if math.IsNaN(value) {
			value = 0
		}
		s.lo, s.hi = min(s.lo, value), max(s.hi, value)
	}
	return s
}

func boundSelect(n *Node, spanOf func(*Node) span) span {
	condition, yes, no := n.Args[0], spanOf(n.Args[1]), spanOf(n.Args[2])
	if condition.Op == Less || condition.Op == LessEqual {
		switch left, right := condition.Args[0], condition.Args[1]; n.Args[1] {
		case right:
			floor := spanOf(left)
			yes.lo, yes.positive = max(yes.lo, floor.lo), yes.positive || condition.Op == Less && floor.lo >= 0
		case left:
			yes.hi = min(yes.hi, spanOf(right).hi)
		}
	}
	nan := spanOf(condition).nan || yes.nan || no.nan
	if n.Args[1].isNaN() {
		yes = no
	} else if n.Args[2].isNaN() {
		no = yes
	}
	return span{min(yes.lo, no.lo), max(yes.hi, no.hi), yes.positive && no.positive, nan}
}
