package smooth

import (
	"context"
	"math"
	"slices"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/method/joint"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

func runCSMC[S any](ctx context.Context, model ssm.Model[S], starts *sweeps.Starts[S], options Options) (*Result, error) {
	model, result, names, err := choose(model, options)
	if err != nil {
		return nil, err
	}
	sweep := result.Sweep
	if err := method(model, sweep, names, starts).Fits(options.Sampling, 0); err != nil {
		return nil, err
	}
	trial, err := pilot(ctx, model, sweep, starts, options)
	if err != nil {
		return nil, err
	}
	sweep.Particles = trial.Particles
	chosen := method(model, sweep, names, starts)
	chosen.Warmup = trial.Warmup()
	posterior, err := chains.Run(ctx, chosen, options.Sampling)
	if posterior == nil {
		return nil, err
	}
	result.Posterior, result.Sweep = posterior.Posterior, sweep
	result.Reasons = slices.Concat(result.Reasons, starts.Reasons(), pilotReasons(options, trial))
	return result, err
}

// Plan returns the choices that Joint would make, if Run would begin with that, and else
// those of CSMC. It samples nothing. The sweep's Particles are as in options.
func Plan[S any](model ssm.Model[S], options Options) (*Result, error) {
	if posterior, _ := findJoint(model, options); posterior != nil {
		return &Result{Method: Joint, Reasons: []string{joint.Reason(posterior)}}, nil
	}
	_, result, _, err := choose(model, options)
	if err == nil {
		result.Sweep.Particles = options.Particles
	}
	return result, err
}

// choose returns the model to run, the choices with the particles that a pilot
// would begin with, and the names of the states.
func choose[S any](model ssm.Model[S], options Options) (ssm.Model[S], *Result, []string, error) {
	steered := sweeps.Steer(model, nil, &options.Resampling)
	if steered != nil {
		model = steered
	}
	probe, err := sweeps.NewSweeper(model, csmc.Options{
		Particles: 2, Resampling: options.Resampling, Parent: options.Parent, Rule: options.Rule, Origin: options.Origin,
	}, nil)
	if err != nil {
		return nil, nil, nil, err
	}
	sweep := probe.Chain.Options()
	switch rule, builtin := sweep.Rule.(csmc.Builtin); {
	case options.Particles != 0:
		sweep.Particles = options.Particles
	case builtin && !rule.NeedsDensity() && sweep.Parent == csmc.Keep:
		sweep.Particles = 32
	case steered != nil:
		sweep.Particles = 4
	default:
		sweep.Particles = 8
	}
	result := &Result{Method: CSMC, Sweep: sweep, Steered: steered != nil, Reasons: reasons(model.Shape(), options, sweep)}
	if result.Steered {
		result.Reasons = append([]string{sweeps.SteeredReason}, result.Reasons...)
	}
	return model, result, probe.Measurer.Names(), nil
}

func method[S any](model ssm.Model[S], sweep csmc.Options, names []string, starts *sweeps.Starts[S]) chains.Method {
	return chains.Method{
		States: names, Steps: model.Steps(), Packs: sweep.Particles <= sweeps.MostPacked,
		Bytes: func(lanes int) float64 { return csmc.Bytes(model, sweep.Particles, lanes) },
		New: func(lanes, _ int) (chains.Sampler, error) {
			options := sweep
			options.Lanes = lanes
			return sweeps.NewSweeper(model, options, starts)
		},
	}
}

// pilot runs a group of its own, the same in every shard, if there is anything
// for it to choose.
func pilot[S any](ctx context.Context, model ssm.Model[S], sweep csmc.Options, starts *sweeps.Starts[S], options Options) (sweeps.Trial, error) {
	bytes := func(particles int) float64 {
		return csmc.Bytes(model, particles, max(options.Chains, chains.GroupSize))
	}
	untried := sweeps.Trial{Particles: sweep.Particles, Mobility: math.NaN()}
	if options.Particles != 0 && (options.Warmup != nil || !sweeps.Affordable(options.Particles, bytes)) {
		return untried, nil
	}
	options.Progress.Tell(summary.Pilot, 0, 0)
	sweep.Lanes = chains.GroupSize
	group, err := sweeps.NewSweeper(model, sweep, starts)
	if err != nil {
		return untried, err
	}
	key := random.Key{Seed: options.Seed, Purpose: purpose.Pilot}
	if err := group.Start(ctx, key); err != nil {
		return untried, err
	}
	key.Purpose++
	if options.Particles != 0 {
		return group.Try(ctx, key)
	}
	return group.Tune(ctx, key, bytes)
}
