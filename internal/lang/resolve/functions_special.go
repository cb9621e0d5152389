package resolve

import (
	"math"

	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// These functions have no vector kernel of their own. As formulas of those that
// do, they run on whole vectors and are differentiated like any other expression.

// round takes halves away from zero. floor(x + 0.5) would round 0.49999999999999994 up.
func round(x *expr.Node) *expr.Node {
	size := x.Abs()
	half := x.Const(0.5)
	nearest := size.Floor().Add(size.Floor().Add(half).LessEqual(size.Min(x.Const(0x1p52 - 0.5))))
	return x.Less(x.Const(0)).Select(x.Const(0).Sub(nearest), nearest)
}

// logSumExp is log(exp(a) + exp(b)). One comparison orders the two: at a tie,
// the derivatives of min and max would both go to the same argument.
func logSumExp(a, b *expr.Node) *expr.Node {
	rising := a.Less(b)
	high, low := rising.Select(b, a), rising.Select(a, b)
	finite := high.Abs().Less(a.Const(math.Inf(1))).Mul(a.Const(math.Inf(-1)).Less(low))
	return finite.Select(high.Add(low.Sub(high).Exp().Log1p()), high)
}

// atan2 is the angle of the point (x, y), from that of its nearest axis.
func atan2(y, x *expr.Node) *expr.Node {
	zero := x.Const(0)
	steep := x.Abs().Less(y.Abs())
	angle := family.Arctan(steep.Select(x, y).Div(steep.Select(y, x)))
	halfTurn := y.Less(zero).Select(x.Const(-math.Pi), x.Const(math.Pi))
	shallow := choose(x.Less(zero), halfTurn.Add(angle), choose(x.Equal(zero), zero, angle))
	return steep.Select(halfTurn.Times(0.5).Sub(angle), shallow)
}

func erfc(x *expr.Node) *expr.Node { return family.NormalCDF(x.Times(-math.Sqrt2)).Times(2) }

// erf takes its Taylor series near 0, where 1 - erfc(x) would cancel.
func erf(x *expr.Node) *expr.Node {
	taylor := series(x.Square().Neg(), 12, func(k float64) float64 { return 2 / math.SqrtPi / math.Gamma(k+1) / (2*k + 1) })
	return x.Abs().Less(x.Const(0.5)).Select(x.Mul(taylor), x.Const(1).Sub(erfc(x)))
}

// inversePhi solves log Phi(z) = log q in the nearer tail. Formula 26.2.23 of Abramowitz and
// Stegun is right to 4.5e-4, and each of two steps of Halley's method cubes the error.
func inversePhi(p *expr.Node) *expr.Node {
	upper := p.Const(0.5).Less(p)
	q := upper.Select(p.Const(1).Sub(p), p)
	logQ := q.Log()
	t := logQ.Times(-2).Sqrt()
	above := t.Times(0.010328).Plus(0.802853).Mul(t).Plus(2.515517)
	below := t.Times(0.001308).Plus(0.189269).Mul(t).Plus(1.432788).Mul(t).Plus(1)
	z := above.Div(below).Sub(t)
	for range 2 {
		logPhi := family.NormalLogCDF(z)
		slope := z.Square().Times(-0.5).Sub(logPhi).Exp().Times(1 / (math.Sqrt2 * math.SqrtPi))
		newton := logPhi.Sub(logQ).Div(slope)
		z = z.Sub(newton.Div(newton.Mul(z.Add(slope)).Times(0.5).Plus(1)))
	}
	z = q.Equal(p.Const(0)).Select(p.Const(math.Inf(-1)), z)
	return upper.Select(z.Neg(), z)
}

// series is the sum over k < terms of coefficient(k) x^k, by Horner's rule.
func series(x *expr.Node, terms int, coefficient func(k float64) float64) *expr.Node {
	sum := x.Const(0)
	for k := terms - 1; k >= 0; k-- {
		sum = expr.Product(sum, x).Plus(coefficient(float64(k)))
	}
	return sum
}
