package main

import (
	"math"
	"math/big"
)

// These ops find the u quantile of the binomial law with a mean and a chance
// p <= 1/2 of success, or of the Poisson law, which has p = 0. Small means search
// the distribution function. Large ones take the expansion of Giles (2016) and
// Giles and Beentjes (2024), wherever its error cannot change the whole part.
// What they leave as NaN is for exact code that takes one value at a time.

// searchBelow is the mean from which the expansion takes over.
const searchBelow = 6

var (
	// atanh(s) / s as a function of s^2, for |s| <= 1/3.
	atanhRatio = economize(func(k int) *big.Rat { return big.NewRat(1, int64(2*k+1)) }, 9, 0, 1.0/9)
	// exp(x), up to a sixteenth of the largest -log P(0) that is searched.
	smallExp = economize(func(k int) *big.Rat { return powerOverFactorial(1, k) }, 10, 0, 2*math.Ln2*searchBelow/16)
	// log(1 + f) / f to 3e-8, where 1 + f is a mantissa from split.
	logRatio = economize(func(k int) *big.Rat { return big.NewRat(int64(1-k%2*2), int64(k+1)) }, 8, -0.293, 0.4143)
	// The normal quantile over 2u - 1 to 8e-8, by Chebyshev interpolation in log(4 u (1-u)) from -9 to 0.
	probitRatio = []float64{
		1.253314124714, -0.32811695069, 0.01633499360686, 0.003311648730053, -0.000163380775628, -4.855259824307e-05,
		1.287987223966e-05, 5.00633389234e-06, 7.231194482229e-07, 5.65479230335e-08, 2.387284284293e-09, 4.294664825826e-11,
	}
)

// countTimes gives the mean of a binomial law, or NaN unless its trials are a count.
func countTimes(t target, in []value) value {
	isCount := t.compare(equal, t.apply(floor, in[0]), t.apply(smaller, abs(t, in[0]), lit(t, math.MaxFloat64)))
	return t.choose(isCount, t.apply(mul, in[0], in[1]), lit(t, math.NaN()))
}

// hazard is -log(1-p) / p = 2 atanh(p / (2-p)) / p, so that P(0) = exp(-mean hazard).
func hazard(t target, p value) value {
	inverse := t.apply(div, lit(t, 1), t.apply(sub, lit(t, 2), p))
	square := t.apply(mul, p, inverse)
	t.applyInto(mul, square, square)
	return t.apply(mul, polynomial(t, square, t.apply(mul, square, square), scaled(atanhRatio, 2)), inverse)
}

// searchCount gives the quantile where the mean is small. As P(0) >= 1 - mean,
// tiny means seldom need any work.
func searchCount(t target, in []value) value {
	u, mean, p := in[0], in[1], in[2]
	small := func() value {
		return t.apply(both, t.compare(less, mean, lit(t, searchBelow)), t.compare(atLeast, mean, lit(t, 0)))
	}
	isSmall := small()
	result := t.choose(isSmall, lit(t, 0), lit(t, math.NaN()))
	open := t.apply(both, isSmall, t.compare(atLeast, t.apply(add, u, mean), lit(t, 1)))
	t.ifSome(open, func() {
		// The other lanes search for 0, and are done at once.
		u := t.choose(open, u, lit(t, 0))
		// The target falls a little short, so that rounding never takes it past the last count.
		sixteenth := t.apply(mul, t.apply(mul, mean, lit(t, 1.0/16)), in[3])
		t.applyInto(sub, sixteenth, lit(t, 0x1p-49))
		left := polynomial(t, sixteenth, t.apply(mul, sixteenth, sixteenth), smallExp)
		for range 4 {
			t.applyInto(mul, left, left)
		}
		t.fmaInto(left, u, lit(t, -1))
		count := t.choose(small(), litInt(t, math.Float64bits(origin)), litInt(t, math.Float64bits(math.NaN())))
		inverse := t.apply(div, lit(t, 1), t.apply(sub, lit(t, 1), p))
		countTerms(t, count, left, t.apply(mul, t.apply(add, mean, p), inverse), t.apply(mul, p, inverse))
		t.set(result, t.apply(sub, count, lit(t, origin)))
	})
	return result
}

const tiniest = 0x1p-1022

