package main

import (
	"math"
	"math/big"
)

// normals is the transform of Box and Muller (1958) in pairs of float32. A row of
// bits for radii and one for angles make four rows of values. It takes several
// passes, as the CPU overlaps more iterations of a shorter loop.
func normals(t target, p []pointer, ints []scalar) {
	state, n, lanes := p[0], ints[0], ints[1]
	rows, step := [4]pointer{p[1], t.advance(p[1], lanes)}, t.sum(lanes, lanes)
	step = t.sum(step, step)
	radii, angles := rows[0], rows[1]
	eachGenerator(t, state, lanes, func(lane scalar, next func() value) {
		t.loop(lane, n, step, func(k scalar) {
			t.store(at(radii, k), next())
			t.store(at(angles, k), next())
		})
	})
	rows[2] = t.advance(rows[1], lanes)
	rows[3] = t.advance(rows[2], lanes)
	t.chains(lanes, light, func(lane scalar) {
		t.loop(lane, n, step, func(k scalar) {
			t.store(at(radii, k), squaredRadius(t, t.load(at(radii, k), integer), t.load(at(angles, k), integer)))
		})
		t.loop(lane, n, step, func(k scalar) {
			radius, bits := t.apply(sqrtPairs, t.load(at(radii, k), integer)), t.load(at(angles, k), integer)
			// The low 23 bits of a word place the angle in the first quadrant, and the top two choose the signs.
			whole := t.apply(or, t.apply(and, bits, litWords(t, mantissaBits)), litPair(t, 1))
			angle := t.apply(subPairs, whole, litPair(t, 1-0x1p-24))
			for side, angle := range []value{angle, t.apply(subPairs, litPair(t, 1), angle)} {
				size := hornerPairs(t, t.apply(mulPairs, angle, angle), quarterSine)
				t.applyInto(mulPairs, size, t.apply(mulPairs, angle, radius))
				t.store(at(rows[2*side], k), widen(t, size, bits, side))
				t.store(at(rows[2*side+1], k), widen(t, t.shift(shiftLeft, size, 32), bits, 32+side))
			}
		})
	})
}

// The fields of a float32.
const mantissaBits, exponentBits, pairBias = 1<<23 - 1, 255 << 23, 127

var (
	// sin(pi v / 2) / v as a polynomial in v^2, for |v| <= 1.
	quarterSine = taylor(1, math.Pi/2, 1, 4)
	// -2 log((1+s)/(1-s)) / s as a polynomial in s^2, for |s| <= 0.1716.
	minusTwoLog = economize(func(k int) *big.Rat { return big.NewRat(-4, int64(2*k+1)) }, 3, 0, 0.02944)
)

// squaredRadius returns -2 log u, for u = |word + fraction| / 2^31.
//
// The word alone would end the tail at 6.7. The fraction, in (-1/2, 1/2), is the
// angle's word times the golden ratio, modulo 1. Such pairs fill the square as
// evenly as 2^32 points can (a Fibonacci lattice), and take the tail to 9.3.
func squaredRadius(t target, words, angles value) value {
	const golden, scale = 0x9e3779b9, 31
	u := t.apply(wordsToPairs, t.apply(or, t.apply(mulWords, angles, litWords(t, golden)), litWords(t, 1)))
	u = mulAddPairs(t, u, litPair(t, 0x1p-32), t.apply(wordsToPairs, words))
	// u = 2^k m, with m within a factor of sqrt(2) of 1.
	lowest := math.Float32bits(math.Sqrt2 / 2)
	shifted := t.apply(addInt, u, litWords(t, math.Float32bits(1)-lowest))
	m := t.apply(addInt, t.apply(and, shifted, litWords(t, mantissaBits)), litWords(t, lowest))
	result := t.apply(subPairs, t.apply(wordsToPairs, t.apply(and, shifted, litWords(t, exponentBits))), litPair(t, (pairBias+scale)<<23))
	// The values of u that round to 1 have this mean, so no radius is zero.
	result = mulAddPairs(t, result, litPair(t, -2*math.Ln2/(1<<23)), litPair(t, 0x1p-25))
	s := t.apply(divPairs, t.apply(subPairs, m, litPair(t, 1)), t.apply(addPairs, m, litPair(t, 1)))
	return mulAddPairs(t, s, hornerPairs(t, t.apply(mulPairs, s, s), minusTwoLog), result)
}

// widen turns the positive float32 in a lane's high half into a float64, whose
// sign is a bit of signs, counted from the top. The low half adds less than a rounding.
func widen(t target, pair, signs value, bit int) value {
	if bit > 0 {
		signs = t.shift(shiftLeft, signs, bit)
	}
	signAndBias := t.apply(or, t.apply(and, signs, litInt(t, 1<<63)), litInt(t, (bias-pairBias)<<52))
	return t.apply(addInt, t.shift(shiftRight, pair, 3), signAndBias)
}

func hornerPairs(t target, x value, coefficients []float64) value {
	result := litPair(t, coefficients[len(coefficients)-1])
	for k := len(coefficients) - 2; k >= 0; k-- {
		result = mulAddPairs(t, x, result, litPair(t, coefficients[k]))
	}
	return result
}

// mulAddPairs rounds twice, as Go has no fused multiply-add of float32.
func mulAddPairs(t target, a, b, c value) value { return t.apply(addPairs, t.apply(mulPairs, a, b), c) }
