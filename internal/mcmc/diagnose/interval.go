package diagnose

import (
	"math"
)

// An Interval holds a figure for each of the quantiles that results show.
type Interval [3]float64

// Levels returns their probabilities.
func Levels() Interval { return Interval{0.05, 0.5, 0.95} }

// Interval is Quantiles at the Levels.
func (s *Selector) Interval(values []float64) (found Interval) {
	levels := Levels()
	s.Quantiles(found[:], levels[:], values)
	return found
}

// WeightedInterval is WeightedQuantiles at the Levels. Each is one of the values,
// so those of counts are counts.
func (s *Selector) WeightedInterval(values, weights []float64) (found Interval) {
	levels := Levels()
	s.WeightedQuantiles(found[:], levels[:], values, weights)
	return found
}

// Predict describes a predictive law by its draws, and gives the PIT of what was observed. That is NaN if the observation is.
func (s *Selector) Predict(observed float64, draws []float64, u float64) (found Interval, pit float64) {
	found = s.WeightedInterval(draws, nil)
	if math.IsNaN(observed) || math.IsNaN(found[1]) {
		return found, math.NaN()
	}
	return found, PIT(observed, draws, u)
}

// PIT is the chance of a value below the one observed. The observation counts as one more draw, and the
// uniform u places it among its equals: if it has the law of the draws, the chance is then exactly uniform.
func PIT(observed float64, draws []float64, u float64) float64 {
	var below, notAbove int
	for _, draw := range draws {
		below += indicator(draw < observed)
		notAbove += indicator(draw <= observed)
	}
	return (float64(below) + float64(u*float64(notAbove-below+1))) / float64(len(draws)+1)
}

// MeanAndSD describes values, whose weights may be nil. It measures from their
// median, which keeps a constant exact. Values of zero weight may be NaN.
func MeanAndSD(values, weights []float64, median float64) (mean, sd float64) {
	all, variance := sample{values, weights}, 0.
	if weights == nil {
		for _, value := range values {
			mean, variance = mean+(value-median), variance+float64((value-median)*(value-median))
		}
	}
	for i, weight := range weights[:min(len(weights), len(values))] {
		if deviation := values[i] - median; weight > 0 {
			mean, variance = mean+float64(weight*deviation), variance+float64(weight*deviation*deviation)
		}
	}
	// The mean lies within one sd of the median, so little cancels.
	total := all.total()
	mean /= total
	return median + mean, math.Sqrt(max(variance/total-float64(mean*mean), 0))
}
