// Package ssm is mote's one model interface: filters, conditional SMC and the
// samplers built on them all run a [Model].
//
// A model is an initial law m_0, transitions m_t(x, x') and potentials
// g_t(x, x') >= 0. Its target is the law of whole paths in proportion to the
// product of all of them. Times count from 0 in Go and from 1 in messages.
//
// Write a model one particle at a time with [OneByOne], or many at a time with
// [Model] and [Batch].
package ssm

import (
	"slices"

	"github.com/mote/mote/random"
)

// A Model is a sequence of targets whose states are rows of values of type S.
// It is shared between goroutines; each of them asks for a Batch of its own.
type Model[S any] interface {
	// Steps returns the number of times.
	Steps() int
	Shape() Shape
	// Batch returns a worker for that many independent chains: 1, 8 or 16.
	// Element k of every column that it is given belongs to chain k % lanes.
	Batch(lanes int) Batch[S]
}

// Shape tells the engine how to store a model's particles.
type Shape struct {
	// Columns is the number of values that make up one state.
	Columns int
	// Cached is the number of further columns, after those, that Weigh fills
	// with what the next time needs of each particle, such as its transition
	// mean. They are not part of a path.
	Cached int
	// Derived says that the cached columns are functions of the time and the
	// particle's own state. A restored filter then has Weigh fill them again, so
	// they may differ from those that it was saved with.
	Derived bool
	// Inherited lists the columns that children read from their parents.
	// Nil means all of them.
	Inherited []int
	// PairPotential says that Weigh reads the parents. Without it Weigh is
	// not shown them, as conditional SMC would be biased if it looked.
	PairPotential bool
	// Lags says that the model looks back more than one time, through cached
	// columns that Weigh hands down from the parents. Join must then hold every
	// later term that reads them, and only the rules that stay exact will run.
	Lags bool
	// Earlier lists, for each state, the cached columns that hold its values one
	// time before, two times before, and so on. Forecasts start from them too.
	Earlier [][]int
	// Together asks a filter to show Move and Weigh all particles in one call, for
	// a sampler that adapts its moves or its next target to them.
	Together bool
	// Restarts lists, in order, the later times at which a new series of a panel
	// begins. Nothing from then on may read what came before. Filters resample
	// there, and conditional SMC sweeps each series by itself.
	Restarts []int
	// Noiseless, if set, says which observation has no density given the states.
	// Particles cannot be weighed by it, so only an exact filter runs the model.
	Noiseless error
}

// RestartsAt reports whether t is one of the Restarts.
func (s Shape) RestartsAt(t int) bool {
	_, found := slices.BinarySearch(s.Restarts, t)
	return found
}

// InheritedColumns returns the columns that Inherited stands for, in order.
func (s Shape) InheritedColumns() (columns []int) {
	for column := range s.Width() {
		if s.Inherited == nil || slices.Contains(s.Inherited, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

// Reach returns the number of last times whose states decide the future.
func (s Shape) Reach() int {
	reach := 1
	for _, columns := range s.Earlier {
		reach = max(reach, 1+len(columns))
	}
	return reach
}

// Width returns the number of columns of a particle.
func (s Shape) Width() int { return s.Columns + s.Cached }

// A Batch moves and weighs many particles at once, each on its own.
type Batch[S any] interface {
	// Move draws step.States from m_t, given step.Parents.
	Move(step *Step[S], rng *random.Stream)
	// Weigh writes log g_t for each particle, and fills the cached columns.
	// -Inf is a weight of zero; NaN and +Inf fail that particle's chain.
	// Between Move and Weigh conditional SMC replaces one state per chain,
	// so Weigh must not rely on anything that Move left behind.
	Weigh(step *Step[S], logPotentials []float64)
}

// A Step is some or all of the particles of one time, beside their parents.
type Step[S any] struct {
	Time int
	// Parents holds, at k, the inherited columns of the parent of state k.
	// It is empty at time 0, and must not be changed.
	Parents States[S]
	States  States[S]
}

// A TransitionDensity is a Batch with a transition density, which backward sampling and
// ancestor sampling need.
type TransitionDensity[S any] interface {
	// Join weighs each particle of time t-1 as the parent of a path's state
	// x' at time t, which is row t of path:
	//
	//	out[k] = logWeights[k] + log m_t(previous[k], x') + log g_t(previous[k], x')
	//
	// Terms that are the same for all of a chain's particles may be left out.
	Join(t int, previous, path States[S], logWeights, out []float64)
}

// Joiner is another name for TransitionDensity.
type Joiner[S any] = TransitionDensity[S]

// An Explainer is a Batch that can say why a particle's weight is zero or not
// a number. It is asked only after a chain has failed.
type Explainer[S any] interface {
	// Explain is given the state columns of one particle, and all columns of its
	// parent, which is nil at time 0. It returns nil if it finds nothing wrong.
	Explain(t, lane int, parent, state []S) error
}

// A Validator is a Model that can be ill-formed. Samplers refuse it unless
// Validate returns nil.
type Validator interface{ Validate() error }

// WithBatch returns model with one fixed worker, so that several samplers on
// one goroutine can share a Batch and whatever has been set on it.
func WithBatch[S any](model Model[S], batch Batch[S]) Model[S] { return fixedBatch[S]{model, batch} }

// HasOneBatch says whether a model comes from WithBatch, and so serves one goroutine.
func HasOneBatch[S any](model Model[S]) bool {
	_, fixed := model.(fixedBatch[S])
	return fixed
}

type fixedBatch[S any] struct {
	Model[S]
	batch Batch[S]
}

func (m fixedBatch[S]) Batch(int) Batch[S] { return m.batch }

func (m fixedBatch[S]) Validate() error {
	if validator, ok := m.Model.(Validator); ok {
		return validator.Validate()
	}
	return nil
}
