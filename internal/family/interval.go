package family

import (
	"math"

	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/random"
)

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
	FromNoise: func(u *expr.Node, args []*expr.Node) *expr.Node {
		lower, upper := args[0], args[1]
		return u.Mul(upper.Sub(lower).Positive()).Add(lower)
	},
	Noise: UniformNoise,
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
	Draw: DrawBeta,
}

// DrawBeta is the Draw of beta.
func DrawBeta(rng *random.Stream, args []float64) float64 {
	a, b := args[0], args[1]
	if !(Positive.Contains(a) && Positive.Contains(b)) {
		return math.NaN()
	}
	var oddsAgainst float64
	if a >= 1 && b >= 1 {
		oddsAgainst = standardGamma(rng, b) / standardGamma(rng, a)
	} else {
		oddsAgainst = kernel.Exp(logStandardGamma(rng, b) - logStandardGamma(rng, a))
	}
	const belowOne = 1 - 0x1p-53
	return max(smallest, min(1/(1+oddsAgainst), belowOne))
}
