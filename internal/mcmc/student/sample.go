package student

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/simd/kernel"
)

// A Sample is points of one dimension, with positive weights on any scale.
type Sample struct {
	Points  [][]float64
	Weights []float64
}

// Size returns the effective number of points.
func (s Sample) Size() float64 {
	sum := kernel.Sum(s.Weights)
	return sum * sum / floats.Dot(s.Weights, s.Weights)
}

// thinned returns count points, evenly spaced by weight.
func (s Sample) thinned(count int) (points [][]float64) {
	spacing := kernel.Sum(s.Weights) / float64(count)
	ahead := spacing / 2
	for i, weight := range s.Weights {
		ahead -= weight
		for ; ahead < 0; ahead += spacing {
			points = append(points, s.Points[i])
		}
	}
	return points
}

// Unweighted returns the sample in which all the points count alike.
func Unweighted(points [][]float64) Sample {
	return Sample{points, slices.Repeat([]float64{1}, len(points))}
}

// Add appends a point, unless its weight is zero.
func (s *Sample) Add(point []float64, weight float64) {
	if weight > 0 {
		s.Points, s.Weights = append(s.Points, point), append(s.Weights, weight)
	}
}

// Halves are a sample in two parts, so that one can judge what is fitted to the other.
type Halves [2]Sample

// Whole returns both together.
func (h Halves) Whole() Sample {
	return Sample{slices.Concat(h[0].Points, h[1].Points), slices.Concat(h[0].Weights, h[1].Weights)}
}

// Suffice reports whether each has enough effective points for a covariance of that dimension.
func (h Halves) Suffice(dimension int) bool {
	fewest := float64(2*dimension + 2)
	return h[0].Size() >= fewest && h[1].Size() >= fewest
}
