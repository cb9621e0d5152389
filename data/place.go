package data

import (
	"fmt"
	"strconv"
	"strings"
)

// An Error says why a file is refused, and what would settle it.
type Error struct {
	// File is the name that the reader was given, and Sheet that of a workbook's sheet.
	File, Sheet string
	// Line and Column count from 1. Each is 0 if the fault has no such place.
	Line, Column int
	// Header is that of the Column.
	Header string
	Err    error
}

func (e *Error) Error() string { return e.place() + ": " + e.Err.Error() }

// Unwrap returns Err, which is the io.Reader's own if that failed.
func (e *Error) Unwrap() error { return e.Err }

func (e *Error) place() string {
	place := fmt.Sprintf("%s:%d", e.File, e.Line)
	switch {
	case e.Line == 0:
		return e.File
	case e.Sheet != "" && e.Column > 0:
		place = fmt.Sprintf("%s: sheet %q, cell %s%d", e.File, e.Sheet, columnLetters(e.Column), e.Line)
	case e.Sheet != "":
		place = fmt.Sprintf("%s: sheet %q, row %d", e.File, e.Sheet, e.Line)
	}
	switch {
	case e.Column == 0:
		return place
	case e.Header == "":
		return fmt.Sprintf("%s: column %d", place, e.Column)
	}
	return place + ": column " + quote(e.Header)
}

// columnLetters names a spreadsheet's column: A is 1, and AA is 27.
func columnLetters(column int) (letters string) {
	for ; column > 0; column = (column - 1) / 26 {
		letters = string(rune('A'+(column-1)%26)) + letters
	}
	return letters
}

// origin names places in a file, for messages.
type origin struct {
	name     string
	sheet    string // of a workbook
	from1904 bool   // whether the workbook counts its days from 1904
	headers  []string
	fields   []int // of the requested columns
}

// errorAt is a fault of a line, or of the whole file if that is 0.
func (o *origin) errorAt(line int, format string, args ...any) *Error {
	return &Error{File: o.name, Sheet: o.sheet, Line: line, Err: fmt.Errorf(format, args...)}
}

// errorIn is a fault of a cell.
func (o *origin) errorIn(line, field int, cause error) *Error {
	return &Error{File: o.name, Sheet: o.sheet, Line: line, Column: field + 1, Header: o.headers[field], Err: cause}
}

// place names a requested column. A negated line stands for a row inserted
// next to that line.
func (o *origin) place(line, column int) string {
	if line < 0 {
		return o.place(-line, column) + ", in a row inserted next to this one for an absent time"
	}
	return o.errorIn(line, o.fields[column], nil).place()
}

// quote shows text from a file in a message, shortened if it is long.
func quote(text string) string {
	const longest = 60
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return strconv.Quote(text)
}

// rowText shows a row in a message.
func rowText(cells []string) string {
	return quote(strings.TrimSpace(strings.Join(cells, " ")))
}

// readable replaces bytes that are not UTF-8, so that text can be written out.
func readable(text string) string {
	return strings.ToValidUTF8(text, "\uFFFD")
}
