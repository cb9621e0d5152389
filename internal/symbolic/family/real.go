package family

import (
	"math"

	"github.com/mote/mote/internal/symbolic/expr"
)

// The families on the whole real line. In their densities a scale of 0 or less
// gives NaN with no guard, as log of a negative number or as Inf - Inf.

var normal = &Family{
	Name:    "normal",
	Args:    []Argument{{"mean", Real}, {"sd", Positive}},
	Support: wholeLine,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return normalLogDensity(x.Sub(args[0]), args[1], 0)
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return locateAndScale(noise.Normal(), args)
	},
	LocationScale: &LocationScale{0, 1},
	drawBetween:   truncatedNormal,
	tails:         func(x *expr.Node, args []*expr.Node) tails { return normalTails(standardised(x, args)) },
}

func normalLogDensity(deviation, sd *expr.Node, logFactor float64) *expr.Node {
	constant := sd.Const(logFactor - halfLog2Pi).Sub(sd.Log())
	return deviation.Square().Mul(sd.Const(-0.5).Div(sd.Square())).Add(constant)
}

// standardised takes a location and a scale.
func standardised(x *expr.Node, args []*expr.Node) *expr.Node { return x.Sub(args[0]).Div(args[1]) }

func locateAndScale(standard *expr.Node, args []*expr.Node) *expr.Node {
	return standard.Mul(args[1].Positive()).Add(args[0])
}

var studentT = &Family{
	Name:    "student_t",
	Args:    []Argument{{"degrees of freedom", Positive}, {"location", Real}, {"scale", Positive}},
	Support: wholeLine,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return studentLogDensity(x.Sub(args[1]), args[0], args[2])
	},
	Draw:          studentDraw,
	LocationScale: &LocationScale{1, 2},
	drawBetween:   truncatedStudentT,
	tails: func(x *expr.Node, args []*expr.Node) tails {
		return studentTails(args[0].Min(x.Const(largestShape)), standardised(x, args[1:]))
	},
}

func studentLogDensity(deviation, nu, scale *expr.Node) *expr.Node {
	nu = nu.Min(nu.Const(largestShape)).Positive()
	constant := logRising(nu.Times(0.5), nu.Const(0.5)).Sub(nu.Times(math.Pi).Log().Times(0.5))
	spread := deviation.Square().Mul(nu.Const(1).Div(nu).Div(scale.Square()))
	return spread.Log1p().Mul(nu.Plus(1).Times(-0.5)).Add(constant.Sub(scale.Log()))
}

func studentDraw(noise Noise, args []*expr.Node) *expr.Node {
	half := args[0].Min(args[0].Const(largestShape)).Times(0.5)
	value, logFactor, small := noise.gamma(half)
	mixing := timesExp(half.Div(value).Sqrt(), logFactor.Times(-0.5), small)
	return keptFinite(noise.Normal().Mul(args[2].Positive()).Mul(mixing)).Add(args[1])
}

var cauchy = &Family{
	Name:    "cauchy",
	Args:    []Argument{{"location", Real}, {"scale", Positive}},
	Support: wholeLine,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return cauchyLogDensity(x.Sub(args[0]), args[1], 0)
	},
	Draw:          cauchyDraw,
	LocationScale: &LocationScale{0, 1},
	drawBetween:   truncatedCauchy,
	tails:         func(x *expr.Node, args []*expr.Node) tails { return cauchyTails(standardised(x, args)) },
}

func cauchyLogDensity(deviation, scale *expr.Node, logFactor float64) *expr.Node {
	constant := scale.Const(logFactor - logPi).Sub(scale.Log())
	return constant.Sub(deviation.Square().Mul(scale.Const(1).Div(scale.Square())).Log1p())
}

func cauchyDraw(noise Noise, args []*expr.Node) *expr.Node {
	return locateAndScale(standardCauchy(noise.Uniform()), args)
}

// standardCauchy is the quantile at u.
func standardCauchy(u *expr.Node) *expr.Node { return Tan(u.Plus(-0.5).Times(math.Pi)) }

func cauchyTails(z *expr.Node) tails {
	// The tail is the angle of the point (|z|, 1), over pi. This is the tangent of half of it.
	half := z.Const(1).Div(z.Abs().Add(z.Square().Plus(1).Sqrt()))
	tail := Arctan(half).Times(2 / math.Pi)
	return symmetricTails(z, tail, tail.Log())
}

// Arctan halves the angle four times, after which its series is short. |t| must be below 1e150.
func Arctan(t *expr.Node) *expr.Node {
	for range 4 {
		t = t.Div(t.Square().Plus(1).Sqrt().Plus(1))
	}
	return t.Mul(polynomial(t.Square(), -1.0/15, 1.0/13, -1.0/11, 1.0/9, -1.0/7, 1.0/5, -1.0/3, 1)).Times(16)
}

// Tan is the tangent, which has no kernel of its own.
func Tan(angle *expr.Node) *expr.Node {
	return angle.Graph().Apply(expr.Sin, angle).Div(angle.Graph().Apply(expr.Cos, angle))
}

var doubleExponential = &Family{
	Name:    "double_exponential",
	Args:    []Argument{{"location", Real}, {"scale", Positive}},
	Support: wholeLine,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return minusDistance(x, args).Add(x.Const(-math.Ln2).Sub(args[1].Log()))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		u := noise.Uniform()
		logTail := u.Min(oneMinus(u)).Times(2).Log()
		return locateAndScale(u.Less(u.Const(0.5)).Select(logTail, logTail.Neg()), args)
	},
	LocationScale: &LocationScale{0, 1},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		z := standardised(x, args)
		logTail := z.Abs().Neg().Plus(-math.Ln2)
		return symmetricTails(z, logTail.Exp(), logTail)
	},
}

// minusDistance is -|x - location| / scale.
func minusDistance(x *expr.Node, args []*expr.Node) *expr.Node {
	return x.Sub(args[0]).Abs().Mul(x.Const(-1).Div(args[1]))
}

var logistic = &Family{
	Name:    "logistic",
	Args:    []Argument{{"location", Real}, {"scale", Positive}},
	Support: wholeLine,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		z := minusDistance(x, args)
		return z.Exp().Log1p().Times(-2).Add(z).Sub(args[1].Log())
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return locateAndScale(logit(noise.Uniform()), args)
	},
	LocationScale: &LocationScale{0, 1},
	tails:         func(x *expr.Node, args []*expr.Node) tails { return oddsTails(standardised(x, args)) },
}

func logit(p *expr.Node) *expr.Node { return p.Div(oneMinus(p)).Log() }
