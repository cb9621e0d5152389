// Package reuse starts from draws that are at or near a posterior. It fits a mixture of Student's t laws to them,
// which as an importance sampler gives the evidence, and as a proposal spares Markov chains their search and warm-up.
// An unbiased estimate of the likelihood serves both as well as the likelihood does.
package reuse

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/method/bank"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

const (
	lanes = exact.Lanes
	// Round is the number of points that are weighed at a time.
	Round = 512
)

// A Sampler is an importance sampler of a model's posterior, on the prior's free scale.
type Sampler struct {
	model   ssm.Bayesian[float64]
	mixture *student.Mixture
	// Filters says how the likelihood is found.
	Filters bank.Options
	rounds  uint64
	// points and LogWeights are all that have been drawn since the mixture was last fitted.
	points     [][]float64
	LogWeights []float64
	// first are the draws that it began with.
	first [][]float64
}

// New fits the mixture to tables of the parameters, as ssm.Parametric takes them for exact.Lanes chains.
func New(ctx context.Context, model ssm.Bayesian[float64], tables [][]float64, seed uint64, threads int) (*Sampler, error) {
	s, prior := &Sampler{model: model, Filters: bank.Options{Seed: seed, Threads: threads}}, model.Prior(lanes)
	free := bylane.Table(prior.Dimension(), lanes)
	for _, table := range tables {
		prior.Free(free, table)
		for lane := range lanes {
			if point := bylane.Append(nil, free, lane, lanes); kernel.IsFinite(floats.Sum(point)) {
				s.points, s.LogWeights = append(s.points, point), append(s.LogWeights, 0)
			}
		}
	}
	s.first = s.points
	if err := s.Refit(ctx); err != nil {
		return nil, err
	}
	s.Filters.Tables = slices.Repeat(tables[:1], Round/lanes)
	return s, s.tune(ctx)
}

// tune sets the filters' particles. It tries a steered model first, and keeps that if it needs few.
func (s *Sampler) tune(ctx context.Context) (err error) {
	if steerable, ok := s.model.(ssm.Steerable[float64]); ok && !exact.Has(s.model) {
		if steered, ok := steerable.Steered(bylane.Append(nil, s.Filters.Tables[0], 0, lanes)).(ssm.Bayesian[float64]); ok {
			const few = 256
			if s.Filters.Particles, err = bank.TuneLikelihood(ctx, steered, s.Filters); err == nil && s.Filters.Particles <= few {
				s.model = steered
				return nil
			}
		}
	}
	s.Filters.Particles, err = bank.TuneLikelihood(ctx, s.model, s.Filters)
	return err
}

// Refit fits the mixture to the weighted points, and forgets them.
func (s *Sampler) Refit(ctx context.Context) error {
	var halves student.Halves
	for k, share := range importance.Smoothed(s.LogWeights) {
		halves[k%2].Add(s.points[k], share)
	}
	if !halves.Suffice(s.model.Prior(1).Dimension()) {
		return errors.New("the draws are too few for the number of parameters")
	}
	all := halves.Whole()
	var fitter student.Fitter
	mixture := fitter.Refine(ctx, fitter.Single(halves[0]), halves[0], halves[1])
	if len(mixture.Components) == 1 {
		mixture = fitter.Single(all)
	}
	s.mixture, s.points, s.LogWeights = fitter.Guarded(mixture, all), nil, nil
	return ctx.Err()
}

// Weigh draws a Round of points, and summarises the weights so far. Their LogMean estimates the log evidence.
func (s *Sampler) Weigh(ctx context.Context) (importance.Summary, error) {
	s.rounds++
	prior, options := s.model.Prior(lanes), s.Filters
	options.Tables, options.Seed = nil, options.Seed+s.rounds<<32
	rng := random.NewLanes(1, random.Key{Seed: options.Seed, Purpose: purpose.MixtureDraws})
	d := prior.Dimension()
	free, scratch, logWeights := bylane.Table(d, lanes), bylane.Table(d, 1), bylane.Table(Round/lanes, lanes)
	for logs := range slices.Chunk(logWeights, lanes) {
		var logQ [lanes]float64
		for lane := range lanes {
			point := bylane.Table(d, 1)
			s.mixture.Jump(point, scratch, rng)
			bylane.Set(free, lane, lanes, point)
			s.points, logQ[lane] = append(s.points, point), s.mixture.LogDensity(point, scratch)
		}
		values := bylane.Table(d, lanes)
		prior.Constrain(values, logs, free)
		floats.Sub(logs, logQ[:])
		for lane, logWeight := range logs {
			if !(logWeight > math.Inf(-1)) { // the model is never shown what its prior rules out
				bylane.Copy(values, s.Filters.Tables[0], lane, lanes)
			}
		}
		options.Tables = append(options.Tables, values)
	}
	logLikelihoods, err := bank.Increments(ctx, s.model, options, s.model.Steps())
	if err != nil {
		return importance.Summary{}, err
	}
	floats.Add(logWeights, logLikelihoods[0])
	s.LogWeights = append(s.LogWeights, logWeights...)
	return importance.Summarise(s.LogWeights), nil
}
