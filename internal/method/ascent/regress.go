package ascent

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Regression is a fit by least squares. The Covariance of its Coefficients comes from the residuals, whose Squares add up to that.
type Regression struct {
	Coefficients []float64
	Covariance   *mat.SymDense
	Squares      float64
}

// Regress fits y to the columns of x, and reports whether they determine a fit.
func Regress(x *mat.Dense, y []float64) (Regression, bool) {
	inverse, _, ok := invert(squaresOf(x))
	if !ok {
		return Regression{}, false
	}
	coefficients := Times(inverse, Times(x.T(), y))
	residual := floats.Distance(Times(x, coefficients), y, 2)
	return Regression{coefficients, scaled(inverse, residual*residual/float64(max(len(y)-len(coefficients), 1))), residual * residual}, true
}

// squaresOf returns x'x.
func squaresOf(x mat.Matrix) *mat.SymDense {
	squares := new(mat.SymDense)
	squares.SymOuterK(1, x.T())
	return squares
}

// invert also returns the logarithm of the determinant, and whether the matrix is positive definite.
func invert(a *mat.SymDense) (inverse *mat.SymDense, logDeterminant float64, ok bool) {
	var factor mat.Cholesky
	inverse = new(mat.SymDense)
	if !factor.Factorize(a) || factor.InverseTo(inverse) != nil {
		return nil, 0, false
	}
	return inverse, factor.LogDet(), true
}
