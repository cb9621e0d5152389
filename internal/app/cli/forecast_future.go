package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/data"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
)

// readFuture settles the steps, their labels and their covariates.
func (c *forecastCommand) readFuture(e *env, f *forecasting) error {
	needed := slices.DeleteFunc(f.model.Given(), func(column ir.Column) bool { return !slices.Contains(f.covariates, column.Name) })
	f.options.Covariates = map[string][]float64{}
	// Without a file, --dates and --weeks still settle the labels.
	fileFlags := slices.DeleteFunc(readingFlags("covariates"), func(name string) bool { return name == "dates" || name == "weeks" })
	if c.Actual != "" {
		fileFlags = slices.DeleteFunc(fileFlags, func(name string) bool { return name != "covariates" || c.Covariates == c.Actual })
	}
	separate := f.covariatesFile.name != "" && len(needed) > 0
	switch {
	case c.Steps > data.MaxRows:
		return fmt.Errorf("--steps is %d, and the limit is %d", c.Steps, data.MaxRows)
	case c.Spacing != 0 && !f.model.Timed():
		return errNoSpacing
	case separate && c.Covariates == "" && c.Steps == 0:
		return fmt.Errorf("say how many time steps ahead with --steps")
	case separate && c.Steps > 0:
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
	if f.future == nil {
		if err := c.readCovariates(e, f, needed); err != nil {
			return err
		}
	}
	future, err := f.ownRows(f.future, f.futureFile)
	if err != nil {
		return err
	}
	// After a run with a file of covariates, their times are again their own, if the rows ahead have any.
	if labels, _ := f.table.Later(1); separate && c.Steps > 0 && (labels != nil || c.Spacing != 0) {
		if err := f.spaceEvenly(c.Spacing); err != nil {
			return err
		}
		return f.takeOnOwnTimes(future, needed)
	}
	return f.takeRows(future, needed)
}

// readCovariates reads the file that is given, or else the run's own.
func (c *forecastCommand) readCovariates(e *env, f *forecasting, needed []ir.Column) (err error) {
	switch f.futureFile = f.covariatesFile; c.Covariates {
	case "":
	case c.Actual:
		f.futureFile = f.actualFile
	default:
		if f.futureFile, err = readCovariates(c.Covariates, nil); err != nil {
			return err
		}
	}
	f.future, err = c.readTable(f, f.futureFile, needed)
	if noted := c.Actual != "" && c.Covariates == c.Actual; err == nil && !noted {
		e.note(f.future.Notes...)
	}
	return err
}

// ownRows returns the part of a table that is for the series.
func (f *forecasting) ownRows(table *data.Table, file inputFile) (*data.Table, error) {
	if own := table.Series(f.group); own != nil {
		return own, nil
	}
	return nil, fmt.Errorf("%s has no rows for it", file.name)
}

// readTable reads some columns of a file as the run read its data. It may lack those that are observed.
func (c *forecastCommand) readTable(f *forecasting, file inputFile, columns []ir.Column) (*data.Table, error) {
	flags := c.columnFlags
	// Lines to skip belong to one file, so they hold only if it is given again.
	same := columnFlags{}
	if bytes.Equal(file.content, f.dataFile.content) {
		same.Skip = f.read.Skip
		if bytes.Equal(file.content, f.actualFile.content) && same.Skip != nil {
			same.Skip = withoutLastLines(same.Skip) // which held the actual values back from the run
		}
	} else if bytes.Equal(file.content, f.covariatesFile.content) {
		same = f.read.forCovariates()
	}
	flags.Time, flags.Dates = cmp.Or(flags.Time, same.Time), cmp.Or(flags.Dates, same.Dates)
	if flags.Skip == nil {
		flags.Skip = same.Skip
	}
	// --column may name the columns of either file.
	request, err := f.request(flags, f.model.Given())
	if err != nil {
		return nil, err
	}
	request.Columns = slices.DeleteFunc(request.Columns, func(column data.Column) bool { return indexOf(columns, column.Name) < 0 })
	for k, column := range columns {
		request.Columns[k].Optional = column.Observed
	}
	request.Like = f.whole
	return data.Read(file.name, file.content, request)
}

// takeOnOwnTimes leaves it to the model to hold or interpolate the covariates.
func (f *forecasting) takeOnOwnTimes(future *data.Table, needed []ir.Column) error {
	own, err := f.onOwnTimes(future, needed, f.options.Times)
	if err != nil {
		return err
	}
	// The data's last value must not pass for that of a row ahead.
	held := slices.IndexFunc(needed, func(c ir.Column) bool { return !c.Interpolated })
	if held >= 0 && own.Times[0] > f.options.Times[0] {
		return fmt.Errorf("%s: the values begin at %s, but step 1 is %s", future.Place(0, held), future.Labels[0], f.labels[0])
	}
	rows := &ir.Data{Steps: f.options.Steps, Times: f.options.Times, Covariates: own, Place: own.Place}
	rows.Columns = make([][]float64, len(own.Columns))
	if _, err := f.model.Continue(f.data, rows); err != nil {
		return fmt.Errorf("%w; give its future values with --covariates FILE", err)
	}
	f.options.CovariateTimes = own.Times
	for k, column := range needed {
		f.options.Covariates[column.Name] = future.Columns[k]
	}
	return nil
}

// takeRows makes a step of each row of the covariates that lies ahead.
func (f *forecasting) takeRows(future *data.Table, needed []ir.Column) error {
	rows, err := f.table.Ahead(future, f.options.Steps)
	if err != nil {
		return err
	}
	if steps := f.options.Steps; len(rows) < steps {
		return fmt.Errorf("%s has %s after the data, too few for %s",
			f.futureFile.name, phrase.Count(len(rows), "row"), phrase.Count(steps, "step"))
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
			return fmt.Errorf("the data's times are uneven, or their calendar is in doubt: " +
				"give those ahead with --spacing D, or in --covariates FILE")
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
