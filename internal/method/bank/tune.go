package bank

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/ssm"
)

// Size returns the number of filters that serve a posterior.
func Size(model ssm.Bayesian[float64]) int {
	switch {
	case model.Prior(1).Dimension() == 0:
		return lanes
	case !exact.Has(model):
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
	if math.IsInf(e.SD, 1) {
		return fmt.Sprintf("the model has no exact filter, and one of %d particles may find none that can explain the data", e.Particles)
	}
	return fmt.Sprintf("the model has no exact filter, and with %d particles its log-likelihood still has an sd of at least %.1f",
		e.Particles, e.SD)
}

// These bound the particles of a whole bank, and its particle-steps.
const fewestParticles, mostParticles, mostWork = 1 << 16, 1 << 22, 8e9

// Tune returns the Particles for a Bank: enough to show the laws, and for the log-likelihood to have an sd of
// about 1 or less at the first of the options' parameters. It is 0 for a model with an exact filter.
// Filters that begin at a later time are judged over as many steps again, by when their weights are seldom still even.
// In a long series a new fit is cheaper than that: filters that last H steps cost in proportion to H a step, and
// a fit after them to From / H, so H grows only as the root of From.
func Tune(ctx context.Context, model ssm.Model[float64], options Options) (particles int, err error) {
	last := model.Steps()
	if options.From > 0 {
		const perRoot = 10
		last = min(last, options.From+min(options.From, int(perRoot*math.Sqrt(float64(options.From)))))
	}
	var ends []int
	for t := options.From; t < last; t++ {
		ends = append(ends, t+1)
	}
	// No affordable number of particles would steady an outlier's increment, so each counts only so far. Thin tells of those times.
	const mostEach = 0.2
	return tuning{fewestParticles / (len(options.Tables) * lanes), 1, ends, mostEach}.run(ctx, model, options)
}

// ErrLost says that some filters of a bank failed, or are Thin, at the most particles that it may have.
var ErrLost = errors.New("lose track of the data")

// Through returns a bank after the model's last time, whose filters show their laws under those shares.
// It doubles the particles as needed, since Tune allows for no outlier and sees only the first parameters.
func Through(ctx context.Context, model ssm.Model[float64], options Options, shares []float64) (b *Bank, err error) {
	if options.Particles, err = Tune(ctx, model, options); err != nil {
		return nil, err
	}
	for ; ; options.Particles *= 2 {
		if b, err = New(model, options); err != nil {
			return nil, err
		}
		logLikelihoods, err := b.Advance(ctx, model.Steps())
		switch {
		case err != nil, slices.Min(logLikelihoods) > math.Inf(-1) && !b.Thin(shares):
			return b, err
		case options.Particles == 0:
			return nil, fmt.Errorf("the exact filters %w", ErrLost)
		case float64(2*options.Particles) > options.affordable(model.Steps()):
			return nil, fmt.Errorf("filters of %d particles %w", options.Particles, ErrLost)
		}
	}
}

// affordable returns the most particles for each filter that runs up to some end.
func (o Options) affordable(end int) float64 {
	return min(mostParticles, mostWork/float64(end-o.From)) / float64(len(o.Tables)*lanes)
}

// TuneLikelihood is Tune for the whole likelihood alone, which may need far fewer.
func TuneLikelihood(ctx context.Context, model ssm.Model[float64], options Options) (particles int, err error) {
	return tuning{first: 4, groups: 8, ends: []int{model.Steps()}, mostEach: math.Inf(1)}.run(ctx, model, options)
}

// A tuning doubles the particles from the first number, and judges them by the variances, between
// some groups of filters, of the increments up to the ends.
type tuning struct {
	first, groups int
	ends          []int
	mostEach      float64
}

func (u tuning) run(ctx context.Context, model ssm.Model[float64], options Options) (int, error) {
	if exact.Has(model) {
		return 0, nil
	}
	limit := options.affordable(u.ends[len(u.ends)-1])
	table := slices.Clone(options.Tables[0])
	for k := range table {
		table[k] = table[k-k%lanes]
	}
	options.Tables, options.Seed = slices.Repeat([][]float64{table}, u.groups), ^options.Seed
	if options.From > 0 {
		options.Starts = slices.Repeat(options.Starts[:1], u.groups*lanes)
	}
	for options.Particles = u.first; ; options.Particles *= 2 {
		increments, err := Increments(ctx, model, options, u.ends...)
		if err != nil {
			return 0, err
		}
		variance := 0.
		for _, row := range increments {
			if variance += min(stat.Variance(row, nil), u.mostEach); math.IsInf(slices.Min(row), -1) {
				variance = math.Inf(1)
				break
			}
		}
		const mostVariance = 4
		switch last := float64(2*options.Particles) > limit; {
		case variance <= 1, last && variance <= mostVariance:
			return options.Particles, nil
		case last:
			return 0, &NoiseError{options.Particles, math.Sqrt(variance)}
		}
	}
}
