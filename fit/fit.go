// Package fit finds the joint posterior of a model's parameters and states.
// With no options, [Run] chooses a method, tunes it, and samples on all cores
// until it has converged.
package fit

import (
	"context"
	"time"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/mle"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Sampling says how much to sample and what to keep. See [sampling.Options] for its fields.
type Sampling = sampling.Options

// Posterior describes the draws. See [summary.Posterior] for its fields.
type Posterior = summary.Posterior

// Options configure Run. Every field has a default.
type Options struct {
	Sampling
	Method Method
	// Evidence asks for the marginal likelihood. A model with no states gets it unasked.
	Evidence bool
	// Init gives starting values to some of the parameters.
	Init map[string]float64
	// Particles is tuned if it is zero. Setting it, Rule or Resampling selects
	// a particle method.
	Particles  int
	Rule       csmc.Rule
	Resampling smc.Resampling
	// Trigger is for methods that run ordinary filters.
	Trigger smc.Trigger
	// Expect, if set, is told early in a fit with a costly likelihood, or of a panel with no transition density,
	// about how long the rest will take.
	Expect func(time.Duration)

	// chainsAsked is Chains before it was given its default.
	chainsAsked int
	// defence is nil unless the model's filters try its rare events.
	defence *health.Defence
}

// A Choice is a method and its settings, with the reasons for them.
type Choice struct {
	Method Method
	// These are zero where they do not apply, or are yet to be tuned.
	Particles  int
	Rule       csmc.Rule
	Resampling smc.Resampling
	Parent     csmc.Kernel
	Origin     csmc.Origin
	// Steered says that the model is an ssm.Steerable, and was steered.
	Steered bool
	Reasons []string
}

// A Result is a posterior, and how it was found. A method without chains gives
// the equally weighted draws of each population as one chain.
type Result struct {
	Posterior
	Choice
	// ObservationsUsed is the count of an ssm.ObservationCounter, and else 0.
	ObservationsUsed int
	// Warnings tell of what may be wrong, even if the run has converged. Advice
	// says what to try if it has not.
	Warnings, Advice []summary.Warning
	// Invalid counts the proposals that were rejected because the model was not
	// valid at them.
	Invalid int
	// Evidence is nil unless it was asked for, or the method moves a population.
	Evidence *Evidence
	// Steps are those of a population.
	Steps []Step
	// Groups names a panel's series, and ByGroup holds their log-likelihoods at the posterior means. A shard
	// has neither, nor has a model with a parameter that is a whole number or that results do not show.
	Groups  []string
	ByGroup []mle.Likelihood
}

// Evidence is the logarithm of the marginal likelihood, with its standard error.
type Evidence struct{ Log, SE summary.Number }

// A Step records one step of a population: a temperature, or a row of data. It
// has Rows, Beta, LogIncrement, LogEvidence, SE, ESS and Acceptance, among others.
type Step = summary.Step

// Run samples the model's posterior. Look at the result's Verdict: a run that
// ends without converging is not an error. If ctx is cancelled after the first
// draws, Run returns them together with the context's error.
func Run[S any](ctx context.Context, model ssm.Bayesian[S], options Options) (*Result, error) {
	model = defend(ctx, model, &options)
	chosen, choice, err := choose(model, options)
	if err != nil {
		return nil, err
	}
	options.chainsAsked = options.Chains
	if options.Sampling, err = options.completedFor(chosen.name); err != nil {
		return nil, err
	}
	options.FinalTimes, options.Reports = ssm.LastTimes(model, options.FinalTimes...), ssm.ReportsOf(model)
	result := &Result{Choice: choice, ObservationsUsed: ssm.ObservationsUsed(model)}
	err = chosen.run(ctx, model, options, result)
	if result.Draws == 0 {
		return nil, err
	}
	if options.defence != nil && result.Particles > 0 {
		result.Reasons = append(result.Reasons, options.defence.Reason())
	}
	if err == nil && result.Evidence != nil {
		cutPrior(ctx, model, options.Seed, result)
		err = ctx.Err()
	}
	return result, conclude(ctx, model, options, result, err)
}

// conclude makes the checks that follow any method, scores a panel's groups, and gives advice.
// After an error of the method it gives only the advice, and returns that error.
func conclude[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result, err error) error {
	if err == nil {
		checkBounded(model, result)
	}
	if err == nil && result.Verdict.Converged {
		checkUnexplored(ctx, model, options, result)
		err = ctx.Err()
	}
	if err == nil && isPanel(model) && options.Shard.Count <= 1 {
		scoreGroups(ctx, model, options, result)
		err = ctx.Err()
	}
	if !result.Verdict.Converged {
		result.Advice = append(result.Advice, advice(model, options, result)...)
	}
	return err
}

// fewChains returns the number of chains for a method that runs no more than it needs, or Chains as it is. R-hat asks
// each for about a hundred effective draws, so the usual number would overshoot the ESS of a run that stops by itself.
func (o Options) fewChains(fewest int) int {
	switch {
	case o.chainsAsked != 0 || o.Shard.Count > 1:
		return o.Chains
	case o.Resume != nil && len(o.Resume.Groups) > 0:
		return o.Resume.Chains()
	case o.Draws > 0 || o.ESS > summary.DefaultESS:
		return o.Chains
	case o.ESS < summary.DefaultESS:
		return fewest
	}
	return sampling.GroupSize
}

// Plan returns what Run would choose and why, and samples nothing.
func Plan[S any](model ssm.Bayesian[S], options Options) (Choice, error) {
	model = defend(context.Background(), model, &options)
	_, choice, err := choose(model, options)
	return choice, err
}
