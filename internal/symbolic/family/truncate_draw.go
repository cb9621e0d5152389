package family

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
)

// Truncated draws reject from an exponential law whose log density touches a
// concave one. That takes under two tries on average, wherever the range lies.
// On the vector kernels the first attempt is a draw from the whole law.

func truncatedNormal(noise Noise, args []*expr.Node) *expr.Node {
	f := expr.Function{Name: "DrawTruncatedNormal", Draw: DrawTruncatedNormal, Attempt: attemptNormal}
	return noise.reject(within(locateAndScale(noise.Normal(), args), args[2:]), f, args...)
}

func truncatedLognormal(noise Noise, args []*expr.Node) *expr.Node {
	lower, upper := atLeastZero(args[2]), args[3]
	logValue := truncatedNormal(noise, []*expr.Node{args[0], args[1], lower.Log(), upper.Log()})
	return keptPositive(logValue.Exp()).Min(upper).Max(lower)
}

func truncatedStudentT(noise Noise, args []*expr.Node) *expr.Node {
	return redrawStudentT(noise, studentDraw(noise, args), args)
}

func truncatedCauchy(noise Noise, args []*expr.Node) *expr.Node {
	return redrawStudentT(noise, cauchyDraw(noise, args), append([]*expr.Node{args[0].Const(1)}, args...))
}

func redrawStudentT(noise Noise, whole *expr.Node, args []*expr.Node) *expr.Node {
	return noise.reject(within(whole, args[3:]), expr.Function{Name: "DrawTruncatedStudentT", Draw: DrawTruncatedStudentT}, args...)
}

// within is x if it lies strictly between two bounds, and else NaN.
func within(x *expr.Node, bounds []*expr.Node) *expr.Node {
	return guard(bounds[0].Less(x).Mul(x.Less(bounds[1])), x)
}

// attemptNormal is a round of normalExcess, from the end that is nearer the mean.
func attemptNormal(u, v *expr.Node, args []*expr.Node) (value, slack *expr.Node) {
	mean, sd, lower, upper := args[0], args[1].Positive(), args[2], args[3]
	fromLower, fromUpper := lower.Sub(mean), mean.Sub(upper)
	start, width := fromLower.Max(fromUpper).Div(sd), upper.Sub(lower).Div(sd).Positive()
	offset := u.Const(2).Div(start.Square().Plus(4).Sqrt().Add(start)).Min(width.Times(0.5))
	fall := start.Add(offset).Neg().Min(u.Const(-0x1p-100)) // a range about the mean is flat
	excess := u.Mul(fall.Mul(width).Expm1()).Log1p().Div(fall)
	value = fromLower.Less(fromUpper).Select(upper.Sub(sd.Mul(excess)), lower.Add(sd.Mul(excess)))
	value = value.Max(lower).Min(upper)
	// An infinite mean or value makes the slack NaN.
	return value, excess.Sub(offset).Square().Times(-0.5).Sub(v.Log()).Add(mean.Sub(value).Times(0))
}

// DrawTruncatedNormal draws one value, given the mean, sd and bounds.
func DrawTruncatedNormal(rng *random.Stream, args []float64) float64 {
	mean, sd, lower, upper := args[0], args[1], args[2], args[3]
	if sd > 0 && lower <= mean && mean <= upper && upper-lower > 2*sd && Real.Contains(mean) {
		for { // nearly half of the mass is in range, or more
			if x := mean + sd*rng.Normal(); lower <= x && x <= upper {
				return x
			}
		}
	}
	return drawSymmetric(rng, mean, sd, lower, upper, normalExcess)
}

// DrawTruncatedStudentT draws one value, given nu, the location, scale and bounds.
func DrawTruncatedStudentT(rng *random.Stream, args []float64) float64 {
	nu := min(args[0], largestShape)
	if !(nu > 0) {
		return math.NaN()
	}
	return drawSymmetric(rng, args[1], args[2], args[3], args[4], func(rng *random.Stream, start, width float64) float64 {
		return studentExcess(rng, nu, start, width)
	})
}

