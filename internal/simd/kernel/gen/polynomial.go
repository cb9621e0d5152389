package main

import (
	"math/big"
	"slices"
)

// economize returns the coefficients, lowest first, of a near-minimax
// polynomial on [low, high] for the power series whose k-th coefficient is
// term(k). It cancels the series' top term with a Chebyshev polynomial, again
// and again, in exact arithmetic.
func economize(term func(k int) *big.Rat, degree int, low, high float64) []float64 {
	const terms = 20
	series := make([]*big.Rat, terms)
	for k := range series {
		series[k] = term(k)
	}
	chebyshev := monicChebyshev(terms, low, high)
	for top := terms - 1; top > degree; top-- {
		for k := range top {
			series[k].Sub(series[k], new(big.Rat).Mul(series[top], chebyshev[top][k]))
		}
	}
	coefficients := make([]float64, degree+1)
	for k := range coefficients {
		coefficients[k], _ = series[k].Float64()
	}
	return coefficients
}

// monicChebyshev returns P_0 to P_{count-1} on [low, high], from
// P_{n+1} = (x - middle) P_n - c P_{n-1}, with c = radius^2 / 4 (twice that for n = 1).
func monicChebyshev(count int, low, high float64) [][]*big.Rat {
	middle := new(big.Rat).SetFloat64((low + high) / 2)
	c := new(big.Rat).SetFloat64((high - low) * (high - low) / 16)
	p := make([][]*big.Rat, count)
	for n := range p {
		p[n] = make([]*big.Rat, count)
		for k := range p[n] {
			p[n][k] = new(big.Rat)
			if n == 0 {
				continue
			}
			if k > 0 {
				p[n][k].Set(p[n-1][k-1])
			}
			p[n][k].Sub(p[n][k], new(big.Rat).Mul(middle, p[n-1][k]))
			if n >= 2 {
				p[n][k].Sub(p[n][k], new(big.Rat).Mul(c, p[n-2][k]))
			}
			if n == 2 {
				p[n][k].Sub(p[n][k], new(big.Rat).Mul(c, p[0][k]))
			}
		}
		p[n][n].SetInt64(1)
	}
	return p
}

// powerOverFactorial returns x^n / n!.
func powerOverFactorial(x float64, n int) *big.Rat {
	term := big.NewRat(1, 1)
	for k := range int64(n) {
		term.Mul(term, new(big.Rat).SetFloat64(x))
		term.Quo(term, big.NewRat(k+1, 1))
	}
	return term
}

// horner evaluates the coefficients, lowest first, at x, in the fewest instructions.
func horner(t target, x value, coefficients []float64) value {
	result := t.variable(lit(t, coefficients[len(coefficients)-1]))
	for k := len(coefficients) - 2; k >= 0; k-- {
		t.fmaInto(result, x, lit(t, coefficients[k]))
	}
	return result
}

// polynomial is horner on the even and the odd terms side by side, in
// square = x^2. That halves the latency, which is what limits these loops.
func polynomial(t target, x, square value, coefficients []float64) value {
	var halves [2]value
	for k, c := range slices.Backward(coefficients) {
		if k >= len(coefficients)-2 {
			halves[k%2] = t.variable(lit(t, c))
		} else {
			t.fmaInto(halves[k%2], square, lit(t, c))
		}
	}
	t.addProductInto(halves[0], halves[1], x)
	return halves[0]
}
