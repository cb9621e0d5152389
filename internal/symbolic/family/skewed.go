package family

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// The families on the whole real line that are not symmetric.

var gumbel = &Family{
	Name:    "gumbel",
	Args:    []Argument{{"location", Real}, {"scale", Positive}},
	Support: wholeLine,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		fall := args[0].Sub(x).Div(args[1].Positive())
		return fall.Min(x.Const(beyondLargestLog)).Sub(fall.Exp()).Sub(args[1].Log())
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return locateAndScale(noise.Uniform().Log().Neg().Log().Neg(), args)
	},
	LocationScale: &LocationScale{0, 1},
	tails: func(x *expr.Node, args []*expr.Node) tails {
		return hazardTails(standardised(x, args).Neg()).mirrored()
	},
}

var skewNormal = &Family{
	Name:    "skew_normal",
	Args:    []Argument{{"location", Real}, {"scale", Positive}, {"shape", Real}},
	Support: wholeLine,
	LogDensity: func(x *expr.Node, args []*expr.Node) *expr.Node {
		return normalLogDensity(x.Sub(args[0]), args[1], math.Ln2).Add(NormalLogCDF(keptFinite(standardised(x, args)).Mul(args[2])))
	},
	Draw: func(noise Noise, args []*expr.Node) *expr.Node {
		return locateAndScale(noise.Normal().Abs().Mul(args[2]).Add(noise.Normal()).Div(args[2].Square().Plus(1).Sqrt()), args)
	},
	LocationScale: &LocationScale{0, 1},
	tails:         func(x *expr.Node, args []*expr.Node) tails { return skewNormalTails(args[2], standardised(x, args)) },
}

// skewNormalTails takes the shape and the standardised x.
var skewNormalTails = tailFunction{
	name: "skew_normal_tail_odds", eval: skewNormalOdds,
	score: func(args []*expr.Node) *expr.Node {
		slanted := args[0].Mul(args[1])
		return normalLogDensity(slanted, slanted.Const(1), 0).Sub(NormalLogCDF(slanted)).Exp().Mul(args[0]).Sub(args[1])
	},
	reach: func(args []*expr.Node, _ int) *expr.Node { return args[0].Square().Plus(1).Sqrt() },
}.tails()

// skewNormalOdds integrates the short tail alone. The long one is twice the normal tail less that.
func skewNormalOdds(args []float64) (tailOdds, slope float64) {
	side := math.Copysign(1, args[0])
	shape, z := side*args[0], side*args[1]
	logDensity := func(z float64) float64 { return math.Ln2 - halfLog2Pi - z*z/2 + normalLogTail(-shape*z) }
	h, room := math.Abs(z), 2*negligibleFall/(1+shape*shape)
	if h > 1e150 {
		return args[1] * math.Inf(1), 0
	}
	short := logIntegral(func(h float64) float64 { return logDensity(-h) }, h, room/(h+math.Sqrt(h*h+room)))
	below, above := short, kernel.Log1p(-kernel.Exp(short))
	if z > 0 {
		both := math.Ln2 + normalLogTail(z)
		above = both + kernel.Log1p(-kernel.Exp(min(short-both, -math.Ln2)))
		below = kernel.Log(-kernel.Expm1(above))
	}
	return side * (below - above), kernel.Exp(logDensity(z) - below - above)
}

// negligibleFall is a fall in a log density beyond which the rest of an integral is lost in rounding.
const negligibleFall = 40

var gaussLegendre = sync.OnceValues(func() (nodes, weights [32]float64) {
	quad.Legendre{}.FixedLocations(nodes[:], weights[:], 0, 1)
	return nodes, weights
})

// logIntegral is the logarithm of the integral of exp(f) over a range in which f is
// smooth, and falls by little more than negligibleFall.
func logIntegral(f func(float64) float64, from, width float64) float64 {
	nodes, weights := gaussLegendre()
	peak, sum := f(from), 0.0
	for k, node := range nodes {
		sum += weights[k] * kernel.Exp(max(min(f(from+node*width)-peak, 0), -2*negligibleFall))
	}
	if math.IsInf(peak, -1) {
		return peak
	}
	return peak + kernel.Log(sum*max(width, smallest))
}
