// Package lang compiles mote's model language, for use from Go.
//
// The result is an [ssm.Model] like any written by hand, and runs on the vector
// kernels. The language is described in docs/language.md.
package lang

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/resolve"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
)

// Data holds columns by name. NaN is a missing value. A model that reads dt, time or
// the calendar, or has a step, start or interpolate line, takes the rows' times from
// the column "time". A date is the number of days since 1970.
type Data map[string][]float64

// Options are all optional.
type Options struct {
	// Name stands for the text in messages.
	Name string
	// Set fixes parameters and overrides constants.
	Set      map[string]float64
	Proposal Proposal
	// Steps, if set, is the number of rows of a model that is to be simulated.
	// Data then needs only the covariates, and any times.
	Steps int
	// Groups names the series of each row, for a model with a group statement.
	// The rows of one series must lie together.
	Groups []string
	// ConditionOn is the number of first rows, in each series, whose observations are
	// not scored. Lines that look back still read them.
	ConditionOn int
	// Covariates holds columns of data and interpolate lines at times of their own, which its
	// column "time" gives; Data then needs a "time" too. All groups of a panel share them, unless
	// CovariateGroups names the series of each of their rows.
	Covariates      Data
	CovariateGroups []string
}

// Compile compiles the text of a model for the given data. A fault at a place in the text is an [*Error].
func Compile(text string, data Data, options Options) (*Model, error) {
	model, err := options.resolve(text)
	if err != nil {
		return nil, placed(err)
	}
	columns, err := data.steps(model, options)
	if err != nil {
		return nil, placed(err)
	}
	check := model.Check
	if options.Steps > 0 {
		check = model.CheckCovariates
	}
	if err := check(columns); err != nil {
		return nil, placed(err)
	}
	compiled, err := compile.New(model, columns, compile.Options{Proposal: compile.Proposal(options.Proposal)})
	if err != nil {
		return nil, placed(err)
	}
	return &Model{compiled}, nil
}

// CompileFeed compiles the text of a model whose data are yet to come.
func CompileFeed(text string, options Options) (*Feed, error) {
	model, err := options.resolve(text)
	if err != nil {
		return nil, placed(err)
	}
	place := func(row, column int) string {
		return fmt.Sprintf("row %d, column %q", row+1, model.Columns[column].Name)
	}
	feed, err := compile.NewFeed(model, place, compile.Options{Proposal: compile.Proposal(options.Proposal)})
	if err != nil {
		return nil, placed(err)
	}
	return &Feed{feed}, nil
}

func (o Options) resolve(text string) (*ir.Model, error) {
	parsed, err := syntax.Parse(&source.File{Name: cmp.Or(o.Name, "model"), Text: text})
	if err != nil {
		return nil, err
	}
	return resolve.Model(parsed, resolve.Options{Set: o.Set, ConditionOn: o.ConditionOn})
}

// steps lays the rows out as the model takes them.
func (d Data) steps(model *ir.Model, options Options) (*ir.Data, error) {
	covariates, err := options.covariates(model)
	if err != nil {
		return nil, err
	}
	rows, err := d.columns(model, options.Steps, covariates)
	if err != nil {
		return nil, err
	}
	rows.Times = slices.Clone(d["time"])
	if (model.Timed() || covariates != nil) && len(rows.Times) != rows.Steps {
		return nil, fmt.Errorf(`the model needs the time of each of the %d rows, but the column "time" has %d values`, rows.Steps, len(rows.Times))
	}
	switch {
	case model.Group == "" && options.Groups != nil:
		return nil, errors.New("the options name Groups, but the model has no group statement")
	case model.Group != "" && len(options.Groups) != rows.Steps:
		return nil, fmt.Errorf("the model needs the %s of each of the %d rows, but Groups has %d names", model.Group, rows.Steps, len(options.Groups))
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
	own := &ir.Data{Steps: len(o.Covariates["time"]), Times: slices.Clone(o.Covariates["time"]), Place: func(row, column int) string {
		return fmt.Sprintf("Covariates[%q][%d]", model.Columns[column].Name, row)
	}}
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

func (d Data) columns(model *ir.Model, steps int, covariates *ir.Data) (*ir.Data, error) {
	data := &ir.Data{Steps: steps, Covariates: covariates, Place: func(row, column int) string {
		return fmt.Sprintf("data[%q][%d]", model.Columns[column].Name, row)
	}}
	for k, column := range model.Given() {
		if steps > 0 && column.Observed || covariates != nil && covariates.Columns[k] != nil {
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
