package ascent

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/internal/simd/kernel"
)

// A Quadratic describes an objective about its maximum.
type Quadratic struct {
	Centre []float64
	// Covariance is the inverse of minus the Hessian. It is large but finite in directions with no
	// curvature to speak of, and Flat marks the coordinates whose variance is mostly from those.
	Covariance *mat.SymDense
	Flat       []bool
}

// newQuadratic takes minus the Hessian in coordinates z, where x = centre + basis z.
func newQuadratic(centre []float64, basis mat.Matrix, precision *mat.SymDense, flat float64) Quadratic {
	values, vectors := eigen(precision)
	var directions mat.Dense
	directions.Mul(basis, vectors)
	q := Quadratic{centre, compose(&directions, values, func(v float64) float64 { return 1 / max(v, flat) }), make([]bool, len(centre))}
	for k := range centre {
		fromFlat := 0.0
		for j, value := range values {
			if value <= flat {
				fromFlat += directions.At(k, j) * directions.At(k, j) / flat
			}
		}
		q.Flat[k] = fromFlat > q.Covariance.At(k, k)/2
	}
	return q
}

// eigen takes what is not finite for zero.
func eigen(a *mat.SymDense) (values []float64, vectors *mat.Dense) {
	data := a.RawSymmetric().Data
	for k, value := range data {
		if !kernel.IsFinite(value) {
			data[k] = 0
		}
	}
	var e mat.EigenSym
	e.Factorize(a, true)
	vectors = new(mat.Dense)
	e.VectorsTo(vectors)
	return e.Values(nil), vectors
}

// compose returns V f(D) V', for a positive f.
func compose(vectors mat.Matrix, values []float64, f func(float64) float64) *mat.SymDense {
	var scaled mat.Dense
	scaled.Apply(func(_, j int, v float64) float64 { return v * math.Sqrt(f(values[j])) }, vectors)
	composed := new(mat.SymDense)
	composed.SymOuterK(1, &scaled)
	return composed
}

// roots returns B, where B B' is the covariance of some rows, and its inverse. It works on
// correlations, so that coordinates of very different sizes lose nothing.
func roots(covariance *mat.SymDense, rows []int) (root, inverse *mat.Dense) {
	sd := func(k int) float64 { return math.Sqrt(covariance.At(rows[k], rows[k])) }
	correlation := mat.NewSymDense(len(rows), nil)
	for i, row := range rows {
		for j, column := range rows[:i+1] {
			correlation.SetSym(i, j, covariance.At(row, column)/(sd(i)*sd(j)))
		}
	}
	values, vectors := eigen(correlation)
	length := func(j int) float64 { return math.Sqrt(max(values[j], 1e-14)) }
	root, inverse = new(mat.Dense), new(mat.Dense)
	root.Apply(func(i, j int, v float64) float64 { return sd(i) * v * length(j) }, vectors)
	inverse.Apply(func(i, j int, v float64) float64 { return v / (length(i) * sd(j)) }, vectors.T())
	return root, inverse
}

// Root returns B, where B B' is the Covariance, and its inverse.
func (q Quadratic) Root() (root, inverse *mat.Dense) { return roots(q.Covariance, Rows(len(q.Centre))) }

// SD returns a coordinate's standard deviation.
func (q Quadratic) SD(k int) float64 { return math.Sqrt(q.Covariance.At(k, k)) }

// Fall returns how far the quadratic at x is below its maximum.
func (q Quadratic) Fall(x []float64) float64 {
	if len(x) == 0 {
		return 0
	}
	_, inverse := q.Root()
	z := Times(inverse, floats.SubTo(make([]float64, len(x)), x, q.Centre))
	return floats.Dot(z, z) / 2
}

// Given returns the quadratic in the other coordinates, while one is held at a value.
func (q Quadratic) Given(k int, value float64) (given Quadratic) {
	var others []int
	for row, centre := range q.Centre {
		if row != k {
			others = append(others, row)
			given.Centre = append(given.Centre, centre+q.Covariance.At(row, k)/q.Covariance.At(k, k)*(value-q.Centre[k]))
			given.Flat = append(given.Flat, q.Flat[row])
		}
	}
	if others != nil {
		var whole mat.SymDense
		whole.SymRankOne(q.Covariance, -(1-1e-9)/q.Covariance.At(k, k), mat.NewVecDense(len(q.Centre), mat.Col(nil, k, q.Covariance)))
		given.Covariance = new(mat.SymDense)
		given.Covariance.SubsetSym(&whole, others)
	}
	return given
}

// Diagonal returns the quadratic of independent coordinates.
func Diagonal(centre, sds []float64) Quadratic {
	q := Quadratic{Centre: centre}
	if len(centre) > 0 {
		q.Covariance = mat.NewSymDense(len(centre), nil)
	}
	for k, sd := range sds {
		q.Covariance.SetSym(k, k, sd*sd)
	}
	return q
}

// Rows returns 0 to count-1.
func Rows(count int) []int {
	rows := make([]int, count)
	for k := range rows {
		rows[k] = k
	}
	return rows
}

// Times returns a x.
func Times(a mat.Matrix, x []float64) []float64 {
	var product mat.VecDense
	product.MulVec(a, mat.NewVecDense(len(x), x))
	return product.RawVector().Data
}
