package bank

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/ssm"
)

// Size returns the number of filters that serve a posterior.
func Size(model ssm.Bayesian[float64]) int {
	_, noSolver := exact.Of(model)
	switch {
	case model.Prior(1).Dimension() == 0:
		return lanes
	case noSolver != nil:
		return 512
	}
	return 1024
}

// A NoiseError says that no affordable particle filter follows the data.
type NoiseError struct {
	Particles int
	SD        float64
}

func (e *NoiseError) Error() string {
	return fmt.Sprintf("the model has no exact filter, and with %d particles its log-likelihood still has an sd of at least %.1f",
		e.Particles, e.SD)
}

// Tune returns the Particles at which the log-likelihood has an sd of about 1 or less, at the first
// of the options' parameters. It is 0 for a model with an exact filter.
func Tune(ctx context.Context, model ssm.Model[float64], options Options) (particles int, err error) {
	if _, err := exact.Of(model); err == nil {
		return 0, nil
	}
	// These bound the particles of the whole bank, and its particle-steps.
	const fewest, most, mostWork, mostVariance = 1 << 16, 1 << 22, 8e9, 4
	size, table := len(options.Tables)*lanes, slices.Clone(options.Tables[0])
	for k := range table {
		table[k] = table[k-k%lanes]
	}
	options.Tables, options.Seed = [][]float64{table}, ^options.Seed
	limit := min(most, mostWork/float64(model.Steps())) / float64(size)
	for options.Particles = fewest / size; ; options.Particles *= 2 {
		variance, err := noise(ctx, model, options)
		last := float64(2*options.Particles) > limit
		switch {
		case err != nil:
			return 0, err
		case variance <= 1, last && variance <= mostVariance:
			return options.Particles, nil
		case last:
			return 0, &NoiseError{options.Particles, math.Sqrt(variance)}
		}
	}
}

// noise sums over time the variance between one group's increments. No affordable number of
// particles would steady an outlier's, so each counts only so far; Thin tells of those times.
func noise(ctx context.Context, model ssm.Model[float64], options Options) (sum float64, err error) {
	const mostEach = 0.2
	b, err := New(model, options)
	for t := 0; err == nil && t < model.Steps(); t++ {
		var increments []float64
		increments, err = b.Advance(ctx, t+1)
		if slices.Min(increments) == math.Inf(-1) {
			return math.Inf(1), err
		}
		sum += min(stat.Variance(increments, nil), mostEach)
	}
	return sum, err
}
