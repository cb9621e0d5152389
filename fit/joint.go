package fit

import (
	"context"
	"slices"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/method/joint"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
)

// Joint moves the parameters and the states together, with no particles. It integrates out
// the states that are linear-Gaussian or finite given the others, and whitens the rest by
// a Gaussian approximation, which it corrects for exactly. It takes models from package
// lang whose parameters, and whose states other than finite ones, are continuous.
const Joint Method = joint.Name

// Up to this many parameters, the jumps of the method exact cover any shape. But on a plain posterior joint
// takes a half to a sixth of its time, which is worth a pilot beyond this many steps.
const mostWithoutGradient, longestWithoutGradient = 5, 300

// mostTempered is the number of parameters up to which tempering is quick, for a model with no states.
const mostTempered = 16

func findJoint[S any](model ssm.Bayesian[S], options Options) (*whiten.Posterior, error) {
	if options.Evidence { // which needs no filters if the regimes can be summed out
		posterior, err := joint.Find(model, options.asksForParticles())
		if err == nil && !joint.BetterSwept(posterior, model.Shape()) || !canBeWeighed(model) {
			return posterior, err
		}
	}
	return joint.FindSwitching(model, options.asksForParticles())
}

func suitsJoint[S any](model ssm.Bayesian[S], options Options) bool {
	d := model.Prior(1).Dimension()
	if hasExactFilter(model, options) && d <= mostWithoutGradient && model.Steps() <= longestWithoutGradient {
		return false
	}
	posterior, err := findJoint(model, options)
	if err != nil {
		return false
	}
	if model.Shape().Columns == 0 && d <= mostTempered {
		return posterior.Effects > 1 // a hierarchy, whose funnel no population's proposals fit
	}
	if !joint.BetterSwept(posterior, model.Shape()) || isTraced(model) {
		return true
	}
	_, err = planGibbs(model, options)
	return err != nil
}

func planJoint[S any](model ssm.Bayesian[S], options Options) (Choice, error) {
	posterior, err := findJoint(model, options)
	if err != nil {
		return Choice{}, err
	}
	return Choice{Reasons: []string{joint.Reason(posterior)}}, initial.CheckInit(model.Prior(initial.Lanes), options.Init)
}

// runJoint hands over to the method that Auto would have chosen without it, if its pilot has doubts.
func runJoint[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result) error {
	posterior, err := findJoint(model, options)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(methods[S](), func(m method[S]) bool { return m.name == Joint })
	next, choice, err := chooseAutomatically(others, model, options)
	var survey *modes.Survey
	insists := options.Method == Joint || err != nil
	few := options
	few.Chains = options.fewChains(sampling.GroupSize)
	if posterior.Switches { // its density is that given the regimes, which hold the parameters in one mode as a path does
		survey = findModes(ctx, model, options)
		if survey.Separate() && !insists {
			result.Choice = handToPMMH(model, options, "The parameters have separate modes, between which pmmh can jump and a sweep of the regimes cannot.")
			return runPMMHAmong(ctx, survey, model, options, result)
		}
	}
	design, err := joint.Tune(ctx, model, posterior, joint.Options{
		Options: few.Sampling, Init: options.Init, Insists: insists, Survey: survey,
		OnlyPlain: !insists && next.name == Exact && model.Prior(1).Dimension() <= mostWithoutGradient,
	})
	if err != nil && !insists && ctx.Err() == nil {
		result.Choice = choice
		result.Reasons = slices.Insert(result.Reasons, 0, joint.RuledOut(err))
		return next.run(ctx, model, options, result)
	}
	if err != nil {
		return err
	}
	drawn, err := design.Run(ctx, few.Sampling)
	if drawn != nil {
		result.Posterior, result.Reasons = drawn.Posterior, append(result.Reasons, drawn.Reasons...)
		result.Invalid, result.Warnings, result.Advice = drawn.Invalid, drawn.Warnings, drawn.Advice
	}
	if err != nil {
		return err
	}
	if design.Switches {
		return weighDraws(ctx, model, few, result)
	}
	few.Evidence = options.Evidence || isStatic(model, few) && options.Method != Joint && !ssm.IsTilted(model.Prior(1))
	return findEvidence(ctx, design.Method(), design.Survey, few, result)
}
