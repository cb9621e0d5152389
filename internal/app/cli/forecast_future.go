package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mote/mote/data"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
)

// readFuture settles the steps, their labels and their covariates.
func (c *forecastCommand) readFuture(e *env, f *forecasting) error {
	needed := slices.DeleteFunc(f.model.Given(), func(column ir.Column) bool { return !slices.Contains(f.covariates, column.Name) })
	f.options = forecast.Options{Steps: int(c.Steps), Draws: int(c.Draws), Covariates: map[string][]float64{}}
	f.table.Settle(data.DateOrder(c.Dates), data.WeekCalendar(c.Weeks))
	if !slices.Contains([]string{"", "dmy", "mdy", "ymd"}, c.Dates) || !slices.Contains([]string{"", "iso", "cdc"}, c.Weeks) {
		return errors.New("--dates takes dmy, mdy or ymd, and --weeks takes iso or cdc")
	}
	// Without a file, --dates and --weeks still settle the labels.
	fileFlags := slices.DeleteFunc(readingFlags("covariates"), func(name string) bool { return name == "dates" || name == "weeks" })
	switch {
	case c.Steps > data.MaxRows:
		return fmt.Errorf("--steps is %d, and the limit is %d", c.Steps, data.MaxRows)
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
		return cmp.Or(e.refuse("without --covariates", fileFlags...), f.spaceEvenly(c.Spacing))
	case len(needed) == 0:
		f.labels, _ = f.table.Later(f.options.Steps)
		return e.refuse("here: the model reads no covariate after its data", fileFlags...)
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

func (c *forecastCommand) readCovariates(e *env, f *forecasting, needed []ir.Column, flags columnFlags) (err error) {
	if f.covariatesFile, err = readInput("covariates", c.Covariates, data.MaxBytes, data.CheckSize); err != nil {
		return err
	}
	if flags.Skip == nil && bytes.Equal(f.covariatesFile.content, f.dataFile.content) {
		flags.Skip = f.columns.Skip
	}
	request, err := f.request(flags, needed)
	if err != nil {
		return err
	}
	request.Like = f.table
	future, err := data.Read(c.Covariates, f.covariatesFile.content, request)
	if err != nil {
		return err
	}
	e.note(future.Notes...)
	rows, err := f.table.Ahead(future, int(c.Steps))
	if err != nil {
		return err
	}
	if len(rows) < int(c.Steps) {
		return fmt.Errorf("%s has %s after the data, too few for %s", c.Covariates, phrase.Count(len(rows), "row"), phrase.Count(int(c.Steps), "step"))
	}
	f.options.Steps = len(rows)
	for k, column := range needed {
		for _, row := range rows {
			if math.IsNaN(future.Columns[k][row]) {
				return fmt.Errorf("%s: the value is missing, and the forecast needs it", future.Place(row, k))
			}
			f.options.Covariates[column.Name] = append(f.options.Covariates[column.Name], future.Columns[k][row])
		}
	}
	f.labelFrom(future, rows)
	return nil
}

// labelFrom continues the data's labels if it can, and else takes those of the covariates, as it does their times.
func (f *forecasting) labelFrom(future *data.Table, rows []int) {
	if !f.model.Timed() {
		f.labels, _ = f.table.Later(len(rows))
	}
	if f.labels != nil || future.Labels == nil || f.table.Labels == nil {
		return
	}
	for _, row := range rows {
		if f.labels = append(f.labels, future.Labels[row]); f.model.Timed() {
			f.options.Times = append(f.options.Times, f.table.TimeOf(future, row))
		}
	}
}

// spaceEvenly gives the rows ahead their times: that far apart or, if that is 0, like the data's.
func (f *forecasting) spaceEvenly(spacing float64) error {
	past, options := f.table, &f.options
	if spacing == 0 {
		if f.labels, options.Times = past.Later(options.Steps); f.labels == nil {
			return fmt.Errorf("the data's times are uneven, or their calendar is in doubt: give those ahead with --spacing D, or in --covariates FILE")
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
