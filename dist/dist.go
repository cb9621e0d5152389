// Package dist provides the distributions of the model language as small values,
// for models written in Go one particle at a time:
//
//	x := dist.Normal{Mean: previous, SD: 0.5}.Draw(rng)
//	logWeight := dist.PoissonLog{LogMean: x}.LogDensity(y)
//
// Counts are float64 like all other values. A log density keeps its constants,
// and is -Inf outside the support. An invalid field, such as a negative SD, gives
// NaN from Draw, and from LogDensity anywhere in the support; Check says which
// field it is. Draws are exact, and neither they nor densities allocate.
//
// [Truncated], [Censored], [Rounded], [ZeroInflated], [Hurdle] and [Mixture] make laws
// from others, and [LogCDF] and [LogCCDF] give the tails of any. These seldom allocate.
package dist

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/random"
)

// A Prior is the law of a parameter. Every continuous distribution here is one.
// The discrete ones are not, as samplers move parameters over the real numbers.
type Prior interface {
	LogDensity(x float64) float64
	Draw(rng *random.Stream) float64
	// Support returns the ends of the range of values, which may be infinite.
	Support() (lower, upper float64)
}

// Categorical is the distribution categorical of the model language. Its values
// count from 1: the probability of k is Probabilities[k-1].
type Categorical struct {
	Probabilities []float64 // must be zero or more, and sum to 1
}

// LogDensity returns the log probability of x.
func (d Categorical) LogDensity(x float64) float64 {
	if _, valid := family.SumProbabilities(d.Probabilities); !valid || math.IsNaN(x) {
		return math.NaN()
	}
	if !family.Count.Contains(x-1) || x > float64(len(d.Probabilities)) {
		return math.Inf(-1)
	}
	return kernel.Log(max(d.Probabilities[int(x)-1], 0))
}

// Draw returns one random value.
func (d Categorical) Draw(rng *random.Stream) float64 {
	total, valid := family.SumProbabilities(d.Probabilities)
	if !valid {
		return math.NaN()
	}
	value, target := 0, rng.Uniform()*total
	for sum := 0.0; sum < target; value++ {
		sum += max(d.Probabilities[value], 0)
	}
	return float64(value)
}

// Check says which probability is invalid and why, or returns nil.
func (d Categorical) Check() error { return family.Lookup("categorical").Check(d.Probabilities) }
