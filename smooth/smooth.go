// Package smooth finds the posterior of a model's states given all its data, by
// conditional SMC, by backward sampling or, where the model allows it, exactly.
// With no options, [Run] chooses its method, rule, particles and warm-up, and
// samples on all cores until the chains have converged.
package smooth

import (
	"context"
	"errors"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// A Method names a way to smooth. The zero value is Auto.
type Method string

const (
	// Auto is Exact where the model has it and no option speaks of particles, and else CSMC.
	Auto Method = "auto"
	// CSMC is conditional SMC.
	CSMC Method = "csmc"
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
	// Method is CSMC, FFBS or Exact. Only Exact gives the LogLikelihood.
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
	return runCSMC(ctx, model, options)
}
