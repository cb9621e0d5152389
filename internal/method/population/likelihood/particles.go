package likelihood

import (
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// Estimated returns the Worker that runs a particle filter in each lane.
//
// A filter that doubles at some row is two independent filters up to there, whose
// particles are then pooled. Its estimate is still unbiased, and one of the two
// may be a filter that a sampler already holds: the estimates that a posterior
// selects are, in law, one selected filter beside one fresh one. So a population
// can double its filters without a change to its target's normalising constant.
func Estimated[S any](model ssm.Model[S], options smc.Options) Worker[S] {
	options.Lanes = Lanes
	batch := model.Batch(Lanes)
	return &estimated[S]{model: ssm.WithBatch(model, batch), batch: batch, options: options}
}

type estimated[S any] struct {
	model   ssm.Model[S]
	batch   ssm.Batch[S]
	options smc.Options
	// levels holds a filter for each number of doublings.
	levels  []*level[S]
	request Request[S]
	// invalid marks the lanes in which a half has met NaN, which pooling turns into zero.
	invalid [Lanes]bool
}

type level[S any] struct {
	*smc.Filter[S]
	// pooled and second receive the particles of both halves, and the results of the second.
	pooled []*smc.Cloud[S]
	second []float64
}

func (e *estimated[S]) Evaluate(ctx context.Context, out []float64, request Request[S]) error {
	top, last := len(request.Doublings), request.Ends[len(request.Ends)-1]
	for len(e.levels) <= top {
		if err := e.addLevel(); err != nil {
			return err
		}
	}
	e.request, e.invalid = request, [Lanes]bool{}
	initial.SetParameters(e.batch, request.Values)
	if request.From == nil {
		clear(out[:Lanes])
		return e.run(ctx, out, top, last)
	}
	var clouds [Lanes]*smc.Cloud[S]
	for lane, from := range request.From {
		clouds[lane] = &from.Cloud
	}
	e.levels[top].Import(clouds[:], request.Ends[0], request.Key)
	return e.advance(ctx, out, top, request.Ends[0], last)
}

func (e *estimated[S]) addLevel() error {
	options := e.options
	options.Particles <<= len(e.levels)
	filter, err := smc.NewFilter(e.model, options)
	if err != nil {
		return err
	}
	l := &level[S]{Filter: filter}
	for range Lanes {
		l.pooled = append(l.pooled, new(smc.Cloud[S]))
	}
	e.levels = append(e.levels, l)
	return nil
}

// run takes a level's filter through the first rows, and writes the ends that it passes.
func (e *estimated[S]) run(ctx context.Context, out []float64, doublings, rows int) error {
	l := e.levels[doublings]
	if doublings == 0 {
		e.request.Key.Part++
		l.Restart(e.request.Key)
		return e.advance(ctx, out, 0, 0, rows)
	}
	meeting := e.request.Doublings[doublings-1]
	passed, _ := slices.BinarySearch(e.request.Ends, meeting+1)
	l.second = append(l.second[:0], out...)
	for _, cloud := range l.pooled {
		cloud.States, cloud.LogWeights = cloud.States[:0], cloud.LogWeights[:0]
	}
	for _, half := range [...][]float64{out, l.second} {
		if err := e.run(ctx, half, doublings-1, meeting); err != nil {
			return err
		}
		for lane, cloud := range l.pooled {
			e.levels[doublings-1].Export(cloud, lane)
			e.invalid[lane] = e.invalid[lane] || math.IsNaN(e.levels[doublings-1].LogLikelihood(lane))
		}
	}
	for k := range passed * Lanes {
		out[k] = LogMean(out[k], l.second[k])
	}
	e.request.Key.Part++
	l.Import(l.pooled, meeting, e.request.Key)
	return e.advance(ctx, out, doublings, meeting, rows)
}

// advance takes rows from to to-1. A lane that fails is no error.
func (e *estimated[S]) advance(ctx context.Context, out []float64, doublings, from, to int) error {
	filter, ends := e.levels[doublings].Filter, e.request.Ends
	next, _ := slices.BinarySearch(ends, from+1)
	for row, alive := from, true; row < to && ctx.Err() == nil; row++ {
		if alive {
			err := filter.Step()
			alive = err == nil
			if !alive && !propagate.IsFailure(err) {
				return err
			}
		}
		if row+1 == ends[next] {
			for lane := range Lanes {
				value := filter.LogLikelihood(lane)
				if e.invalid[lane] && math.IsInf(value, -1) {
					value = math.NaN()
				}
				out[next*Lanes+lane] = value
			}
			next++
		}
	}
	return ctx.Err()
}

func (e *estimated[S]) Keep(to *Carried[S], lane int) {
	e.levels[len(e.request.Doublings)].Export(&to.Cloud, lane)
}

// LogMean returns the log of the mean of two numbers, given their logs. One that
// is not a number counts as zero, unless the other is no better.
func LogMean(a, b float64) float64 {
	if a < b || math.IsNaN(a) {
		a, b = b, a
	}
	switch {
	case !(a > math.Inf(-1)):
		return a + b
	case !(b > math.Inf(-1)):
		return a - math.Ln2
	}
	return kernel.LogSum(a, b) - math.Ln2
}
