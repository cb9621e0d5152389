package csmc

import (
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// A player runs the steps of a pass from a kernel.Tape, where the model and the options allow: the same
// calls on the same draws, without the Go code between them. The tape's step t lies between times t-1 and t.
type player struct {
	// batch is nil if no step can be played, and otherwise all from the step from on can.
	batch propagate.Steady
	from  int
	// stretch is the most steps to play at once, whose draws stay in the cache.
	stretch int
	tape    *kernel.Tape
}

// newPlayer is told whether the pass's own choices can be recorded.
func (f *Forward[S]) newPlayer(recordable bool) player {
	batch, steady := f.mover.Batch.(propagate.Steady)
	if !steady || !recordable || f.panel || len(f.frames) <= kernel.Width {
		return player{}
	}
	size := f.Particles * f.Lanes
	from, steady := batch.SteadyFrom(size)
	slotsInKernels := f.pinned || f.setting.Resampling != smc.Multinomial
	if !steady || !slotsInKernels || !f.weights.Recordable(resample.Scheme(f.setting.Resampling)) {
		return player{}
	}
	if from = max(from, 1); f.outgrowsCache {
		from = max(from, 1+prefetched)
	}
	const cachedDraws = 1024
	return player{batch: batch, from: from, stretch: max(cachedDraws/size, 4)}
}

// plays reports whether step t can be played on paths whose columns lie as NewPath lays them.
func (p *player) plays(t int, paths bool) bool { return p.batch != nil && t >= p.from && paths }

func compact[S any](path ssm.States[S]) bool {
	_, stride := path.Raw()
	return stride == kernel.Padded(path.Len())
}

// play takes the particles to time t and some way beyond, and returns the number of steps, which may be none.
func (f *Forward[S]) play(t int, rng *random.Stream) int {
	p := &f.player
	if !p.plays(t, compact(f.Reference)) {
		return 0
	}
	_, to := p.batch.Window(t)
	if p.tape == nil {
		p.tape = f.record(p.batch, t, 1, func() { _ = f.step(t, nil) }) // only a user's kernel fails
	}
	steps := min(p.stretch, to-t, len(f.frames)-t)
	p.tape.Play(t, steps, rng)
	return steps
}

// play draws the states at time t and some way before, and returns the number of steps, which may be none.
func (b *Backward[S]) play(t int, rng *random.Stream) int {
	f, p, step := b.forward, &b.player, t+1
	if !p.plays(step, compact(f.Reference) && compact(b.out)) || f.frames[t].last {
		return 0
	}
	from, _ := p.batch.Window(step)
	if p.tape == nil {
		p.tape = f.record(p.batch, step, -1, func() {
			followRows(f.tape, f.Lanes, b.Slots)
			f.followPath(&b.out)
			_ = b.step(t, nil) // only a user's rule fails
		})
	}
	steps := min(p.stretch, step+1-max(from, p.from))
	p.tape.Play(step, steps, rng)
	return steps
}

// record returns the tape of a step, which may read and write the Record at any time near its own.
func (f *Forward[S]) record(batch propagate.Steady, step, direction int, run func()) *kernel.Tape {
	use := func(tape *kernel.Tape) {
		f.tape, f.mover.Tape = tape, tape
		f.weights.Record(tape)
		f.joined.Record(tape)
		batch.Record(tape)
	}
	defer use(nil)
	return kernel.Record(step, direction, func(tape *kernel.Tape) {
		use(tape)
		size := kernel.Padded(f.Particles * f.Lanes)
		followRows(tape, size*max(f.width, 1), whole(f.States[0]))
		followRows(tape, size, whole(f.LogWeights))
		followRows(tape, size, whole(f.Ancestors))
		followRows(tape, f.Lanes, f.Slots)
		f.followPath(&f.Reference)
		run()
	})
}

// whole returns the memory of a table, or of all the frames from one on.
func whole[T any](table ssm.States[T]) []T {
	first, _ := table.Raw()
	return first[:cap(first)]
}

func followRows[T any](tape *kernel.Tape, width int, table []T) {
	kernel.Follow(tape, width, func(t int) ([]T, int) { return table, t })
}

// followPath follows whichever path a pass is given.
func (f *Forward[S]) followPath(path *ssm.States[S]) {
	kernel.Follow(f.tape, f.Lanes, func(t int) ([]S, int) { return whole(*path)[:f.columns*kernel.Padded(path.Len())], t })
}
