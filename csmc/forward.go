package csmc

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mote/mote/internal/engine"
	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/internal/machine"
	"github.com/mote/mote/internal/resample"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// ForwardOptions configure a forward pass. Only Particles has no default.
type ForwardOptions struct {
	// Particles counts the reference, and is at least 2.
	Particles int
	// Lanes is the number of chains that run side by side: 1 (the default), 8 or 16.
	Lanes int
	// Resampling happens at every step. It is Multinomial by default, and
	// cannot be Residual.
	Resampling smc.Resampling
	// Parent chooses the reference's parent, starting from its own: Keep (the
	// default), Sample (ancestor sampling), Force or any reversible kernel.
	Parent Kernel
	// UniformSlots makes multinomial resampling put the reference in a random
	// slot, as the other schemes always do. Without it the reference is always
	// first, which is quicker and the same to any rule that ignores labels.
	// A Parent of the user's own may read labels, and so implies it.
	UniformSlots bool
}

func (o ForwardOptions) pinned() bool { return o.Resampling == smc.Multinomial && !o.UniformSlots }

// A Record is the outcome of a forward pass, which backward passes read and
// do not change. A particle is named by its position, particle*Lanes + lane.
type Record[S any] struct {
	Particles, Lanes int
	// Reference is the path that the pass was conditioned on.
	Reference ssm.States[S]
	// States[t] holds the particles of time t.
	States []ssm.States[S]
	// Column t of LogWeights holds their log potentials, and of Ancestors the
	// positions of their parents (for t > 0).
	LogWeights ssm.States[float64]
	Ancestors  ssm.States[int]
	// Slots holds the reference's positions: a row of Lanes for each time.
	Slots []int
}

// A Forward runs the forward pass of conditional SMC.
type Forward[S any] struct {
	Record[S]
	setting setting
	columns int
	// undrawn is the length of a first row of references that fills whole
	// vectors, and so can be left out of the draws.
	undrawn  int
	mover    *engine.Mover[S]
	joiner   ssm.Joiner[S]
	failures *engine.Failures[S]
	// weights are the particles' own; joined are those as parents of a path.
	weights, joined *resample.Weights
	joinedLogs      []float64
	parents         []int
	rows            *rows
}

// NewForward returns the workspace of a forward pass.
func NewForward[S any](model ssm.Model[S], options ForwardOptions) (*Forward[S], error) {
	options.Lanes, options.Resampling = cmp.Or(options.Lanes, 1), cmp.Or(options.Resampling, smc.Multinomial)
	if options.Parent == nil {
		options.Parent = Keep
	}
	_, builtinParent := options.Parent.(Move)
	options.UniformSlots = options.UniformSlots || !builtinParent
	if err := engine.Check(model, options.Particles, options.Lanes); err != nil {
		return nil, err
	}
	shape, batch := model.Shape(), model.Batch(options.Lanes)
	joiner, density := batch.(ssm.Joiner[S])
	setting := setting{options, shape.PairPotential, density, shape.Lags}
	if err := setting.checkForward(); err != nil {
		return nil, err
	}
	steps, particles, lanes := model.Steps(), options.Particles, options.Lanes
	job := fmt.Sprintf("conditional SMC with %d particles over %d times", particles, steps)
	if err := machine.Holds(Bytes(model, particles, lanes), job); err != nil {
		return nil, err
	}
	size := particles * lanes
	f := &Forward[S]{
		Record: Record[S]{
			Particles: particles, Lanes: lanes, States: ssm.NewFrames[S](steps, shape.Width(), size),
			LogWeights: ssm.NewStates[float64](steps, size), Ancestors: ssm.NewStates[int](steps, size),
			Slots: kernel.Aligned[int](steps * lanes),
		},
		setting: setting, columns: shape.Columns, joiner: joiner,
		mover: engine.NewMover(shape, batch, size), failures: engine.NewFailures(shape, batch, lanes),
		weights: resample.New(particles, lanes), joined: resample.New(particles, lanes),
		joinedLogs: kernel.Aligned[float64](size), parents: make([]int, lanes),
	}
	if lanes > 1 && options.pinned() {
		f.undrawn = lanes
	}
	for k := range f.Slots {
		f.Slots[k] = k % lanes
	}
	if !builtinParent {
		f.rows = newRows(particles)
	}
	return f, nil
}

