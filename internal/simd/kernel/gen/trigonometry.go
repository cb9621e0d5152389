package main

import (
	"math"
	"math/big"
)

// taylor returns cos(scale v) or, for odd = 1, sin(scale v) / v, as a polynomial
// in v^2 up to that reach of v.
func taylor(odd int, scale, reach float64, degree int) []float64 {
	return economize(func(k int) *big.Rat {
		term := powerOverFactorial(scale, 2*k+odd)
		if k%2 == 1 {
			term.Neg(term)
		}
		return term
	}, degree, 0, reach*reach)
}

var (
	// Pi in three parts, each the rounding error of those before it.
	piParts      = []float64{math.Pi, 0x1.1a62633145c07p-53, -0x1.f1976b7ed8fbcp-109}
	sinOverAngle = taylor(1, 1, 1.6, 9)
)

// sine returns sin(x + pi * ahead), for ahead = 0 or 1/2.
func sine(t target, x value, ahead float64) value {
	// x + pi ahead = k pi + r. The lowest bit of rounded says whether k is odd.
	rounded := t.apply(add, fma(t, lit(t, 1/math.Pi), x, lit(t, ahead)), lit(t, rounder))
	turns, r := t.apply(sub, t.apply(sub, rounded, lit(t, rounder)), lit(t, ahead)), t.variable(x)
	for _, part := range piParts {
		t.addProductInto(r, turns, lit(t, -part))
	}
	result := t.apply(mul, horner(t, t.apply(mul, r, r), sinOverAngle), r)
	result = t.apply(smaller, lit(t, 1), t.apply(larger, lit(t, -1), result))
	result = t.apply(xor, result, t.shift(shiftLeft, rounded, 63))
	// Beyond this k is rounded too coarsely, and neighbouring floats are 0.01 apart.
	return t.choose(t.compare(less, abs(t, x), lit(t, 0x1p46)), result, lit(t, math.NaN()))
}

func sin(t target, x value) value { return sine(t, x, 0) }
func cos(t target, x value) value { return sine(t, x, 0.5) }
