package initial

import (
	"context"

	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// ByFilter returns the problem whose likelihood a small particle filter estimates.
func ByFilter[S any](model ssm.Bayesian[S], init map[string]float64) (Problem, error) {
	const particles = 48
	f := &filtered[S]{model: model}
	return Problem{Prior: model.Prior(Lanes), Likelihood: f, Init: init}, f.resize(particles)
}

type filtered[S any] struct {
	model ssm.Model[S]
	*smc.Filter[S]
	particles int
}

func (f *filtered[S]) resize(particles int) error {
	filter, err := smc.NewFilter(f.model, smc.Options{Particles: particles, Lanes: Lanes})
	if err == nil {
		f.Filter, f.particles = filter, particles
	}
	return err
}

func (f *filtered[S]) Evaluate(ctx context.Context, out, values []float64, key random.Key) error {
	return Estimate(ctx, f.Filter, out, values, key, func() error { return nil })
}

// Refine stops where a hopeless search would take more than a few seconds.
func (f *filtered[S]) Refine() bool {
	const growth, mostParticleSteps = 8, 1 << 20
	return growth*f.particles*f.model.Steps() <= mostParticleSteps && f.resize(growth*f.particles) == nil
}

// Estimate is Likelihood.Evaluate by a filter, with a visit after each step.
// A lane that fails is no error.
func Estimate[S any](ctx context.Context, filter *smc.Filter[S], out, values []float64, key random.Key, visit func() error) error {
	SetParameters(filter.Batch(), values)
	filter.Restart(key)
	if err := filter.Each(ctx, visit); err != nil && !propagate.IsFailure(err) {
		return err
	}
	for lane := range out {
		out[lane] = filter.LogLikelihood(lane)
	}
	return nil
}

// Explain runs a filter at one value of the parameters, and returns its failure, if any.
func Explain[S any](ctx context.Context, model ssm.Model[S], values []float64) error {
	filter, err := smc.NewFilter(model, smc.Options{Particles: 64})
	if err != nil {
		return err
	}
	SetParameters(filter.Batch(), values)
	return filter.Finish(ctx)
}

// SetParameters does nothing to a batch that has none.
func SetParameters[S any](batch ssm.Batch[S], values []float64) {
	if parametric, ok := batch.(ssm.Parametric); ok {
		parametric.SetParameters(values)
	}
}
