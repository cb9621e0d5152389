package ffbs

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

const (
	// lanes is the number of paths that go back side by side. To the model they
	// are chains, so that one Join weighs a few candidates for each.
	lanes = 2 * kernel.Width
	// proposals is the number of Metropolis steps at each time.
	proposals = 3
)

// A backward keeps every particle of a filter, and draws paths through them.
//
// A path's particle at one time has an ancestor that is already a draw from the
// backward probabilities. Independent Metropolis steps from there, proposed by
// the filter's weights, keep that law and need no sum over the particles (Bunch
// and Godsill, 2013; Dau and Chopin, 2023).
type backward[S any] struct {
	shape       ssm.Shape
	transitions ssm.TransitionDensity[S]
	gather      propagate.Gather[S]
	// These have an element for each time. A time that did not resample has no ancestors.
	states     []ssm.States[S]
	logWeights []ssm.States[float64]
	ancestors  [][]int32

	weights *resample.Weights
	// paths has an element for each group of lanes, and chosen each path's particle.
	paths  []ssm.States[S]
	chosen []int
	// proposed holds one time's draws from the weights, for all the paths.
	proposed []int

	// One group's candidates: a row of ancestors, and then the proposals.
	candidates       []int
	parents          ssm.States[S]
	zeros, joinedLog []float64
}

func backwardBytes[S any](model ssm.Model[S], particles, paths int) float64 {
	const weightAndAncestor = 12
	each := (propagate.Bytes[S](model.Shape().Width())+weightAndAncestor)*float64(particles) +
		propagate.Bytes[S](model.Shape().Columns)*float64(paths+lanes)
	return each * float64(model.Steps())
}

func newBackward[S any](model ssm.Model[S], transitions ssm.TransitionDensity[S], particles, paths int) *backward[S] {
	const candidates = (1 + proposals) * lanes
	shape, steps, groups := model.Shape(), model.Steps(), (paths+lanes-1)/lanes
	return &backward[S]{
		shape: shape, transitions: transitions, gather: propagate.NewGather[S](),
		states: ssm.NewFrames[S](steps, shape.Width(), particles), logWeights: ssm.NewFrames[float64](steps, 1, particles),
		ancestors: make([][]int32, steps),
		weights:   resample.NewCoarse(particles, 1), paths: ssm.NewFrames[S](groups, shape.Columns, steps*lanes),
		chosen:     kernel.Aligned[int](groups * lanes),
		proposed:   kernel.Aligned[int](groups * proposals * lanes),
		candidates: kernel.Aligned[int](candidates), parents: ssm.NewStates[S](shape.Width(), candidates),
		zeros: kernel.Aligned[float64](candidates), joinedLog: kernel.Aligned[float64](candidates),
	}
}

func (b *backward[S]) keep(filter *smc.Filter[S]) {
	t := filter.Time() - 1
	for c := range b.shape.Width() {
		copy(b.states[t].Column(c), filter.States().Column(c))
	}
	copy(b.logWeights[t].Column(0), filter.LogWeights())
	b.ancestors[t] = b.ancestors[t][:0]
	if ancestors := filter.Ancestors(); ancestors != nil {
		b.ancestors[t] = slices.Grow(b.ancestors[t], len(ancestors))[:len(ancestors)]
		for k, ancestor := range ancestors {
			b.ancestors[t][k] = int32(ancestor)
		}
	}
}

// draw fills the paths. It returns the last time at which they all pass through one particle, or -1.
func (b *backward[S]) draw(ctx context.Context, rng *random.Stream) (merged int, err error) {
	merged = -1
	for t := len(b.states) - 1; t >= 0 && err == nil; t-- {
		b.weights.Set(b.logWeights[t].Column(0))
		b.weights.Resample(resample.Multinomial, b.proposed, rng)
		for group := 0; group < len(b.paths) && err == nil; group++ {
			chosen, proposed := b.chosen[group*lanes:][:lanes], b.proposed[group*proposals*lanes:]
			if t == len(b.states)-1 {
				copy(chosen, proposed)
			} else {
				err = b.stepBack(t, b.paths[group], chosen, proposed, rng)
			}
			for c := range b.shape.Columns {
				b.gather(nil, b.paths[group].Column(c)[t*lanes:], b.states[t].Column(c), chosen)
			}
		}
		if merged < 0 && !slices.ContainsFunc(b.chosen, func(particle int) bool { return particle != b.chosen[0] }) {
			merged = t
		}
		err = cmp.Or(err, ctx.Err())
	}
	return merged, err
}

// stepBack replaces one group's particles of time t+1 by those of time t.
func (b *backward[S]) stepBack(t int, path ssm.States[S], chosen, proposed []int, rng *random.Stream) error {
	candidates, logs := b.candidates, b.joinedLog
	copy(candidates, chosen)
	if len(b.ancestors[t+1]) > 0 {
		for lane, child := range chosen {
			candidates[lane] = int(b.ancestors[t+1][child])
		}
	}
	copy(candidates[lanes:], proposed)
	for c := range b.shape.Width() {
		b.gather(nil, b.parents.Column(c), b.states[t].Column(c), candidates)
	}
	b.transitions.Join(t+1, b.parents, path, b.zeros, logs)
	logUniforms := rng.Uniforms(proposals * lanes)
	kernel.Map(kernel.OpLog, logUniforms, logUniforms)
	// An accepted proposal moves to the first row.
	held := logs[:lanes]
	for k := lanes; k < len(logs); k += lanes {
		bounds, offered := logUniforms[k-lanes:][:lanes], logs[k:][:lanes]
		for lane, log := range offered {
			// This form compiles without a branch, which would be mispredicted.
			accepted := 0
			if held[lane]+bounds[lane] < log {
				accepted = 1
			}
			from := lane + accepted*k
			held[lane], candidates[lane] = logs[from], candidates[from]
			if math.IsNaN(log) {
				return &ssm.Failure{Time: t + 1, Cause: ssm.ErrNotANumber}
			}
		}
	}
	copy(chosen, candidates)
	return nil
}
