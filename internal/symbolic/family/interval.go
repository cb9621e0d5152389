package family

import "github.com/mote/mote/internal/symbolic/expr"

// The continuous families on a bounded interval.

var uniform = &Family{
	Name:    "uniform",
	Args:    []Argument{{"lower bound", Real}, {"upper bound", Real}},
	joint:   func(args []float64) error { return checkOrder("uniform", args[0], args[1]) },
	Support: func(args []*expr.Node) (lower, upper *expr.Node) { return args[0], args[1] },
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		lower, upper := args[0], args[1]
		return inside(isBetween(lower, x, upper), x.Const(0)).Sub(upper.Sub(lower).Positive().Log())
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		lower, upper := args[0], args[1]
		return noise.Uniform().Mul(upper.Sub(lower).Positive()).Add(lower)
	},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		width := args[1].Sub(args[0])
		return tails{x.Sub(args[0]).Div(width).Log(), args[1].Sub(x).Div(width).Log()}
	},
}

var beta = &Family{
	Name:    "beta",
	Args:    []Argument{{"alpha", Positive}, {"beta", Positive}},
	Support: zeroToOne,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		a, b := args[0].Positive(), args[1].Positive()
		powers := logPower(x, x.Log(), a.Plus(-1)).Add(logPower(oneMinus(x), x.Neg().Log1p(), b.Plus(-1)))
		return powers.Add(logRising(b, a).Sub(a.LogGamma()))
	},
	Draw:  betaDraw,
	tails: func(x *expr.Node, args []*expr.Node) tails { return betaTails(args[0], args[1], logit(x)) },
}

func betaDraw(noise Noise, args []*expr.Node) *expr.Node {
	const belowOne = 1 - 0x1p-53
	a, logA, smallA := noise.gamma(args[0])
	b, logB, smallB := noise.gamma(args[1])
	logFactor := smallB.Select(logB, b.Const(0)).Sub(smallA.Select(logA, a.Const(0)))
	oddsAgainst := timesExp(b.Div(a), logFactor, smallA.Max(smallB))
	return clamp(smallest, a.Const(1).Div(oddsAgainst.Plus(1)), belowOne)
}

var discreteRange = &Family{
	Name:     "discrete_range",
	Args:     []Argument{{"lower bound", Whole}, {"upper bound", Whole}},
	Discrete: true,
	joint: func(args []float64) error {
		if args[0] == args[1] {
			return nil
		}
		return checkOrder("discrete_range", args[0], args[1])
	},
	Support: func(args []*expr.Node) (lower, upper *expr.Node) { return args[0], args[1] },
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return inside(isWhole(x).Mul(isBetween(args[0], x, args[1])), x.Const(0)).Sub(countBetween(args).Log())
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return noise.Uniform().Mul(countBetween(args)).Floor().Add(args[0]).Min(args[1])
	},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		count := countBetween(args)
		return tails{x.Sub(args[0]).Plus(1).Div(count).Log(), args[1].Sub(x).Div(count).Log()}
	},
}

// countBetween counts the whole numbers from one bound to the other.
func countBetween(bounds []*expr.Node) *expr.Node {
	return guard(isWhole(bounds[0]).Mul(isWhole(bounds[1])), bounds[1].Sub(bounds[0]).Plus(1).Positive())
}
