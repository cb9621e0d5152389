package family

import (
	"fmt"
	"math"

	"github.com/mote/mote/internal/symbolic/expr"
)

// The laws of a category, from 1, that are given on the logit scale. Their
// densities stay there, so that a very unlikely category is not an impossible one.

var categoricalLogit = &Family{
	Name:     "categorical_logit",
	Args:     []Argument{{"log odds", Real}},
	Variadic: true,
	Discrete: true,
	Support:  oneToLength,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		largest, sums := oddsSums(args)
		return pick(x, args).Sub(largest).Sub(sums[len(sums)-1].Log())
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		_, sums := oddsSums(args)
		last := len(sums) - 1
		return rank(noise.Uniform().Mul(sums[last]), sums[:last])
	},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		below, above := minusInfinity(x), minusInfinity(x)
		for k, logOdds := range args {
			category := x.Const(float64(k + 1))
			below, above = logAddExp(below, inside(category.LessEqual(x), logOdds)), logAddExp(above, inside(x.Less(category), logOdds))
		}
		return oddsTails(below.Sub(above))
	},
}

// oddsSums returns the running sums of exp(logOdds - largest).
func oddsSums(logOdds []*expr.Node) (largest *expr.Node, sums []*expr.Node) {
	largest = logOdds[0]
	for _, a := range logOdds[1:] {
		largest = largest.Max(a)
	}
	total := largest.Const(0)
	for _, a := range logOdds {
		total = expr.Sum(total, a.Sub(largest).Exp())
		sums = append(sums, total)
	}
	return largest, sums
}

// orderedLogistic is the number of the interval, between cut points, in which a logistic value about the predictor falls.
var orderedLogistic = &Family{
	Name:     "ordered_logistic",
	Args:     []Argument{{"predictor", Real}, {"cut point", Real}},
	Variadic: true,
	Discrete: true,
	joint: func(args []float64) error {
		for k := 2; k < len(args); k++ {
			if args[k] <= args[k-1] {
				return fmt.Errorf("the cut points of ordered_logistic must increase, but %v follows %v", args[k], args[k-1])
			}
		}
		return nil
	},
	Support: oneToLength,
	// F(b) - F(a) = F(b) F(-a) (1 - exp(a - b)) for the logistic F, in which nothing cancels.
	// The cut points are picked first, which needs no work for each particle.
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		predictor, cuts, zero := args[0], args[1:], x.Const(0)
		below, above, logGaps := cuts[0], cuts[0], []*expr.Node{zero}
		for k := 1; k < len(cuts); k++ {
			below = x.Equal(x.Const(float64(k+2))).Select(cuts[k], below)
			above = x.Equal(x.Const(float64(k+1))).Select(cuts[k], above)
			logGaps = append(logGaps, cuts[k-1].Sub(cuts[k]).Expm1().Neg().Log())
		}
		overLower := x.Equal(x.Const(1)).Select(zero, logSigmoid(predictor.Sub(below)))
		underUpper := x.Equal(x.Const(float64(len(args)))).Select(zero, logSigmoid(above.Sub(predictor)))
		return overLower.Add(underUpper).Add(pick(x, append(logGaps, zero)).Add(require(increasing(cuts))))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return rank(logit(noise.Uniform()).Add(guard(increasing(args[1:]), args[0])), args[1:])
	},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		return oddsTails(guard(increasing(args[1:]), pick(x, args[1:]).Sub(args[0])))
	},
}

func oneToLength(args []*expr.Node) (lower, upper *expr.Node) {
	return args[0].Const(1), args[0].Const(float64(len(args)))
}

// pick returns value number x, from 1, or -Inf if there is none.
func pick(x *expr.Node, values []*expr.Node) *expr.Node {
	picked := x.Const(math.Inf(-1))
	for k, value := range values {
		picked = x.Equal(x.Const(float64(k+1))).Select(value, picked)
	}
	return picked
}

// rank returns 1 plus the number of thresholds below x.
func rank(x *expr.Node, thresholds []*expr.Node) *expr.Node {
	count := x.Equal(x) // 1, or NaN if x is
	for _, threshold := range thresholds {
		count = count.Add(threshold.Less(x))
	}
	return count
}

func increasing(values []*expr.Node) *expr.Node {
	valid := values[0].Const(1)
	for k := 1; k < len(values); k++ {
		valid = expr.Product(valid, values[k-1].Less(values[k]))
	}
	return valid
}
