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

// A Model is a compiled model with its data. It is an ssm.Model[float64] with a
// column for each state, in the order of the text.
type Model = compile.Model

// A Proposal is a way to draw each time's states.
type Proposal = compile.Proposal

const (
	// Auto is Optimal where the model has it, and Bootstrap elsewhere.
	Auto = compile.Auto
	// Bootstrap draws from the transition, blind to the observation.
	Bootstrap = compile.Bootstrap
	// Optimal draws normal states given the observations that are linear in them.
	Optimal = compile.Optimal
)

// Data holds columns by name. NaN is a missing value.
type Data map[string][]float64

// Options are all optional.
type Options struct {
	// Name stands for the text in messages.
	Name string
	// Set fixes parameters and overrides constants.
	Set      map[string]float64
	Proposal Proposal
	// Steps, if set, is the number of times of a model that is to be simulated.
	// Data then needs only the covariates.
	Steps int
}

// Compile compiles the text of a model for the given data.
func Compile(text string, data Data, options Options) (*Model, error) {
	model, err := options.resolve(text)
	if err != nil {
		return nil, err
	}
	columns, err := data.columns(model, options.Steps)
	if err != nil {
		return nil, err
	}
	check := model.Check
	if options.Steps > 0 {
		check = model.CheckCovariates
	}
	if err := check(columns); err != nil {
		return nil, err
	}
	return compile.New(model, columns, compile.Options{Proposal: options.Proposal})
}

// A Feed is a compiled model that is given its data a row at a time, for
// filtering.NewStream. It is an ssm.Model[float64] and an ssm.Feeder.
type Feed = compile.Feed

// CompileFeed compiles the text of a model whose data are yet to come.
func CompileFeed(text string, options Options) (*Feed, error) {
	model, err := options.resolve(text)
	if err != nil {
		return nil, err
	}
	place := func(row, column int) string {
		return fmt.Sprintf("row %d, column %q", row+1, model.Columns[column].Name)
	}
	return compile.NewFeed(model, place, compile.Options{Proposal: options.Proposal})
}

func (o Options) resolve(text string) (*ir.Model, error) {
	parsed, err := syntax.Parse(&source.File{Name: cmp.Or(o.Name, "model"), Text: text})
	if err != nil {
		return nil, err
	}
	return resolve.Model(parsed, resolve.Options{Set: o.Set})
}

func (d Data) columns(model *ir.Model, steps int) (*ir.Data, error) {
	data := &ir.Data{Steps: steps, Place: func(row, column int) string {
		return fmt.Sprintf("data[%q][%d]", model.Columns[column].Name, row)
	}}
	for _, column := range model.Columns {
		if steps > 0 && column.Observed {
			data.Columns = append(data.Columns, nil)
			continue
		}
		names := append([]string{column.Name}, column.Spellings...)
		found := slices.IndexFunc(names, func(name string) bool { return d[name] != nil })
		if found < 0 {
			return nil, source.Errorf(column.Span, "the data has no column %q", column.Name).
				WithHint("its columns are %q", slices.Sorted(maps.Keys(d)))
		}
		values := slices.Clone(d[names[found]])
		if data.Steps == 0 {
			data.Steps = len(values)
		}
		if len(values) != data.Steps {
			return nil, fmt.Errorf("column %q has %d values, but there are %d times", names[found], len(values), data.Steps)
		}
		data.Columns = append(data.Columns, values)
	}
	if data.Steps < 1 {
		return nil, errors.New("there are no times: give data, or Steps")
	}
	return data, nil
}
