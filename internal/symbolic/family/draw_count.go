package family

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// This file draws Poisson and binomial values one at a time, as quantile_count.go
// does on the vector kernels. The arguments change at every draw, so set-up counts
// as much as the draw. Small means invert the distribution function. Large ones use rejection.

const (
	// invertBelow is the mean from which rejection is quicker than inversion.
	invertBelow = 20
	// longestSearch is beyond any value that inversion can reach, but by rounding.
	longestSearch = 128
)

var reciprocals = func() (table [longestSearch]float64) {
	for k := range table {
		table[k] = 1 / float64(k)
	}
	return table
}()

// DrawEvents draws from the Poisson distribution with a mean.
func DrawEvents(rng *random.Stream, args []float64) float64 {
	mean := args[0]
	switch {
	case !NonNegative.Contains(mean):
		return math.NaN()
	case mean >= invertBelow:
		return manyEvents(rng, mean)
	}
	for {
		u := rng.Uniform()
		if u <= 1-mean {
			return 0
		}
		if k, found := search(u*kernel.Exp(mean), mean, 0); found {
			return k
		}
	}
}

// DrawRareSuccesses draws from the binomial distribution with a count n and a
// probability p <= 1/2, unless either is NaN.
func DrawRareSuccesses(rng *random.Stream, args []float64) float64 {
	n, p := args[0], args[1]
	switch {
	case math.IsNaN(n * p):
		return math.NaN()
	case n*p >= invertBelow:
		return manySuccesses(rng, n, p)
	}
	for {
		u := rng.Uniform()
		if u <= 1-n*p {
			return 0
		}
		odds := p / (1 - p)
		if k, found := search(u*compound(odds, n), (n+1)*odds, odds); found && k <= n {
			return k
		}
	}
}

// compound is (1 + odds)^n for a small mean, without the wait for a logarithm.
func compound(odds, n float64) float64 {
	if odds < 1.0/64 {
		// log(1+x) = 2 atanh(s) for s = x / (2+x).
		s := odds / (2 + odds)
		square := s * s
		return kernel.Exp(2 * n * s * (1 + square*(1.0/3) + square*square*(1.0/5+square*(1.0/7))))
	}
	power, factors := 1.0, [2]float64{1, 1 + odds}
	for bits := uint(n); bits > 0; bits >>= 1 {
		power *= factors[bits&1]
		factors[1] *= factors[1]
	}
	return power
}

// search finds where the running sum of w(0) = 1, w(k) = w(k-1) (a/k - b)
// reaches target. It fails if rounding leaves the total short of that. It takes
// four terms at a time, as a branch on each would be mispredicted.
func search(target, a, b float64) (quantile float64, found bool) {
	sum, weight := 0.0, 1.0
	for k := 0; k < longestSearch-4; k += 4 {
		first := a*reciprocals[k+1] - b
		second := first * (a*reciprocals[k+2] - b)
		third := a*reciprocals[k+3] - b
		sum0 := sum + weight
		sum1 := sum0 + weight*first
		sum2 := sum + weight*(1+first+second)
		sum += weight * (1 + first + second + second*third)
		if target <= sum {
			return float64(k + countIf(sum0 < target) + countIf(sum1 < target) + countIf(sum2 < target)), true
		}
		weight *= second * (third * (a*reciprocals[k+4] - b))
	}
	return 0, false
}

func countIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
