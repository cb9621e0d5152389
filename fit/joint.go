package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/method/joint"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Joint moves the parameters and the states together, with no particles. It integrates out
// the states that are linear-Gaussian or finite given the others, and whitens the rest by
// a Gaussian approximation, which it corrects for exactly. It takes models from package
// lang whose parameters, and whose states other than finite ones, are continuous.
const Joint Method = "joint"

func findJoint[S any](model ssm.Bayesian[S], options Options) (*whiten.Posterior, error) {
	if options.asksForParticles() {
		return nil, errors.New("it runs no particles")
	}
	posterior, err := whiten.Of(model)
	if err == nil && posterior.Parameters+posterior.Innovations == 0 {
		return nil, errors.New("nothing is left to sample once the states are integrated out")
	}
	return posterior, err
}

// mostWithoutGradient is the number of parameters up to which an exact filter alone is the quicker.
const mostWithoutGradient = 5

// suitsJoint leaves to particle Gibbs the small models whose paths may have several modes, as particles cross between those.
func suitsJoint[S any](model ssm.Bayesian[S], options Options) bool {
	if model.Shape().Columns == 0 || hasExactFilter(model, options) && model.Prior(1).Dimension() <= mostWithoutGradient {
		return false
	}
	posterior, err := findJoint(model, options)
	if err != nil {
		return false
	}
	const mostSwept = 2
	small := len(posterior.Whitened)+len(posterior.Linear)+len(posterior.Finite) <= mostSwept && !model.Shape().Lags
	if posterior.Innovations == 0 || posterior.Shape == whiten.Unimodal || !small {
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
	var parts []string
	for _, part := range []struct {
		format string
		names  []string
	}{
		{"a Kalman filter integrates out %s", posterior.Linear},
		{"the forward-backward algorithm sums out %s", posterior.Finite},
		{"a Gaussian approximation whitens %s", posterior.Whitened},
	} {
		if part.names != nil {
			parts = append(parts, fmt.Sprintf(part.format, phrase.List(arraysOf(part.names))))
		}
	}
	reason := "The posterior is a smooth function of the parameters."
	if parts != nil {
		reason = "It needs no particles: " + strings.Join(parts, ", and ") + "."
	}
	return Choice{Reasons: []string{reason}}, initial.CheckInit(model.Prior(initial.Lanes), options.Init)
}

// arraysOf names each run of an array's elements by the array.
func arraysOf(names []string) (arrays []string) {
	for k, name := range names {
		array, _, _ := strings.Cut(name, "[")
		switch sibling := func(j int) bool { return j >= 0 && j < len(names) && strings.HasPrefix(names[j], array+"[") }; {
		case sibling(k - 1):
		case sibling(k + 1):
			arrays = append(arrays, array)
		default:
			arrays = append(arrays, name)
		}
	}
	return arrays
}

// runJoint hands over to the method that Auto would have chosen without it, if its pilot has doubts.
func runJoint[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result) error {
	posterior, err := findJoint(model, options)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(methods[S](), func(m method[S]) bool { return m.name == Joint })
	next, choice, err := chooseAutomatically(others, model, options)
	insists := options.Method == Joint || err != nil
	design, err := joint.Tune(ctx, model, posterior, joint.Options{Options: options.Sampling, Init: options.Init, Insists: insists})
	if err != nil && !insists && ctx.Err() == nil {
		result.Choice = choice
		result.Reasons = slices.Insert(result.Reasons, 0, fmt.Sprintf("A pilot run ruled out the method %s: %s.", Joint, firstLine(err)))
		return next.run(ctx, model, options, result)
	}
	if err != nil {
		return err
	}
	drawn, err := chains.Run(ctx, design.Method(), options.Sampling)
	if drawn != nil {
		describeJoint(design, drawn, result)
	}
	return err
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

func describeJoint(design *joint.Design, drawn *chains.Result, result *Result) {
	tally := move.TallyOf(drawn)
	result.Posterior, result.Invalid, result.Warnings = drawn.Posterior, tally.Invalid, tally.Warnings()
	moved, how := "The parameters", "by Metropolis-Hastings"
	if design.Innovations > 0 {
		moved += " and the whitened states"
	}
	if design.Steps > 0 {
		how = fmt.Sprintf("by Hamiltonian Monte Carlo with about %s", phrase.Count(int(design.Steps+0.5), "leapfrog step"))
	}
	result.Reasons = append(result.Reasons, fmt.Sprintf("%s moved together %s, and %.0f%% of proposals were accepted.", moved, how, 100*tally.Acceptance()))
	if share := float64(tally.Divergent) / float64(tally.Proposed); share > joint.MostDivergent {
		problem := summary.Problem{Figure: summary.Divergences, Value: summary.Number(share), Limit: joint.MostDivergent}
		result.Verdict.Converged, result.Verdict.Problems = false, slices.Insert(result.Verdict.Problems, 0, problem)
		result.Advice = []summary.Warning{{Kind: summary.DivergentTrajectories}}
	}
}
