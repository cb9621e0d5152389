// Package pmmh is particle marginal Metropolis-Hastings (Andrieu, Doucet and
// Holenstein, 2010): package marginal on a particle filter's estimate of the
// likelihood. It needs no transition density. Each group of chains chooses its
// number of particles in warm-up, from the noise in that estimate.
package pmmh

import (
	"cmp"
	"context"
	"encoding/gob"
	"math"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

const (
	// Tuning keeps the particles within these bounds, and their product with the
	// times within the last.
	fewestParticles, firstParticles, mostParticles, mostWork = 4, 64, 1 << 16, 1 << 23
	// Warm-up renews the estimates this often, so that a lucky one cannot stop a chain.
	refreshEvery = 8
)

// Options configure a Method. All are optional.
type Options struct {
	// Filter gives Particles, which are tuned if zero, Resampling and Trigger.
	Filter smc.Options
	Init   map[string]float64
	// Chains is the run's, which bears on the length of warm-up.
	Chains int
	// FewestParticles bounds the tuning.
	FewestParticles int
	// Survey has the modes to start in and jump between.
	Survey *modes.Survey
}

// Method returns PMMH on a model.
func Method[S any](model ssm.Bayesian[S], options Options) (chains.Method, error) {
	measurer, err := ssm.MeasurerOf(model.Shape(), model.Batch(1))
	if err != nil {
		return chains.Method{}, err
	}
	prior, particles := model.Prior(1), cmp.Or(options.Filter.Particles, firstParticles)
	return chains.Method{
		Parameters: prior.Names(), States: measurer.Names(), Steps: model.Steps(),
		Warmup: move.MetropolisWarmup(prior.Dimension(), options.Chains) * 5 / 4,
		Bytes:  func(lanes int) float64 { return Bytes(model, smc.Options{Particles: particles, Lanes: lanes}) },
		New:    func(lanes, warmup int) (chains.Sampler, error) { return newSampler(model, options, lanes, warmup) },
	}, nil
}

type sampler[S any] struct {
	*marginal.Sampler
	estimator *estimator[S]
	// adapting is the number of iterations of warm-up that adapt.
	adapting int
	tunes    bool
	fewest   int
	noise    move.Noise
}

func newSampler[S any](model ssm.Bayesian[S], options Options, lanes, warmup int) (*sampler[S], error) {
	filter := options.Filter
	filter.Lanes, filter.Particles = lanes, cmp.Or(filter.Particles, firstParticles)
	estimator, err := newEstimator(model, filter)
	if err != nil {
		return nil, err
	}
	posterior := marginal.NewPosterior(model.Prior(lanes), estimator, lanes)
	// Warm-up ends with some iterations of the final chain, to forget the renewed estimates.
	s := &sampler[S]{estimator: estimator, adapting: warmup - warmup/8, tunes: options.Filter.Particles == 0, fewest: options.FewestParticles}
	s.Sampler = &marginal.Sampler{
		Posterior: posterior, Move: move.NewMetropolis(posterior.State, move.MetropolisOptions{Jumps: true, Noisy: true}),
		Survey: options.Survey,
		Search: func() (initial.Problem, error) { return initial.ByFilter(model, options.Init) },
	}
	s.Move.Schedule(s.adapting)
	return s, nil
}

func (s *sampler[S]) Start(ctx context.Context, key random.Key) error {
	if err := s.Place(ctx, key); err != nil {
		return err
	}
	const mostTries = 1000
	for {
		// The first of two estimates gives the second one to be compared with.
		for range 2 {
			s.noise = move.Noise{}
			key.Block++
			if err := s.reestimate(ctx, key); err != nil {
				return err
			}
		}
		// The starts are dispersed, so their noise overstates the posterior's.
		stranded, noisy := s.Stranded(), s.noise.Variance() > 2*move.IdealVariance
		if s.tunes && (stranded != nil || noisy) && s.particles() < s.mostParticles() {
			if err := s.resize(3 * s.particles()); err != nil {
				return err
			}
		} else if stranded == nil || s.tunes || key.Block > mostTries {
			return stranded
		}
	}
}

func (s *sampler[S]) Warm(ctx context.Context, key random.Key) error {
	const tunings = 4
	iteration := int(key.Block)
	if iteration >= s.adapting || iteration%refreshEvery != 0 {
		return s.Sampler.Warm(ctx, key)
	}
	if err := s.reestimate(ctx, key); err != nil {
		return err
	}
	// The last tuning is well before the end, for the walk to learn its effect.
	stage := func(iteration int) int { return iteration * (tunings + 1) / s.adapting }
	if s.tunes && iteration > 0 && stage(iteration) > stage(iteration-refreshEvery) {
		if err := s.resize(int(math.Ceil(float64(s.particles()) * max(s.noise.Variance()/move.IdealVariance, 0.25)))); err != nil {
			return err
		}
	}
	return s.Sampler.Warm(ctx, key)
}

func (s *sampler[S]) reestimate(ctx context.Context, key random.Key) error {
	key.Part = 1 << 36 // apart from the iteration's own
	return s.Reestimate(ctx, key, &s.noise)
}

// resize takes the variance to fall in proportion to the particles.
func (s *sampler[S]) resize(particles int) error {
	const memory = 0.3
	particles = min(max(particles, fewestParticles, s.fewest), s.mostParticles())
	s.noise = s.noise.Scaled(float64(s.particles())/float64(particles), memory)
	return s.estimator.resize(particles)
}

func (s *sampler[S]) particles() int { return s.estimator.options.Particles }

func (s *sampler[S]) mostParticles() int {
	return min(mostParticles, max(mostWork/s.estimator.model.Steps(), firstParticles))
}

func (s *sampler[S]) Save(group int, to *gob.Encoder) error {
	return cmp.Or(s.Sampler.Save(group, to), to.Encode(s.particles()), to.Encode(s.noise), s.estimator.Save(group, to))
}

func (s *sampler[S]) Load(group int, from *gob.Decoder) error {
	var particles int
	err := cmp.Or(s.Sampler.Load(group, from), from.Decode(&particles), from.Decode(&s.noise), s.estimator.Load(group, from))
	if err != nil {
		return err
	}
	return s.estimator.resize(particles)
}

// A Tuning is what a run's groups settled on.
type Tuning struct {
	// Fewest and Most are their numbers of particles.
	Fewest, Most int
	// SD is about the standard deviation of the log-likelihood's estimate.
	SD float64
}

// TuningOf describes a run of Method[S].
func TuningOf[S any](result *chains.Result) Tuning {
	tuning, samplers := Tuning{Fewest: math.MaxInt}, result.Samplers
	for _, each := range samplers {
		s := each.(*sampler[S])
		tuning.Fewest, tuning.Most = min(tuning.Fewest, s.particles()), max(tuning.Most, s.particles())
		tuning.SD += math.Sqrt(s.noise.Variance()) / float64(len(samplers))
	}
	return tuning
}
