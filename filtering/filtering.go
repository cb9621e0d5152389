// Package filtering runs a filter, exact or of particles, over a whole series and summarises
// it: the states given the data so far, and the log-likelihood. For the filter
// itself, one step at a time, see package smc.
package filtering

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// A Method names a way to filter. The zero value is Auto.
type Method string

const (
	// Auto is Exact where the model has it and no option speaks of particles, and else Particle.
	// For one state, under heavy tails or where particles fall short, it turns to a grid, which is Exact too.
	Auto Method = "auto"
	// Particle is a particle filter.
	Particle Method = "particle"
	// Exact is a Kalman filter or the forward algorithm, which are found for models
	// from package lang. Its Steps have no ESS, and it has no ancestors.
	Exact Method = "exact"
)

// Options configure Run. Every field has a default.
type Options struct {
	Seed   uint64
	Method Method
	// Particles is by default ten times ESS, and is raised, within a bound on
	// the work, until the effective sample size reaches ESS at every time, and
	// the log-likelihood's Error is small.
	Particles int
	// ESS defaults to summary.DefaultESS.
	ESS        float64
	Resampling smc.Resampling
	Trigger    smc.Trigger
	// Replicates is the number of independent filters. Those after the first compute
	// only the likelihood. They share the Threads, as do a large filter's particles.
	Replicates, Threads int
	// Schedule is by default all at once.
	Schedule Schedule

	// Quantiles says at which times to find the states' quantiles. They cost
	// about as much as the filter itself, and are NaN at other times.
	Quantiles func(t int) bool
	// Lineages asks for Result.DistinctAncestors, Final for Result.Final, and
	// Predict for Result.Predictions, which need an ssm.Predictor.
	Lineages, Final, Predict bool
	// Paths is given the whole path of each final draw, and Ancestors the
	// parents of each time that began by resampling. The slices last until they return.
	Paths     func(summary.Draw) error
	Ancestors func(t int, parents []int) error
	Progress  summary.Progress

	// checked lists the states whose figures are judged by their own errors, and flatten is as in smc.Options.
	checked []int
	flatten float64
	// events is that of the model as it was given, whatever the filter runs in its place.
	events health.Events
}

// A Result describes the first filter, and the likelihood from all of them.
type Result struct {
	// Method is Particle or Exact. Mixed says that each particle carried a Kalman filter of some states.
	Method     Method
	Mixed      bool
	Reasons    []string
	Particles  int
	Resampling smc.Resampling
	Likelihood
	// ObservationsUsed is the count of an ssm.ObservationCounter, and else 0.
	ObservationsUsed int

	StateNames []string
	// States are given the data up to each time.
	States []summary.Series
	Steps  []smc.Report
	// DistinctAncestors counts, at each time, the particles with descendants at the last.
	DistinctAncestors []int
	// Final holds equally weighted draws of the states at FinalTimes.
	Final      []summary.Draw
	FinalTimes []int
	// Predictions describe each observed column given the times before.
	Predictions []Predictions

	// Error is about how far off the log-likelihood may be. Unlike its SE, a single filter has one.
	Error float64
	// Collapsed says that some results cannot be trusted: at some time the weight lay on a few particles, or they
	// lost the data, or the Error is large. Warnings tell which, and of lesser troubles.
	Collapsed bool
	Warnings  []summary.Warning

	// The first filter's own figures: see package health.
	ownSD   float64
	tails   health.Tails
	lookout health.Sighting
	// roughest has the largest error of a state's mean or sd as its Value.
	roughest summary.Warning
}

// Run filters the model's data, in memory that grows with the particles or with
// the times, but not with their product.
func Run[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	if err := check(model, options); err != nil {
		return nil, err
	}
	if model.Steps() == ssm.Endless {
		return nil, errors.New("a model whose data keep arriving needs NewStream")
	}
	result, err := runMethod(ctx, model, options)
	if result != nil {
		result.ObservationsUsed = ssm.ObservationsUsed(model)
	}
	return result, err
}

func check[S any](model ssm.Model[S], options Options) error {
	if options.Replicates < 0 || options.Replicates > MaxReplicates || !(options.ESS >= 0) {
		return errors.New("the number of replicates or the effective sample size wanted is out of range")
	}
	return propagate.Check(model, 1, 1)
}

// firstParticles returns the number of particles that should reach the ESS wanted.
func (o Options) firstParticles() float64 {
	const particlesPerESS = 10
	return min(math.Ceil(particlesPerESS*cmp.Or(o.ESS, summary.DefaultESS)), propagate.MaxParticles)
}

// describe runs the first filter.
func describe[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	run, err := newParticles(model, options)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Method: Particle, Particles: options.Particles, Resampling: options.Resampling,
		StateNames: run.names, FinalTimes: ssm.LastTimes(model),
	}
	result.States, result.Predictions = diagnose.NewSeries(len(run.names), model.Steps(), options.Quantiles != nil), run.predictor.newPredictions()
	filter, estimate := run.filter, run.newEstimate()
	// Progress is told about once in this many particle-steps.
	const workPerReport = 1 << 14
	options.Progress.Tell("filtering", 0, model.Steps())
	for t := range model.Steps() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := run.step(estimate, options.Quantiles != nil && options.Quantiles(t)); err != nil {
			return nil, err
		}
		result.record(estimate)
		if t%max(workPerReport/options.Particles, 1) == 0 {
			options.Progress.Tell("filtering", t+1, model.Steps())
		}
		if parents := filter.Ancestors(); options.Ancestors != nil && parents != nil {
			if err := options.Ancestors(t, parents); err != nil {
				return nil, err
			}
		}
	}
	result.LogLikelihood, result.DistinctAncestors = filter.LogLikelihood(0), filter.DistinctAncestors(0)
	result.ownSD, result.tails = run.precision.SD(), run.precision.Tails
	result.lookout, result.roughest = run.lookout.AtEnd(), *run.roughest
	if options.Final || options.Paths != nil {
		result.Final, err = drawFinal(ctx, model, filter, options)
	}
	return result, err
}

func (r *Result) record(e *Estimate) {
	r.Steps = append(r.Steps, e.Report)
	for k, state := range e.States {
		s := &r.States[k]
		s.Mean[e.Time], s.SD[e.Time] = state.Mean, state.SD
		if s.Q05 != nil {
			s.Q05[e.Time], s.Q50[e.Time], s.Q95[e.Time] = state.Q05, state.Q50, state.Q95
		}
	}
	recordPredictions(r.Predictions, e.Predictions)
}

func (o Options) filter(lanes int) smc.Options {
	return smc.Options{Particles: o.Particles, Lanes: lanes, Resampling: o.Resampling, Trigger: o.Trigger, Flatten: o.flatten}
}
