// Package propagate is the step that filters and conditional SMC share: gather
// the parents, move, weigh, and deal with weights that cannot be used.
package propagate

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// MaxParticles is the most particles that one chain may have.
const MaxParticles = 100_000_000

// Check refuses a model or a layout that cannot be run.
func Check[S any](model ssm.Model[S], particles, lanes int) error {
	if validator, ok := model.(ssm.Validator); ok {
		if err := validator.Validate(); err != nil {
			return err
		}
	}
	shape := model.Shape()
	for _, column := range shape.Inherited {
		if column < 0 || column >= shape.Width() {
			return fmt.Errorf("the model inherits column %d, but has %d", column, shape.Width())
		}
	}
	switch {
	case shape.Noiseless != nil && particles > 1: // one particle asks about the model alone
		return shape.Noiseless
	case model.Steps() < 1:
		return errors.New("the model has no time steps")
	case shape.Columns < 0 || shape.Cached < 0:
		return errors.New("the model has a negative number of columns")
	case particles < 1 || particles > MaxParticles:
		return fmt.Errorf("the number of particles is %d; it must be from 1 to %d", particles, MaxParticles)
	case lanes != 1 && lanes != kernel.Width && lanes != 2*kernel.Width:
		return fmt.Errorf("the number of lanes is %d; it must be 1, 8 or 16", lanes)
	}
	return nil
}

// Bytes returns the size of that many columns of one particle.
func Bytes[S any](columns int) float64 { return float64(columns) * float64(unsafe.Sizeof(*new(S))) }

// A Gather sets out[k] = values[indices[k]], and may write out's padding.
type Gather[S any] func(tape *kernel.Tape, out, values []S, indices []int)

// NewGather returns the fastest Gather.
func NewGather[S any]() Gather[S] {
	if vector, ok := any(Gather[float64](kernel.Gather[float64])).(Gather[S]); ok {
		return vector
	}
	return kernel.Pick[S]
}

// A Steady batch makes the same kernel calls at every time from some time on, so that a kernel.Tape can play them.
type Steady interface {
	// SteadyFrom returns that time, if Move, Weigh and Join of up to size particles can be recorded.
	SteadyFrom(size int) (time int, ok bool)
	// Record makes those methods record on a tape whose steps are times, until it is given nil.
	Record(tape *kernel.Tape)
	// Window readies the batch for a time, and returns the times for which it is then ready.
	Window(time int) (from, to int)
}

// A Mover takes some of a population through one time step. Its parents stay
// from step to step until they are set again, which spares a sweep the work.
type Mover[S any] struct {
	Batch ssm.Batch[S]
	// Tape, if set, records Inherit.
	Tape *kernel.Tape
	// Room holds what Inherit gathers.
	Room          ssm.States[S]
	inherited     []inherited[S]
	gather        Gather[S]
	weighsParents bool
	// What the batch is shown to move and to weigh.
	moving, weighing ssm.Step[S]
}

type inherited[S any] struct {
	column int
	room   []S
}

// NewMover returns a Mover for up to size particles at a time.
func NewMover[S any](shape ssm.Shape, batch ssm.Batch[S], size int) *Mover[S] {
	m := &Mover[S]{
		Batch: batch, Room: ssm.NewStates[S](shape.Width(), size),
		gather: NewGather[S](), weighsParents: shape.PairPotential || shape.Lags,
	}
	for _, column := range shape.InheritedColumns() {
		m.inherited = append(m.inherited, inherited[S]{column, m.Room.Column(column)})
	}
	return m
}

// Inherit gathers the ancestors' inherited columns into the start of Room.
func (m *Mover[S]) Inherit(previous ssm.States[S], ancestors []int) {
	for k := range m.inherited {
		m.gather(m.Tape, m.inherited[k].room, previous.Column(m.inherited[k].column), ancestors)
	}
}

// SetParents gives the parents of the states that will be weighed. The first
// unmoved of them will not be moved.
func (m *Mover[S]) SetParents(parents ssm.States[S], unmoved int) {
	m.moving.Parents = parents.From(unmoved)
	if m.weighsParents {
		m.weighing.Parents = parents
	}
}

// Move draws states from their parents.
func (m *Mover[S]) Move(t int, states ssm.States[S], rng *random.Stream) {
	m.moving.Time, m.moving.States = t, states
	m.Batch.Move(&m.moving, rng)
}

// Weigh writes the states' log potentials.
func (m *Mover[S]) Weigh(t int, states ssm.States[S], logPotentials []float64) {
	m.weighing.Time, m.weighing.States = t, states
	m.Batch.Weigh(&m.weighing, logPotentials)
}
