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

const tiniest = 0x1p-1022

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

// rarerChance gives the chance of the rarer of two outcomes, from weights that may be negative by rounding.
func rarerChance(t target, in []value) value {
	least, total := t.apply(smaller, in[0], in[1]), t.apply(larger, lit(t, tiniest), t.apply(add, in[0], in[1]))
	chance := t.apply(div, t.apply(larger, least, lit(t, 0)), total)
	return t.choose(t.compare(atLeast, least, lit(t, -1e-12)), chance, lit(t, math.NaN()))
}

// flipCount turns the count of the rarer outcome into that of the first.
func flipCount(t target, in []value) value {
	return t.choose(t.compare(lessEqual, in[0], in[1]), in[3], t.apply(sub, in[2], in[3]))
}

// hazard is -log(1-p) / p = 2 atanh(p / (2-p)) / p, so that P(0) = exp(-mean hazard).
func hazard(t target, p value) value {
	inverse := t.apply(div, lit(t, 1), t.apply(sub, lit(t, 2), p))
	square := t.apply(mul, p, inverse)
	t.applyInto(mul, square, square)
	return t.apply(mul, polynomial(t, square, t.apply(mul, square, square), scaled(atanhRatio, 2)), inverse)
}

// countTarget gives what countQuantile needs of u: u / P(0) - 1 at a small mean, and else the normal
// quantile. With this long chain in an op of its own, the search's branches are settled early.
func countTarget(t target, in []value) value {
	// As P(0) >= 1 - mean, tiny means seldom need any work. Others always get it, which the CPU foresees.
	const tinyBelow = 1.0 / 64
	u, mean := in[0], in[1]
	result := t.variable(lit(t, -1))
	least := t.apply(smaller, t.apply(sub, lit(t, 1), u), lit(t, tinyBelow))
	open := t.apply(both, t.compare(lessEqual, least, mean), t.compare(less, mean, lit(t, searchBelow)))
	t.ifSome(open, func() {
		// The target falls a little short, so that rounding never takes it past the last count.
		sixteenth := t.apply(mul, t.apply(mul, mean, lit(t, 1.0/16)), in[2])
		t.applyInto(sub, sixteenth, lit(t, 0x1p-49))
		left := polynomial(t, sixteenth, t.apply(mul, sixteenth, sixteenth), smallExp)
		for range 4 {
			t.applyInto(mul, left, left)
		}
		t.fmaInto(left, u, lit(t, -1))
		t.set(result, t.choose(open, left, result))
	})
	t.ifSome(isLarge(t, mean), func() {
		z := probit(t, t.variable(u))
		t.set(result, t.choose(isLarge(t, mean), z, result))
	})
	return result
}

func isLarge(t target, mean value) value { return t.compare(atLeast, mean, lit(t, searchBelow)) }

// probit gives the standard normal quantile to within probitError, or NaN within 3e-5 of 0 or 1.
func probit(t target, u value) value {
	spread := t.apply(mul, fma(t, u, lit(t, -4), lit(t, 4)), u)
	k, f := split(t, spread)
	t.applyInto(sub, f, lit(t, 1))
	log := polynomial(t, f, t.apply(mul, f, f), logRatio)
	t.fmaInto(log, f, t.apply(mul, k, lit(t, math.Ln2)))
	z := polynomial(t, log, t.apply(mul, log, log), probitRatio)
	t.applyInto(mul, z, fma(t, u, lit(t, 2), lit(t, -1)))
	return t.choose(t.compare(atLeast, log, lit(t, -9)), z, lit(t, math.NaN()))
}

// countQuantile takes the result of countTarget, the mean and p.
func countQuantile(t target, in []value) value {
	first, mean, p := in[0], in[1], in[2]
	isSmall := t.apply(onlySecond, isLarge(t, mean), t.compare(lessEqual, lit(t, 0), mean))
	result := t.choose(isSmall, lit(t, 0), lit(t, math.NaN()))
	open := t.apply(both, isSmall, t.compare(atLeast, first, lit(t, tiniest)))
	t.ifSome(open, func() {
		// The other lanes have nothing to use up.
		left, count := t.choose(open, first, lit(t, -1)), t.apply(or, result, litInt(t, math.Float64bits(origin)))
		t.countInto(count, open)
		inverse := t.apply(div, lit(t, 1), t.apply(sub, lit(t, 1), p))
		countTerms(t, count, left, t.apply(mul, inverse, mean), t.apply(mul, inverse, p))
		t.set(result, t.apply(sub, count, lit(t, origin)))
	})
	t.ifSome(isLarge(t, mean), func() {
		count, sure := expandCount(t, first, mean, p)
		t.set(result, t.choose(t.apply(both, sure, isLarge(t, mean)), count, result))
	})
	return result
}

// countTerms counts the terms w(k) = w(k-1) (factor - (k-1) odds) / k, from w(1) = factor, after
// which some of left remains. Both are kept times k!, which spares a division.
func countTerms(t target, count, left, factor, odds value) {
	// The first runs are spelt out, with k a constant. No valid arguments reach the limit.
	const run, speltOut, limit = 3, 9, 48
	minusTerm := t.apply(mul, t.apply(larger, factor, lit(t, 0)), lit(t, -1))
	take := func(k value) (isLeft value) {
		t.fmaInto(left, k, minusTerm)
		t.applyInto(sub, factor, odds)
		t.applyInto(mul, minusTerm, t.apply(larger, factor, lit(t, 0)))
		isLeft = t.compare(atLeast, left, lit(t, tiniest))
		t.countInto(count, isLeft)
		return isLeft
	}
	var after func(done float64)
	after = func(done float64) {
		if done >= speltOut {
			k := t.variable(lit(t, done))
			t.repeat(func() value {
				t.applyInto(add, k, lit(t, 1))
				return t.apply(both, take(k), t.compare(less, k, lit(t, limit)))
			})
			return
		}
		for k := done + 1; k < done+run; k++ {
			take(lit(t, k))
		}
		t.ifSome(take(lit(t, done+run)), func() { after(done + run) })
	}
	after(0)
}

const probitError = 1e-7

// expandCount gives the quantile whose normal one is z, and whether it is beyond doubt.
// With v = mean q, d = q - p, h = p q and y = z^2, that is the whole part of
//
//	mean + 1/2 + d (y-1) / 6 + sqrt(v) z (1 + (h (14 - 2y) - 2 - y) / 72v) + d (2+h) (3y^2 + 7y - 16) / 1620v
//
// plus an error below (y^2 + 1) / (64 v^1.5). The tests of package family check that at each step of the law.
func expandCount(t target, z, mean, p value) (count, sure value) {
	y, q := t.variable(z), t.apply(sub, lit(t, 1), p)
	t.applyInto(mul, y, y)
	h, skew := t.apply(mul, q, p), horner(t, y, scaled([]float64{-16, 7, 3}, 1.0/1620))
	t.applyInto(mul, skew, t.apply(add, h, lit(t, 2)))
	t.fmaInto(h, horner(t, y, scaled([]float64{14, -2}, 1.0/72)), horner(t, y, scaled([]float64{-2, -1}, 1.0/72)))
	t.applyInto(mul, h, z)
	x := t.apply(sub, q, p)
	t.applyInto(mul, skew, x)
	t.fmaInto(x, horner(t, y, scaled([]float64{-1, 1}, 1.0/6)), lit(t, 0.5))
	t.applyInto(add, x, mean)
	variance := t.apply(mul, q, mean)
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
	return highest, t.compare(lessEqual, highest, lowest)
}
