package ssm

import (
	"errors"
	"fmt"
	"reflect"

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
	// LogFirst, if set, is the log density of First. With LogTransition it lets
	// particle Gibbs estimate parameters.
	LogFirst func(state S) float64
	// Proposal, if set, draws the states in place of First and Next, and the
	// weights make up for it. It needs LogFirst and LogTransition.
	Proposal *Proposal[S]
	// LogLookAhead, if set, makes filters auxiliary: see [LookAheader].
	LogLookAhead func(t int, previous S) float64
	// Observed describes the data, for predictive checks and forecasts.
	Observed []Observed[S]
	// Clone is needed if S holds slices, maps or pointers. Next is then given
	// a copy of the previous state, which it may change and return.
	Clone func(S) S
	// Variables are what summaries show of a state. A state that is a plain
	// number needs none, and is called x.
	Variables []Variable[S]
}

// A Proposal guides the particles, usually by their own time's observation. It
// must be able to reach every state that has positive density and potential.
type Proposal[S any] struct {
	First    func(rng *random.Stream) S
	LogFirst func(state S) float64
	Next     func(t int, previous S, rng *random.Stream) S
	LogNext  func(t int, previous, state S) float64
}

// An Observed is one column of data.
type Observed[S any] struct {
	Name string
	// Value returns the observation at time t, or NaN if there is none.
	Value func(t int) float64
	// Draw draws one given the state.
	Draw func(t int, state S, rng *random.Stream) float64
}

// A Variable is a named number that describes a state.
type Variable[S any] struct {
	Name string
	Of   func(S) float64
}

// Shown returns the Variables or, for a plain number that has none, x.
func (m OneByOne[S]) Shown() []Variable[S] {
	for _, number := range []any{func(x float64) float64 { return x }, func(x int) float64 { return float64(x) }} {
		if of, ok := number.(func(S) float64); ok && m.Variables == nil {
			return []Variable[S]{{"x", of}}
		}
	}
	return m.Variables
}

// Steps implements Model.
func (m OneByOne[S]) Steps() int { return m.Times }

// Shape implements Model: the one column holds the states.
func (m OneByOne[S]) Shape() Shape {
	return Shape{Columns: 1, PairPotential: m.LogPairPotential != nil || m.Proposal != nil}
}

// Batch implements Model.
func (m OneByOne[S]) Batch(lanes int) Batch[S] { return newLoops(m, lanes, nil) }

// Validate implements Validator.
func (m OneByOne[S]) Validate() error {
	if m.First == nil || m.Next == nil || m.LogPotential == nil {
		return errors.New("a OneByOne model needs First, Next and LogPotential")
	}
	q, hasDensity := m.Proposal, m.LogFirst != nil && m.LogTransition != nil
	if q != nil && (q.First == nil || q.LogFirst == nil || q.Next == nil || q.LogNext == nil || !hasDensity) {
		return errors.New("a Proposal needs all four of its functions, and the model's LogFirst and LogTransition")
	}
	for _, column := range m.Observed {
		if column.Value == nil || column.Draw == nil {
			return fmt.Errorf("the observed column %q needs Value and Draw", column.Name)
		}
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
