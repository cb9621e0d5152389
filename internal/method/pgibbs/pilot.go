package pgibbs

import (
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/cycle"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/method/joint"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

const (
	// The particles are tuned after the pilot's second round, and again after this many iterations.
	retuning                      = 800
	firstParticles, fewestSampled = 8, 4
	// mostPiloted bounds the pilot's particles where the user has chosen the run's.
	mostPiloted = 64
	// A pilot with Patience tries up to mostTried particles, and judges the parameters from that many iterations on.
	mostTried, settled = 512, 400
)

// A SlowError says what mixed too slowly in the pilot.
type SlowError struct{ What string }

func (e *SlowError) Error() string { return e.What + " hardly moved in its pilot run" }

// A pilot is a cycle.Pilot that also steers the sweep, and chooses its particles.
type pilot[S any] struct {
	cycle.Pilot
	design *Design[S]
	chain  *sampler[S]
}

func (d *Design[S]) pilot(ctx context.Context, options sampling.Options) error {
	tunes := d.Sweeps && d.Sweep.Particles == 0
	if !tunes && options.Warmup != nil {
		return nil
	}
	particles := min(d.Sweep.Particles, mostPiloted)
	if tunes {
		particles = firstParticles
	}
	s, err := d.newSampler(particles, chains.GroupSize, 0)
	if err != nil {
		return err
	}
	options.Progress.Tell(summary.Pilot, 0, 0)
	p := &pilot[S]{cycle.Pilot{Cycle: s.Cycle, Key: random.Key{Seed: options.Seed, Purpose: purpose.Pilot}}, d, s}
	if err := s.Start(ctx, p.Key); err != nil {
		return err
	}
	d.Warmup, err = p.Run(ctx, options.Progress, func(done int) error {
		switch {
		case d.asked.Patience > 0 && done >= settled && p.Slowest() > d.asked.Patience:
			return &SlowError{"some parameters"}
		case d.Sweeps && done == cycle.FirstRound:
			return p.restart(ctx)
		case tunes && (done == 2*cycle.FirstRound || done == retuning):
			return p.tuneParticles(ctx, max(options.Chains, chains.GroupSize))
		}
		return nil
	})
	if err != nil {
		return err
	}
	if d.Trial.Particles > 0 {
		d.Warmup = max(d.Warmup, d.Trial.Warmup())
	}
	d.dropped = p.Dropped()
	return nil
}

// restart moves the chains to a steered copy of the model, if it has one, and to the path's modes, if it may have several.
func (p *pilot[S]) restart(ctx context.Context) error {
	d, old := p.design, p.chain.sweeper.Chain
	steered := sweeps.Steer(d.model, initial.Constrain(d.model.Prior(1), p.Centre()), &d.asked.Sweep.Resampling)
	d.plan.Starts = joint.Starts(ctx, d.model, p.Centre(), p.Key.Seed)
	if d.Steered = steered != nil; d.Steered {
		if err := d.sweepOn(steered); err != nil {
			return err
		}
	} else if d.plan.Starts == nil {
		return nil
	}
	s, err := d.newSampler(old.Options().Particles, chains.GroupSize, 0)
	if err != nil {
		return err
	}
	copy(s.Free, p.chain.Free)
	s.Settle()
	p.chain, p.Cycle = s, s.Cycle
	// A path that is still far off would outweigh every steered one for ever, so each chain draws afresh.
	p.Key.Purpose++
	return s.blame(s.sweeper.Start(ctx, p.Key))
}

// tuneParticles tries the sweep with every chain at the parameters of the most
// typical one, as the differences between them would pass for slow mixing.
func (p *pilot[S]) tuneParticles(ctx context.Context, chainCount int) error {
	d, options := p.design, p.design.Sweep
	options.Particles, options.Lanes = fewestSampled, chains.GroupSize
	trial, err := sweeps.NewSweeper(d.swept, options, d.plan)
	if err != nil {
		return err
	}
	// Longer times than this more likely come from chains that have yet to settle.
	const longestBelieved = 50
	trial.Rest = sweeps.Rest{Work: p.Cycle.Work(theParameters, p.Dropped()), Iterations: min(p.Slowest(), longestBelieved)}
	values, typical := slices.Clone(p.chain.values), p.TypicalLane()
	for row := range slices.Chunk(values, chains.GroupSize) {
		kernel.Fill(row, row[typical])
	}
	trial.Chain.Batch().(ssm.Parametric).SetParameters(values)
	p.Key.Purpose++
	if err := trial.Start(ctx, p.Key); err != nil {
		return p.chain.blameAt(values, err)
	}
	p.Key.Purpose++
	d.Trial, err = trial.Tune(ctx, p.Key, func(particles int) float64 {
		if d.asked.Patience > 0 && particles > mostTried {
			return math.Inf(1)
		}
		return d.bytes(particles, chainCount)
	})
	if err != nil {
		return p.chain.blameAt(values, err)
	}
	if d.asked.Patience > 0 && d.Trial.Sluggish() {
		return &SlowError{"the path"}
	}
	d.Sweep.Particles = d.Trial.Particles
	return p.chain.sweeper.Resize(d.Sweep.Particles)
}
