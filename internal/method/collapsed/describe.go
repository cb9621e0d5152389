package collapsed

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/random"
	"github.com/mote/mote/summary"
)

// finalDraws is the number of draws in Description.Final.
const finalDraws = 4000

const stepsPerReport = 1024

// Options configure Describe.
type Options struct {
	// Smooth asks for the states given all the data, and not just those so far.
	Smooth bool
	// Seed and ESS decide the draws of what has no closed form.
	Seed     uint64
	ESS      float64
	Progress summary.Progress
	// Filtered, if set, is shown each time's law given the data so far.
	Filtered func(t int, law exact.Law)
}

// A Description is the law of the states of a model with no unknown parameters.
type Description struct {
	LogLikelihood float64
	// Increments holds each time's share of it.
	Increments []float64
	Names      []string
	States     []summary.Series
	// Final holds independent draws of the states at ssm.LastTimes.
	Final []summary.Draw
	// Notes tell of any figures that come from draws.
	Notes []string
}

type describer struct {
	*Description
	filter   *Filter
	rng      *random.Stream
	draws    int
	drawn    []bool
	selector diagnose.Selector
}

// Describe filters or smooths. Its errors are as a particle filter's.
func Describe(ctx context.Context, solver *exact.Solver, options Options) (*Description, error) {
	d, steps, memory := newDescriber(solver, options, solver.Model.Steps()), solver.Model.Steps(), exact.Present
	if options.Smooth {
		if err := resources.Holds(Bytes(solver), fmt.Sprintf("smoothing %d times exactly", steps)); err != nil {
			return nil, err
		}
		memory = exact.Past
	}
	f := d.filter
	f.Remember(memory)
	for t := range steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		clear(f.logLikelihood)
		f.Step(t, f.logLikelihood)
		increment := f.logLikelihood[0]
		if !kernel.IsFinite(increment) {
			return nil, f.Err(0)
		}
		d.LogLikelihood, d.Increments = d.LogLikelihood+increment, append(d.Increments, increment)
		if !options.Smooth {
			d.record(t, f.Filtered(t, 0))
		}
		if options.Filtered != nil {
			options.Filtered(t, f.Filtered(t, 0))
		}
		if t%stepsPerReport == 0 {
			options.Progress.Tell("filtering", t+1, steps)
		}
	}
	d.drawFinal(steps-1, f.Filtered(steps-1, 0))
	if options.Smooth {
		f.Smoothed(func(t int, law exact.Law) {
			if ctx.Err() == nil {
				d.record(t, law)
			}
		})
	}
	for k, name := range d.Names {
		if d.drawn[k] {
			d.Notes = append(d.Notes,
				fmt.Sprintf("%s is not linear in the states, so its figures come from %d independent draws at each time.", name, d.draws))
		}
	}
	return d.Description, ctx.Err()
}

// newDescriber keeps the figures of that many times, the latest.
func newDescriber(solver *exact.Solver, options Options, times int) *describer {
	// As many draws as a filter has particles, within what is worth holding.
	const drawsPerESS, mostDraws = 10, 1 << 20
	f := NewFilter(solver, exact.Lanes)
	return &describer{
		Description: &Description{Names: f.names, States: diagnose.NewSeries(len(f.names), times, true)},
		filter:      f, drawn: make([]bool, len(f.names)),
		rng:   random.NewLanes(1, random.Key{Seed: options.Seed, Purpose: purpose.ExactDraws}),
		draws: int(min(math.Ceil(drawsPerESS*cmp.Or(options.ESS, summary.DefaultESS)), mostDraws)),
	}
}

func (d *describer) record(t int, law exact.Law) {
	var columns [][]float64
	var cloud exact.Cloud
	for k, s := range d.States {
		at := t % len(s.Mean)
		if mean, sd, ok := law.Normal(k); ok {
			const z95 = 1.6448536269514722
			s.Mean[at], s.SD[at], s.Q05[at], s.Q50[at], s.Q95[at] = mean, sd, mean-z95*sd, mean, mean+z95*sd
			continue
		}
		if columns == nil {
			cloud = law.Particles(d.draws, d.rng)
			columns = d.filter.measurer.Measure(t, cloud.States, cloud.Parents, nil)
		}
		var q diagnose.Interval
		if cloud.Weights == nil {
			q = d.selector.Interval(columns[k])
			d.drawn[k] = d.drawn[k] || !math.IsNaN(q[0])
		} else {
			q = d.selector.WeightedInterval(columns[k], cloud.Weights)
		}
		s.Q05[at], s.Q50[at], s.Q95[at] = q[0], q[1], q[2]
		s.Mean[at], s.SD[at] = diagnose.MeanAndSD(columns[k], cloud.Weights, q[1])
	}
}

func (d *describer) drawFinal(t int, law exact.Law) {
	cloud := law.Particles(finalDraws, d.rng)
	pick := func(k int) int { return k }
	if cloud.Weights != nil {
		atoms := distuv.NewCategorical(cloud.Weights, d.rng)
		pick = func(int) int { return int(atoms.Rand()) }
	}
	columns := d.filter.measurer.Measure(t, cloud.States, cloud.Parents, nil)
	for k := range finalDraws {
		d.Final = append(d.Final, summary.Draw{Iteration: k, States: propagate.FinalStates(d.filter.model, columns, cloud.States, pick(k))})
	}
}
