package smc

import (
	"github.com/mote/mote/ssm"
)

// A Part is some of a single chain's particles after a step, as summaries see them.
type Part struct {
	// Index is below Filter.Parts, and Thread below Filter.Threads.
	Index, Thread int
	// Values has a column for each of Filter.Names.
	Values [][]float64
	// Weights are on a scale of their own, on which they add up to Sum. That is
	// Share of the whole population's weight.
	Weights    []float64
	Sum, Share float64
}

// Parts returns the number of parts, which depends on the particles alone.
func (f *Filter[S]) Parts() int {
	if f.spread == nil {
		return 1
	}
	return f.spread.parts.Count()
}

// Threads returns the number of goroutines that share the work.
func (f *Filter[S]) Threads() int {
	if f.spread == nil {
		return 1
	}
	return len(f.spread.workers)
}

func (f *Filter[S]) workerAt(k int) *worker[S] {
	if f.spread == nil {
		return &f.worker
	}
	return &f.spread.workers[k]
}

// Names returns what ssm.MeasurerOf shows of the states. Until it has been
// called, a Part has no Values.
func (f *Filter[S]) Names() (names []string, err error) {
	for k := range f.Threads() {
		w := f.workerAt(k)
		if w.measurer, err = ssm.MeasurerOf(f.shape, w.mover.Batch); err != nil {
			return nil, err
		}
	}
	return f.workerAt(0).measurer.Names(), nil
}

// EachPart visits the parts of a filter of one lane, side by side on its threads.
// Results that are joined in order of Index do not depend on those.
func (f *Filter[S]) EachPart(visit func(Part)) {
	switch {
	case f.time == 0:
	case f.spread == nil:
		visit(Part{Values: f.measure(&f.worker, 0, f.states.Len()), Weights: f.Weights(), Sum: f.WeightSum(0), Share: 1})
	default:
		f.spread.visit = visit
		f.spread.each(f.spread.visitPart)
	}
}

func (f *Filter[S]) measure(w *worker[S], from, to int) [][]float64 {
	switch {
	case w.measurer == nil:
		return nil
	case f.inherits:
		return w.measurer.Measure(f.time-1, f.states.Slice(from, to), f.previous, f.ancestors[from:to])
	}
	return w.measurer.Measure(f.time-1, f.states.Slice(from, to), f.previous.Slice(from, to), nil)
}
