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
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

const (
	// idealVariance of the log-likelihood gives the most effective draws for the
	// work, when the proposal is good (Pitt, Silva, Giordani and Kohn, 2012).
	idealVariance = 0.85
	// wildVariance stands for any that is too large to measure.
	wildVariance = 12
	// Tuning keeps the particles within these bounds, and their product with the
	// times within the last.
	fewestParticles, firstParticles, mostParticles, mostWork = 4, 64, 1 << 16, 1 << 23
	// Warm-up renews the estimates this often, so that a lucky one cannot stop a chain.
	refreshEvery = 8
	// acceptance is what is left of a good random walk's, at the ideal variance.
	acceptance = 0.2
)

// Options configure a Method. All are optional.
type Options struct {
	// Filter gives Particles, which are tuned if zero, Resampling and Trigger.
	Filter smc.Options
	Init   map[string]float64
	// Chains is the run's, which bears on the length of warm-up.
	Chains int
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
		Warmup: marginal.Warmup(prior.Dimension(), options.Chains) * 5 / 4,
		Bytes:  func(lanes int) float64 { return Bytes(model, smc.Options{Particles: particles, Lanes: lanes}) },
		New:    func(lanes, warmup int) (chains.Sampler, error) { return newSampler(model, options, lanes, warmup) },
	}, nil
}

type sampler[S any] struct {
	*marginal.Sampler
	estimator *estimator[S]
	tunes     bool
	noise     noise
}

// noise holds half the squared differences of pairs of log estimates, each pair
// made at one point, multiplied by the number of particles.
type noise struct{ Sum, Pairs float64 }

func newSampler[S any](model ssm.Bayesian[S], options Options, lanes, warmup int) (*sampler[S], error) {
	filter := options.Filter
	filter.Lanes, filter.Particles = lanes, cmp.Or(filter.Particles, firstParticles)
	estimator, err := newEstimator(model, filter)
	if err != nil {
		return nil, err
	}
	// Warm-up ends with a stretch of the final chain, to forget the renewed estimates.
	return &sampler[S]{estimator: estimator, tunes: options.Filter.Particles == 0, Sampler: marginal.New(marginal.Options{
		Lanes: lanes, Prior: model.Prior(lanes), Target: estimator, Steps: 1, Learning: warmup - warmup/8, Acceptance: acceptance,
		Search: func() (initial.Problem, error) { return initial.ByFilter(model, options.Init) },
	})}, nil
}

func (s *sampler[S]) Start(ctx context.Context, key random.Key) error {
	if err := s.Place(ctx, key); err != nil {
		return err
	}
	const mostTries = 500
	for ; ; key.Block++ {
		if err := s.measure(ctx, key); err != nil {
			return err
		}
		stranded := s.Stranded()
		// The starts are dispersed, so their noise overstates the posterior's.
		if s.tunes && (stranded != nil || s.variance() > 3*idealVariance) && s.particles() < s.mostParticles() {
			s.noise = noise{}
			if err := s.estimator.resize(min(3*s.particles(), s.mostParticles())); err != nil {
				return err
			}
		} else if stranded == nil || s.tunes || key.Block > mostTries {
			return stranded
		}
	}
}

func (s *sampler[S]) Warm(ctx context.Context, key random.Key) error {
	const tunings = 4
	if iteration := int(key.Block); iteration < s.Learning && iteration%refreshEvery == 0 {
		// The last tuning is well before the end, for the walk to learn its effect.
		stage := func(iteration int) int { return iteration * (tunings + 1) / s.Learning }
		if s.tunes && iteration > 0 && stage(iteration) > stage(iteration-refreshEvery) {
			if err := s.tune(); err != nil {
				return err
			}
		}
		if err := s.measure(ctx, key); err != nil {
			return err
		}
	}
	return s.Sampler.Warm(ctx, key)
}

// measure renews each chain's estimate twice, and adds to what is known of the noise.
func (s *sampler[S]) measure(ctx context.Context, key random.Key) error {
	const firstPart = 1 << 16
	var pair [2][initial.Lanes]float64
	for k := range pair {
		key.Part = firstPart + uint64(k)
		fresh, err := s.Refresh(ctx, key)
		if err != nil {
			return err
		}
		copy(pair[k][:], fresh)
	}
	for lane := range s.Lanes {
		variance := (pair[0][lane] - pair[1][lane]) * (pair[0][lane] - pair[1][lane]) / 2
		if !(variance < wildVariance) {
			variance = wildVariance
		}
		s.noise.Sum, s.noise.Pairs = s.noise.Sum+float64(variance*float64(s.particles())), s.noise.Pairs+1
	}
	return nil
}

// tune takes the variance to fall in proportion to the particles.
func (s *sampler[S]) tune() error {
	wanted := math.Ceil(float64(s.particles()) * max(s.variance()/idealVariance, 0.25))
	const memory = 0.3
	s.noise = noise{memory * s.noise.Sum, memory * s.noise.Pairs}
	return s.estimator.resize(min(max(int(wanted), fewestParticles), s.mostParticles()))
}

func (s *sampler[S]) particles() int { return s.estimator.options.Particles }

func (s *sampler[S]) mostParticles() int {
	return min(mostParticles, max(mostWork/s.estimator.model.Steps(), firstParticles))
}

func (s *sampler[S]) variance() float64 { return s.noise.Sum / s.noise.Pairs / float64(s.particles()) }

func (s *sampler[S]) Save(group int, to *gob.Encoder) error {
	return cmp.Or(s.Sampler.Save(group, to), to.Encode(s.particles()), to.Encode(s.noise), s.paths().Save(group, to))
}

func (s *sampler[S]) Load(group int, from *gob.Decoder) error {
	var particles int
	if err := cmp.Or(s.Sampler.Load(group, from), from.Decode(&particles), from.Decode(&s.noise), s.paths().Load(group, from)); err != nil {
		return err
	}
	return s.estimator.resize(particles)
}

func (s *sampler[S]) paths() chains.Saver {
	return chains.PathTables(s.estimator.path, s.estimator.columns, s.Lanes)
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
		tuning = Tuning{min(tuning.Fewest, s.particles()), max(tuning.Most, s.particles()), tuning.SD + math.Sqrt(s.variance())/float64(len(samplers))}
	}
	return tuning
}
