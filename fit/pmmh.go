package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/method/pmmh"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// PMMH is particle marginal Metropolis-Hastings: each proposal is judged by a
// particle filter's estimate of its likelihood.
const PMMH Method = "pmmh"

func planPMMH[S any](_ ssm.Bayesian[S], options Options) (Choice, error) {
	if options.Rule != nil {
		return Choice{}, errors.New("it runs ordinary filters, which have no rule")
	}
	return Choice{
		Particles: options.Particles, Resampling: cmp.Or(options.Resampling, smc.Systematic),
		Reasons: []string{"The method is pmmh (particle marginal Metropolis-Hastings), which needs only to simulate the states."},
	}, nil
}

func runPMMH[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result) error {
	if options.Particles > 0 || options.Draws > 0 { // no pilot is spent on a run that cannot be held
		method, err := pmmh.Method(model, options.forPMMH(result.Resampling))
		if err == nil {
			err = method.Fits(options.Sampling, options.Draws)
		}
		if err != nil {
			return err
		}
	}
	if goesByGroup(model, options) {
		return runByGroup(ctx, model, options, result)
	}
	return runPMMHAmong(ctx, findModes(ctx, model, options), model, options, result)
}

func runPMMHAmong[S any](ctx context.Context, survey *modes.Survey, model ssm.Bayesian[S], options Options, result *Result) error {
	if goesByPilot(model, survey, options) {
		return runAnchored(ctx, survey, model, options, result)
	}
	return runWarmingUp(ctx, survey, model, options, result)
}

func runWarmingUp[S any](ctx context.Context, survey *modes.Survey, model ssm.Bayesian[S], options Options, result *Result) error {
	settings := options.forPMMH(result.Resampling)
	settings.Survey = survey
	method, err := pmmh.Method(model, settings)
	if err != nil {
		return err
	}
	posterior, err := chains.Run(ctx, method, options.Sampling)
	if posterior == nil {
		return err
	}
	tuning, tally := pmmh.TuningOf[S](posterior), move.TallyOf(posterior)
	result.Posterior, result.Particles, result.Warnings = posterior.Posterior, tuning.Most, append(tally.Warnings(), survey.Warnings()...)
	particles := fmt.Sprint(tuning.Most)
	if tuning.Fewest < tuning.Most {
		particles = fmt.Sprint(tuning.Fewest, " to ", tuning.Most)
	}
	result.Reasons = append(result.Reasons, fmt.Sprintf(
		"With %s particles the log-likelihood had an sd of about %.1f, and %.0f%% of proposals were accepted.",
		particles, tuning.SD, 100*tally.Acceptance()))
	const mostSD = 2
	if tuning.SD > mostSD {
		result.Warnings = append(result.Warnings, summary.Warning{Kind: summary.NoisyLikelihood, Particles: tuning.Most})
	}
	if err != nil {
		return err
	}
	if err := checkValid(ctx, posterior, options, result); err != nil {
		return err
	}
	return findEvidence(ctx, method, survey, options, result)
}

// checkValid empties the result of a run whose particles are invalid at parameters that the posterior holds.
func checkValid(ctx context.Context, run *chains.Result, options Options, result *Result) error {
	if move.TallyOf(run).Invalid == 0 {
		return nil
	}
	err := marginal.CheckValid(ctx, run, options.Seed)
	if err != nil {
		*result = Result{}
	}
	return err
}
