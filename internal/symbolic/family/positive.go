package family

import (
	"math"

	"github.com/mote/mote/internal/symbolic/expr"
)

// The continuous families on the positive numbers.

var lognormal = &Family{
	Name:    "lognormal",
	Args:    []Argument{{"mu", Real}, {"sigma", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return inside(isPositive(x), normalLogDensity(x.Log().Sub(args[0]), args[1], 0).Sub(x.Log()))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return locateAndScale(noise.Normal(), args).Exp()
	},
	drawBetween: truncatedLognormal,
	tails:       func(x *expr.Node, args []*expr.Node) tails { return normalTails(standardised(x.Log(), args)) },
}

var halfNormal = &Family{
	Name:    "half_normal",
	Args:    []Argument{{"sd", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return inside(isNonNegative(x), normalLogDensity(x, args[0], math.Ln2))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return noise.Normal().Abs().Mul(args[0].Positive())
	},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		z := x.Div(args[0])
		above := normalTails(z).above.Plus(math.Ln2)
		// Near 0 the complement cancels, and the series of erf takes over.
		series := z.Mul(polynomial(z.Square(), 1.0/3456, -1.0/336, 1.0/40, -1.0/6, 1)).Times(2 / root2Pi)
		small := z.Less(z.Const(0.05))
		return tails{small.Select(series.Log(), logOneMinusExp(above)), small.Select(series.Neg().Log1p(), above)}
	},
}

var halfCauchy = &Family{
	Name:    "half_cauchy",
	Args:    []Argument{{"scale", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return inside(isNonNegative(x), cauchyLogDensity(x, args[0], math.Ln2))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return Tan(noise.Uniform().Times(math.Pi / 2)).Mul(args[0].Positive())
	},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		z := x.Div(args[0])
		small := z.Less(z.Const(1))
		tail := Arctan(small.Select(z, z.Const(1).Div(z))).Times(2 / math.Pi)
		return symmetricTails(z.Plus(-1), tail, tail.Log())
	},
}

var exponential = &Family{
	Name:    "exponential",
	Args:    []Argument{{"rate", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		rate, logRate := withLog(args[0], isPositive)
		return inside(isNonNegative(x), logRate.Sub(rate.Mul(x)))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		u := noise.Uniform()
		return u.Log().Mul(u.Const(-1).Div(args[0].Positive()))
	},
	tails: func(x *expr.Node, args []*expr.Node) tails { return hazardTails(logOfPositive(args[0]).Add(x.Log())) },
}

var gamma = &Family{
	Name:    "gamma",
	Args:    []Argument{{"shape", Positive}, {"rate", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		shape := args[0].Positive()
		rate, logRate := withLog(args[1], isPositive)
		withoutRate := logPower(x, x.Log(), shape.Plus(-1)).Sub(shape.LogGamma())
		return shape.Mul(logRate).Sub(rate.Mul(x.Abs())).Add(withoutRate)
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node { return gammaDraw(noise, args[0], args[1]) },
	tails: func(x *expr.Node, args []*expr.Node) tails {
		return gammaTails(args[0], logOfPositive(args[1]).Add(x.Log()))
	},
}

func gammaDraw(noise Noise, shape, rate *expr.Node) *expr.Node {
	return keptPositive(timesExp(noise.gamma(shape)).Div(rate.Positive()))
}

var invGamma = &Family{
	Name:    "inv_gamma",
	Args:    []Argument{{"shape", Positive}, {"scale", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		shape := args[0].Positive()
		scale, logScale := withLog(args[1], isPositive)
		withoutScale := shape.Plus(1).Mul(x.Log()).Add(shape.LogGamma())
		return inside(isPositive(x), shape.Mul(logScale).Sub(scale.Div(x)).Sub(withoutScale))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return args[0].Const(1).Div(gammaDraw(noise, args[0], args[1]))
	},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		return gammaTails(args[0], logOfPositive(args[1]).Sub(x.Log())).mirrored()
	},
}

var weibull = &Family{
	Name:    "weibull",
	Args:    []Argument{{"shape", Positive}, {"scale", Positive}},
	Support: fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		shape, logScale, logX := args[0].Positive(), logOfPositive(args[1]), x.Abs().Log()
		withoutScale := logPower(x, logX, shape.Plus(-1)).Add(shape.Log())
		return withoutScale.Sub(shape.Mul(logScale)).Sub(logX.Sub(logScale).Mul(shape).Exp())
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		standard := noise.Uniform().Log().Neg().Log().Div(args[0].Positive()).Exp()
		return keptPositive(standard.Mul(args[1].Positive()))
	},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		return hazardTails(x.Log().Sub(logOfPositive(args[1])).Mul(args[0]))
	},
}

var chiSquare = &Family{
	Name:       "chi_square",
	Args:       []Argument{{"degrees of freedom", Positive}},
	Support:    fromZero,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node { return gamma.LogDensity(x, asGamma(args[0])) },
	Draw:       func(noise Noise, args []*expr.Node) *expr.Node { return gamma.Draw(noise, asGamma(args[0])) },
	tails:      func(x *expr.Node, args []*expr.Node) tails { return gamma.tails(x, asGamma(args[0])) },
}

func asGamma(nu *expr.Node) []*expr.Node { return []*expr.Node{nu.Times(0.5), nu.Const(0.5)} }

var pareto = &Family{
	Name:    "pareto",
	Args:    []Argument{{"minimum", Positive}, {"shape", Positive}},
	Support: func(args []*expr.Node) (lower, upper *expr.Node) { return args[0], nil },
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		minimum, shape := args[0].Positive(), args[1].Positive()
		return inside(minimum.LessEqual(x), shape.Div(x).Log().Sub(shape.Mul(x.Div(minimum).Log())))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return keptFinite(noise.Uniform().Log().Neg().Div(args[1].Positive()).Exp().Mul(args[0].Positive()))
	},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		above := x.Sub(args[0]).Div(args[0]).Log1p().Mul(args[1]).Neg()
		return tails{logOneMinusExp(above), above}
	},
}
