package family

import (
	"math"

	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/random"
)

// The discrete families on 0, 1, 2 and so on.

// asCount returns x and -log(x!) or, if x is not a count, 0 and -Inf. The
// support is then tested on the data's side alone.
func asCount(x *expr.Node) (count, logWeight *expr.Node) {
	return isCount(x).Select(x, x.Const(0)), inside(isCount(x), x.Plus(1).LogGamma().Neg())
}

// meanAndLog returns a mean that may be 0, guarded, and its logarithm.
func meanAndLog(a *expr.Node) (mean, logMean *expr.Node) {
	if a.Op != expr.Exp {
		a = nonNegative(a)
	}
	return a, cappedLog(a)
}

var poisson = &Family{
	Name:       "poisson",
	Args:       []Argument{{"mean", NonNegative}},
	Discrete:   true,
	Support:    fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node { return poissonLogDensity(x, args[0]) },
	Draw:       DrawPoisson,
}

func poissonLogDensity(x, mean *expr.Node) *expr.Node {
	count, logWeight := asCount(x)
	mean, logMean := meanAndLog(mean)
	return timesLog(count, logMean).Sub(mean).Add(logWeight)
}

// DrawPoisson is the Draw of poisson.
func DrawPoisson(rng *random.Stream, args []float64) float64 { return events(rng, args[0]) }

var poissonLog = &Family{
	Name:       "poisson_log",
	Args:       []Argument{{"log mean", Real}},
	Discrete:   true,
	Support:    fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node { return poissonLogDensity(x, args[0].Exp()) },
	Draw:       DrawPoissonLog,
}

// DrawPoissonLog is the Draw of poisson_log.
func DrawPoissonLog(rng *random.Stream, args []float64) float64 {
	return events(rng, kernel.Exp(args[0]))
}

var negBinomial2 = &Family{
	Name:     "neg_binomial_2",
	Args:     []Argument{{"mean", NonNegative}, {"precision", Positive}},
	Discrete: true,
	Support:  fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		mean, logMean := meanAndLog(args[0])
		return negBinomialLogDensity(x, logMean, args[1], func(precision *expr.Node) *expr.Node {
			return mean.Mul(x.Const(1).Div(precision)).Log1p().Neg()
		})
	},
	Draw: DrawNegBinomial2,
}

// negBinomialLogDensity asks logShare for log(precision / (precision + mean)).
func negBinomialLogDensity(x, logMean, precision *expr.Node, logShare func(precision *expr.Node) *expr.Node) *expr.Node {
	count, logWeight := asCount(x)
	precision = precision.Min(x.Const(largestShape)).Positive()
	withoutMean := logRising(precision, count).Sub(count.Mul(precision.Log())).Add(logWeight)
	return count.Add(precision).Mul(logShare(precision)).Add(timesLog(count, logMean)).Add(withoutMean)
}

// DrawNegBinomial2 is the Draw of neg_binomial_2.
func DrawNegBinomial2(rng *random.Stream, args []float64) float64 {
	mean, precision := args[0], min(args[1], largestShape)
	if !NonNegative.Contains(mean) {
		return math.NaN()
	}
	return events(rng, finite(mean*DrawGamma(rng, []float64{precision, precision})))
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
	Draw: DrawNegBinomial2Log,
}

// DrawNegBinomial2Log is the Draw of neg_binomial_2_log.
func DrawNegBinomial2Log(rng *random.Stream, args []float64) float64 {
	return DrawNegBinomial2(rng, []float64{kernel.Exp(args[0]), args[1]})
}
