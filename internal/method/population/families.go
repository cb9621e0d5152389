package population

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
)

// families groups the chains by the earlier chain that they descend from. Errors
// are shared within a family, for as long as its chains remember their starts, and
// independent between families. So a variance is the sum of their squares, family
// by family (after Chan and Lai, 2013), however well or badly the chains mix.
type families struct {
	// of names each chain's family.
	of []int
	// errors holds each family's share of the error in the log evidence, and banked
	// the variance from families that have been broken up.
	errors []float64
	banked float64
	// apart is the chance that two chains are of different families. Deviations from
	// a common mean understate a variance by that factor.
	apart   float64
	scratch []float64
}

func newFamilies(chains int) families {
	f := families{of: make([]int, chains), errors: make([]float64, chains), scratch: make([]float64, chains)}
	f.breakUp()
	return f
}

// breakUp makes each chain a family of its own.
func (f *families) breakUp() {
	f.banked += sumOfSquares(f.errors)
	clear(f.errors)
	for chain := range f.of {
		f.of[chain] = chain
	}
	f.apart = 1 - 1/float64(len(f.of))
}

func sumOfSquares(values []float64) float64 { return kernel.Dot(values, values) }

// descend gives each chain its parent's family. Once there are too few families to
// tell a variance, their founders are long forgotten, and new ones are started.
func (f *families) descend(parents []int) {
	const fewestShare, fewest = 1. / 16, 6
	of, chains := make([]int, len(parents)), float64(len(parents))
	clear(f.scratch)
	for chain, parent := range parents {
		of[chain] = f.of[parent]
		f.scratch[of[chain]] += 1 / chains
	}
	same := sumOfSquares(f.scratch)
	f.of, f.apart = of, 1-same
	if 1/same < max(fewestShare*chains, fewest) {
		f.breakUp()
	}
}

// deviations adds to sums each family's part in the error of the particles' mean
// value, divided by unit.
func (f *families) deviations(sums, values []float64, mean, unit float64) {
	scale := 1 / (unit * float64(len(values)) * math.Sqrt(f.apart))
	for chain, family := range f.of {
		sum := 0.
		for _, value := range values[chain*chainLength:][:chainLength] {
			sum += value - mean
		}
		sums[family] += float64(sum * scale)
	}
}

func meanOf(values []float64) (mean float64) {
	for _, value := range values {
		mean += value - values[0]
	}
	return values[0] + mean/float64(len(values))
}

// add takes in the weights that a population has gathered, before it is resampled.
func (f *families) add(weights []float64) {
	mean := meanOf(weights)
	f.deviations(f.errors, weights, mean, mean)
}

// evidenceError returns the standard error of the log evidence, given the present weights.
func (f *families) evidenceError(weights []float64) float64 {
	mean := meanOf(weights)
	copy(f.scratch, f.errors)
	f.deviations(f.scratch, weights, mean, mean)
	return math.Sqrt(f.banked + sumOfSquares(f.scratch))
}

// ess returns the number of independent draws that would tell the mean of the
// particles' values as well. It is at most their number.
func (f *families) ess(values []float64) float64 {
	mean, variance := meanOf(values), 0.
	for _, value := range values {
		variance += float64((value - mean) * (value - mean) / float64(len(values)))
	}
	if variance == 0 {
		return float64(len(values))
	}
	clear(f.scratch)
	f.deviations(f.scratch, values, mean, math.Sqrt(variance))
	return min(1/sumOfSquares(f.scratch), float64(len(values)))
}
