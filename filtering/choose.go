package filtering

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/exact/grid"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/method/joint"
	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// runMethod prefers an exact filter. Without one it may try a grid, before the particles if the path has modes, and after them if they fall short.
func runMethod[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	solver, err := findSolver(model, options)
	if err != nil {
		return nil, err
	}
	if solver != nil {
		return runExact(ctx, solver, options)
	}
	mayUseGrid, tunes := options.Method != Particle && !options.asksForParticles(), options.Particles == 0
	var reasons []string
	if tunes {
		if defended, defence := health.Defended(ctx, model); defence != nil {
			model, options.flatten, reasons = defended, health.Flatten, []string{defence.Reason()}
		}
	}
	options.Resampling, options.events = cmp.Or(options.Resampling, smc.Systematic), health.EventsOf(model)
	if tunes {
		options.ESS = cmp.Or(options.ESS, summary.DefaultESS)
	}
	// Only heavy tails give it modes to look for.
	modes, tried := joint.Starts(ctx, model, nil, options.Seed), grid.Effort(0)
	if mayUseGrid && modes != nil {
		tried = modes.Effort()
		if solver := grid.Solve(ctx, model, false, tried); solver != nil {
			return runExact(ctx, solver, options)
		}
	}
	result, filtered, err := runFirst(ctx, model, &options, modes)
	if err != nil {
		return nil, err
	}
	_, lowest := result.lowestESS()
	if mayUseGrid && tried < grid.Great && (lowest < options.ESS || result.lookout.Strayed || result.ownError(1) > aimedError) {
		if solver := grid.Solve(ctx, model, false, grid.Great); solver != nil {
			return runExact(ctx, solver, options)
		}
	}
	options.Particles = result.Particles
	if tunes && options.hasSinks() {
		if result, err = describe(ctx, filtered, options); err != nil {
			return nil, err
		}
	}
	logs, err := replicate(ctx, filtered, options, result.LogLikelihood)
	if err != nil {
		return nil, err
	}
	result.Likelihood, result.Reasons = combine(logs), append(result.Reasons, reasons...)
	result.judge(options.ESS, options.Paths != nil)
	result.judgeEvents(options)
	if modes != nil {
		result.judgeAgainst(modes.LogLikelihood)
	}
	return result, nil
}

func (o Options) hasSinks() bool { return o.Paths != nil || o.Ancestors != nil }

// Plan returns the Reasons that a Run of a particle filter would begin with, and filters nothing.
func Plan[S any](model ssm.Model[S], options Options) (reasons []string) {
	if mixture := findMixture(model, options); mixture != nil {
		reasons = append(reasons, fmt.Sprintf("Each particle carries a Kalman filter, which integrates out %s.", phrase.Arrays(mixture.Linear)))
	}
	return reasons
}

func findMixture[S any](model ssm.Model[S], options Options) *exact.Mixture[S] {
	if options.hasSinks() {
		return nil
	}
	return exact.MixtureOf(model)
}

const defensiveReason = "The model has heavy tails or switches, so unlikely particles are kept for later rows to judge."

// defend changes the options to those of a defensive filter, and returns its model.
func defend[S any](widened *health.Widened[S], options *Options) ssm.Model[S] {
	options.checked, options.flatten = widened.States, health.Flatten
	return widened.Model
}

// runFirst runs the first filter, and returns the model that it ran. That is a mixture, where there is one, and a defensive
// filter if the path may have modes, which changes the options. If their weights are not numbers, the model's own filter either
// does without the precision or the range that they lack, or explains the fault.
func runFirst[S any](ctx context.Context, model ssm.Model[S], options *Options, modes *sweeps.Starts[S]) (*Result, ssm.Model[S], error) {
	run := describe[S]
	if options.Particles == 0 {
		run = describeEnough[S]
	}
	better, mixture, reasons := model, findMixture(model, *options), Plan(model, *options)
	if mixture != nil {
		better = mixture.Model
	}
	if widened := health.WidenedOf(better); widened != nil {
		if options.checked = widened.States; widened.Safe || modes == nil || modes.Found > 1 {
			better, reasons = defend(widened, options), append(reasons, defensiveReason)
		}
	}
	if reasons != nil {
		result, err := run(ctx, better, *options)
		if err == nil {
			result.Reasons, result.Mixed = reasons, mixture != nil
		}
		if _, failed := errors.AsType[*ssm.Failure](err); !failed {
			return result, better, err
		}
	}
	result, err := run(ctx, model, *options)
	return result, model, err
}

// These errors, of the log-likelihood and of a state in sds, are not worth more particles.
const aimedError, aimedStateError = 0.3, 0.03

// describeEnough is describe with as many particles as the data turn out to need. Nothing reaches the sinks.
func describeEnough[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	const (
		mostGrowth = 100
		// The bounds on raising the number: in particles, and in particle-steps. A wider particle counts as several.
		mostParticles, mostWork, usualWidth = 2e6, 4e8, 8
	)
	particles := options.firstParticles()
	most := min(mostParticles, mostWork/float64(max(model.Steps(), 1))) / max(float64(model.Shape().Width())/usualWidth, 1)
	options.Paths, options.Ancestors = nil, nil
	for {
		options.Particles = int(particles)
		result, err := describe(ctx, model, options)
		growth := float64(mostGrowth)
		if err == nil {
			_, lowest := result.lowestESS()
			excess := max(result.ownError(options.Replicates)/aimedError, result.roughest.Value/aimedStateError)
			_, tries := result.tries(options)
			growth = max(options.ESS/lowest, excess*excess, aimedTries/tries)
		} else if !errors.Is(err, ssm.ErrZeroWeights) {
			return nil, err
		}
		if !(growth > 1) || 2*particles > most {
			return result, err
		}
		particles = min(particles*math.Ceil(min(1.5*growth, mostGrowth)), most)
	}
}
