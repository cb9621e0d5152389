package simulate

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/summary"
)

// These bound the missing cells that are described, and the values of states that a joint draw keeps for them.
const mostCells, mostKept = 100_000, 16_384

// Cells describes the missing cells of one column given all the data, at some Steps counted from 0. A cell's figures are
// NaN where they cannot be had: its law reads a covariate that is missing, or the rest of its vector leaves too few draws.
type Cells struct {
	Name  string
	Steps []int
	summary.Series
}

// MissingTimes returns the FinalTimes that a fit or a smoother must be given, if Missing is to follow.
func MissingTimes(model *lang.Model) []int {
	if exact.Has(model) {
		return nil
	}
	times := timesRead(model)
	if len(times)*(len(model.IR().States)+len(model.IR().Intermediates)) > mostKept {
		return nil
	}
	return times
}

// drawnSteps returns the steps of each observation's missing cells, unless a state of the model stands in for those.
func drawnSteps(model *ir.Model, missing func(observation int) []int) (steps [][]int) {
	for k, observation := range model.OfData() {
		if steps = append(steps, nil); !model.Imputes(observation.Column) {
			steps[k] = missing(k)
		}
	}
	return steps
}

func union(steps [][]int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(steps...))))
}

// timesRead returns the times whose states decide the cells that are drawn.
func timesRead(model *lang.Model) []int {
	var times []int
	for _, t := range union(drawnSteps(model.IR(), model.MissingSteps)) {
		for earlier := max(t-model.Shape().Reach(), 0); earlier <= t; earlier++ {
			times = append(times, earlier)
		}
	}
	return union([][]int{times})
}

// Missing describes each missing cell, from the Posterior of package fit or smooth. It has the columns that have any.
func Missing(ctx context.Context, model *lang.Model, posterior *summary.Posterior, seed uint64) ([]Cells, error) {
	columns, count := make([]Cells, len(model.IR().OfData())), 0
	for k, observation := range model.IR().OfData() {
		columns[k] = Cells{Name: model.IR().Columns[observation.Column].Name, Steps: model.MissingSteps(k)}
		if model.IR().Imputes(observation.Column) {
			columns[k].fromState(posterior)
		} else {
			count += len(columns[k].Steps)
		}
	}
	if count > mostCells {
		return nil, fmt.Errorf("there are %d missing cells, and the limit is %d", count, mostCells)
	}
	for g, series := range model.Series() {
		if count == 0 {
			break
		}
		source, err := newPathSource(model, series, posterior, seed)
		if err != nil {
			return nil, err
		}
		key := random.Key{Seed: seed, Purpose: purpose.MissingCells, Block: uint64(g)}
		if err := describeSeries(ctx, series, source, columns, key); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(columns, func(c Cells) bool { return len(c.Mean) == 0 }), nil
}

// fromState picks the cells out of the state that stands in for them.
func (c *Cells) fromState(posterior *summary.Posterior) {
	state := slices.Index(posterior.StateNames, ir.ReplicateName(c.Name))
	if state < 0 {
		return
	}
	pick := func(figure summary.Numbers) (picked summary.Numbers) {
		for _, t := range c.Steps {
			if figure != nil {
				picked = append(picked, figure[t])
			}
		}
		return picked
	}
	s := posterior.States[state]
	c.Series = summary.Series{Mean: pick(s.Mean), SD: pick(s.SD), Q05: pick(s.Q05), Q50: pick(s.Q50), Q95: pick(s.Q95)}
}

// describeSeries extends the columns by the cells of one series.
func describeSeries(ctx context.Context, series compile.Series, source *pathSource, columns []Cells, key random.Key) error {
	const lanes, mostDraws, mostValues = exact.Lanes, 8192, 1 << 24
	steps := drawnSteps(series.IR(), series.MissingSteps)
	times := union(steps)
	if len(times) == 0 {
		return nil
	}
	// Each time holds its cells' draws, and then their log weights.
	width := len(columns) + 1
	source.limit(mostValues / (len(times) * width))
	copies := max(min(mostDraws, mostValues/(len(times)*width))/(source.count*lanes), 1)
	draws := source.count * copies * lanes
	if err := resources.Holds(8*float64(len(times)*width)*float64(draws), "drawing the missing cells"); err != nil {
		return err
	}
	drawn := make([][]float64, len(times)*width)
	completer, rng := compile.NewCompleter(source.batch), random.NewLanes(lanes, key)
	for k := range source.count {
		if err := ctx.Err(); err != nil {
			return err
		}
		path := source.next(k, rng)
		for range copies {
			for i, t := range times {
				cells, logWeights := completer.Complete(t, path, rng)
				for c, values := range cells {
					drawn[i*width+c] = append(drawn[i*width+c], values...)
				}
				drawn[i*width+width-1] = append(drawn[i*width+width-1], logWeights...)
			}
		}
	}
	var selector diagnose.Selector
	for i, t := range times {
		shares, _ := importance.Normalise(drawn[i*width+width-1])
		for c := range columns {
			if _, missing := slices.BinarySearch(steps[c], t); !missing {
				continue
			}
			const fewest = 100
			if size := 1 / floats.Dot(shares, shares); size >= fewest && size < math.Inf(1) {
				selector.Extend(&columns[c].Series, drawn[i*width+c], shares)
			} else {
				selector.Extend(&columns[c].Series, []float64{math.NaN()}, nil)
			}
		}
	}
	return nil
}
