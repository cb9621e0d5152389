package fit

import (
	"context"
	"fmt"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// Exact is Metropolis-Hastings on the likelihood of an exact filter, which is
// found for models from package lang that are linear-Gaussian, whose states
// are finite, or that have no random state.
const Exact Method = "exact"

func findSolver[S any](model ssm.Bayesian[S], options Options) (*exact.Solver, error) {
	return collapsed.Find(model, options.asksForParticles())
}

func (o Options) asksForParticles() bool {
	return o.Particles != 0 || o.Rule != nil || o.Resampling != 0 || o.Trigger != smc.Trigger{}
}

// hasExactFilter leaves static models to the methods that give their evidence too.
func hasExactFilter[S any](model ssm.Bayesian[S], options Options) bool {
	_, err := findSolver(model, options)
	return err == nil && model.Shape().Columns > 0
}

func planExact[S any](model ssm.Bayesian[S], options Options) (Choice, error) {
	solver, err := findSolver(model, options)
	if err != nil {
		return Choice{}, err
	}
	return Choice{Reasons: []string{collapsed.Reason(solver)}}, nil
}

func runExact[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result) error {
	solver, err := findSolver(model, options)
	if err != nil {
		return err
	}
	survey, err := collapsed.FindModes(ctx, solver, model.Prior(modes.Lanes), options.Init, options.Seed)
	if err != nil {
		return err
	}
	method := collapsed.Metropolis(solver, model.Prior, options.Init, options.Chains, survey)
	posterior, err := chains.Run(ctx, method, options.Sampling)
	if posterior != nil {
		tally := move.TallyOf(posterior)
		result.Posterior, result.Warnings = posterior.Posterior, append(tally.Warnings(), survey.Warnings()...)
		result.Reasons = append(result.Reasons,
			fmt.Sprintf("The parameters moved by Metropolis-Hastings, which accepted %.0f%% of its proposals.", 100*tally.Acceptance()))
	}
	if err != nil {
		return err
	}
	return findEvidence(ctx, method, survey, options, result)
}
