package ssm

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/random"
)

// OneByOne is a Model written for one particle at a time, with a state of any
// type. Its functions may be called from several goroutines at once.
type OneByOne[S any] struct {
	// Times is the number of times.
	Times int
	// First draws the state at time 0, and Next the one at time t.
	First func(rng *random.Stream) S
	Next  func(t int, previous S, rng *random.Stream) S
	// LogPotential returns log g_t, usually the log density of observation t.
	LogPotential func(t int, state S) float64

	// LogPairPotential, if set, is a further factor of g_t from time 1 on,
	// which may read the previous state.
	LogPairPotential func(t int, previous, state S) float64
	// LogTransition, if set, is the log density of Next. Backward sampling needs it.
	LogTransition func(t int, previous, state S) float64
	// Clone is needed if S holds slices, maps or pointers. Next is then given
	// a copy of the previous state, which it may change and return.
	Clone func(S) S
	// Variables are what summaries show of a state. A state that is a plain
	// number needs none, and is called x.
	Variables []Variable[S]
}

// A Variable is a named number that describes a state.
type Variable[S any] struct {
	Name string
	Of   func(S) float64
}

// Steps implements Model.
func (m OneByOne[S]) Steps() int { return m.Times }

// Shape implements Model: the one column holds the states.
func (m OneByOne[S]) Shape() Shape {
	return Shape{Columns: 1, PairPotential: m.LogPairPotential != nil}
}

// Batch implements Model.
func (m OneByOne[S]) Batch(lanes int) Batch[S] {
	batch := &loops[S]{OneByOne: m, laneMask: lanes - 1}
	if m.LogTransition != nil {
		return joiningLoops[S]{batch}
	}
	return batch
}

// Validate implements Validator.
func (m OneByOne[S]) Validate() error {
	if m.First == nil || m.Next == nil || m.LogPotential == nil {
		return errors.New("a OneByOne model needs First, Next and LogPotential")
	}
	if state := reflect.TypeFor[S](); m.Clone == nil && sharesMemory(state) {
		return fmt.Errorf("the children of a state of type %v would share its memory: give the model a Clone function", state)
	}
	return nil
}

func sharesMemory(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice, reflect.Map, reflect.Pointer, reflect.UnsafePointer, reflect.Interface, reflect.Chan, reflect.Func:
		return true
	case reflect.Array:
		return sharesMemory(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if sharesMemory(field.Type) {
				return true
			}
		}
	}
	return false
}

// loops runs a OneByOne over many particles.
type loops[S any] struct {
	OneByOne[S]
	laneMask int
	measured [][]float64
}

func (b *loops[S]) Move(step *Step[S], rng *random.Stream) {
	states := step.States.Column(0)
	if step.Time == 0 {
		for k := range states {
			states[k] = b.First(rng.Lane(k & b.laneMask))
		}
		return
	}
	for k, parent := range step.Parents.Column(0) {
		if b.Clone != nil {
			parent = b.Clone(parent)
		}
		states[k] = b.Next(step.Time, parent, rng.Lane(k&b.laneMask))
	}
}

func (b *loops[S]) Weigh(step *Step[S], logPotentials []float64) {
	states := step.States.Column(0)
	for k, state := range states {
		logPotentials[k] = b.LogPotential(step.Time, state)
	}
	if b.LogPairPotential != nil && step.Time > 0 {
		for k, parent := range step.Parents.Column(0) {
			logPotentials[k] += b.LogPairPotential(step.Time, parent, states[k])
		}
	}
}

func (b *loops[S]) Names() []string {
	var names []string
	for _, variable := range b.variables() {
		names = append(names, variable.Name)
	}
	return names
}

func (b *loops[S]) variables() []Variable[S] {
	if b.Variables == nil {
		for _, number := range []any{func(x float64) float64 { return x }, func(x int) float64 { return float64(x) }} {
			if of, ok := number.(func(S) float64); ok {
				b.Variables = []Variable[S]{{"x", of}}
			}
		}
	}
	return b.Variables
}

func (b *loops[S]) Measure(_ int, states, _ States[S], _ []int) [][]float64 {
	return b.MeasurePath(states)
}

func (b *loops[S]) MeasurePath(path States[S]) [][]float64 {
	variables := b.variables()
	if b.measured == nil {
		b.measured = make([][]float64, len(variables))
	}
	for v, variable := range variables {
		if cap(b.measured[v]) < path.Len() {
			b.measured[v] = kernel.Aligned[float64](path.Len())
		}
		b.measured[v] = b.measured[v][:path.Len()]
		for k, state := range path.Column(0) {
			b.measured[v][k] = variable.Of(state)
		}
	}
	return b.measured
}

type joiningLoops[S any] struct{ *loops[S] }

func (b joiningLoops[S]) Join(t int, previous, path States[S], logWeights, out []float64) {
	row := path.Column(0)[t*(b.laneMask+1):]
	for k, parent := range previous.Column(0) {
		state := row[k&b.laneMask]
		out[k] = logWeights[k] + b.LogTransition(t, parent, state)
		if b.LogPairPotential != nil {
			out[k] += b.LogPairPotential(t, parent, state)
		}
	}
}