// Bytes returns about how much memory a Chain or a Forward needs.
func Bytes[S any](model ssm.Model[S], particles, lanes int) float64 {
	const weightAndIndex, frameHeader = 16, 40
	shape, size := model.Shape(), float64(particles)*float64(lanes)
	record := max(size, kernel.Width) * (engine.Bytes[S](shape.Width()) + weightAndIndex)
	paths := float64(lanes) * (2*engine.Bytes[S](shape.Columns) + weightAndIndex)
	const workspaceInSteps = 4
	return float64(model.Steps()+workspaceInSteps) * (record + paths + frameHeader)
}

// Batch returns the model's worker, for setting what varies between passes.
func (f *Forward[S]) Batch() ssm.Batch[S] { return f.mover.Batch }

// NewPath returns room for one path of each chain.
func (f *Forward[S]) NewPath() ssm.States[S] { return ssm.NewStates[S](f.columns, len(f.Slots)) }

// Err returns the *ssm.Failure that a chain met in or since the last pass, or nil.
func (f *Forward[S]) Err(lane int) error { return f.failures.Err(lane) }

// Run fills the Record, conditionally on reference, which must stay unchanged
// until the backward passes are done. If chains fail it finishes the others,
// and returns the first one's *ssm.Failure.
func (f *Forward[S]) Run(ctx context.Context, reference ssm.States[S], rng *random.Stream) error {
	if reference.Len() != len(f.Slots) || rng.Lanes() != f.Lanes {
		return fmt.Errorf("the pass needs a path of %d elements and a stream of %d lanes", len(f.Slots), f.Lanes)
	}
	f.Reference = reference
	f.failures.Clear()
	if !f.setting.pinned() {
		f.weights.UniformSlots(row(f.Slots, 0, f.Lanes), rng)
	}
	for t := range f.States {
		if t%256 == 0 && ctx.Err() != nil {
			return f.abandon(ctx.Err())
		}
		var parents ssm.States[S]
		if t > 0 {
			if err := f.resample(t, rng); err != nil {
				return f.abandon(fmt.Errorf("at time step %d, the parent kernel is not reversible: %w", t+1, err))
			}
			parents = f.mover.Inherit(f.States[t-1], f.Ancestors.Column(t))
		}
		f.propagate(t, parents, rng)
	}
	return f.failures.First()
}

// abandon keeps backward passes off a Record that is partly the last pass's.
func (f *Forward[S]) abandon(err error) error {
	f.Reference = ssm.States[S]{}
	return err
}

func row[T any](table []T, t, lanes int) []T { return table[t*lanes:][:lanes] }

// resample chooses the reference's parent, then its slot and all other ancestors.
func (f *Forward[S]) resample(t int, rng *random.Stream) error {
	parents := row(f.Slots, t-1, f.Lanes)
	if move, builtin := f.setting.Parent.(Move); move != Keep {
		f.join(t, f.Reference, f.joinedLogs, f.joined)
		if builtin {
			move.apply(f.joined, f.parents, parents, rng)
		} else if err := f.rows.move(f.setting.Parent.Row, f.joined, f.parents, parents, rng); err != nil {
			return err
		}
		parents = f.parents
	}
	ancestors := f.Ancestors.Column(t)
	if f.setting.pinned() {
		// The draws are independent and unsorted, so the reference's may be overwritten.
		f.weights.Resample(resample.Multinomial, ancestors[f.undrawn:], rng)
		copy(ancestors, parents)
	} else {
		f.weights.ResampleGiven(resample.Scheme(f.setting.Resampling), ancestors, row(f.Slots, t, f.Lanes), parents, rng)
	}
	return nil
}

// propagate moves the particles, puts the reference among them, and weighs all.
func (f *Forward[S]) propagate(t int, parents ssm.States[S], rng *random.Stream) {
	states, lanes := f.States[t], f.Lanes
	f.mover.Move(t, parents.From(f.undrawn), states.From(f.undrawn), rng)
	for c := range f.columns {
		column, reference := states.Column(c), row(f.Reference.Column(c), t, lanes)
		if f.undrawn > 0 {
			copy(column, reference)
			continue
		}
		for lane, slot := range row(f.Slots, t, lanes) {
			column[slot] = reference[lane]
		}
	}
	logs := f.LogWeights.Column(t)
	f.mover.Weigh(t, parents, states, logs)
	if !f.weights.Set(logs) {
		f.noteFailures(t, logs)
	}
}

func (f *Forward[S]) noteFailures(t int, logs []float64) {
	for lane := range f.Lanes {
		if f.weights.Broken(lane) {
			particle, cause := engine.Diagnose(logs, nil, lane, f.Lanes)
			f.failures.Note(t, lane, cause, f.States[max(t-1, 0)], f.Ancestors.Column(t)[particle], f.States[t], particle)
			engine.Level(logs, lane, f.Lanes)
		}
	}
	f.weights.Set(logs)
}
