package health

import "math"

// StateError returns the standard error of a state's mean or of its sd, whichever is larger, in units of that sd.
// It is the spread of what the families add to each, so it shows when a few particles stand for a far mode.
func (p *Precision[S]) StateError(values []float64, mean, sd float64) float64 {
	if !(sd > 0) {
		return 0
	}
	var total float64
	var means, variances [families]float64
	weights := p.filter.Weights()
	p.eachRun(func(family, from, to int) {
		var sum, first, second float64
		for k := from; k < to; k++ {
			if weight, distance := weights[k], values[k]-mean; weight > 0 {
				sum, first, second = sum+weight, first+float64(weight*distance), second+float64(weight*distance*distance)
			}
		}
		total += sum
		means[family] += first / sd
		variances[family] += second/(sd*sd) - sum
	})
	var ofMean, ofVariance float64
	for family := range families {
		ofMean, ofVariance = ofMean+float64(means[family]*means[family]), ofVariance+float64(variances[family]*variances[family])
	}
	return math.Sqrt(max(ofMean, ofVariance/4)) / total
}
