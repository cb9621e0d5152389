package family

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
)

// The laws of angles, in radians.

// An angular law is symmetric about its mean, its first argument. Its functions
// take the turn from the mean, and the second argument.
type angular struct {
	name          string
	concentration Argument
	// logDensity takes sin(turn / 2)^2, which is precise near the mean as cos(turn) is not.
	logDensity func(haversine, concentration *expr.Node) *expr.Node
	tails      func(turn, concentration *expr.Node) tails
	// draw gives tan(turn / 2).
	draw func(noise Noise, concentration *expr.Node) *expr.Node
}

func (a angular) family() *Family {
	arguments := []Argument{{"mean", Real}, a.concentration}
	periodic := func(x *expr.Node, args []*expr.Node) *expr.Node {
		return a.logDensity(x.Graph().Apply(expr.Sin, x.Sub(args[0]).Times(0.5)).Square(), args[1])
	}
	draw := func(noise Noise, args []*expr.Node) *expr.Node {
		return clamp(-math.Pi, Arctan(a.draw(noise, args[1])).Times(2), math.Pi).Add(args[0])
	}
	return &Family{
		Name: a.name, Args: arguments,
		Support: func(args []*expr.Node) (lower, upper *expr.Node) {
			return args[0].Plus(-math.Pi), args[0].Plus(math.Pi)
		},
		LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
			return inside(isBetween(args[0].Plus(-math.Pi), x, args[0].Plus(math.Pi)), periodic(x, args))
		},
		Draw:  draw,
		tails: func(x *expr.Node, args []*expr.Node) tails { return a.tails(x.Sub(args[0]), args[1]) },
		OnCircle: &Family{
			Name: a.name, Args: arguments, Support: wholeLine, LogDensity: periodic,
			Draw:     func(noise Noise, args []*expr.Node) *expr.Node { return principal(draw(noise, args)) },
			recorded: func(x *expr.Node, _ []*expr.Node) *expr.Node { return principal(x) },
		},
	}
}

// principal is the same angle, from -pi to pi.
func principal(angle *expr.Node) *expr.Node {
	return angle.Sub(angle.Times(0.5 / math.Pi).Plus(0.5).Floor().Times(2 * math.Pi))
}

// Under wrapped_cauchy, tan(turn / 2) is Cauchy with the scale (1 - rho) / (1 + rho).
var wrappedCauchy = angular{
	name: "wrapped_cauchy", concentration: Argument{"rho", BelowOne},
	logDensity: func(haversine, rho *expr.Node) *expr.Node {
		rho = guard(isBelowOne(rho), rho)
		spread := haversine.Mul(rho.Times(4).Div(oneMinus(rho).Square()))
		return rho.Plus(1).Div(oneMinus(rho)).Log().Plus(-2 * halfLog2Pi).Sub(spread.Log1p())
	},
	tails: func(turn, rho *expr.Node) tails {
		return cauchyTails(Tan(clamp(-math.Pi, turn, math.Pi).Times(0.5)).Mul(rho.Plus(1).Div(oneMinus(rho))))
	},
	draw: func(noise Noise, rho *expr.Node) *expr.Node {
		return standardCauchy(noise.Uniform()).Mul(guard(isBelowOne(rho), oneMinus(rho).Div(rho.Plus(1))))
	},
}.family()

var vonMises = angular{
	name: "von_mises", concentration: Argument{"kappa", NonNegative},
	logDensity: func(haversine, kappa *expr.Node) *expr.Node {
		kappa = nonNegative(kappa).Min(kappa.Const(largestShape))
		return haversine.Mul(kappa.Times(-2)).Sub(logScaledBessel(kappa).Plus(2 * halfLog2Pi))
	},
	tails: func(turn, kappa *expr.Node) tails { return vonMisesTails(kappa.Min(kappa.Const(largestShape)), turn) },
	draw: func(noise Noise, kappa *expr.Node) *expr.Node {
		kappa = kappa.Min(kappa.Const(largestShape))
		value, slack := attemptVonMises(noise.Uniform(), noise.Uniform(), []*expr.Node{kappa})
		f := expr.Function{Name: "DrawVonMises", Draw: DrawVonMises, Attempt: attemptVonMises}
		return noise.reject(guard(isNonNegative(slack), value), f, kappa)
	},
}.family()