// countTerms counts the terms w(k) = w(k-1) (factor/k - odds), from w(0) = 1, that
// it takes to use up left. Both are kept times k!, which spares a division.
func countTerms(t target, count, left, factor, odds value) {
	// No valid arguments reach the limit.
	const limit, unrolled = 48, 3
	k, minusTerm := t.variable(lit(t, 0)), t.variable(lit(t, -1))
	t.repeat(func() value {
		for range unrolled {
			t.countInto(count, t.compare(atLeast, left, lit(t, tiniest)))
			t.applyInto(add, k, lit(t, 1))
			t.applyInto(sub, factor, odds)
			t.applyInto(mul, minusTerm, t.apply(larger, factor, lit(t, 0)))
			t.fmaInto(left, k, minusTerm)
		}
		return t.apply(both, t.compare(less, k, lit(t, limit)), t.compare(atLeast, left, lit(t, tiniest)))
	})
}

// probit gives the standard normal quantile to within probitError, where the
// mean is large and u is not within 3e-5 of 0 or 1.
func probit(t target, in []value) value {
	u, z := in[0], t.variable(lit(t, math.NaN()))
	spread := t.apply(mul, fma(t, u, lit(t, -4), lit(t, 4)), u)
	wanted := t.apply(both, t.compare(atLeast, in[1], lit(t, searchBelow)), t.compare(atLeast, spread, lit(t, 1.235e-4)))
	t.ifSome(wanted, func() {
		k, f := split(t, spread)
		t.applyInto(sub, f, lit(t, 1))
		log := polynomial(t, f, t.apply(mul, f, f), logRatio)
		t.fmaInto(log, f, t.apply(mul, k, lit(t, math.Ln2)))
		ratio := polynomial(t, log, t.apply(mul, log, log), probitRatio)
		t.set(z, t.choose(wanted, t.apply(mul, ratio, t.apply(sub, t.apply(add, u, u), lit(t, 1))), lit(t, math.NaN())))
	})
	return z
}

const probitError = 1e-7

// expandCount gives the quantile whose normal one is z, or else its last operand.
// With v = mean q, d = q - p, h = p q and y = z^2, that is the whole part of
//
//	mean + 1/2 + d (y-1) / 6 + sqrt(v) z (1 + (h (14 - 2y) - 2 - y) / 72v) + d (2+h) (3y^2 + 7y - 16) / 1620v
//
// plus an error below (y^2 + 1) / (64 v^1.5). The tests of package family check that at each step of the law.
func expandCount(t target, in []value) value {
	z, x, p := in[0], in[1], in[2]
	count := t.variable(in[3])
	t.ifSome(t.compare(equal, z, z), func() {
		y, h := t.apply(mul, z, z), t.apply(mul, t.apply(sub, lit(t, 1), p), p)
		skew := horner(t, y, scaled([]float64{-16, 7, 3}, 1.0/1620))
		t.applyInto(mul, skew, t.apply(add, h, lit(t, 2)))
		t.applyInto(mul, h, horner(t, y, scaled([]float64{14, -2}, 1.0/72)))
		t.applyInto(add, h, horner(t, y, scaled([]float64{-2, -1}, 1.0/72)))
		t.applyInto(mul, h, z)
		variance := t.apply(mul, t.apply(sub, lit(t, 1), p), x)
		d := horner(t, p, []float64{1, -2})
		t.applyInto(mul, skew, d)
		t.applyInto(mul, d, horner(t, y, scaled([]float64{-1, 1}, 1.0/6)))
		t.applyInto(add, x, t.apply(add, d, lit(t, 0.5)))
		inverse, sd := t.apply(div, lit(t, 1), variance), t.apply(sqrt, variance)
		t.fmaInto(h, inverse, z)
		t.addProductInto(x, skew, inverse)
		t.addProductInto(x, h, sd)

		t.fmaInto(y, y, lit(t, 1))
		t.applyInto(mul, y, t.apply(mul, inverse, lit(t, 1.0/64)))
		t.fmaInto(y, inverse, lit(t, probitError))
		lowest := t.apply(larger, t.apply(sub, x, t.apply(mul, y, sd)), lit(t, 0))
		t.addProductInto(x, y, sd)
		highest := t.apply(floor, t.apply(larger, lit(t, 0), x))
		t.set(count, t.choose(t.compare(lessEqual, highest, lowest), highest, in[3]))
	})
	return count
}
