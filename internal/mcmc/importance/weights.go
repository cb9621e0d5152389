// Package importance summarises importance weights, and judges them by their Pareto tail
// (Vehtari, Simpson, Gelman, Yao and Gabry, 2024). Log weights may be on any scale. One
// that is not a number counts as a weight of zero.
package importance

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/vec"
)

// A Summary describes the weights of independent draws.
type Summary struct {
	Count int
	// LogMean is the logarithm of the mean weight, and SE its standard error by the delta method.
	LogMean, SE float64
	// Size is the effective number of draws, (sum w)^2 / sum w^2.
	Size float64
	// Tail is the shape k of the largest weights, which have 1/k moments.
	Tail float64
}

// Summarise describes the weights. If all are zero, the Size is 0 and the SE and Tail are infinite.
func Summarise(logWeights []float64) Summary {
	shares, logSum := Normalise(logWeights)
	if math.IsInf(logSum, 0) {
		return Summary{Count: len(shares), LogMean: logSum, SE: math.Inf(1), Tail: math.Inf(1)}
	}
	count, squares := float64(len(shares)), kernel.Dot(shares, shares)
	return Summary{
		Count: len(shares), LogMean: logSum - kernel.Log(count), Size: 1 / squares,
		SE: math.Sqrt(max(float64(count*squares)-1, 0) / (count - 1)), Tail: tailOf(shares).shape,
	}
}

// MostTail is the heaviest tail at which that many draws give estimates and errors that can be trusted.
func MostTail(count int) float64 { return min(1-math.Ln10/kernel.Log(float64(count)), 0.7) }

// Reliable reports whether the Tail is within MostTail.
func (s Summary) Reliable() bool { return s.Tail <= MostTail(s.Count) }

// Trusted is Reliable, but passes weights that are all but even, whose tail is noise.
func (s Summary) Trusted() bool { return s.Reliable() || s.Size > 0.9*float64(s.Count) }

// Normalise returns weights that sum to 1, and the logarithm of their sum as given.
// If that is infinite, the weights are all 0.
func Normalise(logWeights []float64) (shares []float64, logSum float64) {
	shares, top := make([]float64, len(logWeights)), math.Inf(-1)
	for _, logWeight := range logWeights {
		if logWeight > top {
			top = logWeight
		}
	}
	if math.IsInf(top, 0) {
		return shares, top
	}
	vec.Affine(shares, 1, logWeights, -top)
	vec.Exp(shares, shares)
	sum := 0.0
	for k, share := range shares {
		if share > 0 {
			sum += share
		} else {
			shares[k] = 0
		}
	}
	for k := range shares {
		shares[k] /= sum
	}
	return shares, top + kernel.Log(sum)
}

// Moments returns the mean and standard deviation of values under weights that sum to 1, and
// the mean's standard error, sqrt(sum w^2 (x - mean)^2). A value of weight 0 is not read.
func Moments(values, shares []float64) (mean, sd, se float64) {
	for k, share := range shares {
		if share > 0 {
			mean += float64(share * values[k])
		}
	}
	for k, share := range shares {
		if share > 0 {
			square := float64(share * (values[k] - mean) * (values[k] - mean))
			sd, se = sd+square, se+float64(share*square)
		}
	}
	return mean, math.Sqrt(sd), math.Sqrt(se)
}

// Resample returns count indices in rising order, by systematic resampling with the uniform u.
// The weights must sum to 1.
func Resample(shares []float64, count int, u float64) []int {
	picked, ahead, last := make([]int, 0, count), u, 0
	for k, share := range shares {
		if share > 0 {
			last = k
		}
		for ahead -= float64(share * float64(count)); ahead < 0 && len(picked) < count; ahead++ {
			picked = append(picked, k)
		}
	}
	for len(picked) < count { // rounding
		picked = append(picked, last)
	}
	return picked
}
