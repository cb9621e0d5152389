package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/method/pgibbs"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// PGibbs is particle Gibbs: sweeps of conditional SMC between updates of the
// parameters. The model's batches must be an [ssm.PathDensity], and mix faster
// as an [ssm.Interweaver], which those of package lang are.
const PGibbs Method = "pgibbs"

func designGibbs[S any](model ssm.Bayesian[S], options Options) (*pgibbs.Design[S], error) {
	if options.Trigger != (smc.Trigger{}) && options.Trigger.Fraction() != 1 {
		return nil, errors.New("conditional SMC resamples at every step, so it takes no ESS threshold")
	}
	asked := pgibbs.Options{Sweep: csmc.Options{Particles: options.Particles, Rule: options.Rule, Resampling: options.Resampling}, Init: options.Init}
	if isTraced(model) {
		asked.Sweep.Resampling = cmp.Or(options.Resampling, smc.Systematic) // which loses the fewest ancestors
		if _, err := pmmhMethod[S]().planFor(model, options); err == nil && options.Method != PGibbs {
			asked.Patience = patience(model.Shape())
		}
	}
	return pgibbs.NewDesign(model, asked)
}

func planGibbs[S any](model ssm.Bayesian[S], options Options) (Choice, error) {
	design, err := designGibbs(model, options)
	if err != nil {
		return Choice{}, err
	}
	if !design.Sweeps {
		const reason = "No state is random, so particle Gibbs needs no particles: it is plain MCMC on the likelihood."
		return Choice{Reasons: []string{reason}}, nil
	}
	sweep, reason := design.Sweep, "Particle Gibbs suits this model: it has a transition density, so a few particles can renew a whole path."
	if isTraced(model) {
		reason = "Particle Gibbs suits this panel: a few particles can renew a short series by tracing ancestors, so the work is in proportion to the groups."
	}
	return Choice{
		Particles: sweep.Particles, Rule: sweep.Rule, Resampling: sweep.Resampling, Parent: sweep.Parent, Origin: sweep.Origin,
		Reasons: append([]string{reason}, design.BlockReasons...),
	}, nil
}

// runGibbs hands over to PMMH, where the choice was left to it, if the pilot loses patience or the parameters have separate
// modes, as a path holds them in one. Otherwise its chains start in the modes, so that they disagree unless they cross.
func runGibbs[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result) error {
	survey := findModes(ctx, model, options)
	if survey.Separate() && options.Method != PGibbs && !options.asksForParticles() {
		result.Choice = handToPMMH(model, options, "The parameters have separate modes, between which pmmh can jump and particle Gibbs cannot.")
		return runPMMHAmong(ctx, survey, model, options, result)
	}
	design, err := designGibbs(model, options)
	if err != nil {
		return err
	}
	design.Survey = survey
	blocks := len(design.BlockReasons)
	own := options
	if isTraced(model) {
		own.Chains = options.fewChains(sampling.GroupSize)
		own.expectFromWarmup()
	}
	posterior, err := design.Run(ctx, own.Sampling)
	if slow, ok := errors.AsType[*pgibbs.SlowError](err); ok {
		result.Choice = handToPMMH(model, options, fmt.Sprintf("The method is pmmh, as particle Gibbs would be slower: %v.", slow))
		return runPMMH(ctx, model, options, result)
	}
	if posterior == nil {
		return err
	}
	result.Posterior, result.Particles, result.Steered = posterior.Posterior, design.Sweep.Particles, design.Steered
	if design.Steered {
		result.Resampling, result.Parent, result.Origin = design.Sweep.Resampling, design.Sweep.Parent, design.Sweep.Origin
		// A steered sweep takes all the states at once.
		result.Reasons = append(result.Reasons[:len(result.Reasons)-blocks], sweeps.SteeredReason)
	}
	if used, dropped := pgibbs.Given(posterior); design.Sweeps && used != nil {
		line := fmt.Sprintf("Parameters are updated given %s.", strings.Join(used, ", then "))
		if len(dropped) > 0 {
			line += fmt.Sprintf(" In a pilot run, updating them given %s did not repay its cost.", strings.Join(dropped, " or "))
		}
		result.Reasons = append(result.Reasons, line)
	}
	if trial := design.Trial; trial.Particles > 0 {
		result.Reasons = append(result.Reasons, trial.Reason())
	}
	tally := move.TallyOf(posterior)
	result.Invalid, result.Warnings = tally.Invalid, append(tally.Warnings(), survey.Warnings()...)
	if problem := move.Diverged(tally.Divergent, posterior.Draws*posterior.Chains); problem != nil {
		result.Verdict.Fail(*problem)
		result.Advice = []summary.Warning{{Kind: summary.DivergentTrajectories}}
	}
	if err != nil {
		return err
	}
	return weighDraws(ctx, model, options, result)
}
