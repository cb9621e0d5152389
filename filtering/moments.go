package filtering

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/simd/kernel"
)

// moments returns the weighted mean and sd, in one pass over the deviations from one of the values.
func moments(values, weights []float64, total float64) (mean, sd float64) {
	// A centre so many variances from the mean costs that factor in precision.
	const farthest = 256
	mean, variance := about(values[0], values, weights, total)
	if away := mean - values[0]; !(away*away <= farthest*variance) {
		mean, variance = about(values[floats.MaxIdx(weights)], values, weights, total)
	}
	// A spread within the mean's own rounding error is that of a constant.
	const rounding = 1e-13
	if sd = math.Sqrt(max(variance, 0)); sd < rounding*math.Abs(mean) {
		sd = 0
	}
	return mean, sd
}

func about(centre float64, values, weights []float64, total float64) (mean, variance float64) {
	if !kernel.IsFinite(centre) {
		centre = 0
	}
	first, second := kernel.SumDeviations(values, weights, centre)
	if math.IsNaN(first) { // perhaps from a particle of weight zero
		first, second = 0, 0
		for k, value := range values {
			if weighted := float64(weights[k] * (value - centre)); weights[k] > 0 {
				first, second = first+weighted, second+float64(weighted*(value-centre))
			}
		}
	}
	shift := first / total
	return centre + shift, second/total - float64(shift*shift)
}
