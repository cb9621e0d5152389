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
	// (2^r - 1) / r for |r| <= 1/2.
	exp2Tail = economize(func(k int) *big.Rat { return powerOverFactorial(math.Ln2, k+1) }, 9, -0.5, 0.5)
	// (log((1+s)/(1-s)) - 2s) / s^3 as a function of s^2, for |s| <= 0.1716.
	logTail = economize(func(k int) *big.Rat { return big.NewRat(2, int64(2*k+3)) }, 6, 0, 0.02944)
	// Stirling's series: B_2k / (2k (2k-1)).
	stirling = []float64{1. / 12, -1. / 360, 1. / 1260, -1. / 1680, 1. / 1188, -691. / 360360, 1. / 156, -3617. / 122400}
)

// expParts returns exp(x), and exp(x) - 1 in a form that is right for |x| < 0.34.
func expParts(t target, x value) (whole, excess value) {
	// exp(x) = 2^k exp(r) = 2^k (1 + excess). The low bits of rounded hold k + 2 bias.
	r := t.apply(smaller, lit(t, 710), t.apply(larger, lit(t, -746), x))
	rounded := fma(t, lit(t, math.Log2E), r, lit(t, rounder+2*bias))
	k := t.apply(sub, rounded, lit(t, rounder+2*bias))
	t.addProductInto(r, k, lit(t, -ln2High))
	t.addProductInto(r, k, lit(t, -ln2Low))
	square := t.apply(mul, r, r)
	excess = polynomial(t, r, square, expTail)
	t.fmaInto(excess, square, r)
	// 2^k is applied in two halves, so that subnormal results round properly.
	half := t.shift(shiftRight, rounded, 1)
	first := t.shift(shiftLeft, half, 52)
	second := t.shift(shiftLeft, t.apply(subInt, rounded, half), 52)
	return t.apply(mul, fma(t, excess, first, first), second), excess
}

func exp(t target, x value) value {
	whole, _ := expParts(t, x)
	return whole
}

func expm1(t target, x value) value {
	whole, excess := expParts(t, x)
	return t.choose(t.compare(less, abs(t, x), lit(t, 0.34)), excess, t.apply(sub, whole, lit(t, 1)))
}

// expWeight is exp for x <= 0, with results below 1e-308 taken as zero. It is
// as accurate as x itself: its error is that of a rounding or two in x.
func expWeight(t target, x value) value {
	// exp(x) = 2^k 2^r. The low bits of rounded hold k + bias.
	r := t.apply(larger, lit(t, -bias), t.apply(mul, x, lit(t, math.Log2E)))
	rounded := t.apply(add, r, lit(t, rounder+bias))
	t.applyInto(sub, r, t.apply(sub, rounded, lit(t, rounder+bias)))
	power := polynomial(t, r, t.apply(mul, r, r), append([]float64{1}, exp2Tail...))
	t.applyInto(mul, power, t.shift(shiftLeft, rounded, 52))
	return power
}

// splitLog writes a positive normal x as 2^k (1 + f), with 1 + f within a
// factor of sqrt(2) of 1, and returns k and log(1 + f).
func splitLog(t target, x value) (k, logMantissa value) {
	lowest := math.Float64bits(math.Sqrt2 / 2)
	shifted := t.apply(addInt, x, litInt(t, math.Float64bits(1)-lowest))
	k = t.apply(sub, t.apply(or, t.shift(shiftRight, shifted, 52), litInt(t, math.Float64bits(0x1p52))), lit(t, 0x1p52+bias))
	mantissa := t.apply(addInt, t.apply(and, shifted, litInt(t, 1<<52-1)), litInt(t, lowest))
	// With s = -f/(2+f): log(1+f) = f + s (f - s^2 logTail(s^2)).
	f := t.apply(sub, mantissa, lit(t, 1))
	s := t.apply(div, f, t.apply(sub, lit(t, -1), mantissa))
	z := t.apply(mul, s, s)
	logMantissa = polynomial(t, z, t.apply(mul, z, z), scaled(logTail, -1))
	t.fmaInto(logMantissa, z, f)
	t.fmaInto(logMantissa, s, f)
	return k, logMantissa
}

func scaled(coefficients []float64, factor float64) []float64 {
	result := make([]float64, len(coefficients))
	for k, c := range coefficients {
		result[k] = c * factor
	}
	return result
}

// logPlus returns log(x), plus a small correction where that is finite.
func logPlus(t target, x value, correction func() value) value {
	const lift = 54
	subnormal := func() value { return t.compare(less, x, lit(t, 0x1p-1022)) }
	k, result := splitLog(t, t.choose(subnormal(), t.apply(mul, x, lit(t, 1<<lift)), x))
	k = t.choose(subnormal(), t.apply(sub, k, lit(t, lift)), k)
	t.addProductInto(result, k, lit(t, ln2Low))
	if correction != nil {
		t.applyInto(add, result, correction())
	}
	t.addProductInto(result, k, lit(t, ln2High))
	result = t.choose(t.compare(less, x, lit(t, math.Inf(1))), result, x)
	result = t.choose(t.compare(equal, x, lit(t, 0)), lit(t, math.Inf(-1)), result)
	return t.choose(t.compare(less, x, lit(t, 0)), lit(t, math.NaN()), result)
}

func logarithm(t target, x value) value { return logPlus(t, x, nil) }

func log1p(t target, x value) value {
	rounded := t.apply(add, x, lit(t, 1))
	return logPlus(t, rounded, func() value {
		return t.apply(div, t.apply(sub, x, t.apply(sub, rounded, lit(t, 1))), rounded)
	})
}

// logGamma uses Stirling's series, after raising a small argument by
// Gamma(x) = Gamma(x+8) / (x (x+1) ... (x+7)).
func logGamma(t target, x value) value {
	const raise = 8
	small := t.compare(less, x, lit(t, raise))
	product := t.variable(x)
	for k := 1.; k < raise; k++ {
		t.applyInto(mul, product, t.apply(add, x, lit(t, k)))
	}
	logProduct := logarithm(t, t.choose(small, product, lit(t, 1)))
	z := t.choose(small, t.apply(add, x, lit(t, raise)), x)
	inverse := t.apply(div, lit(t, 1), z)
	square := t.apply(mul, inverse, inverse)
	result := polynomial(t, square, t.apply(mul, square, square), stirling)
	t.fmaInto(result, inverse, lit(t, 0.41893853320467274178)) // (log(2 pi) - 1) / 2
	t.addProductInto(result, t.apply(sub, z, lit(t, 0.5)), t.apply(sub, logarithm(t, z), lit(t, 1)))
	t.applyInto(sub, result, logProduct)
	// 0! and 1! are exact, so that a certain event has log density 0.
	for _, root := range []float64{1, 2} {
		result = t.choose(t.compare(equal, x, lit(t, root)), lit(t, 0), result)
	}
	return t.choose(t.compare(less, x, lit(t, 0)), lit(t, math.NaN()), result)
}

func abs(t target, x value) value { return t.apply(and, x, litInt(t, 1<<63-1)) }
