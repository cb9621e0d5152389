package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/internal/table"
)

// readFuture settles the steps, their labels and their covariates.
func (c *forecastCommand) readFuture(e *env, f *forecasting) error {
	needed := slices.DeleteFunc(slices.Clone(f.model.Columns), func(column ir.Column) bool { return !slices.Contains(f.covariates, column.Name) })
	f.options = forecast.Options{Steps: int(c.Steps), Draws: int(c.Draws), Covariates: map[string][]float64{}}
	switch {
	case c.Steps > table.MaxRows:
		return fmt.Errorf("--steps is %d, and the limit is %d", c.Steps, table.MaxRows)
	case c.Spacing != 0 && !f.model.Timed():
		return errNoSpacing
	case c.Spacing != 0 && c.Covariates != "":
		return errors.New("the rows of --covariates give the times: leave out --spacing")
	case len(needed) > 0 && c.Covariates == "":
		return fmt.Errorf("the model reads the covariate %s: give its future values with --covariates FILE", needed[0].Name)
	case f.model.Timed() && c.Covariates != "": // the file gives the times
	case len(needed) == 0 && c.Steps == 0:
		return fmt.Errorf("say how many time steps ahead with --steps")
	case len(needed) == 0 && f.model.Timed():
		return cmp.Or(e.refuse("without --covariates", "column", "time"), f.spaceEvenly(c.Spacing))
	case len(needed) == 0:
		f.labels, _ = f.table.Later(f.options.Steps)
		return e.refuse("here: the model reads no covariate after its data", "covariates", "column", "time")
	}
	return c.readCovariates(e, f, needed, c.columnFlags.inheriting(f.columns, needed))
}

// inheriting adds a run's headers for those columns, unless they are given anew.
func (f columnFlags) inheriting(run columnFlags, columns []ir.Column) columnFlags {
	for _, column := range columns {
		names := func(word string) bool { return strings.TrimSpace(strings.Split(word, "=")[0]) == column.Name }
		if k := slices.IndexFunc(run.Column, names); k >= 0 && !slices.ContainsFunc(f.Column, names) {
			f.Column = append(f.Column, run.Column[k])
		}
	}
	return f
}

func (c *forecastCommand) readCovariates(e *env, f *forecasting, needed []ir.Column, flags columnFlags) error {
	future := &problem{model: f.model}
	if err := future.readTable(c.Covariates, flags, needed); err != nil {
		return err
	}
	e.note(future.notes()...)
	f.covariatesFile = future.dataFile
	first, err := f.align(future.table, c.Covariates)
	if err != nil {
		return err
	}
	rows := future.table.Steps - first
	if c.Steps == 0 {
		f.options.Steps = rows
	}
	if rows < max(f.options.Steps, 1) {
		return fmt.Errorf("%s has %s after the data, too few for %s", c.Covariates, phrase.Count(rows, "row"), phrase.Count(max(f.options.Steps, 1), "step"))
	}
	for k, column := range needed {
		values := future.table.Columns[k][first:][:f.options.Steps]
		if row := slices.IndexFunc(values, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }); row >= 0 {
			return fmt.Errorf("%s: the value is missing or infinite, and the forecast needs it", future.table.Place(first+row, k))
		}
		f.options.Covariates[column.Name] = values
	}
	if f.model.Timed() {
		f.labels, f.options.Times = future.table.Labels[first:][:f.options.Steps], future.table.Times[first:][:f.options.Steps]
	} else if f.labels, _ = f.table.Later(f.options.Steps); f.labels == nil && future.table.Labels != nil && f.table.Labels != nil {
		f.labels = future.table.Labels[first:][:f.options.Steps]
	}
	return nil
}

// spaceEvenly gives the rows ahead their times: that far apart or, if that is 0, like the data's.
func (f *forecasting) spaceEvenly(spacing float64) error {
	past, options := f.table, &f.options
	if spacing == 0 {
		if f.labels, options.Times = past.Later(options.Steps); f.labels == nil {
			return fmt.Errorf("the data's times are uneven: give those ahead with --spacing D, or in --covariates FILE")
		}
		return nil
	}
	if err := checkSpacing(spacing); err != nil {
		return err
	}
	for row := range options.Steps {
		time := past.Times[past.Steps-1] + float64(float64(row+1)*spacing)
		f.labels, options.Times = append(f.labels, past.Label(time)), append(options.Times, time)
	}
	return nil
}

// align returns the first row of the covariates that lies after the data. Where
// both have times, a file that also holds the past is not mistaken for the future.
func (f *forecasting) align(future *table.Table, name string) (first int, err error) {
	past := f.table
	if past.Times == nil || future.Times == nil || len(f.model.States) == 0 && !f.model.Timed() {
		return 0, nil
	}
	last, lastLabel := past.Times[past.Steps-1], phrase.Printable(past.Labels[past.Steps-1])
	const advice = "--time none takes the rows as they stand"
	if first = slices.IndexFunc(future.Times, func(time float64) bool { return time > last }); first < 0 {
		return 0, fmt.Errorf("%s has no time after %s, where the data end; %s", name, lastLabel, advice)
	}
	if f.model.Timed() {
		return first, nil
	}
	labels, times := past.Later(future.Steps - first)
	for k, time := range times {
		if step := times[0] - last; math.Abs(future.Times[first+k]-time) > step/2 && (f.options.Steps == 0 || k < f.options.Steps) {
			return 0, fmt.Errorf("%s: the time is %s, but step %d after %s is %s; %s",
				future.Place(first+k, 0), phrase.Printable(future.Labels[first+k]), k+1, lastLabel, phrase.Printable(labels[k]), advice)
		}
	}
	return first, nil
}
