package family

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
)

// The method is that of Marsaglia and Tsang (2000): for d = shape - 1/3 and a
// normal z, propose d (1 + step)^3 with step = z / sqrt(9 d). Its test is
// log u < z^2/2 + d (1 - cube + log cube), here with the terms that cancel for a
// large shape taken out. At least 95% pass.

// gamma draws value exp(logFactor) with rate 1. The factor is 1 but for a shape
// below 1, when the product may underflow.
func (noise Noise) gamma(shape *expr.Node) (value, logFactor *expr.Node) {
	small := shape.Less(shape.Const(1))
	raised := small.Select(shape.Positive().Plus(1), shape)
	d := raised.Plus(-1.0 / 3)
	step := noise.Normal().Mul(d.Const(1).Div(d.Times(9).Sqrt()))
	level := step.Log1p().Sub(step).Add(step.Square().Mul(step.Times(-1.0 / 3).Plus(0.5))).Mul(d.Times(3))
	first := guard(noise.Uniform().Log().Less(level), step.Plus(1).Square().Mul(step.Plus(1)).Mul(d))
	value = noise.reject(first, expr.Function{Name: "DrawGamma", Draw: DrawGamma}, raised)
	return value, small.Select(noise.Uniform().Log().Div(shape), shape.Const(0))
}

// DrawGamma draws with rate 1 and a shape of at least 1.
func DrawGamma(rng *random.Stream, args []float64) float64 {
	d := args[0] - 1.0/3
	if !Positive.Contains(d) {
		return math.NaN()
	}
	c := 1 / math.Sqrt(9*d)
	for {
		z := rng.Normal()
		step := c * z
		if step <= -1 {
			continue
		}
		cube, square, u := (1+step)*(1+step)*(1+step), z*z, rng.Uniform()
		if u < 1-0.0331*square*square ||
			kernel.Log(u) < 3*d*(kernel.Log1p(step)-step+step*step*(0.5-step/3)) {
			return d * cube
		}
	}
}