// logScaledBessel is log(I0(kappa)) - kappa: the power series, or from 25 on the asymptotic one.
func logScaledBessel(kappa *expr.Node) *expr.Node {
	// series is 1 + ratio(1) x (1 + ratio(2) x (1 + ...)).
	series := func(x *expr.Node, terms float64, ratio func(k float64) float64) *expr.Node {
		sum := x.Const(1)
		for k := terms; k > 0; k-- {
			sum = sum.Mul(x.Times(ratio(k))).Plus(1)
		}
		return sum
	}
	power := series(kappa.Square(), 42, func(k float64) float64 { return 1 / (4 * k * k) })
	asymptotic := series(kappa.Const(1).Div(kappa), 18, func(k float64) float64 { return (2*k - 1) * (2*k - 1) / (8 * k) })
	return kappa.Less(kappa.Const(25)).Select(power.Log().Sub(kappa), asymptotic.Div(kappa.Sqrt()).Log().Plus(-halfLog2Pi))
}

// attemptVonMises is a round of Best and Fisher's (1979) rejection from a wrapped Cauchy
// law, in terms of t = tan(turn / 2). With c = offset + 2 kappa sin(turn / 2)^2 it accepts
// with probability c exp(1 - c), which is exact for any offset and quickest for this one.
func attemptVonMises(u, v *expr.Node, args []*expr.Node) (t, slack *expr.Node) {
	twice := nonNegative(args[0]).Times(2)
	offset := u.Const(0.5).Div(twice.Square().Plus(1).Sqrt().Add(twice)).Plus(0.5)
	t = standardCauchy(u).Mul(offset.Div(offset.Add(twice)).Sqrt())
	c := twice.Mul(t.Square()).Div(t.Square().Plus(1)).Add(offset)
	return t, c.Div(v).Log().Sub(c).Plus(1)
}

// DrawVonMises draws tan(turn / 2), given kappa, as attemptVonMises does.
func DrawVonMises(rng *random.Stream, args []float64) float64 {
	twice := 2 * args[0]
	if !NonNegative.Contains(twice) {
		return math.NaN()
	}
	offset := 0.5/(math.Sqrt(twice*twice+1)+twice) + 0.5
	for {
		angle := (rng.Uniform() - 0.5) * math.Pi
		t := kernel.Sin(angle) / kernel.Cos(angle) * math.Sqrt(offset/(offset+twice))
		c := twice*t*t/(t*t+1) + offset
		if kernel.Log(c/rng.Uniform()) >= c-1 {
			return t
		}
	}
}

// vonMisesTails takes kappa and the turn.
var vonMisesTails = tailFunction{
	name: "von_mises_tail_odds", eval: vonMisesOdds,
	score: func(args []*expr.Node) *expr.Node { return args[0].Neg().Mul(args[0].Graph().Apply(expr.Sin, args[1])) },
	reach: func(args []*expr.Node, _ int) *expr.Node { return args[0].Plus(1) },
}.tails()

func vonMisesOdds(args []float64) (tailOdds, slope float64) {
	kappa, turn := args[0], min(math.Abs(args[1]), math.Pi)
	logDensity := func(turn float64) float64 {
		half := kernel.Sin(turn / 2)
		return -2 * kappa * half * half
	}
	logBeyond := func(from float64) float64 {
		half, end := kernel.Sin(from/2), math.Pi
		if haversine := half*half + negligibleFall/(2*kappa); 0 <= haversine && haversine < 1 {
			end = 2 * math.Asin(math.Sqrt(haversine))
		}
		return logIntegral(logDensity, from, end-from)
	}
	logTotal := logBeyond(0) + math.Ln2
	above := logBeyond(turn) - logTotal
	below := kernel.Log1p(-kernel.Exp(above))
	return math.Copysign(below-above, args[1]), kernel.Exp(logDensity(turn) - logTotal - below - above)
}
