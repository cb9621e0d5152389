// Package filtering runs a filter, exact or of particles, over a whole series and summarises
// it: the states given the data so far, and the log-likelihood. For the filter
// itself, one step at a time, see package smc.
package filtering

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mote/mote/internal/engine"
	"github.com/mote/mote/internal/machine"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Options configure Run. Every field has a default.
type Options struct {
	Seed   uint64
	Method Method
	// Particles is by default ten times ESS, and is raised, within a bound on
	// the work, until the effective sample size reaches ESS at every time.
	Particles int
	// ESS defaults to summary.DefaultESS.
	ESS        float64
	Resampling smc.Resampling
	Trigger    smc.Trigger
	// Replicates is the number of independent filters. Those after the first
	// run on Threads, and compute only the likelihood.
	Replicates, Threads int

	// Quantiles says at which times to find the states' quantiles. They cost
	// about as much as the filter itself, and are NaN at other times.
	Quantiles func(t int) bool
	// Lineages asks for Result.DistinctAncestors, and Final for Result.Final.
	Lineages, Final bool
	// Paths is given the whole path of each final draw, and Ancestors the
	// parents of each time that began by resampling. The slices last until they return.
	Paths     func(summary.Draw) error
	Ancestors func(t int, parents []int) error
	Progress  summary.Progress
}

// A Result describes the first filter, and the likelihood from all of them.
type Result struct {
	// Method is Particle or Exact, which has Reasons.
	Method     Method
	Reasons    []string
	Particles  int
	Resampling smc.Resampling
	Likelihood

	StateNames []string
	// States are given the data up to each time.
	States []summary.Series
	Steps  []smc.Report
	// DistinctAncestors counts, at each time, the particles with descendants at the last.
	DistinctAncestors []int
	// Final holds equally weighted draws of the last time's states.
	Final []summary.Draw

	// Collapsed says that at some time the weight lay on so few particles that
	// the results cannot be trusted. Warnings tell of this and of lesser troubles.
	Collapsed bool
	Warnings  []string
}

// The purposes of the random streams.
const (
	purposeFilter uint64 = iota
	purposeDraws
)

// Run filters the model's data, in memory that grows with the particles or with
// the times, but not with their product.
func Run[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	if options.Replicates < 0 || options.Replicates > MaxReplicates || !(options.ESS >= 0) {
		return nil, errors.New("the number of replicates or the effective sample size wanted is out of range")
	}
	if solver, err := findSolver(model, options); err != nil {
		return nil, err
	} else if solver != nil {
		return runExact(ctx, solver, options)
	}
	options.Resampling = cmp.Or(options.Resampling, smc.Systematic)
	run := describe[S]
	if options.Particles == 0 {
		options.ESS, run = cmp.Or(options.ESS, summary.DefaultESS), describeEnough[S]
	}
	result, err := run(ctx, model, options)
	if err != nil {
		return nil, err
	}
	options.Particles = result.Particles
	logs, err := replicate(ctx, model, options, result.LogLikelihood)
	if err != nil {
		return nil, err
	}
	result.Likelihood = Combine(logs)
	result.judge(options.ESS)
	return result, nil
}

// describeEnough is describe with as many particles as the data turn out to need.
func describeEnough[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	const (
		particlesPerESS, mostGrowth = 10, 100
		// The bounds on raising the number: in particles, and in particle-steps.
		mostParticles, mostWork = 2e6, 4e8
	)
	particles := min(math.Ceil(particlesPerESS*options.ESS), engine.MaxParticles)
	most := min(mostParticles, mostWork/float64(max(model.Steps(), 1)))
	trial := options
	trial.Paths, trial.Ancestors = nil, nil
	for {
		trial.Particles = int(particles)
		result, err := describe(ctx, model, trial)
		growth := float64(mostGrowth)
		if err == nil {
			_, lowest := result.lowestESS()
			growth = options.ESS / lowest
		} else if !errors.Is(err, ssm.ErrZeroWeights) {
			return nil, err
		}
		if growth > 1 && 2*particles <= most {
			particles = min(particles*math.Ceil(min(1.5*growth, mostGrowth)), most)
			continue
		}
		if err != nil || options.Paths == nil && options.Ancestors == nil {
			return result, err
		}
		// Only the run that counts may reach the sinks.
		options.Particles = trial.Particles
		return describe(ctx, model, options)
	}
}

// describe runs the first filter.
func describe[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	settings := options.filter(1)
	if options.Lineages {
		settings.Keep |= smc.Lineages
	}
	if options.Paths != nil {
		settings.Keep |= smc.Paths
		// Nothing is pruned while no time resamples. Each node also has a parent and a mark.
		bytes := (engine.Bytes[S](model.Shape().Columns) + 16) * float64(options.Particles) * float64(model.Steps())
		if err := machine.Holds(bytes, fmt.Sprintf("the paths of %d particles over %d times", options.Particles, model.Steps())); err != nil {
			return nil, err
		}
	}
	filter, err := smc.NewFilter(model, settings)
	if err != nil {
		return nil, err
	}
	measurer, err := ssm.MeasurerOf(model.Shape(), filter.Batch())
	if err != nil {
		return nil, err
	}
	result := &Result{Method: Particle, Particles: options.Particles, Resampling: options.Resampling, StateNames: measurer.Names()}
	states := newSeries(len(result.StateNames), model.Steps(), options.Quantiles)
	// Progress is told about once in this many particle-steps.
	const workPerReport = 1 << 20
	filter.Restart(random.Key{Seed: options.Seed, Purpose: purposeFilter})
	err = filter.Each(ctx, func() error {
		t := filter.Time() - 1
		states.record(t, filter.Measure(measurer), filter.Weights(), filter.WeightSum(0))
		result.Steps = append(result.Steps, filter.Report(0))
		if t%max(workPerReport/options.Particles, 1) == 0 {
			options.Progress.Tell("filtering", t+1, model.Steps())
		}
		if parents := filter.Ancestors(); options.Ancestors != nil && parents != nil {
			return options.Ancestors(t, parents)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	result.States, result.LogLikelihood, result.DistinctAncestors = states.series, filter.LogLikelihood(0), filter.DistinctAncestors(0)
	if options.Final || options.Paths != nil {
		result.Final, err = drawFinal(model, filter, measurer, options)
	}
	return result, err
}

func (o Options) filter(lanes int) smc.Options {
	return smc.Options{Particles: o.Particles, Lanes: lanes, Resampling: o.Resampling, Trigger: o.Trigger}
}