// An excessDraw returns Z - start, given that it is between 0 and width, for a
// standard Z and start >= 0. Measuring from the start keeps far tails precise.
type excessDraw func(rng *random.Stream, start, width float64) float64

func drawSymmetric(rng *random.Stream, location, scale, lower, upper float64, excess excessDraw) float64 {
	switch {
	case !(Real.Contains(location) && Positive.Contains(scale) && lower < upper):
		return math.NaN()
	case location <= lower:
		return finite(min(upper, lower+scale*excess(rng, (lower-location)/scale, (upper-lower)/scale)))
	case location >= upper:
		return -drawSymmetric(rng, -location, scale, -upper, -lower, excess)
	}
	reach := max(upper-location, location-lower) / scale
	for { // the longer side is always in range
		x := location + math.Copysign(scale*excess(rng, 0, reach), rng.Uniform()-0.5)
		if lower <= x && x <= upper {
			return finite(x)
		}
	}
}

// finite keeps a draw from a very heavy tail inside the support.
func finite(x float64) float64 { return max(-math.MaxFloat64, min(x, math.MaxFloat64)) }

// tangentOffset says how far past the start of a range to touch a log density
// that falls there with the given slope and curvature. For the normal on a
// half line it is the best choice (Robert, 1995).
func tangentOffset(slope, curvature, width float64) float64 {
	return min(2/(slope+math.Hypot(slope, 2*math.Sqrt(curvature))), width/2)
}

// boundedExponential draws from the exponential law cut off at width.
func boundedExponential(rng *random.Stream, rate, width float64) float64 {
	if rate*width < 0x1p-60 {
		return rng.Uniform() * width
	}
	return -kernel.Log1p(rng.Uniform()*kernel.Expm1(-rate*width)) / rate
}

func normalExcess(rng *random.Stream, start, width float64) float64 {
	offset := tangentOffset(start, 1, width)
	for {
		excess := boundedExponential(rng, start+offset, width)
		gap, u := (excess-offset)*(excess-offset)/2, rng.Uniform()
		if u <= 1-gap || !(kernel.Log(u) > -gap) {
			return excess
		}
	}
}

// studentExcess draws s = asinh(Z / sqrt(nu)), whose density cosh(s)^-nu is
// log-concave for every nu.
func studentExcess(rng *random.Stream, nu, start, width float64) float64 {
	root := math.Sqrt(nu)
	first := asinh(start / root)
	span := asinh((start+width)/root) - first
	offset := tangentOffset(nu*tanh(first), nu, span)
	slope := tanh(first + offset)
	for {
		step := boundedExponential(rng, nu*slope, span)
		gap := nu * (logCoshRatio(slope, step-offset) - slope*(step-offset))
		if !(kernel.Log(rng.Uniform()) > -gap) {
			// sinh(first+step) - sinh(first), as a product.
			middle := kernel.Exp(first + step/2)
			return root * (middle + 1/middle) * sinh(step/2)
		}
	}
}

// logCoshRatio is log(cosh(s+d) / cosh(s)), given slope = tanh(s).
func logCoshRatio(slope, d float64) float64 {
	if math.Abs(d) < 1 {
		half := sinh(d / 2)
		return kernel.Log1p(2*half*half + slope*sinh(d))
	}
	along := slope * math.Copysign(1, d)
	return math.Abs(d) + kernel.Log((1+along)/2+(1-along)/2*kernel.Exp(-2*math.Abs(d)))
}

// The hyperbolic functions are built on the kernel's, which are the same on every CPU.

func sinh(x float64) float64 { return (kernel.Expm1(x) - kernel.Expm1(-x)) / 2 }

func tanh(x float64) float64 {
	e := kernel.Expm1(-2 * x)
	return -e / (2 + e)
}

func asinh(x float64) float64 {
	if x > 1e9 {
		return kernel.Log(x) + math.Ln2
	}
	return kernel.Log1p(x + x*x/(1+math.Sqrt(1+x*x)))
}
