package main

import (
	"math"
	"math/big"
)

const (
	// ln2High has 32 significant bits, so its product with an exponent is exact.
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
	// Adding rounder to a small number leaves the nearest integer in the low bits.
	rounder = 0x1.8p52
	bias    = 1023
)

var (
	// (exp(r) - 1 - r) / r^2 for |r| <= log(2)/2.
	expTail = economize(func(k int) *big.Rat { return powerOverFactorial(1, k+2) }, 9, -0.3466, 0.3466)
	// (log((1+s)/(1-s)) - 2s) / s^3 as a function of s^2, for |s| <= 0.1716.
	logTail = economize(func(k int) *big.Rat { return big.NewRat(2, int64(2*k+3)) }, 6, 0, 0.02944)
	// Stirling's series: B_2k / (2k (2k-1)).
	stirling = []float64{1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188, -691. / 360360, 1. / 156, -3617. / 122400}
)

// reduce writes exp(x) as 2^k (1 + excess). The low bits of rounded hold k + offset.
func reduce(t target, x value, offset float64) (rounded, excess value) {
	rounded = fma(t, lit(t, math.Log2E), x, lit(t, rounder+offset))
	k, r := t.apply(sub, rounded, lit(t, rounder+offset)), t.variable(x)
	t.addProductInto(r, k, lit(t, -ln2High))
	t.addProductInto(r, k, lit(t, -ln2Low))
	square := t.apply(mul, r, r)
	excess = polynomial(t, r, square, expTail)
	t.fmaInto(excess, square, r)
	return rounded, excess
}

// expParts returns exp(x), and exp(x) - 1 in a form that is right for |x| < 0.34.
func expParts(t target, x value) (whole, excess value) {
	rounded, excess := reduce(t, x, bias)
	power := t.shift(shiftLeft, rounded, 52)
	whole = fma(t, excess, power, power)
	extreme := func() value { return t.compare(atLeast, abs(t, x), lit(t, 708)) }
	t.ifAny(extreme(), func() {
		rounded, excess := reduce(t, t.apply(smaller, lit(t, 710), t.apply(larger, lit(t, -746), x)), 2*bias)
		// 2^k is applied in two halves, so that subnormal results round properly.
		half := t.shift(shiftRight, rounded, 1)
		first := t.shift(shiftLeft, half, 52)
		second := t.shift(shiftLeft, t.apply(subInt, rounded, half), 52)
		t.set(whole, t.choose(extreme(), t.apply(mul, fma(t, excess, first, first), second), whole))
	})
	return whole, excess
}

func exp(t target, x value) value {
	whole, _ := expParts(t, x)
	return whole
}

func expm1(t target, x value) value {
	whole, excess := expParts(t, x)
	return t.choose(t.compare(less, abs(t, x), lit(t, 0.34)), excess, t.apply(sub, whole, lit(t, 1)))
}

// split writes a positive normal x as 2^k mantissa, with the mantissa within a
// factor of sqrt(2) of 1. For any other x, |k| is at least 1022.
func split(t target, x value) (k, mantissa value) {
	lowest := math.Float64bits(math.Sqrt2 / 2)
	shifted := t.apply(addInt, x, litInt(t, math.Float64bits(1)-lowest))
	k = t.apply(sub, t.apply(or, t.shift(shiftRight, shifted, 52), litInt(t, math.Float64bits(0x1p52))), lit(t, 0x1p52+bias))
	return k, t.apply(addInt, t.apply(and, shifted, litInt(t, 1<<52-1)), litInt(t, lowest))
}

// logNearOne returns log(1 + f), where 1 + f is a mantissa from split.
func logNearOne(t target, f value) value {
	// With s = -f/(2+f): log(1+f) = f + s (f - s^2 logTail(s^2)).
	s := t.apply(div, f, t.apply(sub, lit(t, -2), f))
	z := t.apply(mul, s, s)
	result := polynomial(t, z, t.apply(mul, z, z), scaled(logTail, -1))
	t.fmaInto(result, z, f)
	t.fmaInto(result, s, f)
	return result
}

func scaled(coefficients []float64, factor float64) []float64 {
	result := make([]float64, len(coefficients))
	for k, c := range coefficients {
		result[k] = c * factor
	}
	return result
}

