package lang

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
)

// Data holds columns by name. NaN is a missing value. A model that reads dt, time or
// the calendar, or has a step, start or interpolate line, takes the rows' times from
// the column "time". A date is the number of days since 1970.
type Data map[string][]float64

// steps lays the rows out as the model takes them.
func (d Data) steps(model *ir.Model, options Options) (*ir.Data, error) {
	covariates, err := options.covariates(model)
	if err != nil {
		return nil, err
	}
	rows, err := d.columns(model, options, covariates)
	if err != nil {
		return nil, err
	}
	rows.Times, rows.Offsets = d.times(options.Times), slices.Clone(options.Offsets)
	if (model.Timed() || covariates != nil) && len(rows.Times) != rows.Steps {
		return nil, fmt.Errorf(`the model needs the time of each of the %d rows, but the column "time" has %d values`,
			rows.Steps, len(rows.Times))
	}
	switch {
	case rows.Offsets != nil && len(rows.Offsets) < rows.Steps:
		return nil, fmt.Errorf("there are %d rows, but Offsets has %d values", rows.Steps, len(rows.Offsets))
	case model.Group == "" && options.Groups != nil:
		return nil, errors.New("the options name Groups, but the model has no group statement")
	case model.Group != "" && len(options.Groups) != rows.Steps:
		return nil, fmt.Errorf("the model needs the %s of each of the %d rows, but Groups has %d names",
			model.Group, rows.Steps, len(options.Groups))
	}
	if rows.Groups, err = groupsOf(options.Groups); err != nil {
		return nil, err
	}
	return model.Arrange(rows)
}

func groupsOf(names []string) (groups []ir.Group, err error) {
	seen := map[string]bool{}
	for row, name := range names {
		if row == 0 || name != names[row-1] {
			if seen[name] {
				return nil, fmt.Errorf("the rows of the group %q do not lie together: it comes back at Groups[%d]", name, row)
			}
			seen[name], groups = true, append(groups, ir.Group{Name: name, From: row})
		}
		groups[len(groups)-1].To = row + 1
	}
	return groups, nil
}

// column returns the name under which d holds one of the model's columns, or "".
func (d Data) column(column ir.Column) string {
	for _, name := range append([]string{column.Name}, column.Spellings...) {
		if d[name] != nil {
			return name
		}
	}
	return ""
}

// covariates returns those that have times of their own, or nil.
func (o Options) covariates(model *ir.Model) (*ir.Data, error) {
	if o.Covariates == nil {
		return nil, nil
	}
	times := o.Covariates.times(o.CovariateTimes)
	own := &ir.Data{Steps: len(times), Times: times}
	own.Place = places(model, o.CovariatePlace, func(row int, column string) string {
		return fmt.Sprintf("Covariates[%q][%d]", column, row)
	})
	for _, column := range model.Given() {
		var values []float64
		if name := o.Covariates.column(column); name != "" && !column.Observed {
			values = slices.Clone(o.Covariates[name])
		}
		if values != nil && len(values) != own.Steps {
			return nil, fmt.Errorf(`the covariate %q has %d values, but their "time" has %d`, column.Name, len(values), own.Steps)
		}
		own.Columns = append(own.Columns, values)
	}
	if o.CovariateGroups != nil && (model.Group == "" || len(o.CovariateGroups) != own.Steps) {
		return nil, errors.New("CovariateGroups is for a model with a group statement, and has a name for each row of the Covariates")
	}
	var err error
	own.Groups, err = groupsOf(o.CovariateGroups)
	return own, err
}

func (d Data) columns(model *ir.Model, options Options, covariates *ir.Data) (*ir.Data, error) {
	data := &ir.Data{Steps: options.Steps, Covariates: covariates}
	data.Place = places(model, options.Place, func(row int, column string) string { return fmt.Sprintf("data[%q][%d]", column, row) })
	for k, column := range model.Given() {
		if options.Steps > 0 && column.Observed || covariates != nil && covariates.Columns[k] != nil {
			data.Columns = append(data.Columns, nil)
			continue
		}
		name := d.column(column)
		if name == "" {
			return nil, source.Errorf(column.Span, "the data has no column %q", column.Name).
				WithHint("Its columns are %q.", slices.Sorted(maps.Keys(d)))
		}
		values := slices.Clone(d[name])
		if data.Steps == 0 {
			data.Steps = len(values)
		}
		if len(values) != data.Steps {
			return nil, fmt.Errorf("column %q has %d values, but there are %d times", name, len(values), data.Steps)
		}
		data.Columns = append(data.Columns, values)
	}
	if data.Steps < 1 {
		return nil, errors.New("there are no times: give data, or Steps")
	}
	return data, nil
}

// times returns a copy of those given or, if there are none, of the column "time".
func (d Data) times(given []float64) []float64 {
	if given == nil {
		given = d["time"]
	}
	return slices.Clone(given)
}

// places names the cells of the model's columns by name or, if that is nil, otherwise.
func places(model *ir.Model, name, otherwise func(row int, column string) string) func(row, column int) string {
	if name == nil {
		name = otherwise
	}
	return func(row, column int) string { return name(row, model.Columns[column].Name) }
}
