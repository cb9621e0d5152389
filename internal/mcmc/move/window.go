package move

import (
	"slices"

	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/kernel"
)

// A window holds the points that each chain of a group has visited, weighted by how long it stayed.
type window []student.Sample

func (w window) add(chain int, point []float64) {
	s := &w[chain]
	if last := len(s.Points) - 1; last >= 0 && slices.Equal(s.Points[last], point) {
		s.Weights[last]++
		return
	}
	s.Points, s.Weights = append(s.Points, slices.Clone(point)), append(s.Weights, 1)
}

// pool returns the chains' points, and the number of moves among them. A chain that
// travels far more than the others is left out. One that sits far from them is shifted
// to their middle, and so gives only its own spread.
func (w window) pool() (pooled student.Sample, moves float64) {
	const strayVariances = 36
	travels, far := make([]bool, len(w)), make([]bool, len(w))
	offsets := make([][]float64, len(w))
	for i := range w[0].Points[0] {
		means, variances := make([]float64, len(w)), make([]float64, len(w))
		for chain, s := range w {
			means[chain], variances[chain] = momentsOf(s, i)
		}
		middle, limit := median(slices.Clone(means)), strayVariances*median(slices.Clone(variances))
		for chain, mean := range means {
			travels[chain] = travels[chain] || !(variances[chain] <= limit)
			far[chain] = far[chain] || square(mean-middle) > limit
			offsets[chain] = append(offsets[chain], mean-middle)
		}
	}
	for chain, s := range w {
		if travels[chain] {
			continue
		}
		for _, point := range s.Points {
			for i := 0; i < len(point) && far[chain]; i++ {
				point[i] -= offsets[chain][i]
			}
		}
		pooled.Points, pooled.Weights = append(pooled.Points, s.Points...), append(pooled.Weights, s.Weights...)
		moves += float64(len(s.Points) - 1)
	}
	return pooled, moves
}

// momentsOf returns the mean and the variance of one coordinate.
func momentsOf(s student.Sample, i int) (mean, variance float64) {
	origin, total := s.Points[0][i], kernel.Sum(s.Weights)
	for k, point := range s.Points {
		mean += float64(s.Weights[k] / total * (point[i] - origin))
		variance += float64(s.Weights[k] / total * square(point[i]-origin))
	}
	return origin + mean, variance - square(mean)
}
