package pgibbs

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/sweeps"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/ssm"
)

const (
	// The pilot runs in rounds, each as long as all before it, until its chains
	// agree. Warm-up is then as long as the pilot was.
	firstRound, leastWarmup, mostWarmup = 50, 150, 3200
	// Chains agree when the variance of their means is below this share of that
	// within them. A round is then over three autocorrelation times long.
	agreement = 0.3
	// The particles are tuned after the second round, and again after this many iterations.
	retuning                      = 800
	firstParticles, fewestSampled = 8, 4
	// mostPiloted bounds the pilot's particles where the user has chosen the run's.
	mostPiloted = 64
	// overhead is what an iteration costs besides particles and updates, in particles.
	overhead   = 3
	pilotLanes = chains.GroupSize
)

// A pilot is a group of chains of its own, the same in every shard, whose draws
// are not kept.
type pilot[S any] struct {
	*sampler[S]
	key random.Key
	// The last round's sums and squares are of offsets from its origin.
	origin, sums, squares []float64
	watched               int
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
	s, err := d.newSampler(particles, pilotLanes, firstRound)
	if err != nil {
		return err
	}
	options.Progress.Tell("pilot run", 0, 0)
	p := &pilot[S]{sampler: s, key: random.Key{Seed: options.Seed, Purpose: purpose.Pilot}}
	if err := p.Start(ctx, p.key); err != nil {
		return err
	}
	for done, length := 0, firstRound; done < mostWarmup; length = done {
		if err := p.round(ctx, length); err != nil {
			return err
		}
		done += length
		d.Warmup = max(done, leastWarmup)
		if done == firstRound && d.Sweeps {
			if err := p.steer(); err != nil {
				return err
			}
		}
		if tunes && (done == 2*firstRound || done == retuning) {
			if err := p.tuneParticles(ctx, max(options.Chains, pilotLanes)); err != nil {
				return err
			}
		}
		if done > firstRound && p.agrees() {
			break
		}
	}
	if d.Trial.Particles > 0 {
		d.Warmup = max(d.Warmup, d.Trial.Warmup())
	}
	p.judgeUpdates()
	return nil
}

// round is a warm-up of its own, which begins from the last one's spread.
func (p *pilot[S]) round(ctx context.Context, length int) error {
	if p.watched > 0 {
		p.schedule(length)
		p.guess(p.deviations())
	}
	p.key.Purpose++
	p.origin, p.sums, p.squares, p.watched = slices.Clone(p.free), make([]float64, len(p.free)), make([]float64, len(p.free)), length
	for key := p.key; key.Block < uint64(length); key.Block++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Updates are judged once they are tuned.
		if key.Block == uint64(length/2) {
			for _, u := range p.updates {
				u.evaluations = 0
				clear(u.jumps)
			}
		}
		if err := p.Warm(ctx, key); err != nil {
			return err
		}
		for k, value := range p.free {
			offset := value - p.origin[k]
			p.sums[k], p.squares[k] = p.sums[k]+offset, p.squares[k]+float64(offset*offset)
		}
	}
	return nil
}

// deviations returns each parameter's standard deviation within the chains, in a row of lanes.
func (p *pilot[S]) deviations() []float64 {
	deviations := make([]float64, len(p.free))
	for k := range deviations {
		within, _ := p.variances(k / pilotLanes)
		deviations[k] = math.Sqrt(within)
	}
	return deviations
}

// typicalValues returns the parameters at the median of the chains' means.
func (p *pilot[S]) typicalValues() []float64 {
	free, means := bylane.Table(p.prior.Dimension(), 1), make([]float64, pilotLanes)
	for row := range free {
		for lane := range means {
			means[lane] = p.mean(row, lane)
		}
		slices.Sort(means)
		free[row] = p.origin[row*pilotLanes] + means[pilotLanes/2]
	}
	return p.design.constrain(free)
}

// steer moves the chains to a steered copy of the model, if it has one.
func (p *pilot[S]) steer() error {
	d := p.design
	steered := sweeps.Steer(d.model, p.typicalValues(), &d.asked.Sweep.Resampling)
	if d.Steered = steered != nil; !d.Steered {
		return nil
	}
	if err := d.sweepOn(steered); err != nil {
		return err
	}
	s, err := d.newSampler(p.sweeper.Chain.Options().Particles, pilotLanes, 0)
	if err != nil {
		return err
	}
	copy(s.free, p.free)
	for c := range d.model.Shape().Columns {
		copy(s.sweeper.Chain.Path().Column(c), p.sweeper.Chain.Path().Column(c))
	}
	p.sampler = s
	return nil
}

// mean returns a chain's mean of a parameter over the last round, less the first chain's origin.
func (p *pilot[S]) mean(row, lane int) float64 {
	k := row*pilotLanes + lane
	return p.origin[k] - p.origin[row*pilotLanes] + p.sums[k]/float64(p.watched)
}

// variances returns a parameter's variance within the chains, and that of their means.
func (p *pilot[S]) variances(row int) (within, between float64) {
	means, n := make([]float64, pilotLanes), float64(p.watched)
	for lane := range means {
		k := row*pilotLanes + lane
		means[lane], within = p.mean(row, lane), within+(p.squares[k]-p.sums[k]*p.sums[k]/n)/(n*pilotLanes)
	}
	return within, stat.Variance(means, nil)
}

func (p *pilot[S]) agrees() bool {
	for row := range p.prior.Dimension() {
		if within, between := p.variances(row); between > agreement*within {
			return false
		}
	}
	return true
}

// tuneParticles tries the sweep with every chain at the parameters of the most
// typical one, as the differences between them would pass for slow mixing.
func (p *pilot[S]) tuneParticles(ctx context.Context, chainCount int) error {
	d, typical := p.design, p.typicalLane()
	sweep := d.Sweep
	sweep.Particles, sweep.Lanes = fewestSampled, pilotLanes
	trial, err := sweeps.NewSweeper(d.swept, sweep)
	if err != nil {
		return err
	}
	// Longer times than this more likely come from chains that have yet to settle.
	const longestBelieved = 50
	_, times := p.paces()
	trial.Besides = sweeps.Besides{Work: p.work(), Iterations: min(longest(times), longestBelieved)}
	values := slices.Clone(p.values)
	for row := range slices.Chunk(values, pilotLanes) {
		kernel.Fill(row, row[typical])
	}
	trial.Chain.Batch().(ssm.Parametric).SetParameters(values)
	p.key.Purpose++
	if err := trial.Start(ctx, p.key); err != nil {
		return err
	}
	p.key.Purpose++
	if d.Trial, err = trial.Tune(ctx, p.key, func(particles int) float64 { return d.bytes(particles, chainCount) }); err != nil {
		return err
	}
	d.Sweep.Particles = d.Trial.Particles
	return p.sweeper.Chain.Resize(d.Sweep.Particles)
}

// typicalLane returns the chain whose parameters are nearest to all the others'.
func (p *pilot[S]) typicalLane() int {
	distances := make([]float64, pilotLanes)
	for row := range p.prior.Dimension() {
		within, between := p.variances(row)
		values := p.free[row*pilotLanes:][:pilotLanes]
		for lane := 0; lane < pilotLanes && within+between > 0; lane++ {
			for _, other := range values {
				distances[lane] += math.Abs(values[lane]-other) / math.Sqrt(within+between)
			}
		}
	}
	return slices.Index(distances, slices.Min(distances))
}
