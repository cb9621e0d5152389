package cli

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mote/mote/data"
	"github.com/mote/mote/internal/lang/ir"
)

// readAhead settles the rows after a series, with any actual values of them.
func (c *forecastCommand) readAhead(e *env, f *forecasting) error {
	if c.Actual == "" {
		return c.readFuture(e, f)
	}
	observed := slices.DeleteFunc(f.model.Given(), func(column ir.Column) bool { return !column.Observed })
	if f.actual == nil {
		if err := c.readActual(e, f, observed); err != nil {
			return err
		}
	}
	actual, err := f.ownRows(f.actual, f.actualFile)
	if err != nil {
		return err
	}
	rows, err := f.table.Ahead(actual, int(c.Steps))
	if err != nil {
		return err
	}
	// The file stands in for the flags that would say what lies ahead.
	flags, readsMore := *c, len(f.covariates) > 0 || f.model.Timed()
	switch {
	case c.Covariates != "":
	case readsMore && f.covariatesFile.name == "" && c.Spacing == 0:
		flags.Covariates = c.Actual
	case c.Steps == 0:
		flags.Steps, f.options.Steps = count(len(rows)), len(rows)
	}
	if err := flags.readFuture(e, f); err != nil {
		return err
	}
	return f.takeActual(actual, rows[:min(len(rows), f.options.Steps)], observed)
}

func (c *forecastCommand) readActual(e *env, f *forecasting, observed []ir.Column) (err error) {
	if f.actualFile, err = readData(c.Actual, nil); err != nil {
		return err
	}
	if f.actual, err = c.readTable(f, f.actualFile, observed); err != nil {
		return err
	}
	e.note(f.actual.Notes...)
	if f.whole.Groups != nil && f.actual.Groups == nil {
		return fmt.Errorf("%s has no column %s, to say whose values they are", c.Actual, f.model.Group)
	}
	return nil
}

func (f *forecasting) takeActual(actual *data.Table, rows []int, observed []ir.Column) error {
	for step, row := range rows {
		if times := f.options.Times; times != nil && actual.Times != nil && math.Abs(f.table.TimeOf(actual, row)-times[step]) > 1e-6 {
			return fmt.Errorf("%s: the time is %s, but step %d of the forecast is %s", actual.Place(row, 0), actual.Labels[row], step+1, f.labels[step])
		}
	}
	f.options.Actual = map[string][]float64{}
	for k, column := range observed {
		cells, past := actual.Columns[k], f.table.Columns[indexOf(f.model.Given(), column.Name)]
		if cells == nil {
			continue
		}
		const fewestToTell = 10
		if len(rows) > 0 && rows[0] == 0 && len(past) >= fewestToTell && len(cells) > len(past) && slices.Compare(cells[:len(past)], past) == 0 {
			return fmt.Errorf("%s begins with the run's own data, and has no times by which to pass over them; give only the later rows", f.actualFile.name)
		}
		values := slices.Repeat([]float64{math.NaN()}, f.options.Steps)
		for step, row := range rows {
			values[step] = cells[row]
		}
		f.options.Actual[column.Name] = values
	}
	return nil
}

// withoutLastLines returns the words of --skip but for the one that lies furthest down the file.
func withoutLastLines(skip []string) []string {
	first := func(word string) int {
		from, _, _ := strings.Cut(word, "-")
		line, _ := strconv.Atoi(strings.TrimSpace(from)) // the run has checked it
		return line
	}
	return slices.SortedFunc(slices.Values(skip), func(a, b string) int { return first(a) - first(b) })[:len(skip)-1]
}
