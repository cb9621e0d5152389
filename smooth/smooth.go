// Package smooth finds the posterior of a model's states given all its data, by
// conditional SMC, by their joint density, by backward sampling or, where the model allows it, exactly.
// With no options, [Run] chooses its method, rule, particles and warm-up, and
// samples on all cores until the chains have converged.
package smooth

import (
	"context"
	"errors"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/exact/grid"
	"github.com/mote/mote/internal/method/joint"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// A Method names a way to smooth. The zero value is Auto.
type Method string

const (
	// Auto is CSMC if an option speaks of particles. Otherwise it is Exact where the model
	// has it, Joint where that promises to be the quicker, and else CSMC. For a single
	// state under heavy tails it first tries a grid, which is Exact too.
	Auto Method = "auto"
	// CSMC is conditional SMC.
	CSMC Method = "csmc"
	// Joint samples the states from one smooth density, with no particles, as the method of
	// that name in package fit does. It takes models from package lang.
	Joint Method = joint.Name
	// FFBS is forward filtering with backward sampling. Its Chains are independent
	// replicates, each of which draws as many paths as it has particles, or Draws.
	FFBS Method = "ffbs"
	// Exact is a Kalman smoother or the forward-backward algorithm, which are found
	// for models from package lang. It draws independent paths only if Draws,
	// Paths or the model's reports ask for them; the States do not depend on those.
	Exact Method = "exact"
)

// Sampling says how much to sample and what to keep. See [sampling.Options] for its fields.
type Sampling = sampling.Options

// Posterior describes the draws. See [summary.Posterior] for its fields.
type Posterior = summary.Posterior

// Options configure Run. Every field has a default.
type Options struct {
	Sampling
	Method Method
	// Particles is chosen by a pilot run if it is zero.
	Particles int
	// These are as in csmc.Options.
	Rule       csmc.Rule
	Resampling smc.Resampling
	Parent     csmc.Kernel
	Origin     csmc.Origin
	// Trigger says when the filters of FFBS resample.
	Trigger smc.Trigger
}

// A Result is a posterior, and how it was sampled.
type Result struct {
	Posterior
	// Method is not Auto. Only Exact gives the LogLikelihood.
	Method        Method
	LogLikelihood float64
	// ObservationsUsed is the count of an ssm.ObservationCounter, and else 0.
	ObservationsUsed int
	// Sweep holds the choices of CSMC, or the Particles and Resampling of FFBS.
	// Reasons explains all choices.
	Sweep   csmc.Options
	Reasons []string
	// Warnings tell of degeneracy.
	Warnings []summary.Warning
	// Steered says that the model is an ssm.Steerable, and was steered.
	Steered bool
}

// Run samples the model's paths. Look at the result's Verdict: a run that ends
// without converging is not an error. If ctx is cancelled after the first draws,
// Run returns them together with the context's error.
func Run[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	var err error
	options.Sampling, err = options.Completed()
	if err != nil {
		return nil, err
	}
	if err := propagate.Check(model, 1, 1); err != nil {
		return nil, err
	}
	options.FinalTimes, options.Reports = ssm.LastTimes(model, options.FinalTimes...), ssm.ReportsOf(model)
	result, err := runMethod(ctx, model, options)
	if result != nil {
		result.ObservationsUsed = ssm.ObservationsUsed(model)
	}
	return result, err
}

func runMethod[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	if options.Method == FFBS {
		return runFFBS(ctx, model, options)
	}
	if options.Trigger != (smc.Trigger{}) && options.Trigger.Fraction() != 1 {
		return nil, errors.New("a Trigger is for ffbs: conditional SMC resamples at every step")
	}
	solver, err := findSolver(model, options)
	if err != nil {
		return nil, err
	}
	if solver != nil {
		return runExact(ctx, solver, options)
	}
	posterior, err := findJoint(model, options)
	if err != nil {
		return nil, err
	}
	if posterior == nil {
		return runCSMC(ctx, model, options)
	}
	// A search is spent here only if it may lead to a grid or to particles.
	swept := joint.BetterSwept(posterior, model.Shape())
	if options.Method == Joint || model.Shape().Columns > 1 && !swept {
		return runJoint(ctx, model, posterior, options)
	}
	if starts := joint.Starts(ctx, model, nil, options.Seed); starts != nil {
		if solver := grid.Solve(ctx, model, true, starts.Effort()); solver != nil {
			return runExact(ctx, solver, options)
		}
		if starts.Kept > 1 && swept {
			return runCSMC(ctx, model, options)
		}
	}
	return runJoint(ctx, model, posterior, options)
}

// MethodFor returns the method that Run would begin with.
func MethodFor[S any](model ssm.Model[S], options Options) Method {
	if options.Method != "" && options.Method != Auto {
		return options.Method
	}
	if IsExact(model, options) {
		return Exact
	}
	if posterior, _ := findJoint(model, options); posterior != nil {
		return Joint
	}
	return CSMC
}

func (o Options) asksForParticles() bool {
	return o.Particles != 0 || o.Rule != nil || o.Resampling != 0 || o.Parent != nil || o.Origin != 0 || o.Trigger != smc.Trigger{}
}
