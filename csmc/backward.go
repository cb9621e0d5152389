package csmc

import (
	"context"
	"fmt"

	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A Backward draws a new path from the Record of a forward pass. Several can
// share one Forward, on one goroutine.
type Backward[S any] struct {
	// Slots holds the positions of the last path drawn: a row for each time.
	Slots []int

	forward *Forward[S]
	origin  Origin
	gather  propagate.Gather[S]
	// builtin is the definition of a built-in rule; else custom is the rule.
	builtin Definition
	custom  Rule
	rows    *rows
	// The backward weights for the reference's next state, P; those for the
	// output's, Q, are the forward pass's joined weights.
	referenceLogs    []float64
	referenceWeights *resample.Weights
	ancestors        []int
	// uniforms has room for those of one step.
	uniforms []float64
	// out is the path being drawn.
	out    ssm.States[S]
	player player
}

// NewBackward returns a backward pass, or an error that wraps ErrBiased or
// ErrNoDensity if it cannot follow this forward pass. A zero origin chooses one.
func (f *Forward[S]) NewBackward(rule Rule, origin Origin) (*Backward[S], error) {
	if origin == 0 {
		origin = f.setting.defaultOrigin(rule)
	}
	if err := f.setting.checkBackward(rule, origin); err != nil {
		return nil, err
	}
	if _, builtin := rule.(Builtin); !builtin {
		if err := spotCheck(rule.Final, rule, f.Particles, len(f.frames)); err != nil {
			return nil, fmt.Errorf("the rule is not admissible: %w", err)
		}
	}
	return f.newBackward(rule, origin), nil
}

func (f *Forward[S]) newBackward(rule Rule, origin Origin) *Backward[S] {
	b := &Backward[S]{
		Slots: kernel.Aligned[int](len(f.Slots)), forward: f, origin: origin, gather: propagate.NewGather[S](),
		referenceLogs: kernel.Aligned[float64](f.Particles * f.Lanes), referenceWeights: resample.NewCoarse(f.Particles, f.Lanes),
		ancestors: make([]int, f.Lanes),
	}
	if f.Lanes == 1 { // a row of the path is then no whole vector
		b.gather = kernel.Pick[S]
	}
	if builtin, ok := rule.(Builtin); ok {
		b.builtin, b.player = builtin.Definition(), f.newPlayer(true)
		switch together := b.builtin.Together; {
		case together == Sample:
			b.uniforms = make([]float64, f.Lanes)
		case together != Keep || origin != FromAncestor: // else it only traces ancestors
			b.uniforms = make([]float64, 3*f.Lanes)
		}
	} else {
		b.custom, b.rows = rule, newRows(f.Particles)
	}
	return b
}

// Run draws a path into out, which must not be the reference. A chain that has
// failed keeps its reference, and the first such *ssm.Failure is returned.
func (b *Backward[S]) Run(out ssm.States[S], rng *random.Stream) error {
	return b.run(context.Background(), out, rng)
}

func (b *Backward[S]) run(ctx context.Context, out ssm.States[S], rng *random.Stream) error {
	f := b.forward
	if out.Len() != len(b.Slots) || f.Reference.Len() == 0 || rng.Lanes() != f.Lanes {
		return fmt.Errorf("the pass needs a finished forward pass, a path of %d elements and a stream of %d lanes", len(b.Slots), f.Lanes)
	}
	if f.columns > 0 && &out.Column(0)[0] == &f.Reference.Column(0)[0] {
		return fmt.Errorf("the output would overwrite the reference: %w", ErrBiased)
	}
	b.out = out
	for t := len(f.frames) - 1; t >= 0; {
		if played := b.play(t, rng); played > 0 {
			if t -= played; ctx.Err() != nil {
				return ctx.Err()
			}
			continue
		}
		if f.cancelled(ctx, t) {
			return ctx.Err()
		}
		if err := b.step(t, rng); err != nil {
			return fmt.Errorf("at time step %d, the rule is not admissible: %w", t+1, err)
		}
		t--
	}
	if f.failures.Count() > 0 {
		b.restoreFailed(out)
	}
	return f.failures.First()
}

// step draws the path's states at time t.
func (b *Backward[S]) step(t int, rng *random.Stream) error {
	f := b.forward
	frame, chosen := &f.frames[t], row(b.Slots, t, f.Lanes)
	if f.outgrowsCache && t >= prefetched {
		f.prefetch(t - prefetched)
	}
	if frame.last && f.panel {
		f.weights.Set(frame.logWeights)
	}
	switch {
	case b.custom != nil:
		if err := b.customStep(t, rng); err != nil {
			return err
		}
	case frame.last:
		b.builtin.Last.apply(nil, f.weights, chosen, frame.slots, rng)
	default:
		b.builtinStep(t, rng)
	}
	for c := range f.columns {
		b.gather(f.tape, row(b.out.Column(c), t, f.Lanes), frame.states.Column(c), chosen)
	}
	return nil
}

// The CPU does not foresee short rising runs at falling addresses. So if the
// Record is larger than cacheBytes, a backward pass asks for its frames some steps ahead.
const cacheBytes, prefetched = 2 << 20, 2

func (f *Forward[S]) prefetch(t int) {
	frame := &f.frames[t]
	kernel.Prefetch(f.tape, frame.logWeights)
	for c := range f.width {
		kernel.Prefetch(f.tape, frame.states.Column(c))
	}
}

// builtinStep draws the slots at time t under a built-in rule.
func (b *Backward[S]) builtinStep(t int, rng *random.Stream) {
	f, u := b.forward, b.uniforms
	if len(u) > 0 {
		f.join(t+1, &b.out, f.joinedLogs, f.joined)
		// Uniforms are taken whether needed or not, so that no chain's stream depends on its neighbours.
		u = f.joined.Uniforms(len(u), rng)
	}
	if f.Lanes == 1 && f.tape != nil { // one chain's choice is not made by kernels
		kernel.Copy(f.tape, b.uniforms, u)
		f.tape.Pause(t+1, func(step int) { b.choose(step-1, b.uniforms) })
		return
	}
	b.choose(t, u)
}

// choose takes all chains at once. Under a rule that minds where it starts, chains whose pair
// is together start at from; the others start at a draw from Q; and then some make a forced move.
func (b *Backward[S]) choose(t int, u []float64) {
	f, rule := b.forward, &b.builtin
	q, chosen := f.joined, row(b.Slots, t, f.Lanes)
	if rule.Together == Sample {
		q.Draw(chosen, u)
		return
	}
	from, reference, output := f.frames[t].slots, f.frames[t+1].slots, row(b.Slots, t+1, len(chosen))
	if b.origin == FromAncestor {
		kernel.Pick(f.tape, b.ancestors, f.frames[t+1].ancestors, output)
		from, reference = b.ancestors, output
	}
	kernel.Copy(f.tape, chosen, from)
	if len(u) == 0 {
		return
	}
	stayed, drewSame := q.DrawUnless(chosen, u, reference, output)
	if rule.Together == Keep || !f.tape.If(stayed) {
		return
	}
	if rule.Coupled {
		// Every chain still on the reference's slot moves on: for the weights Q
		// where its pair is together, and P*Q where it is apart.
		if f.tape.If(drewSame) {
			b.multiplyByReference(t, reference, output)
			f.tape.EndIf()
		}
		reference, output = chosen, from
	}
	q.ForceWhere(chosen, from, u[f.Lanes:], reference, output)
	f.tape.EndIf()
}

// multiplyByReference turns the joined weights Q into P*Q, where the pair is apart.
// P and Q can be disjoint only in a chain that has moved, whose weights go unused.
func (b *Backward[S]) multiplyByReference(t int, reference, output []int) {
	f := b.forward
	f.transitions.Join(t+1, f.frames[t].states, f.Reference, f.frames[t].logWeights, b.referenceLogs)
	f.joined.MultiplyUnless(f.joinedLogs, b.referenceLogs, reference, output)
	f.setJoined(t+1, &f.Reference, f.joinedLogs, f.joined)
}

func (b *Backward[S]) restoreFailed(out ssm.States[S]) {
	f := b.forward
	for lane := range f.Lanes {
		for k := lane; f.failures.Cause(lane) != nil && k < len(b.Slots); k += f.Lanes {
			b.Slots[k] = f.Slots[k]
			out.Copy(k, f.Reference, k, f.columns)
		}
	}
}
