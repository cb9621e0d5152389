package family

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
)

// The method is that of Marsaglia and Tsang (2000): for d = shape - 1/3 and a
// normal z, propose d (1 + s)^3 with s = z / sqrt(9 d). It is accepted with chance
// exp(-G), where G = 3 d (s - s^2/2 + s^3/3 - log(1 + s)). At least 95% pass.
// G is 3 d s^4 times the integral of t^3 / (1 + s t) from 0 to 1, and as 1 / (1 + s t) is convex,
//
//	3.75 d s^4 / (5 + 4s) <= G <= 0.15 d s^4 (5 + s) / (1 + s).
//
// These bounds are so close that a logarithm is seldom needed.

// gamma draws a value with rate 1. Where the shape is small, below 1, it has yet
// to be multiplied by exp(logFactor), and the product may underflow.
func (noise Noise) gamma(shape *expr.Node) (value, logFactor, small *expr.Node) {
	small = shape.Less(shape.Const(1))
	raised := small.Select(shape.Positive().Plus(1), shape)
	if noise.oneByOne {
		value = shape.Graph().Draw(expr.Function{Name: "DrawGamma", Draw: DrawGamma}, raised)
	} else {
		d := raised.Plus(-1.0 / 3)
		s, u := noise.Normal().Mul(d.Const(1).Div(d.Times(9).Sqrt())), noise.Uniform()
		value = noise.reject(shape.Graph().Instruction(kernel.OpGamma, s, u, d), expr.Function{Name: "finishGamma", Draw: finishGamma}, d, s, u)
	}
	return value, noise.Uniform().Log().Mul(shape.Const(1).Div(shape)), small
}

// DrawGamma draws with rate 1 and a shape of at least 1.
func DrawGamma(rng *random.Stream, args []float64) float64 {
	return finishGamma(rng, []float64{args[0] - 1.0/3, -1, 0})
}

// finishGamma takes d, and the s and u of a first proposal that has yet to be tested.
func finishGamma(rng *random.Stream, args []float64) float64 {
	d, s, u := args[0], args[1], args[2]
	if !Positive.Contains(d) {
		return math.NaN()
	}
	for scale := 1 / math.Sqrt(9*d); !acceptsGamma(d, s, u); {
		s, u = scale*rng.Normal(), rng.Uniform()
	}
	return (1 + s) * (1 + s) * d * (1 + s)
}

// acceptsGamma reports whether u < exp(-G).
func acceptsGamma(d, s, u float64) bool {
	if s <= -1 {
		return false
	}
	fourth := s * s * (s * s) * d
	if 0.15*fourth*(5+s) < (1-u)*(1+s) {
		return true
	}
	if least := 3.75 * fourth / (5 + 4*s); u*(1+least*(1+least/2)) >= 1 {
		return false
	}
	return kernel.Log(u) < 3*d*(kernel.Log1p(s)-s+s*s*(0.5-s/3))
}
