package data

import (
	"fmt"
	"slices"
)

// A Column is one to read.
type Column struct {
	Name string
	// Spellings are the header texts that match; Name if there are none. An
	// exact match wins. Otherwise case, spaces, dots and underscores are ignored,
	// where that leaves one column.
	Spellings []string
	// Optional lets the file lack the column, if it has another that is asked for. It is then nil in the Table.
	Optional bool
}

// Request says what to read from a file, and settles what the file leaves open.
// Errors name the command's flags: --missing is the field Missing, and so on.
type Request struct {
	Columns []Column
	// Group is the column that names the series of a panel, or "".
	Group string
	// Time is the column of times, or several with the largest unit first, as in
	// "Year,Month,Day". If it is "", the reader looks for one; see also NoTime.
	Time string
	// Timed says that the model reads the times, so the file must have them, beyond doubt.
	Timed bool
	// Uneven says that it allows for the time between rows, so none is inserted. It implies Timed.
	Uneven bool
	// Dated says that it reads the calendar, so the dates themselves must be beyond doubt. It implies Timed.
	Dated bool
	// Static says that the rows are observations in no particular order: they
	// stay as they are, whatever their times.
	Static bool

	// Missing are further codes for a missing cell, such as "-999"; see also NoCodes.
	Missing []string
	// Where keeps the rows that have, under each of its headers, one of the values.
	Where map[string][]string
	// Skip are lines to leave out, or a sheet's rows.
	Skip  []Lines
	Dates DateOrder
	Weeks WeekCalendar
	Gaps  Gaps

	// Like is the data, when the file holds their covariates. Times are then read
	// as the data's were, and the data's Missing, Time, Where and Group hold as far as the
	// file has those columns. No row is inserted.
	Like *Table
	// FirstRelease reads by the laxer rules of mote's first release, so that a run
	// that it began goes on with the same rows.
	FirstRelease bool
}

// Columns returns the columns with those headers.
func Columns(names ...string) (columns []Column) {
	for _, name := range names {
		columns = append(columns, Column{Name: name})
	}
	return columns
}

// NoTime is the Time that takes the rows as consecutive steps, as they stand.
const NoTime = "none"

// NoCodes, among the Missing, takes numbers that look like codes for a missing value as they are.
const NoCodes = "none"

// Lines are those from First to Last, both included and counted from 1.
type Lines struct{ First, Last int }

// A DateOrder says how to read a date such as 01/02/03. By default the whole column decides.
type DateOrder string

// The orders of day, month and year.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd"
)

// A WeekCalendar says how weeks are numbered. By default it is the one that leaves no gap.
type WeekCalendar string

// ISO weeks start on Monday, and epidemiological (CDC, MMWR) weeks on Sunday.
// They differ in the years that have a week 53.
const (
	ISOWeeks WeekCalendar = "iso"
	CDCWeeks WeekCalendar = "cdc"
)

// Gaps says what a gap in the times means. By default rows are inserted where the
// times are regular, and a long gap is refused where they are not.
type Gaps string

const (
	// FillGaps also inserts rows for absent trading days, and in gaps of any length.
	FillGaps Gaps = "fill"
	// IgnoreGaps takes each row as one step. The times still order and label the rows.
	IgnoreGaps Gaps = "ignore"
)

// completed checks the request, and adds what it takes over from Like.
func (r Request) completed(o *origin) (Request, error) {
	switch {
	case !slices.Contains([]DateOrder{"", DayFirst, MonthFirst, YearFirst}, r.Dates):
		return r, o.errorAt(0, "--dates is %q; it takes dmy, mdy or ymd", r.Dates)
	case !slices.Contains([]WeekCalendar{"", ISOWeeks, CDCWeeks}, r.Weeks):
		return r, o.errorAt(0, "--weeks is %q; it takes iso or cdc", r.Weeks)
	case !slices.Contains([]Gaps{"", FillGaps, IgnoreGaps}, r.Gaps):
		return r, o.errorAt(0, "--gaps is %q; it takes fill or ignore", r.Gaps)
	}
	r.Timed = r.Timed || r.Uneven || r.Dated
	if r.Like != nil {
		r.Missing, r.Gaps = slices.Concat(r.Like.request.Missing, r.Missing), IgnoreGaps
	}
	return r, nil
}

func (r Request) skips(line int) bool {
	return slices.ContainsFunc(r.Skip, func(l Lines) bool { return l.First <= line && line <= l.Last })
}

// skipping leaves out the lines that a request skips.
type skipping struct {
	rowSource
	request *Request
}

func (s skipping) advance() (int, error) {
	for {
		line, err := s.rowSource.advance()
		if err != nil || s.request.Skip == nil || !s.request.skips(line) {
			return line, err
		}
	}
}

func skipAdvice(line int) string { return fmt.Sprintf("leave the line out with --skip %d", line) }
