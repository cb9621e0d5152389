// Package data reads the files that people save, as delimited text or as workbooks,
// by the rules of the command (docs/data.md).
//
// A file is read as its author meant, or refused with an [*Error] that names the
// place, the cause and the field of the [Request] that settles it. [Read] and [ReadFile]
// give a [Table], whose Data are those of lang.Compile; [NewStream] gives a row at a time.
package data

import (
	"math"
	"slices"
	"strconv"
)

// Table holds the requested columns, oldest row first.
type Table struct {
	// Steps is the number of rows, with those that were inserted for absent times.
	Steps int
	// Columns are in the order of the request. NaN is a missing value.
	Columns [][]float64
	// LabelName and Labels are the header and cells of the time column, if
	// there is one. Inserted rows have labels in the style of the others.
	LabelName string
	Labels    []string
	// Times are the labels as numbers: days since 1970 for dates, months and
	// quarters, otherwise the numbers themselves. It is nil without labels,
	// and for labels such as "spring".
	Times []float64
	// Groups are the series of a panel, in order of first appearance.
	Groups []Group
	// Notes say which reading of the file was taken.
	Notes []string

	request Request
	plan    *schedule // by which the times were read, or nil
	origin  origin
	lines   []int32 // of each row in the file; negated, of a neighbour, for an inserted one
}

// Data returns the columns by name, as lang.Compile takes them, and any Times as "time"
// unless a column has that name. They share the table's memory.
func (t *Table) Data() map[string][]float64 {
	columns := map[string][]float64{}
	if t.Times != nil {
		columns["time"] = t.Times
	}
	for k, column := range t.request.Columns {
		if t.Columns[k] != nil {
			columns[column.Name] = t.Columns[k]
		}
	}
	return columns
}

// RowGroups names each row's series, as the Groups of lang.Options do. It is nil unless the table is a panel.
func (t *Table) RowGroups() (names []string) {
	for _, group := range t.Groups {
		names = append(names, slices.Repeat([]string{group.Name}, group.To-group.From)...)
	}
	return names
}

// Dated reports whether the Times are dates. There may be no table.
func (t *Table) Dated() bool { return t != nil && t.plan != nil && t.plan.isDates() }

// DateLabel writes a number of days since 1970 as a date, with any time of day.
func DateLabel(days float64) string { return isoLabel(utc(math.Round(days*secondsPerDay*1000) / 1000)) }

// Label writes any of the Times, or a time between them. Without a table they are numbers.
func (t *Table) Label(time float64) string {
	if t.Dated() {
		return DateLabel(time)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(time, 'g', 14, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Group is one series of a panel: the rows From <= row < To.
type Group struct {
	Name     string
	From, To int
}

// Place names a cell for a message, as in `flow.csv:12: column "y"`. The row
// and the requested column count from 0.
func (t *Table) Place(row, column int) string {
	return t.origin.place(int(t.lines[row]), column)
}
