// Package lang compiles mote's model language, for use from Go.
//
// The result is an [ssm.Model] like any written by hand, and runs on the vector
// kernels. The language is described in docs/language.md.
package lang

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/lang/resolve"
	"github.com/mote/mote/internal/lang/rewrite"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/lang/syntax"
)

// Options are all optional.
type Options struct {
	// Name stands for the text in messages.
	Name string
	// Set fixes parameters and overrides constants.
	Set map[string]float64
	// SetVectors and SetMatrices do so for whole arrays, or for parts such as the row "P[2]". A matrix is given by rows.
	SetVectors  map[string][]float64
	SetMatrices map[string][][]float64
	Proposal    Proposal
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
	// Times and CovariateTimes take the place of the columns "time", a name that a model may use for something else.
	Times, CovariateTimes []float64
	// Offsets, if set, says in days how far each row's local clock is ahead of its time, for month, weekday and yearday.
	Offsets []float64
	// FirstRelease keeps two meanings of mote's first release, so that a run which began under it can go on:
	// any accumulator starts the model before its first row, and x[1:2] = [a, b] gives a vector if it can.
	FirstRelease bool
	// Place and CovariatePlace name a cell in messages: by its file and line, say. Rows count from 0.
	Place, CovariatePlace func(row int, column string) string
}

// Compile compiles the text of a model for the given data. A fault at a place in the text is an [*Error].
func Compile(text string, data Data, options Options) (*Model, error) {
	program, err := Parse(text, options)
	if err != nil {
		return nil, err
	}
	if err := program.Bind(data, options); err != nil {
		return nil, err
	}
	return program.Compile(options.Proposal)
}

// CompileFeed compiles the text of a model whose data are yet to come.
func CompileFeed(text string, options Options) (*Feed, error) {
	program, err := Parse(text, options)
	if err != nil {
		return nil, err
	}
	return program.CompileFeed(options)
}

// A Program is a model on its way through the stages of [Compile]: [Parse], [Program.Bind]
// and [Program.Compile]. Take them one by one to check a text without data, to learn
// which columns to read, or to compile for several proposals.
type Program struct{ unit }

// Parse reads and checks the text of a model. Of the options it takes Name, ConditionOn, FirstRelease and those that set values.
func Parse(text string, options Options) (*Program, error) {
	parsed, err := syntax.Parse(&source.File{Name: cmp.Or(options.Name, "model"), Text: text})
	if err != nil {
		return nil, placed(err)
	}
	arrays, err := options.arrays()
	if err != nil {
		return nil, err
	}
	model, err := resolve.Model(parsed, resolve.Options{Set: options.Set, SetArrays: arrays, ConditionOn: options.ConditionOn, FirstRelease: options.FirstRelease})
	if err != nil {
		return nil, placed(err)
	}
	return &Program{unit{Resolved: model}}, nil
}

func (o Options) arrays() (map[string]resolve.Array, error) {
	arrays := map[string]resolve.Array{}
	for name, vector := range o.SetVectors {
		arrays[name] = resolve.Array{Shape: []int{len(vector)}, Values: vector}
	}
	for name, rows := range o.SetMatrices {
		if _, repeated := arrays[name]; repeated {
			return nil, fmt.Errorf("%s is set twice", name)
		}
		if len(rows) == 0 || slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != len(rows[0]) }) {
			return nil, fmt.Errorf("cannot set %s: a matrix has rows of equal length", name)
		}
		arrays[name] = resolve.Array{Shape: []int{len(rows), len(rows[0])}, Values: slices.Concat(rows...)}
	}
	return arrays, nil
}

// Columns names the observations and covariates that the model reads.
func (p *Program) Columns() (names []string) {
	for _, column := range p.Resolved.Given() {
		names = append(names, column.Name)
	}
	return names
}

// Bind gives the program a copy of its data, once, and checks them. It takes the options that describe the data.
func (p *Program) Bind(data Data, options Options) error {
	if p.Arranged != nil {
		return errors.New("the program has data already")
	}
	steps, err := data.steps(p.Resolved, options)
	if err != nil {
		return placed(err)
	}
	if options.Steps > 0 {
		err = p.Resolved.CheckCovariates(steps)
	} else {
		err = rewrite.Impute(p.Resolved, steps)
	}
	if err != nil {
		return placed(err)
	}
	p.Arranged = steps
	return nil
}

// ImputeLast comes between Bind and Compile. It gives the model states for the missing observations that only
// a forecast would read, and reports whether there are any. A fit's draws lack those states: use forecast.RunPanel.
func (p *Program) ImputeLast() (bool, error) {
	if p.Arranged == nil {
		return false, errNoData
	}
	found, err := rewrite.ImputeLast(p.Resolved, p.Arranged)
	return found, placed(err)
}

var errNoData = errors.New("the program has no data: call Bind first")

// Compile compiles a program that has been given its data.
func (p *Program) Compile(proposal Proposal) (*Model, error) {
	if p.Arranged == nil {
		return nil, errNoData
	}
	model, err := compile.New(p.Resolved, p.Arranged, compile.Options{Proposal: compile.Proposal(proposal)})
	if err != nil {
		return nil, placed(err)
	}
	return &Model{model}, nil
}

// CompileFeed compiles a program for data that are yet to come. Of the options it takes Proposal and Place.
func (p *Program) CompileFeed(options Options) (*Feed, error) {
	place := places(p.Resolved, options.Place, func(row int, column string) string {
		return fmt.Sprintf("row %d, column %q", row+1, column)
	})
	feed, err := compile.NewFeed(p.Resolved, place, compile.Options{Proposal: compile.Proposal(options.Proposal)})
	if err != nil {
		return nil, placed(err)
	}
	return &Feed{feed}, nil
}
