package backtest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
)

// A member is one group of a panel.
type member struct {
	compile.Series
	// earlier counts the rows of the groups before it. Each of its own has a step and a time.
	earlier int
	steps   []int
	times   []float64
}

// membersOf also returns the times at which any group has a row, in order.
func membersOf(model *lang.Model, given []float64) (members []member, times []float64, err error) {
	if given != nil && len(given) != len(model.Rows()) {
		return nil, nil, fmt.Errorf("there are %d Times for %d rows", len(given), len(model.Rows()))
	}
	for _, series := range model.Series() {
		m := member{Series: series, earlier: len(times), steps: series.Rows()}
		for row := range m.steps {
			if m.times = append(m.times, float64(row)); given != nil {
				m.times[row] = given[m.earlier+row]
			}
			if row > 0 && !(m.times[row] > m.times[row-1]) {
				return nil, nil, fmt.Errorf("the times of the %s %q do not rise", model.IR().Group, series.Name)
			}
		}
		members, times = append(members, m), append(times, m.times...)
	}
	slices.Sort(times)
	return members, slices.Compact(times), nil
}

// runPanel fits at every origin, as a row of each group changes the posterior of so many parameters too much for weights.
func runPanel(ctx context.Context, model *lang.Model, options Options) (*Result, error) {
	members, times, err := membersOf(model, options.Times)
	if err != nil {
		return nil, err
	}
	r := &Result{}
	for count := options.First; count < len(times); count++ {
		options.Fit.Progress.Tell("origins", count-options.First, len(times)-options.First)
		// Every group that has begun is fitted, and those with a row at the origin and after it are forecast.
		var heads []ir.Group
		var ahead []panelOrigin
		fitting, steps := options.Fit, 0
		fitting.Seed, fitting.Progress, fitting.FinalTimes = fitting.Seed+uint64(count)<<32, nil, nil
		for _, m := range members {
			rows, atOrigin := slices.BinarySearch(m.times, times[count-1])
			if atOrigin {
				rows++
			}
			if rows == 0 {
				continue
			}
			end := m.steps[rows-1] + 1
			if atOrigin && model.IR().ConditionOn < rows && rows < len(m.steps) {
				ahead = append(ahead, panelOrigin{m, rows, steps})
				for t := max(end-m.Shape().Reach(), 0); t < end; t++ {
					fitting.FinalTimes = append(fitting.FinalTimes, steps+t)
				}
			}
			heads, steps = append(heads, ir.Group{Name: m.Name, From: m.From, To: m.From + end}), steps+end
		}
		if ahead == nil {
			continue
		}
		posterior, err := r.fitHeads(ctx, model, heads, count, fitting)
		if err != nil {
			return nil, fmt.Errorf("in the fit of the first %d times: %w", count, err)
		}
		origins := make([]Origin, len(ahead))
		if err := parallel.Each(options.Fit.Threads, len(ahead), func(_, k int) (err error) {
			o := ahead[k]
			origins[k] = Origin{Rows: o.rows, Earlier: o.earlier, Times: count}
			if err = origins[k].forecast(ctx, o.Model, o.steps, o.start(posterior), options); err != nil {
				return fmt.Errorf("in the %s %q, %w", model.IR().Group, o.Name, err)
			}
			return nil
		}); err != nil {
			return nil, err
		}
		r.Origins = append(r.Origins, origins...)
	}
	if r.Origins == nil {
		return nil, errors.New("no group has a row at an origin and another after it")
	}
	return r, nil
}

func (r *Result) fitHeads(ctx context.Context, model *lang.Model, heads []ir.Group, count int, options fit.Options) (*summary.Posterior, error) {
	head, err := model.Heads(heads)
	if err != nil || len(head.Unknowns())+head.Shape().Columns == 0 {
		return &summary.Posterior{Joint: make([]summary.Draw, 1)}, err
	}
	fitted, err := fit.Run(ctx, head, options)
	if err != nil {
		return nil, err
	}
	if r.Fits = append(r.Fits, count); !fitted.Verdict.Converged {
		r.Unconverged = append(r.Unconverged, count)
	}
	return &fitted.Posterior, nil
}

// A panelOrigin is a group after some rows. It begins at the step from of the model that is fitted.
type panelOrigin struct {
	member
	rows, from int
}

// start shows the group the draws under its own names and times.
func (o panelOrigin) start(posterior *summary.Posterior) forecast.Start {
	start := forecast.AfterSampling(posterior)
	start.Parameters, start.Times = slices.Clone(start.Parameters), slices.Clone(start.Times)
	for _, name := range o.ParameterNames() {
		if k := slices.Index(start.Parameters, ir.OwnName(name, o.Name)); k >= 0 && !slices.Contains(start.Parameters, name) {
			start.Parameters[k] = name
		}
	}
	for k := range start.Times {
		start.Times[k] -= o.from
	}
	return start
}
