package smc

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/mote/mote/internal/sys/sealed"
	"github.com/mote/mote/ssm"
)

func savedKind() sealed.Kind { return sealed.Kind{Name: "mote filter", Version: 1} }

// settings are what a filter must share with the one that it continues.
type settings struct {
	Particles, Lanes, Columns int
	Resampling                Resampling
	Threshold                 float64
	Keep                      Memory
}

func (f *Filter[S]) settings() settings {
	o := f.options
	return settings{o.Particles, o.Lanes, f.shape.Width(), o.Resampling, o.Trigger.Fraction(), o.Keep}
}

type savedFilter[S any] struct {
	Settings         settings
	Time             int
	Random           []byte
	States, Previous [][]S
	LogWeights       []float64
	Ancestors        []int
	Chains           []savedChain
	Tree             savedTree[S]
}

type savedChain struct {
	Report                Report
	LogSum, LogLikelihood float64
}

type savedTree[S any] struct {
	Parents     []int
	Columns     [][]S
	Generations []generation
	PruneAt     int
}

// MarshalBinary saves all that later steps need of the filter, though not of its
// model. States are encoded by package gob.
func (f *Filter[S]) MarshalBinary() ([]byte, error) {
	random, err := f.rng.MarshalBinary()
	if err := cmp.Or(err, sealed.Check(reflect.TypeFor[S]()), f.failures.First()); err != nil {
		return nil, fmt.Errorf("cannot save the filter: %w", err)
	}
	saved := savedFilter[S]{Settings: f.settings(), Time: f.time, Random: random, LogWeights: f.logWeights, Ancestors: f.ancestors}
	for _, c := range f.chains {
		saved.Chains = append(saved.Chains, savedChain{c.Report, c.logSum, c.logLikelihood})
	}
	if f.time > 0 {
		saved.States = f.columns(f.states)
	}
	if f.time > 1 {
		saved.Previous = f.columns(f.previous)
	}
	if t := f.tree; t != nil {
		saved.Tree = savedTree[S]{t.parents, t.columns, t.generations, t.pruneAt}
	}
	return sealed.Encode(savedKind(), saved)
}

func (f *Filter[S]) columns(states ssm.States[S]) (columns [][]S) {
	for c := range f.shape.Width() {
		columns = append(columns, states.Column(c))
	}
	return columns
}

// UnmarshalBinary makes the filter continue, bit for bit, as the saved one would
// have. It must have the same model and options, but for Seed and Threads, and
// its model may have more times. After an error it is as it was.
func (f *Filter[S]) UnmarshalBinary(data []byte) error {
	saved, err := sealed.Decode[savedFilter[S]](savedKind(), data)
	kept := f.shape.Width()
	if f.shape.Derived && saved.Settings.Columns >= f.shape.Columns {
		kept, saved.Settings.Columns = f.shape.Columns, f.shape.Width()
	}
	switch {
	case err != nil:
		return err
	case saved.Settings != f.settings():
		return fmt.Errorf("the filter was saved with %+v, and this one has %+v", saved.Settings, f.settings())
	case saved.Time > f.steps:
		return fmt.Errorf("the filter was saved after %d steps, and this model has %d", saved.Time, f.steps)
	}
	if err := f.rng.UnmarshalBinary(saved.Random); err != nil {
		return err
	}
	f.failures.Clear()
	for lane, c := range saved.Chains {
		f.chains[lane] = chain{Report: c.Report, logSum: c.LogSum, logLikelihood: c.LogLikelihood}
	}
	for c, column := range saved.States[:min(kept, len(saved.States))] {
		copy(f.states.Column(c), column)
	}
	for c, column := range saved.Previous[:min(kept, len(saved.Previous))] {
		copy(f.previous.Column(c), column)
	}
	copy(f.logWeights, saved.LogWeights)
	copy(f.ancestors, saved.Ancestors)
	f.time, f.inherits = saved.Time, f.Ancestors() != nil
	f.lacksCache = saved.Time > 0 && kept < f.shape.Width()
	f.setWeights(f.logWeights)
	if t := f.tree; t != nil {
		t.parents, t.columns, t.generations, t.pruneAt = saved.Tree.Parents, saved.Tree.Columns, saved.Tree.Generations, saved.Tree.PruneAt
	}
	return nil
}

// refillCache weighs the restored particles for the sake of their derived columns. It
// waits for the first step, as the model's parameters may be set after the restoring.
func (f *Filter[S]) refillCache() {
	for from := 0; from < f.states.Len(); from += f.block {
		to := min(from+f.block, f.states.Len())
		states := f.states.Slice(from, to)
		f.mover.SetParents(states, 0) // only the potentials read them, and those are dropped
		f.mover.Weigh(f.time-1, states, f.carried[from:to])
	}
	f.lacksCache = false
}
