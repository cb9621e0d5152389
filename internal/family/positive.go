package family

import (
	"math"

	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/random"
)

// The continuous families on the positive numbers.

var lognormal = truncatable(standardLognormal, &Family{
	Name:    "lognormal",
	Args:    []Argument{{"mu", Real}, {"sigma", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return inside(isPositive(x), normalLogDensity(x.Log().Sub(args[0]), args[1], 0).Sub(x.Log()))
	},
	FromNoise: func(z *expr.Node, args []*expr.Node) *expr.Node { return shiftAndStretch(z, args).Exp() },
}, DrawTruncatedLognormal)

var halfNormal = &Family{
	Name:    "half_normal",
	Args:    []Argument{{"sd", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return inside(isNonNegative(x), normalLogDensity(x, args[0], math.Ln2))
	},
	FromNoise: func(z *expr.Node, args []*expr.Node) *expr.Node { return z.Abs().Mul(args[0].Positive()) },
}

var halfCauchy = &Family{
	Name:    "half_cauchy",
	Args:    []Argument{{"scale", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return inside(isNonNegative(x), cauchyLogDensity(x, args[0], math.Ln2))
	},
	FromNoise: func(u *expr.Node, args []*expr.Node) *expr.Node {
		return tan(u.Times(math.Pi / 2)).Mul(args[0].Positive())
	},
	Noise: UniformNoise,
}

var exponential = &Family{
	Name:    "exponential",
	Args:    []Argument{{"rate", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		rate := args[0].Positive()
		return inside(isNonNegative(x), cappedLog(rate).Sub(rate.Mul(x)))
	},
	FromNoise: func(u *expr.Node, args []*expr.Node) *expr.Node {
		return u.Log().Mul(u.Const(-1).Div(args[0].Positive()))
	},
	Noise: UniformNoise,
}

var gamma = &Family{
	Name:    "gamma",
	Args:    []Argument{{"shape", Positive}, {"rate", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		shape, rate := args[0].Positive(), args[1].Positive()
		withoutRate := logPower(x, x.Log(), shape.Plus(-1)).Sub(shape.LogGamma())
		return shape.Mul(cappedLog(rate)).Sub(rate.Mul(x.Abs())).Add(withoutRate)
	},
	Draw: DrawGamma,
}

// DrawGamma is the Draw of gamma.
func DrawGamma(rng *random.Stream, args []float64) float64 {
	shape, rate := args[0], args[1]
	if !(Positive.Contains(shape) && rate > 0) {
		return math.NaN()
	}
	if shape >= 1 {
		return positiveFinite(standardGamma(rng, shape) / rate)
	}
	return positiveFinite(kernel.Exp(logStandardGamma(rng, shape)) / rate)
}

// positiveFinite keeps a draw that underflows or overflows inside the support.
func positiveFinite(x float64) float64 { return max(smallest, min(x, math.MaxFloat64)) }

var invGamma = &Family{
	Name:    "inv_gamma",
	Args:    []Argument{{"shape", Positive}, {"scale", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		shape, scale := args[0].Positive(), args[1].Positive()
		withoutScale := shape.Plus(1).Mul(x.Log()).Add(shape.LogGamma())
		return inside(isPositive(x), shape.Mul(cappedLog(scale)).Sub(scale.Div(x)).Sub(withoutScale))
	},
	Draw: DrawInvGamma,
}

// DrawInvGamma is the Draw of inv_gamma.
func DrawInvGamma(rng *random.Stream, args []float64) float64 { return 1 / DrawGamma(rng, args) }

var weibull = &Family{
	Name:    "weibull",
	Args:    []Argument{{"shape", Positive}, {"scale", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		shape, logScale, logX := args[0].Positive(), args[1].Positive().Log(), x.Abs().Log()
		withoutScale := logPower(x, logX, shape.Plus(-1)).Add(shape.Log())
		return withoutScale.Sub(shape.Mul(logScale)).Sub(logX.Sub(logScale).Mul(shape).Exp())
	},
	FromNoise: func(u *expr.Node, args []*expr.Node) *expr.Node {
		standard := u.Log().Neg().Log().Div(args[0].Positive()).Exp()
		return standard.Mul(args[1].Positive()).Max(u.Const(smallest)).Min(u.Const(math.MaxFloat64))
	},
	Noise: UniformNoise,
}
