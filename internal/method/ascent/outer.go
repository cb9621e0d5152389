package ascent

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A belief is what is expected of minus the Hessian before the values' own bend is seen. It is diagonal in its
// axes, with those values. Each element has a variance, beside what a fit allows for a model that is wrong.
type belief struct {
	axes     *mat.Dense
	values   []float64
	variance *mat.SymDense
}

// vague leaves all to the values.
func vague(k int) belief {
	const variance = 100
	b := belief{mat.NewDense(k, k, nil), make([]float64, k), mat.NewSymDense(k, nil)}
	for i := range k {
		b.axes.Set(i, i, 1)
	}
	floats.AddConst(variance, b.variance.RawSymmetric().Data)
	return b
}

// outer returns the belief that the information is the sum of the outer products of the parts' slopes (Berndt, Hall,
// Hall and Hausman, 1974; for filters, Ionides, Breto and King, 2006), plus what is known. The slopes need only a
// linear fit, and their errors average out over the parts, so a few points tell the sum far better than they tell the bend.
//
// It errs where a few parts hold all the information. One that alone informs a parameter has no slope at the
// maximum, so the belief is also weak in any direction in which it finds next to nothing of what the design expects.
func (d data) outer(roots []float64, noise float64, known *mat.SymDense) (belief, bool) {
	n, k, parts := len(d.points), len(d.points[0]), len(d.parts[0])
	x, y := mat.NewDense(n, 1+k, nil), mat.NewDense(n, parts, nil)
	for i, z := range d.points {
		x.SetRow(i, append([]float64{1}, z...))
		floats.Scale(roots[i], x.RawRowView(i))
		floats.ScaleTo(y.RawRowView(i), roots[i], d.parts[i])
	}
	inverse, _, ok := invert(squaresOf(x))
	if !ok {
		return belief{}, false
	}
	var fitted mat.Dense
	fitted.Product(inverse, x.T(), y)
	slopes := fitted.Slice(1, 1+k, 0, parts).(*mat.Dense)
	for a := range k { // away from the maximum they share a mean
		floats.AddConst(-floats.Sum(slopes.RawRowView(a))/float64(parts), slopes.RawRowView(a))
	}
	information := squaresOf(slopes.T())
	information.AddSym(information, scaled(inverse.SliceSym(1, 1+k).(*mat.SymDense), -noise*noise)) // which the slopes' errors added
	information.AddSym(information, known)

	var b belief
	b.values, b.axes = eigen(information)
	var squares mat.Dense
	squares.Mul(b.axes.T(), slopes)
	squares.MulElem(&squares, &squares)
	b.variance = squaresOf(squares.T())
	lack := func(i int) float64 { return math.Pow(max(1-b.values[i], 0), 6) }
	for i := range k {
		b.values[i] = max(b.values[i], 0)
		for j := range i {
			b.variance.SetSym(i, j, b.variance.At(i, j)+(lack(i)+lack(j))/4)
		}
		b.variance.SetSym(i, i, b.variance.At(i, i)+lack(i))
	}
	return b, true
}
