package family

import (
	"math"

	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/random"
)

// The families on the whole real line. In their densities a scale of 0 or less
// gives NaN with no guard, as log of a negative number or as Inf - Inf.

var normal = truncatable(standardNormal, &Family{
	Name:    "normal",
	Args:    []Argument{{"mean", Real}, {"sd", Positive}},
	Support: wholeLine,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return normalLogDensity(x.Sub(args[0]), args[1], 0)
	},
	FromNoise:     shiftAndStretch,
	LocationScale: &LocationScale{0, 1},
}, DrawTruncatedNormal)

func normalLogDensity(deviation, sd *expr.Node, logFactor float64) *expr.Node {
	constant := sd.Const(logFactor - halfLog2Pi).Sub(sd.Log())
	return deviation.Square().Mul(sd.Const(-0.5).Div(sd.Square())).Add(constant)
}

func shiftAndStretch(standard *expr.Node, args []*expr.Node) *expr.Node {
	return standard.Mul(args[1].Positive()).Add(args[0])
}

var studentT = truncatable(standardStudentT, &Family{
	Name:    "student_t",
	Args:    []Argument{{"degrees of freedom", Positive}, {"location", Real}, {"scale", Positive}},
	Support: wholeLine,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return studentLogDensity(x.Sub(args[1]), args[0], args[2])
	},
	Draw:          DrawStudentT,
	LocationScale: &LocationScale{1, 2},
}, DrawTruncatedStudentT)

func studentLogDensity(deviation, nu, scale *expr.Node) *expr.Node {
	nu = nu.Min(nu.Const(largestShape)).Positive()
	constant := logRising(nu.Times(0.5), nu.Const(0.5)).Sub(nu.Times(math.Pi).Log().Times(0.5))
	spread := deviation.Square().Mul(nu.Const(1).Div(nu).Div(scale.Square()))
	return spread.Log1p().Mul(nu.Plus(1).Times(-0.5)).Add(constant.Sub(scale.Log()))
}

// DrawStudentT is the Draw of student_t.
func DrawStudentT(rng *random.Stream, args []float64) float64 {
	nu, location, scale := min(args[0], largestShape), args[1], args[2]
	if !(nu > 0 && scale > 0) {
		return math.NaN()
	}
	if nu >= 2 {
		return location + scale*rng.Normal()*math.Sqrt(nu/2/standardGamma(rng, nu/2))
	}
	stretch := math.Sqrt(nu/2) * kernel.Exp(-logStandardGamma(rng, nu/2)/2)
	return location + finite(scale*rng.Normal()*stretch)
}

// finite keeps a draw from a very heavy tail inside the support.
func finite(x float64) float64 { return max(-math.MaxFloat64, min(x, math.MaxFloat64)) }

var cauchy = truncatable(standardCauchy, &Family{
	Name:    "cauchy",
	Args:    []Argument{{"location", Real}, {"scale", Positive}},
	Support: wholeLine,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return cauchyLogDensity(x.Sub(args[0]), args[1], 0)
	},
	FromNoise: func(u *expr.Node, args []*expr.Node) *expr.Node {
		return shiftAndStretch(tan(u.Plus(-0.5).Times(math.Pi)), args)
	},
	Noise:         UniformNoise,
	LocationScale: &LocationScale{0, 1},
}, DrawTruncatedCauchy)

func cauchyLogDensity(deviation, scale *expr.Node, logFactor float64) *expr.Node {
	constant := scale.Const(logFactor - logPi).Sub(scale.Log())
	return constant.Sub(deviation.Square().Mul(scale.Const(1).Div(scale.Square())).Log1p())
}

func tan(angle *expr.Node) *expr.Node {
	return angle.Graph().Apply(expr.Sin, angle).Div(angle.Graph().Apply(expr.Cos, angle))
}

var doubleExponential = &Family{
	Name:    "double_exponential",
	Args:    []Argument{{"location", Real}, {"scale", Positive}},
	Support: wholeLine,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return minusDistance(x, args).Add(x.Const(-math.Ln2).Sub(args[1].Log()))
	},
	FromNoise: func(u *expr.Node, args []*expr.Node) *expr.Node {
		logTail := u.Min(oneMinus(u)).Times(2).Log()
		return shiftAndStretch(u.Less(u.Const(0.5)).Select(logTail, logTail.Neg()), args)
	},
	Noise:         UniformNoise,
	LocationScale: &LocationScale{0, 1},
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
	FromNoise: func(u *expr.Node, args []*expr.Node) *expr.Node {
		return shiftAndStretch(logit(u), args)
	},
	Noise:         UniformNoise,
	LocationScale: &LocationScale{0, 1},
}

func logit(p *expr.Node) *expr.Node { return p.Div(oneMinus(p)).Log() }
