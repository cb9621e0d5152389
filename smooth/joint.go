package smooth

import (
	"context"
	"errors"
	"slices"

	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/method/joint"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// findJoint returns nil if the method is not to be Joint.
func findJoint[S any](model ssm.Model[S], options Options) (*whiten.Posterior, error) {
	if options.Method != "" && options.Method != Auto && options.Method != Joint {
		return nil, nil
	}
	posterior, err := joint.FindSwitching(model, options.asksForParticles())
	if err == nil && posterior.Parameters > 0 {
		err = errors.New("the model has unknown parameters")
	}
	switch {
	case err != nil && options.Method == Joint:
		return nil, &ssm.MethodError{Method: joint.Name, Cause: err}
	case err != nil || options.Method != Joint && betterSwept(model, posterior):
		return nil, nil
	}
	return posterior, nil
}

// betterSwept reports whether backward sampling promises to be as quick, as on one state that can be steered, or the safer, as
// on a few states that the model folds.
func betterSwept[S any](model ssm.Model[S], posterior *whiten.Posterior) bool {
	shape := model.Shape()
	if _, joins := model.Batch(1).(ssm.TransitionDensity[S]); !joins {
		return false
	}
	if posterior.Shape == whiten.Folded {
		return joint.BetterSwept(posterior, shape)
	}
	return shape.Columns == 1 && sweeps.Steer(model, nil, new(smc.Resampling)) != nil
}

// runJoint hands over to conditional SMC if its pilot has doubts, unless it was asked for.
func runJoint[S any](ctx context.Context, model ssm.Model[S], posterior *whiten.Posterior, options Options) (*Result, error) {
	insists := options.Method == Joint
	design, doubt := joint.Tune(ctx, model.(ssm.Bayesian[S]), posterior, joint.Options{Options: options.Sampling, Insists: insists})
	if doubt != nil && !insists && ctx.Err() == nil {
		result, err := runCSMC(ctx, model, options)
		if result != nil {
			result.Reasons = slices.Insert(result.Reasons, 0, joint.RuledOut(doubt))
		}
		return result, err
	}
	if doubt != nil {
		return nil, doubt
	}
	drawn, err := design.Run(ctx, options.Sampling)
	if drawn == nil {
		return nil, err
	}
	return &Result{
		Posterior: drawn.Posterior, Method: Joint, Warnings: slices.Concat(drawn.Warnings, drawn.Advice),
		Reasons: append([]string{joint.Reason(posterior)}, drawn.Reasons...),
	}, err
}
