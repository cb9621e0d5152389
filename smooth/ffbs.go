package smooth

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/method/ffbs"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

func runFFBS[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	if options.Rule != nil || options.Parent != nil || options.Origin != 0 || options.Warmup != nil {
		return nil, errors.New("ffbs runs no Markov chain, so it has no rule or warm-up")
	}
	if options.Shard.Count > 0 || options.Resume != nil {
		return nil, fmt.Errorf("ffbs runs no Markov chain, so %w", sampling.ErrIndivisible)
	}
	result, resampling := &Result{Method: FFBS}, cmp.Or(options.Resampling, smc.Systematic)
	if steered := sweeps.Steer(model, nil, &resampling); steered != nil {
		model, result.Steered, result.Reasons = steered, true, []string{sweeps.SteeredReason}
	}
	sampled, err := ffbs.Run(ctx, model, ffbs.Options{
		Options: options.Sampling, Filter: smc.Options{Particles: options.Particles, Resampling: resampling, Trigger: options.Trigger},
		Steered: result.Steered,
	})
	if err != nil {
		return nil, err
	}
	result.Posterior, result.Warnings = sampled.Posterior, sampled.Warnings
	result.Sweep = csmc.Options{Particles: sampled.Particles, Resampling: resampling}
	if sampled.Traced {
		result.Reasons = append(result.Reasons, "The paths are the particles' own ancestries: "+
			"backward sampling needs a transition density, and this model has none.")
	}
	result.Reasons = append(result.Reasons, fmt.Sprintf("The effective sample sizes and R-hat come from "+
		"the disagreement of %d independent replicates.", sampled.Chains))
	return result, nil
}
