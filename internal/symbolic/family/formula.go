package family

import (
	"math"

	"github.com/mote/mote/internal/symbolic/expr"
)

// These are the pieces that densities share. Each test reads as few operands
// as it can, so that a compiler can hoist it out of the loop over particles.

const (
	halfLog2Pi = 0.91893853320467274178
	root2Pi    = 2.50662827463100050242
	logPi      = 1.14472988584940017414
	// smallest is the least positive draw: 0 would leave the support.
	smallest = 0x1p-1022
	// beyondLargestLog is above the logarithm of every float.
	beyondLargestLog = 710
	// largestShape stands in for a shape that has overflowed: the law has long
	// since reached its limit there.
	largestShape = 1e100
)

// guard returns a where valid holds, and NaN elsewhere.
func guard(valid, a *expr.Node) *expr.Node { return valid.Select(a, a.Const(math.NaN())) }

// require is a term that is 0 where valid holds, and NaN elsewhere.
func require(valid *expr.Node) *expr.Node { return guard(valid, valid.Const(0)) }

// inside returns logDensity where supported holds, and -Inf elsewhere.
func inside(supported, logDensity *expr.Node) *expr.Node {
	return supported.Select(logDensity, logDensity.Const(math.Inf(-1)))
}

func isPositive(a *expr.Node) *expr.Node    { return a.Const(0).Less(a) }
func isNonNegative(a *expr.Node) *expr.Node { return a.Const(0).LessEqual(a) }
func isZero(a *expr.Node) *expr.Node        { return a.Equal(a.Const(0)) }

func isProbability(p *expr.Node) *expr.Node {
	return p.Plus(-0.5).Abs().LessEqual(p.Const(0.5 + rounding))
}

func isCount(a *expr.Node) *expr.Node {
	return a.Floor().Equal(a.Abs().Min(a.Const(math.MaxFloat64)))
}

func isWhole(a *expr.Node) *expr.Node    { return isCount(a.Abs()) }
func isBelowOne(a *expr.Node) *expr.Node { return isNonNegative(a).Mul(a.Less(a.Const(1))) }

func isBetween(lower, x, upper *expr.Node) *expr.Node {
	return lower.LessEqual(x).Mul(x.LessEqual(upper))
}

func nonNegative(a *expr.Node) *expr.Node { return guard(isNonNegative(a), a) }
func atLeastZero(a *expr.Node) *expr.Node { return a.Max(a.Const(0)) }
func oneMinus(a *expr.Node) *expr.Node    { return a.Const(1).Sub(a) }

func ceil(a *expr.Node) *expr.Node { return a.Const(0).Sub(a.Neg().Floor()) }

// infinity and minusInfinity are constants in the graph of n.
func infinity(n *expr.Node) *expr.Node      { return n.Const(math.Inf(1)) }
func minusInfinity(n *expr.Node) *expr.Node { return n.Const(math.Inf(-1)) }

// polynomial takes the coefficient of the highest power first.
func polynomial(x *expr.Node, coefficients ...float64) *expr.Node {
	sum := x.Const(coefficients[0])
	for _, coefficient := range coefficients[1:] {
		sum = sum.Mul(x).Plus(coefficient)
	}
	return sum
}

func clamp(lower float64, a *expr.Node, upper float64) *expr.Node {
	return a.Max(a.Const(lower)).Min(a.Const(upper))
}

// keptFinite and keptPositive hold a draw that overflows or underflows inside the support.
func keptFinite(a *expr.Node) *expr.Node   { return clamp(-math.MaxFloat64, a, math.MaxFloat64) }
func keptPositive(a *expr.Node) *expr.Node { return clamp(smallest, a, math.MaxFloat64) }

// timesExp is a exp(exponent) where a condition holds, and else a. The work is skipped if it holds nowhere.
func timesExp(a, exponent, where *expr.Node) *expr.Node {
	return where.Select(a.Mul(exponent.Exp()), a)
}

// timesLog is count * log, with 0 log(0) = 0.
func timesLog(count, log *expr.Node) *expr.Node {
	return isZero(count).Select(count.Const(0), count.Mul(log))
}

// logPower is log(x^exponent) for a positive finite x. Elsewhere it is -Inf,
// but for 0^0 = 1: a pole counts as outside the support.
func logPower(x, logX, exponent *expr.Node) *expr.Node {
	edge := inside(isZero(x).Mul(isZero(exponent)), x.Const(0))
	return isPositive(x).Mul(x.Less(x.Const(math.Inf(1)))).Select(exponent.Mul(logX), edge)
}

// logSigmoid is log(1 / (1 + exp(-a))). At 0 both Min and Abs take the
// derivative from the right, which keeps their sum's correct.
func logSigmoid(a *expr.Node) *expr.Node {
	return a.Const(0).Min(a).Sub(a.Abs().Neg().Exp().Log1p())
}

// logRising is log(Gamma(a+k) / Gamma(a)). For a large a the two logarithms
// would cancel, so their Stirling series are subtracted term by term.
func logRising(a, k *expr.Node) *expr.Node {
	sum := a.Add(k)
	ratio := k.Div(a)
	series := sum.Plus(-0.5).Mul(ratio.Log1p()).Add(k.Mul(a.Log().Plus(-1))).Sub(ratio.Div(sum.Times(12)))
	return a.Less(a.Const(1e4)).Select(sum.LogGamma().Sub(a.LogGamma()), series)
}

func wholeLine([]*expr.Node) (lower, upper *expr.Node)     { return nil, nil }
func fromZero(args []*expr.Node) (lower, upper *expr.Node) { return args[0].Const(0), nil }
func zeroToOne(args []*expr.Node) (lower, upper *expr.Node) {
	return args[0].Const(0), args[0].Const(1)
}
func zeroToTrials(args []*expr.Node) (lower, upper *expr.Node) { return args[0].Const(0), args[0] }
