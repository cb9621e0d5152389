// Package likelihood gives a population of parameters the likelihood of the
// first rows of the data: directly, by an exact filter, or by particle filters.
package likelihood

import (
	"context"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// Lanes is the number of parameter values that are evaluated side by side.
// Tables have rows of that many.
const Lanes = kernel.Width

// A Worker serves one goroutine.
type Worker[S any] interface {
	// Evaluate writes a row for each of the request's Ends: the log-likelihood of
	// that many rows of data. It is NaN where the model is not valid.
	Evaluate(ctx context.Context, out []float64, request Request[S]) error
	// Keep appends what one lane needs to go on from the last end.
	Keep(to *Carried[S], lane int)
}

// Carried is what a filter needs of the rows so far, to take in more. Its fields are exported for gob.
type Carried[S any] struct {
	Cloud   smc.Cloud[S]
	Numbers []float64
}

// Clear empties c, and keeps its memory.
func (c *Carried[S]) Clear() {
	c.Cloud.States, c.Cloud.LogWeights, c.Numbers = c.Cloud.States[:0], c.Cloud.LogWeights[:0], c.Numbers[:0]
}

// Append copies other to an empty c, or pools the particles of two filters.
func (c *Carried[S]) Append(other *Carried[S]) {
	c.Cloud.States = append(c.Cloud.States, other.Cloud.States...)
	c.Cloud.LogWeights = append(c.Cloud.LogWeights, other.Cloud.LogWeights...)
	c.Numbers = append(c.Numbers, other.Numbers...)
}

// A Request says what to evaluate.
type Request[S any] struct {
	// Values has a row for each parameter.
	Values []float64
	// Ends are rising numbers of rows.
	Ends []int
	// From, if set, holds what each lane kept at the first end. The first row of
	// the result is then given, and only the later data are read.
	From []*Carried[S]
	// Doublings are the numbers of rows at which a particle filter doubles.
	Doublings []int
	Key       random.Key
}

// accumulate fills out, given a function that adds the terms of rows from to to-1.
func (r Request[S]) accumulate(out []float64, add func(sums []float64, from, to int)) {
	if r.From == nil {
		clear(out[:Lanes])
		add(out[:Lanes], 0, r.Ends[0])
	}
	for k, end := range r.Ends[1:] {
		sums := out[(k+1)*Lanes:][:Lanes]
		copy(sums, out[k*Lanes:])
		add(sums, r.Ends[k], end)
	}
}

// Direct returns the Worker of a model with no states.
func Direct[S any](model ssm.Model[S]) Worker[S] {
	d := &direct[S]{batch: model.Batch(Lanes), terms: kernel.Aligned[float64](Lanes)}
	d.step.States = ssm.NewStates[S](0, Lanes)
	d.add = d.addOneByOne
	if adder, ok := d.batch.(ssm.RowAdder); ok {
		d.add = adder.AddRows
	}
	return d
}

type direct[S any] struct {
	batch ssm.Batch[S]
	add   func(sums []float64, from, to int)
	step  ssm.Step[S]
	terms []float64
}

func (d *direct[S]) addOneByOne(sums []float64, from, to int) {
	for d.step.Time = from; d.step.Time < to; d.step.Time++ {
		d.batch.Weigh(&d.step, d.terms)
		kernel.SumRows(sums, d.terms)
	}
}

func (d *direct[S]) Evaluate(ctx context.Context, out []float64, request Request[S]) error {
	initial.SetParameters(d.batch, request.Values)
	request.accumulate(out, d.add)
	return ctx.Err()
}

func (d *direct[S]) Keep(*Carried[S], int) {}

// Exact returns the Worker that runs a model's exact filter.
func Exact[S any](solver *exact.Solver) Worker[S] {
	f := solved[S]{collapsed.NewFilter(solver, Lanes)}
	f.filter.Remember(exact.Likelihood)
	return f
}

type solved[S any] struct{ filter *collapsed.Filter }

func (s solved[S]) Evaluate(ctx context.Context, out []float64, request Request[S]) error {
	s.filter.SetParameters(request.Values)
	for lane, from := range request.From {
		bylane.Set(s.filter.Carried(), lane, Lanes, from.Numbers)
	}
	request.accumulate(out, func(sums []float64, from, to int) { s.filter.AddRows(ctx, sums, from, to) })
	return ctx.Err()
}

func (s solved[S]) Keep(to *Carried[S], lane int) {
	to.Numbers = bylane.Append(to.Numbers, s.filter.Carried(), lane, Lanes)
}
