package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/data"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/lang"
)

// This file reads covariates from a file of their own, beside the data or ahead of them.

func (p *problem) covariateColumns() []ir.Column {
	return slices.DeleteFunc(p.model.Given(), func(c ir.Column) bool { return c.Observed })
}

// addCovariates gives the options the file's columns, which take the place of any that the data have.
func (p *problem) addCovariates(options *lang.Options, flags dataOptions) (err error) {
	columns := p.covariateColumns()
	if len(columns) == 0 {
		return usagef("--covariates does not apply: the model has no data or interpolate line")
	}
	if p.covariatesFile, err = readCovariates(flags.Covariates, p.copies); err != nil {
		return err
	}
	request, err := p.request(flags.forCovariates(), columns)
	if err != nil {
		return err
	}
	given := p.model.Given()
	for k, column := range given {
		if c := indexOf(columns, column.Name); c >= 0 {
			request.Columns[c].Optional = p.table.Columns[k] != nil
		}
	}
	request.Like, request.Timed, request.Static = p.table, true, false
	table, err := data.Read(flags.Covariates, p.covariatesFile.content, request)
	if _, refused := errors.AsType[*data.Error](err); refused {
		return usagef("%w\n(for this file, --time and --skip are spelled --covariates-time and --covariates-skip)", err)
	} else if err != nil {
		return usage(err)
	}
	fromStart, err := p.timesFromStart()
	if err != nil {
		return usage(err)
	}
	own, err := p.onOwnTimes(table, columns, fromStart)
	if err != nil {
		return usage(err)
	}
	options.Covariates, options.CovariateTimes, options.CovariateGroups = lang.Data{}, own.Times, table.RowGroups()
	options.CovariatePlace = func(row int, name string) string { return table.Place(row, indexOf(columns, name)) }
	for _, note := range table.Notes {
		p.table.Notes = append(p.table.Notes, flags.Covariates+": "+note)
	}
	for k, column := range given {
		options.Covariates[column.Name] = own.Columns[k]
		if p.table.Columns[k] != nil && own.Columns[k] != nil {
			p.table.Notes = append(p.table.Notes, fmt.Sprintf("both files have %s, which is read from %s", column.Name, flags.Covariates))
			p.table.Columns[k] = nil
		}
	}
	return nil
}

// timesFromStart returns the steps' times if those before the first row are periods like the rows, and are matched as they are.
func (p *problem) timesFromStart() ([]float64, error) {
	if p.model.Start == nil || p.model.Uneven() {
		return nil, nil
	}
	rows := &ir.Data{Steps: p.table.Steps, Times: p.table.Times}
	for _, group := range p.table.Groups {
		rows.Groups = append(rows.Groups, ir.Group(group))
	}
	if err := p.checkDates(rows.Times); err != nil {
		return nil, err
	}
	return p.model.StepTimes(rows)
}

// onOwnTimes numbers a table of some covariates as the model's columns are, and puts
// it on the clock of the data and of any further times, before or ahead.
func (p *problem) onOwnTimes(table *data.Table, columns []ir.Column, ahead []float64) (own *ir.Data, err error) {
	var places []int // in the table
	own, held := &ir.Data{Steps: table.Steps, Place: func(row, k int) string { return table.Place(row, places[k]) }}, false
	for k, column := range p.model.Given() {
		c := indexOf(columns, column.Name)
		places, own.Columns = append(places, c), append(own.Columns, nil)
		if c >= 0 && table.Columns[c] != nil {
			own.Columns[k], held = table.Columns[c], held || !column.Interpolated
		}
	}
	for _, group := range table.Groups {
		own.Groups = append(own.Groups, ir.Group(group))
	}
	own.Times, err = p.table.Align(table, ahead, held)
	return own, err
}
