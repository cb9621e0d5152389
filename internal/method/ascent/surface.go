package ascent

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mote/mote/random"
)

// A surface is a noisy term with the values that have been seen of it.
type surface struct {
	Term
	noise float64
	// terms counts those of the objective.
	terms  int
	points [][]float64
	// parts holds the term's Parts at each point, or else its value alone.
	parts [][]float64
	// A point x of the design is at inverse (x - centre), in standard deviations. root is the inverse of that.
	centre        []float64
	root, inverse *mat.Dense
}

func (s *surface) coefficients() int { return (len(s.Rows) + 1) * (len(s.Rows) + 2) / 2 }

// radius is that at which the term's fall stands out from its noise. Any wider, and it would be less like a quadratic.
func (s *surface) radius() float64 { return math.Sqrt(2 + 1.2*s.noise*float64(len(s.Rows))) }

func (s *surface) evaluate(ctx context.Context, point []float64, key random.Key) ([]float64, error) {
	if s.Parts != nil {
		return s.Parts(ctx, point, key)
	}
	return s.Evaluate(ctx, [][]float64{point}, key)
}

// frames counts those of a round. Without Parts it must determine a whole quadratic, and with them only the slopes.
// Cheap points are worth having up to some times as many.
func (s *surface) frames(affordable int) int {
	const mostTimes = 4
	k := len(s.Rows)
	whole := (7 + 5*s.coefficients()/4 + k - 1) / k
	fewest := whole
	if s.Parts != nil {
		fewest = 2
	}
	return min(max(affordable/(2*k), fewest), mostTimes*whole)
}

// design returns the centre twice, and frames of points within the radius. A frame has a pair of opposite points
// on each of some orthogonal axes, which keeps the slopes apart from each other and from the curvature.
func (s *surface) design(q Quadratic, affordable int, rng *random.Stream) [][]float64 {
	s.root, s.inverse = roots(q.Covariance, s.Rows)
	s.centre = Pick(q.Centre, s.Rows)
	k, frames, points := len(s.Rows), s.frames(affordable), [][]float64{s.centre, s.centre}
	for frame := range frames {
		normals := mat.NewDense(k, k, nil)
		copy(normals.RawMatrix().Data, rng.Normals(k*k))
		var factor mat.QR
		var axes mat.Dense
		factor.Factorize(normals)
		factor.QTo(&axes)
		axes.Scale(s.radius()*math.Sqrt(float64(frame+1)/float64(frames+1)), &axes)
		for axis := range k {
			offset := Times(s.root, mat.Col(nil, axis, &axes))
			points = append(points, floats.SubTo(make([]float64, k), s.centre, offset), floats.AddTo(offset, s.centre, offset))
		}
	}
	return points
}

// near returns the points that are close enough to the design to count, in its standard deviations.
func (s *surface) near() (d data) {
	const reach = 1.3
	d.terms = s.terms
	for i, point := range s.points {
		if z := Times(s.inverse, floats.SubTo(make([]float64, len(point)), point, s.centre)); floats.Norm(z, 2) <= reach*s.radius() {
			d.points, d.parts, d.values = append(d.points, z), append(d.parts, s.parts[i]), append(d.values, floats.Sum(s.parts[i]))
		}
	}
	return d
}

// A sum gathers the surfaces' fits: the objective's gradient at the centre, that gradient's covariance, and minus the Hessian.
type sum struct {
	gradient         []float64
	noise, precision *mat.SymDense
	// unproven is the sum of theirs, and doubt the greatest.
	unproven *mat.SymDense
	doubt    float64
}

// addTo fits the surface, and reports whether enough points were near and finite. Base is as in PolishOptions.
func (s *surface) addTo(total *sum, base []float64) bool {
	d, k := s.near(), len(s.Rows)
	fewest := 5*s.coefficients()/4 + 8
	if s.Parts != nil {
		fewest = min(fewest, 3*k+2)
	}
	if len(d.values) < fewest {
		return false
	}
	known := mat.NewSymDense(k, nil)
	if base != nil {
		known = congruent(s.root.T(), mat.NewDiagDense(k, Pick(base, s.Rows)))
	}
	r, ok := d.fit(s.noise, known)
	if !ok {
		return false
	}
	for a, slope := range Times(s.inverse.T(), r.slope) {
		total.gradient[s.Rows[a]] += slope
	}
	s.add(total.noise, r.spread)
	s.add(total.precision, r.curvature)
	s.add(total.unproven, r.unproven)
	total.doubt = max(total.doubt, r.doubt)
	return true
}

// add adds a matrix in the design's units to one in the whole objective's coordinates.
func (s *surface) add(whole, white *mat.SymDense) {
	own := congruent(s.inverse.T(), white)
	for a, row := range s.Rows {
		for b, column := range s.Rows[:a+1] {
			whole.SetSym(row, column, whole.At(row, column)+own.At(a, b))
		}
	}
}
