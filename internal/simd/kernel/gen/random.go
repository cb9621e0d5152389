package main

import "math"

// belowOne is the largest float64 under 1.
const belowOne = 1 - 0x1p-53

var randomKernels = []kernel{
	{"uniforms", "state out", "n lanes", func(t target, p []pointer, ints []scalar) {
		state, out, n, lanes := p[0], p[1], ints[0], ints[1]
		t.lanes(lanes, light, func(lane scalar) {
			var words [4]address
			var s [4]value
			for k, index := 0, lane; k < 4; k++ {
				if k > 0 {
					index = t.sum(index, lanes)
				}
				words[k] = at(state, index)
				s[k] = t.load(words[k], integer)
			}
			t.loop(lane, n, lanes, func(k scalar) {
				// 52 bits make a number in [1, 2); the result is the middle of its cell in (0, 1).
				mantissa := t.shift(shiftRight, t.apply(addInt, s[0], s[3]), 12)
				t.store(at(out, k), t.apply(sub, t.apply(or, mantissa, litInt(t, math.Float64bits(1))), lit(t, belowOne)))
				advanceXoshiro(t, s)
			})
			for k := range s {
				t.store(words[k], s[k])
			}
		})
	}},

	// boxMuller turns each pair of rows of uniform values into normal ones.
	// Radii come first, in a pass of their own: a shorter loop lets the CPU
	// overlap more of their slow divisions and square roots.
	{"boxMuller", "values", "n lanes", func(t target, p []pointer, ints []scalar) {
		first, n, lanes := p[0], ints[0], ints[1]
		second, pair := t.advance(first, lanes), t.sum(lanes, lanes)
		t.lanes(lanes, light, func(lane scalar) {
			t.loop(lane, n, pair, func(k scalar) {
				exponent, mantissa := split(t, t.load(at(first, k), float))
				logU := logNearOne(t, t.apply(sub, mantissa, lit(t, 1)))
				t.addProductInto(logU, exponent, lit(t, math.Ln2))
				t.store(at(first, k), logU)
			})
			t.loop(lane, n, pair, func(k scalar) {
				radius := t.apply(sqrt, abs(t, t.load(at(first, k), float)))
				x, y := circlePoint(t, t.load(at(second, k), float))
				t.store(at(first, k), t.apply(mul, radius, x))
				t.store(at(second, k), t.apply(mul, radius, y))
			})
		})
	}},
}

func advanceXoshiro(t target, s [4]value) {
	shifted := t.shift(shiftLeft, s[1], 17)
	t.applyInto(xor, s[2], s[0])
	t.applyInto(xor, s[3], s[1])
	t.applyInto(xor, s[1], s[2])
	t.applyInto(xor, s[0], s[3])
	t.applyInto(xor, s[2], shifted)
	t.set(s[3], t.apply(or, t.shift(shiftLeft, s[3], 45), t.shift(shiftRight, s[3], 64-45)))
}

// cos(pi v / 2) and sin(pi v / 2) / v, for |v| <= 1/2.
var quarterCosine, quarterSine = taylor(0, math.Pi/2, 0.5, 6), taylor(1, math.Pi/2, 0.5, 6)

// circlePoint maps a uniform value to a uniform point on the circle of radius
// sqrt(2). An angle within 45 degrees of zero gives (cos - sin, cos + sin) in
// the first quadrant, and the value's two lowest bits choose the signs.
func circlePoint(t target, u value) (x, y value) {
	bits := t.apply(add, u, lit(t, belowOne))
	v := t.apply(sub, u, lit(t, 0.5))
	square := t.apply(mul, v, v)
	sin := t.apply(mul, horner(t, square, quarterSine), v)
	cos := horner(t, square, quarterCosine)
	x = t.apply(xor, t.apply(sub, cos, sin), t.shift(shiftLeft, bits, 63))
	y = t.apply(xor, t.apply(add, cos, sin), t.shift(shiftLeft, t.shift(shiftRight, bits, 1), 63))
	return x, y
}
