// Package csmc is conditional sequential Monte Carlo: a Markov chain on whole
// paths that leaves their posterior invariant with as few as two particles.
//
// One sweep is a [Forward] pass, a particle filter that is made to contain the
// current path (the reference), and a [Backward] pass, which picks a new path
// among its particles by a [Rule]. A [Chain] joins the two and chooses a valid
// combination. Combinations that are biased are refused with [ErrBiased].
//
// The rules are those of A. Corenflos, "Metropolized backward sampling for
// conditional sequential Monte Carlo".
package csmc

import (
	"cmp"
	"context"
	"errors"

	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// Options configure a Chain. Only Particles has no default. As for the
// forward pass, but that an unset Parent is sampled where the rule needs it.
type Options struct {
	Particles  int
	Lanes      int
	Resampling smc.Resampling
	Parent     Kernel
	// Rule defaults to the best that the model and the other options allow:
	// CM-BS, M-BS, FM-BS (with lags) or FM-AT (without a transition density).
	Rule Rule
	// Origin defaults to a valid one.
	Origin Origin
}

// A Chain is one Markov chain on paths, or 8 or 16 side by side.
type Chain[S any] struct {
	model       ssm.Model[S]
	options     Options
	forward     *Forward[S]
	backward    *Backward[S]
	path, spare ssm.States[S]
	rng         *random.Stream
}

// NewChain returns a chain that has no path yet: call Start, or fill Path.
func NewChain[S any](model ssm.Model[S], options Options) (*Chain[S], error) {
	options.Lanes, options.Resampling = cmp.Or(options.Lanes, 1), cmp.Or(options.Resampling, smc.Multinomial)
	if err := propagate.Check(model, options.Particles, options.Lanes); err != nil {
		return nil, err
	}
	batch := model.Batch(options.Lanes)
	_, density := batch.(ssm.TransitionDensity[S])
	c := &Chain[S]{model: ssm.WithBatch(model, batch), options: options.completed(model.Shape(), density)}
	if err := c.Resize(options.Particles); err != nil {
		return nil, err
	}
	c.path, c.spare = c.forward.NewPath(), c.forward.NewPath()
	c.rng = random.NewLanes(options.Lanes, random.Key{})
	return c, nil
}

// completed fills in the rule and the parent with the first choice that is
// valid. If none is, it returns the last, whose refusal says why.
func (o Options) completed(shape ssm.Shape, density bool) Options {
	rules, parents := []Rule{o.Rule}, []Kernel{o.Parent}
	if o.Rule == nil || o.Rule == Builtin(0) {
		rules = []Rule{CMBS, MBS, FMBS, FMAT}
	}
	if o.Parent == nil {
		parents = []Kernel{Keep}
		if density && !shape.Lags {
			parents = append(parents, Sample)
		}
	}
	for _, o.Rule = range rules {
		for _, o.Parent = range parents {
			s := setting{o.forward(), shape.PairPotential, density, shape.Lags}
			if s.checkBackward(o.Rule, cmp.Or(o.Origin, s.defaultOrigin(o.Rule))) == nil {
				return o
			}
		}
	}
	return o
}

func (o Options) forward() ForwardOptions {
	_, builtin := o.Rule.(Builtin)
	return ForwardOptions{o.Particles, o.Lanes, o.Resampling, o.Parent, !builtin}
}

// Options returns the chain's options, with its choices filled in.
func (c *Chain[S]) Options() Options { return c.options }

// Resize changes the number of particles, and keeps the path. Choosing the
// number from the chain's own draws is for warm-up only: afterwards it biases them.
func (c *Chain[S]) Resize(particles int) error {
	options := c.options
	options.Particles = particles
	forward, err := NewForward(c.model, options.forward())
	if err != nil {
		return err
	}
	backward, err := forward.NewBackward(options.Rule, options.Origin)
	if err != nil {
		return err
	}
	options.Origin = backward.origin
	c.options, c.forward, c.backward = options, forward, backward
	return nil
}

// Batch returns the model's worker, for setting parameters between sweeps.
func (c *Chain[S]) Batch() ssm.Batch[S] { return c.forward.Batch() }

// Path returns the current paths, a row for each time. The caller may change
// them. Ask again after each Sweep.
func (c *Chain[S]) Path() ssm.States[S] { return c.path }

// Sweep replaces the paths, using the random stream of key: give each sweep a
// Block of its own. Chains that fail keep their paths while the others move;
// the first such *ssm.Failure is returned, and Err tells of each.
func (c *Chain[S]) Sweep(ctx context.Context, key random.Key) error {
	c.rng.Reset(key)
	if err := c.forward.Run(ctx, c.path, c.rng); err != nil && !isFailure(err) {
		return err
	}
	err := c.backward.run(ctx, c.spare, c.rng)
	if err == nil || isFailure(err) {
		c.path, c.spare = c.spare, c.path
	}
	return err
}

func isFailure(err error) bool {
	_, is := errors.AsType[*ssm.Failure](err)
	return is
}

// Err returns the *ssm.Failure that a chain met in the last Sweep, or nil.
func (c *Chain[S]) Err(lane int) error { return c.forward.Err(lane) }

// CountStays adds one to counts, which is laid out like a path, wherever the
// last Sweep kept the reference's particle. The update rate is the share of
// sweeps that did not. Counts needs capacity up to a multiple of eight.
func (c *Chain[S]) CountStays(counts []int) {
	kernel.CountEqual(counts[:len(c.forward.Slots)], c.forward.Slots, c.backward.Slots)
}
