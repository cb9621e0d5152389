package expr

import "math"

// These methods let formulas read from left to right.

func (n *Node) Const(value float64) *Node { return n.graph.Const(value) }

func (n *Node) Add(m *Node) *Node { return n.graph.Apply(Add, n, m) }
func (n *Node) Sub(m *Node) *Node { return n.graph.Apply(Sub, n, m) }
func (n *Node) Mul(m *Node) *Node { return n.graph.Apply(Mul, n, m) }
func (n *Node) Div(m *Node) *Node { return n.graph.Apply(Div, n, m) }
func (n *Node) Pow(m *Node) *Node { return n.graph.Apply(Pow, n, m) }
func (n *Node) Min(m *Node) *Node { return n.graph.Apply(Min, n, m) }
func (n *Node) Max(m *Node) *Node { return n.graph.Apply(Max, n, m) }

func (n *Node) Plus(value float64) *Node  { return n.Add(n.Const(value)) }
func (n *Node) Times(value float64) *Node { return n.Mul(n.Const(value)) }
func (n *Node) Square() *Node             { return n.Mul(n) }

func (n *Node) Neg() *Node      { return n.graph.Apply(Neg, n) }
func (n *Node) Exp() *Node      { return n.graph.Apply(Exp, n) }
func (n *Node) Log() *Node      { return n.graph.Apply(Log, n) }
func (n *Node) Log1p() *Node    { return n.graph.Apply(Log1p, n) }
func (n *Node) Expm1() *Node    { return n.graph.Apply(Expm1, n) }
func (n *Node) Sqrt() *Node     { return n.graph.Apply(Sqrt, n) }
func (n *Node) Abs() *Node      { return n.graph.Apply(Abs, n) }
func (n *Node) Floor() *Node    { return n.graph.Apply(Floor, n) }
func (n *Node) LogGamma() *Node { return n.graph.Apply(LogGamma, n) }

func (n *Node) Less(m *Node) *Node      { return n.graph.Apply(Less, n, m) }
func (n *Node) LessEqual(m *Node) *Node { return n.graph.Apply(LessEqual, n, m) }
func (n *Node) Equal(m *Node) *Node     { return n.graph.Apply(Equal, n, m) }

// Select returns yes where n is not 0, and no where it is.
func (n *Node) Select(yes, no *Node) *Node { return n.graph.Apply(Select, n, yes, no) }

// Positive returns n where it is above 0, and NaN elsewhere.
func (n *Node) Positive() *Node { return n.Const(0).Less(n).Select(n, n.Const(math.NaN())) }

// The functions below build arithmetic without its zeros and ones. They take
// 0 times anything to be 0, which suits coefficients but not values.

// Sum returns a + b, without a zero.
func Sum(a, b *Node) *Node {
	switch {
	case a.Is(0):
		return b
	case b.Is(0):
		return a
	}
	return a.Add(b)
}

func minus(a, b *Node) *Node {
	switch {
	case b.Is(0):
		return a
	case a.Is(0):
		return negate(b)
	}
	return a.Sub(b)
}

func negate(a *Node) *Node {
	switch {
	case a.Is(0):
		return a
	case a.Op == Neg:
		return a.Args[0]
	}
	return a.Neg()
}

// Product returns a * b, without a one, or 0 if either is.
func Product(a, b *Node) *Node {
	switch {
	case a.Is(0) || b.Is(1):
		return a
	case b.Is(0) || a.Is(1):
		return b
	}
	return a.Mul(b)
}

func over(a, b *Node) *Node {
	if a.Is(0) || b.Is(1) {
		return a
	}
	return a.Div(b)
}

func choose(condition, yes, no *Node) *Node {
	if yes == no {
		return yes
	}
	return condition.Select(yes, no)
}
