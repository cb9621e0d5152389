package iterated

import (
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A Swarm is a Batch of one chain in which each particle has parameters of its own.
type Swarm[S any] interface {
	ssm.Batch[S]
	// Shape is that of its particles, and Initial marks the parameters that only the first time reads.
	Shape() ssm.Shape
	Initial() []bool
	// Carry gives it a column for each parameter, on the free scale, for the particles of the next Move and Weigh.
	Carry(free ssm.States[float64])
}

// A Swarmer is a model that makes its own Swarm.
type Swarmer[S any] interface{ Swarm() Swarm[S] }

// SwarmOf returns a model's own Swarm, or else one that takes eight particles at a time for
// eight chains. It must be given a multiple of eight.
func SwarmOf[S any](model ssm.Bayesian[S]) Swarm[S] {
	if swarmer, ok := model.(Swarmer[S]); ok {
		return swarmer.Swarm()
	}
	prior := model.Prior(lanes)
	return &byLanes[S]{
		shape: model.Shape(), batch: model.Batch(lanes), prior: prior, rng: random.NewLanes(lanes, random.Key{}),
		free: bylane.Table(prior.Dimension(), lanes), values: bylane.Table(prior.Dimension(), lanes), logPrior: bylane.Table(1, lanes),
	}
}

const lanes = kernel.Width

type byLanes[S any] struct {
	shape   ssm.Shape
	batch   ssm.Batch[S]
	prior   ssm.Prior
	rng     *random.Stream
	carried ssm.States[float64]
	// logs are the potentials, which Move finds while the parameters are set.
	free, values, logPrior, logs []float64
}

func (b *byLanes[S]) Shape() ssm.Shape               { return b.shape }
func (b *byLanes[S]) Initial() []bool                { return make([]bool, b.prior.Dimension()) }
func (b *byLanes[S]) Carry(free ssm.States[float64]) { b.carried = free }

func (b *byLanes[S]) Move(step *ssm.Step[S], rng *random.Stream) {
	if len(b.logs) < step.States.Len() {
		b.logs = kernel.Aligned[float64](step.States.Len())
	}
	b.rng.Reset(random.Key{Seed: rng.Uint64()})
	for from := 0; from < step.States.Len(); from += lanes {
		for k := range b.prior.Dimension() {
			copy(b.free[k*lanes:][:lanes], b.carried.Column(k)[from:])
		}
		b.prior.Constrain(b.values, b.logPrior, b.free)
		b.batch.(ssm.Parametric).SetParameters(b.values)
		part := ssm.Step[S]{Time: step.Time, States: step.States.Slice(from, from+lanes)}
		if step.Time > 0 {
			part.Parents = step.Parents.Slice(from, from+lanes)
		}
		b.batch.Move(&part, b.rng)
		b.batch.Weigh(&part, b.logs[from:from+lanes])
	}
}

func (b *byLanes[S]) Weigh(_ *ssm.Step[S], logPotentials []float64) { copy(logPotentials, b.logs) }
