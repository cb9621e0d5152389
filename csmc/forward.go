package csmc

import (
	"cmp"
	"context"
	"fmt"

	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/resources"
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

// A frame is one time of the Record, sliced in advance: with few particles,
// slicing at every step would take a tenth of a sweep.
type frame[S any] struct {
	states           ssm.States[S]
	logWeights       []float64
	ancestors, slots []int
	// first and last mark the ends of a series, of which a panel has several.
	first, last bool
}

// A Forward runs the forward pass of conditional SMC.
type Forward[S any] struct {
	Record[S]
	frames              []frame[S]
	pinned, keepsParent bool
	setting             setting
	panel               bool
	columns, width      int
	outgrowsCache       bool
	// undrawn is the length of a first row of references that fills whole
	// vectors, and so can be left out of the draws.
	undrawn     int
	mover       *propagate.Mover[S]
	transitions ssm.TransitionDensity[S]
	failures    *propagate.Failures[S]
	// weights are the particles' own; joined are those as parents of a path. Callers see shown.
	weights, joined, shown *resample.Weights
	joinedLogs             []float64
	parents                []int
	scratch                ssm.States[S]
	rows                   *rows
	// tape is set while a step is recorded.
	tape   *kernel.Tape
	player player
}

// NewForward returns the workspace of a forward pass.
func NewForward[S any](model ssm.Model[S], options ForwardOptions) (*Forward[S], error) {
	options.Lanes, options.Resampling = cmp.Or(options.Lanes, 1), cmp.Or(options.Resampling, smc.Multinomial)
	if options.Parent == nil {
		options.Parent = Keep
	}
	_, builtinParent := options.Parent.(Move)
	options.UniformSlots = options.UniformSlots || !builtinParent
	if err := propagate.Check(model, options.Particles, options.Lanes); err != nil {
		return nil, err
	}
	shape, batch := model.Shape(), model.Batch(options.Lanes)
	transitions, density := batch.(ssm.TransitionDensity[S])
	setting := setting{options, shape.PairPotential, density, shape.Lags}
	if err := setting.checkForward(); err != nil {
		return nil, err
	}
	steps, particles, lanes := model.Steps(), options.Particles, options.Lanes
	job := fmt.Sprintf("conditional SMC with %d particles over %d times", particles, steps)
	if err := resources.Holds(Bytes(model, particles, lanes), job); err != nil {
		return nil, err
	}
	size := particles * lanes
	f := &Forward[S]{
		Record: Record[S]{
			Particles: particles, Lanes: lanes, States: ssm.NewFrames[S](steps, shape.Width(), size),
			LogWeights: ssm.NewStates[float64](steps, size), Ancestors: ssm.NewStates[int](steps, size),
			Slots: kernel.Aligned[int](steps * lanes),
		},
		setting: setting, panel: shape.Restarts != nil, columns: shape.Columns, width: shape.Width(), transitions: transitions,
		mover: propagate.NewMover(shape, batch, size), failures: propagate.NewFailures(shape, batch, lanes),
		weights: resample.NewCoarse(particles, lanes), joined: resample.NewCoarse(particles, lanes), shown: resample.New(particles, lanes),
		joinedLogs: kernel.Aligned[float64](size), parents: make([]int, lanes),
	}
	f.outgrowsCache = Bytes(model, particles, lanes) > cacheBytes
	f.pinned, f.keepsParent = options.pinned(), options.Parent == Keep
	if lanes > 1 && f.pinned {
		f.undrawn = lanes
	}
	f.frames = make([]frame[S], steps)
	for t := range f.frames {
		f.frames[t] = frame[S]{f.States[t], f.LogWeights.Column(t), f.Ancestors.Column(t), row(f.Slots, t, lanes),
			t == 0 || shape.RestartsAt(t), t == steps-1 || shape.RestartsAt(t+1)}
		for lane := range lanes {
			f.frames[t].slots[lane], f.frames[t].ancestors[lane] = lane, lane
		}
	}
	f.player = f.newPlayer(builtinParent && (lanes > 1 || f.keepsParent))
	if !builtinParent {
		if err := spotCheck(options.Parent.Row, nil, particles, steps); err != nil {
			return nil, fmt.Errorf("the parent kernel is not reversible: %w", err)
		}
		f.rows = newRows(particles)
	}
	return f, nil
}

// Bytes returns about how much memory a Chain or a Forward needs.
func Bytes[S any](model ssm.Model[S], particles, lanes int) float64 {
	const weightAndIndex, frameHeader = 16, 136
	shape, size := model.Shape(), float64(particles)*float64(lanes)
	record := max(size, kernel.Width) * (propagate.Bytes[S](shape.Width()) + weightAndIndex)
	paths := float64(lanes) * (2*propagate.Bytes[S](shape.Columns) + weightAndIndex)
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
	for t := 0; t < len(f.frames); {
		if played := f.play(t, rng); played > 0 {
			if t += played; ctx.Err() != nil {
				return f.abandon(ctx.Err())
			}
			continue
		}
		if f.cancelled(ctx, t) {
			return f.abandon(ctx.Err())
		}
		if f.frames[t].first {
			f.begin(t, rng)
		} else if err := f.step(t, rng); err != nil {
			return f.abandon(fmt.Errorf("at time step %d, the parent kernel is not reversible: %w", t+1, err))
		}
		t++
	}
	return f.failures.First()
}

// step takes the particles from time t-1 to t.
func (f *Forward[S]) step(t int, rng *random.Stream) error {
	if err := f.resample(t, rng); err != nil {
		return err
	}
	f.mover.Inherit(f.frames[t-1].states, f.frames[t].ancestors)
	f.propagate(t, rng)
	return nil
}

// cancelled asks ctx at every step of a large pass, and at some steps of a small one, where asking would show in the time.
func (f *Forward[S]) cancelled(ctx context.Context, t int) bool {
	return (t&15 == 1 || f.Particles >= 64) && ctx.Err() != nil
}

// begin makes the first step of a series.
func (f *Forward[S]) begin(t int, rng *random.Stream) {
	if !f.pinned {
		f.weights.UniformSlots(f.frames[t].slots, rng)
	}
	f.mover.SetParents(ssm.States[S]{}, 0)
	f.propagate(t, rng)
	f.mover.SetParents(f.mover.Room, f.undrawn)
}

// abandon keeps backward passes off a Record that is partly the last pass's.
func (f *Forward[S]) abandon(err error) error {
	f.Reference = ssm.States[S]{}
	return err
}

func row[T any](table []T, t, lanes int) []T { return table[t*lanes:][:lanes] }

// resample chooses the reference's parent, then its slot and all other ancestors.
func (f *Forward[S]) resample(t int, rng *random.Stream) error {
	frame, parents := &f.frames[t], f.frames[t-1].slots
	if !f.keepsParent {
		if err := f.chooseParents(t, rng); err != nil {
			return err
		}
		parents = f.parents
	}
	if !f.pinned {
		f.weights.ResampleGiven(resample.Scheme(f.setting.Resampling), frame.ancestors, frame.slots, parents, rng)
		return nil
	}
	// The draws are independent and unsorted, so the reference's may be overwritten.
	drawn := frame.ancestors[f.undrawn:]
	f.weights.Invert(resample.Multinomial, drawn, f.weights.Uniforms(len(drawn), rng))
	if f.undrawn == 0 || !f.keepsParent {
		kernel.Copy(f.tape, frame.ancestors, parents)
	}
	return nil
}

// chooseParents draws again the parent of the reference's state at time t.
func (f *Forward[S]) chooseParents(t int, rng *random.Stream) error {
	f.join(t, &f.Reference, f.joinedLogs, f.joined)
	if move, builtin := f.setting.Parent.(Move); builtin {
		move.apply(f.tape, f.joined, f.parents, f.frames[t-1].slots, rng)
		return nil
	}
	return f.rows.move(f.setting.Parent.Row, f.joined, f.parents, f.frames[t-1].slots, rng)
}

// propagate moves the particles, puts the reference among them, and weighs all.
func (f *Forward[S]) propagate(t int, rng *random.Stream) {
	frame := &f.frames[t]
	f.mover.Move(t, frame.states.Slice(f.undrawn, len(frame.logWeights)), rng)
	f.placeReferences(frame, t)
	f.mover.Weigh(t, frame.states, frame.logWeights)
	if f.weights.Set(frame.logWeights); f.tape.If(f.weights.AnyBroken()) {
		f.tape.Pause(t, f.noteFailures)
		f.tape.EndIf()
	}
}

func (f *Forward[S]) placeReferences(frame *frame[S], t int) {
	for c := range f.columns {
		column, references := frame.states.Column(c), row(f.Reference.Column(c), t, len(frame.slots))
		if f.undrawn > 0 {
			kernel.Copy(f.tape, column, references)
		} else {
			kernel.Scatter(f.tape, column, references, frame.slots)
		}
	}
}

func (f *Forward[S]) noteFailures(t int) {
	logs := f.frames[t].logWeights
	for lane := range f.Lanes {
		if f.weights.Broken(lane) {
			particle, cause := propagate.Diagnose(logs, nil, lane, f.Lanes)
			f.failures.Note(t, lane, cause, f.States[max(t-1, 0)], f.Ancestors.Column(t)[particle], f.States[t], particle)
			propagate.Level(logs, lane, f.Lanes)
		}
	}
	f.weights.Set(logs)
}
