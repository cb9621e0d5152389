package resolve

import (
	"math"

	"github.com/mote/mote/internal/symbolic/expr"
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

func tan(x *expr.Node) *expr.Node {
	return x.Graph().Apply(expr.Sin, x).Div(x.Graph().Apply(expr.Cos, x))
}

// atan2 is the angle of the point (x, y), from that of its nearest axis.
func atan2(y, x *expr.Node) *expr.Node {
	zero := x.Const(0)
	steep := x.Abs().Less(y.Abs())
	angle := smallAtan(steep.Select(x, y).Div(steep.Select(y, x)))
	halfTurn := y.Less(zero).Select(x.Const(-math.Pi), x.Const(math.Pi))
	shallow := choose(x.Less(zero), halfTurn.Add(angle), choose(x.Equal(zero), zero, angle))
	return steep.Select(halfTurn.Times(0.5).Sub(angle), shallow)
}

// smallAtan is atan for |x| <= 1. Halving the angle twice, by x / (1 + sqrt(1 + x^2)),
// leaves |x| < 0.2, where eleven terms of the Taylor series are enough.
func smallAtan(x *expr.Node) *expr.Node {
	for range 2 {
		x = x.Div(x.Square().Plus(1).Sqrt().Plus(1))
	}
	return x.Mul(series(x.Square().Neg(), 11, func(k float64) float64 { return 4 / (2*k + 1) }))
}

// series is the sum over k < terms of coefficient(k) x^k, by Horner's rule.
func series(x *expr.Node, terms int, coefficient func(k float64) float64) *expr.Node {
	sum := x.Const(0)
	for k := terms - 1; k >= 0; k-- {
		sum = expr.Product(sum, x).Plus(coefficient(float64(k)))
	}
	return sum
}
