package ascent

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/random"
)

// A surface is a noisy term with the values that have been seen of it.
type surface struct {
	Term
	noise  float64
	points [][]float64
	values []float64
	// A point x of the design is at inverse (x - centre), in standard deviations.
	centre  []float64
	inverse *mat.Dense
}

func (s *surface) coefficients() int { return (len(s.Rows) + 1) * (len(s.Rows) + 2) / 2 }

// radius is that at which the term's fall stands out from its noise. Any wider, and it would be less like a quadratic.
func (s *surface) radius() float64 { return math.Sqrt(2 + 1.2*s.noise*float64(len(s.Rows))) }

// design returns points within the radius, in opposite pairs, which keep the slope apart from the curvature.
func (s *surface) design(q Quadratic, rng *random.Stream) (points [][]float64) {
	var root *mat.Dense
	root, s.inverse = roots(q.Covariance, s.Rows)
	s.centre = Pick(q.Centre, s.Rows)
	for range 8 + 5*s.coefficients()/4 {
		z := make([]float64, len(s.Rows))
		copy(z, rng.Normals(len(z)))
		floats.Scale(s.radius()*math.Sqrt(rng.Uniform())/floats.Norm(z, 2), z)
		offset := Times(root, z)
		points = append(points, floats.SubTo(z, s.centre, offset), floats.AddTo(offset, s.centre, offset))
	}
	return points
}

// fit adds to the whole objective's gradient at the centre, to minus its Hessian, and to the
// gradient's covariance. It reports whether enough points were near and finite.
func (s *surface) fit(gradient []float64, precision, noise *mat.SymDense) bool {
	const near = 1.3
	k := len(s.Rows)
	var rows, values []float64
	for i, point := range s.points {
		z := Times(s.inverse, floats.SubTo(make([]float64, k), point, s.centre))
		if floats.Norm(z, 2) > near*s.radius() {
			continue
		}
		rows, values = append(append(rows, 1), z...), append(values, s.values[i])
		for a := range z {
			for _, other := range z[:a] {
				rows = append(rows, -z[a]*other)
			}
			rows = append(rows, -z[a]*z[a]/2)
		}
	}
	if len(values) < 5*s.coefficients()/4+8 {
		return false
	}
	fitted, ok := Regress(mat.NewDense(len(values), s.coefficients(), rows), values)
	if !ok {
		return false
	}
	white, rest := mat.NewSymDense(k, nil), fitted.Coefficients[1+k:]
	for a := range k {
		for b := range a + 1 {
			white.SetSym(a, b, rest[0])
			rest = rest[1:]
		}
	}
	slope := Times(s.inverse.T(), fitted.Coefficients[1:1+k])
	curvature := congruent(s.inverse.T(), white)
	spread := congruent(s.inverse.T(), fitted.Covariance.SliceSym(1, 1+k))
	for a, row := range s.Rows {
		gradient[row] += slope[a]
		for b, column := range s.Rows[:a+1] {
			precision.SetSym(row, column, precision.At(row, column)+curvature.At(a, b))
			noise.SetSym(row, column, noise.At(row, column)+spread.At(a, b))
		}
	}
	return true
}

// A Regression is a fit by least squares. The Covariance of its Coefficients comes from the residuals.
type Regression struct {
	Coefficients []float64
	Covariance   *mat.SymDense
}

// Regress fits y to the columns of x, and reports whether they determine a fit.
func Regress(x *mat.Dense, y []float64) (Regression, bool) {
	var squares mat.SymDense
	squares.SymOuterK(1, x.T())
	var factor mat.Cholesky
	inverse := new(mat.SymDense)
	if !factor.Factorize(&squares) || factor.InverseTo(inverse) != nil {
		return Regression{}, false
	}
	coefficients := Times(inverse, Times(x.T(), y))
	residual := floats.Distance(Times(x, coefficients), y, 2)
	return Regression{coefficients, scaled(inverse, residual*residual/float64(max(len(y)-len(coefficients), 1)))}, true
}
