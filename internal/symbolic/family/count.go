package family

import (
	"math"

	"github.com/mote/mote/internal/symbolic/expr"
)

// The discrete families on 0, 1, 2 and so on.

// asCount returns x and -log(x!) or, if x is not a count, 0 and -Inf. The
// support is then tested on the data's side alone.
func asCount(x *expr.Node) (count, logWeight *expr.Node) {
	return isCount(x).Select(x, x.Const(0)), inside(isCount(x), x.Plus(1).LogGamma().Neg())
}

var poisson = &Family{
	Name:     "poisson",
	Args:     []Argument{{"mean", NonNegative}},
	Discrete: true,
	Support:  fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		mean, logMean := withLog(args[0], isNonNegative)
		return poissonLogDensity(x, mean, logMean)
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node { return noise.events(args[0]) },
	tails: func(x *expr.Node, args []*expr.Node) tails {
		_, logMean := withLog(args[0], isNonNegative)
		return poissonTails(x, logMean)
	},
}

func poissonLogDensity(x, mean, logMean *expr.Node) *expr.Node {
	count, logWeight := asCount(x)
	return timesLog(count, logMean).Sub(mean).Add(logWeight)
}

// poissonTails uses that more than x events occur just if event x + 1 comes in time.
func poissonTails(x, logMean *expr.Node) tails { return gammaTails(x.Plus(1), logMean).mirrored() }

var poissonLog = &Family{
	Name:       "poisson_log",
	Args:       []Argument{{"log mean", Real}},
	Discrete:   true,
	Support:    fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node { return poissonLogDensity(x, args[0].Exp(), args[0]) },
	Draw:       func(noise Noise, args []*expr.Node) *expr.Node { return noise.events(args[0].Exp()) },
	tails:      func(x *expr.Node, args []*expr.Node) tails { return poissonTails(x, args[0]) },
}

var negBinomial2 = &Family{
	Name:     "neg_binomial_2",
	Args:     []Argument{{"mean", NonNegative}, {"precision", Positive}},
	Discrete: true,
	Support:  fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		mean, logMean := withLog(args[0], isNonNegative)
		if _, exponent := splitExp(args[0]); exponent != nil {
			return negBinomial2Log.LogDensity(x, []*expr.Node{logMean, args[1]})
		}
		return negBinomialLogDensity(x, logMean, args[1], func(precision *expr.Node) *expr.Node {
			return mean.Mul(x.Const(1).Div(precision)).Log1p().Neg()
		})
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node { return negBinomialDraw(noise, args[0], args[1]) },
	tails: func(x *expr.Node, args []*expr.Node) tails {
		_, logMean := withLog(args[0], isNonNegative)
		return negBinomialTails(x, logMean, args[1])
	},
}

// negBinomialLogDensity asks logShare for log(precision / (precision + mean)).
func negBinomialLogDensity(x, logMean, precision *expr.Node, logShare func(precision *expr.Node) *expr.Node) *expr.Node {
	count, logWeight := asCount(x)
	precision = precision.Min(x.Const(largestShape)).Positive()
	withoutMean := logRising(precision, count).Sub(count.Mul(precision.Log())).Add(logWeight)
	return count.Add(precision).Mul(logShare(precision)).Add(timesLog(count, logMean)).Add(withoutMean)
}

func negBinomialTails(x, logMean, precision *expr.Node) tails {
	precision = precision.Min(x.Const(largestShape))
	return betaTails(precision, x.Plus(1), precision.Log().Sub(logMean))
}

func negBinomialDraw(noise Noise, mean, precision *expr.Node) *expr.Node {
	largest := mean.Const(math.MaxFloat64)
	mean, precision = guard(isBetween(mean.Const(0), mean, largest), mean), precision.Min(mean.Const(largestShape))
	return noise.events(mean.Mul(gammaDraw(noise, precision, precision)).Min(largest))
}

var negBinomial2Log = &Family{
	Name:     "neg_binomial_2_log",
	Args:     []Argument{{"log mean", Real}, {"precision", Positive}},
	Discrete: true,
	Support:  fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return negBinomialLogDensity(x, args[0], args[1], func(precision *expr.Node) *expr.Node {
			return logSigmoid(precision.Log().Sub(args[0]))
		})
	},
	Draw:  func(noise Noise, args []*expr.Node) *expr.Node { return negBinomialDraw(noise, args[0].Exp(), args[1]) },
	tails: func(x *expr.Node, args []*expr.Node) tails { return negBinomialTails(x, args[0], args[1]) },
}
