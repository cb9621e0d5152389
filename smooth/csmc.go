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

// A design is the choices of conditional SMC.
type design[S any] struct {
	*Result
	model ssm.Model[S]
	plan  sweeps.Plan[S]
	// probe is a sweeper of one chain.
	probe *sweeps.Sweeper[S]
}

func runCSMC[S any](ctx context.Context, model ssm.Model[S], options Options) (*Result, error) {
	d, err := choose(model, options)
	if err != nil {
		return nil, err
	}
	d.plan.Starts = joint.Starts(ctx, model, nil, options.Seed)
	if err := d.method().Fits(options.Sampling, 0); err != nil {
		return nil, err
	}
	trial, err := d.pilot(ctx, options)
	if err != nil {
		return nil, err
	}
	d.Sweep.Particles = trial.Particles
	chosen := d.method()
	chosen.Warmup = trial.Warmup()
	posterior, err := chains.Run(ctx, chosen, options.Sampling)
	if posterior == nil {
		return nil, err
	}
	d.Posterior, d.Reasons = posterior.Posterior, slices.Concat(d.Reasons, d.plan.Starts.Reasons(), pilotReasons(options, trial))
	return d.Result, err
}

// Plan returns the choices that Joint would make, if Run would begin with that, and else
// those of CSMC. It samples nothing. The sweep's Particles are as in options.
func Plan[S any](model ssm.Model[S], options Options) (*Result, error) {
	if posterior, _ := findJoint(model, options); posterior != nil {
		return &Result{Method: Joint, Reasons: []string{joint.Reason(posterior)}}, nil
	}
	d, err := choose(model, options)
	if err != nil {
		return nil, err
	}
	d.Sweep.Particles = options.Particles
	return d.Result, nil
}

// choose returns a design with the particles that a pilot would begin with.
func choose[S any](model ssm.Model[S], options Options) (*design[S], error) {
	steered := sweeps.Steer(model, nil, &options.Resampling)
	if steered != nil {
		model = steered
	}
	asked := csmc.Options{Particles: 2, Resampling: options.Resampling, Parent: options.Parent, Rule: options.Rule, Origin: options.Origin}
	plan := sweeps.Plan[S]{Divides: sweeps.MayDivide(asked)}
	probe, err := sweeps.NewSweeper(model, asked, plan)
	if err != nil {
		return nil, err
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
	result := &Result{Method: CSMC, Sweep: sweep, Steered: steered != nil}
	result.Reasons = append(reasons(model.Shape(), options, sweep), probe.BlockReasons()...)
	if result.Steered {
		result.Reasons = append([]string{sweeps.SteeredReason}, result.Reasons...)
	}
	return &design[S]{result, model, plan, probe}, nil
}

func (d *design[S]) bytes(particles, lanes int) float64 {
	return d.probe.Records() * csmc.Bytes(d.model, particles, lanes)
}

func (d *design[S]) newSweeper(lanes int) (*sweeps.Sweeper[S], error) {
	options := d.Sweep
	options.Lanes = lanes
	return sweeps.NewSweeper(d.model, options, d.plan)
}

func (d *design[S]) method() chains.Method {
	return chains.Method{
		States: d.probe.Measurer.Names(), Steps: d.model.Steps(), Packs: d.Sweep.Particles <= sweeps.MostPacked,
		Bytes: func(lanes int) float64 { return d.bytes(d.Sweep.Particles, lanes) },
		New:   func(lanes, _ int) (chains.Sampler, error) { return d.newSweeper(lanes) },
	}
}

// pilot runs a group of its own, the same in every shard, if there is anything
// for it to choose.
func (d *design[S]) pilot(ctx context.Context, options Options) (sweeps.Trial, error) {
	bytes := func(particles int) float64 { return d.bytes(particles, max(options.Chains, chains.GroupSize)) }
	untried := sweeps.Trial{Particles: d.Sweep.Particles, Mobility: math.NaN()}
	if options.Particles != 0 && (options.Warmup != nil || !sweeps.Affordable(options.Particles, bytes)) {
		return untried, nil
	}
	options.Progress.Tell(summary.Pilot, 0, 0)
	group, err := d.newSweeper(chains.GroupSize)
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
