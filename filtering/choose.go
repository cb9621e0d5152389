package filtering

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/exact/grid"
	"github.com/mote/mote/internal/method/joint"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

func runMethod[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	solver, err := findSolver(model, options)
	if err != nil {
		return nil, err
	}
	if solver != nil {
		return runExact(ctx, solver, options)
	}
	mayUseGrid, tunes := options.Method != Particle && !options.asksForParticles(), options.Particles == 0
	options.Resampling = cmp.Or(options.Resampling, smc.Systematic)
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
	result, filtered, err := first(ctx, model, options)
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
	result.Likelihood = combine(logs)
	result.judge(options.ESS, options.Paths != nil)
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

// first runs the first filter, and returns the model that it ran: a mixture, where there is one. If its
// weights are not numbers, the model's own filter either does without the precision that it lacks, or explains the fault.
func first[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, ssm.Model[S], error) {
	run := describe[S]
	if options.Particles == 0 {
		run = describeEnough[S]
	}
	if mixture := findMixture(model, options); mixture != nil {
		result, err := run(ctx, mixture.Model, options)
		if err == nil {
			result.Reasons, result.Mixed = Plan(model, options), true
		}
		if _, failed := errors.AsType[*ssm.Failure](err); !failed {
			return result, mixture.Model, err
		}
	}
	result, err := run(ctx, model, options)
	return result, model, err
}

// aimedError is the error of the log-likelihood that is not worth more particles.
const aimedError = 0.3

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
			excess := result.ownError(options.Replicates) / aimedError
			growth = max(options.ESS/lowest, excess*excess)
		} else if !errors.Is(err, ssm.ErrZeroWeights) {
			return nil, err
		}
		if !(growth > 1) || 2*particles > most {
			return result, err
		}
		particles = min(particles*math.Ceil(min(1.5*growth, mostGrowth)), most)
	}
}