// logOfParts returns log(2^k (1 + f)).
func logOfParts(t target, k, f value) value {
	result := logNearOne(t, f)
	t.addProductInto(result, k, lit(t, ln2Low))
	t.addProductInto(result, k, lit(t, ln2High))
	return result
}

func isExtreme(t target, k value) value { return t.compare(atLeast, abs(t, k), lit(t, bias-1)) }

// mendLog sets result to log(x) where x is not a finite positive number.
func mendLog(t target, result, x value) {
	t.set(result, t.choose(t.compare(less, x, lit(t, math.Inf(1))), result, x))
	t.set(result, t.choose(t.compare(equal, x, lit(t, 0)), lit(t, math.Inf(-1)), result))
	t.set(result, t.choose(t.compare(less, x, lit(t, 0)), lit(t, math.NaN()), result))
}

func logarithm(t target, x value) value {
	const lift = 54
	k, mantissa := split(t, x)
	result := logOfParts(t, k, t.apply(sub, mantissa, lit(t, 1)))
	t.ifAny(isExtreme(t, k), func() {
		subnormal := func() value {
			return t.apply(both, t.compare(less, lit(t, 0), x), t.compare(less, x, lit(t, 0x1p-1022)))
		}
		t.ifAny(subnormal(), func() {
			k, mantissa := split(t, t.apply(mul, x, lit(t, 1<<lift)))
			lifted := logOfParts(t, t.apply(sub, k, lit(t, lift)), t.apply(sub, mantissa, lit(t, 1)))
			t.set(result, t.choose(subnormal(), lifted, result))
		})
		mendLog(t, result, x)
	})
	return result
}

func log1p(t target, x value) value {
	k, mantissa := split(t, t.apply(add, x, lit(t, 1)))
	// scale is 2^-k. Taking f from x, not from the mantissa, keeps what 1 + x rounded off.
	scale := t.apply(addInt, t.apply(subInt, mantissa, t.apply(add, x, lit(t, 1))), lit(t, 1))
	f := t.apply(sub, scale, lit(t, 1))
	t.addProductInto(f, x, scale)
	result := logOfParts(t, k, f)
	t.ifAny(isExtreme(t, k), func() {
		k, mantissa := split(t, x)
		huge := logOfParts(t, k, t.apply(sub, mantissa, lit(t, 1)))
		t.set(result, t.choose(t.compare(less, lit(t, 0x1p1022), x), huge, result))
		mendLog(t, result, t.apply(add, x, lit(t, 1)))
	})
	return result
}

// logGamma uses Stirling's series, after raising a small argument by
// Gamma(x) = Gamma(x+8) / (x (x+1) ... (x+7)).
func logGamma(t target, x value) value {
	const raise = 8
	small := func() value { return t.compare(less, x, lit(t, raise)) }
	z := t.choose(small(), t.apply(add, x, lit(t, raise)), x)
	inverse := t.apply(div, lit(t, 1), z)
	square := t.apply(mul, inverse, inverse)
	result := polynomial(t, square, t.apply(mul, square, square), stirling)
	t.fmaInto(result, inverse, lit(t, 0.41893853320467274178)) // (log(2 pi) - 1) / 2
	t.addProductInto(result, t.apply(sub, z, lit(t, 0.5)), t.apply(sub, logarithm(t, z), lit(t, 1)))
	t.ifAny(small(), func() {
		// (x+k) (x+7-k) = x (x+7) + k (7-k)
		pair := t.apply(mul, x, t.apply(add, x, lit(t, raise-1)))
		product := t.variable(pair)
		for k := 1.; k < raise/2; k++ {
			t.applyInto(mul, product, t.apply(add, pair, lit(t, k*(raise-1-k))))
		}
		t.applyInto(sub, result, logarithm(t, t.choose(small(), product, lit(t, 1))))
		// 0! and 1! are exact, so that a certain event has log density 0.
		for _, root := range []float64{1, 2} {
			t.set(result, t.choose(t.compare(equal, x, lit(t, root)), lit(t, 0), result))
		}
		t.set(result, t.choose(t.compare(less, x, lit(t, 0)), lit(t, math.NaN()), result))
	})
	return result
}

func abs(t target, x value) value { return t.apply(and, x, litInt(t, 1<<63-1)) }
