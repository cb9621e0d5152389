package table

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// opening searches the top of a file for the header and the first row of data.
// The header is the last row before the data that names every requested column,
// since a title may mention them too.
type opening struct {
	source    rowSource
	origin    origin
	request   Request
	streaming bool

	line       int
	firstText  int     // line of the first row that is not blank
	header     *header // the latest candidate
	units      []string
	emptyRows  int   // rows of bare separators under the candidate
	misfit     error // a row under the candidate that is not data
	guess      *headerFault
	valueRows  int // consecutive rows that start with a number or date
	guessWidth int
	guessTimed bool // it names a column of times
	hasData    bool
}

// maxUnitRows is how many rows of units or rules may lie under a header.
const maxUnitRows = 3

func (o *opening) open() (*body, error) {
	for o.line < maxTitleLines && !o.hopeless() {
		var err error
		if o.line, err = o.source.advance(); err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		if b, err := o.consider(); b != nil || err != nil {
			return b, err
		}
	}
	return nil, o.failure()
}

// hopeless stops a stream from waiting for a header that will not come.
func (o *opening) hopeless() bool {
	return o.streaming && (o.valueRows >= 3 || o.valueRows > 0 && o.misfit != nil)
}

func (o *opening) failure() error {
	switch {
	case o.misfit != nil:
		return o.misfit
	case o.header != nil:
		return fmt.Errorf("%s: there are no rows of data under the header", o.origin.at(o.header.headerLine))
	case o.line >= maxTitleLines && o.valueRows == 0 && o.guess != nil:
		o.guess.message += fmt.Sprintf(" (the header must be within the first %d lines)", maxTitleLines)
	case o.guess == nil:
		return &headerFault{message: o.origin.name + ": the file is empty", matched: -1}
	}
	o.guess.hasData = o.hasData
	return o.guess
}

// consider returns the body if the current row is its first.
func (o *opening) consider() (*body, error) {
	if o.header != nil {
		if b, err := o.tryAsData(); b != nil || err != nil {
			return b, err
		}
	}
	if isHeader, err := o.tryAsHeader(); isHeader || err != nil || o.header == nil {
		return nil, err
	}
	h := o.header
	cells, err := o.source.cells(h.separator)
	switch lead := leadOf(cells); {
	case err != nil || o.misfit != nil || isComment(lead):
	case lead == "":
		if h.isEmptyRow(cells) {
			o.emptyRows++
		}
	case h.isUnits(cells) && len(o.units) < maxUnitRows:
		o.units = append(o.units, fmt.Sprintf("line %d, %s, is skipped as part of the header", o.line, rowText(cells)))
	default:
		o.misfit = h.rowFault(cells, o.line)
	}
	return nil, err
}

func (o *opening) tryAsData() (*body, error) {
	h := *o.header
	candidates := []separator{h.separator}
	if h.separator == oneColumn {
		candidates = append(o.source.separators(), oneColumn)
	}
	for _, sep := range candidates {
		cells, err := o.source.cells(sep)
		if err != nil {
			return nil, err
		}
		if len(withoutTrailingBlanks(cells)) == len(h.headers)+1 && o.source.hasRowName(cells) {
			if h.separator == oneColumn && sep == spaces && isNumber(strings.Join(cells, " ")) && cells[0] == "1" && !o.streaming {
				continue // 1 234 is settled by the whole column
			}
			h = h.shifted()
			h.separator = sep
			break
		}
	}
	cells, err := o.source.cells(h.separator)
	if err != nil || !h.startsData(cells, o.line) {
		return nil, err
	}
	if o.misfit != nil {
		return nil, o.misfit
	}
	if isTotal(cellAt(words(leadOf(cells)), 0)) && !isValue(leadOf(cells)) {
		return nil, fmt.Errorf("%s: %s is a summary, not a row of data; remove or rename it", h.at(o.line), rowText(cells))
	}
	return o.begin(h, cells), nil
}

func (o *opening) begin(h header, cells []string) *body {
	b := newBody(o.source, h, o.request, cells, o.line)
	b.leadingEmpty = o.emptyRows
	if o.firstText < h.headerLine {
		b.note("the header is line %d; the text above it is skipped", h.headerLine)
	}
	if len(h.headers) > len(o.header.headers) {
		b.note("the header is one name short, so the first column is taken as row names")
	}
	if len(h.headers) == 1 && o.line > h.headerLine+1+len(o.units) {
		b.note("the first value is on line %d; write NA for any missing value before it", o.line)
	}
	b.notes = slices.Concat(b.notes, h.loose, o.units)
	return b
}

func (o *opening) tryAsHeader() (bool, error) {
	var nearest *headerFault
	var names []string
	for _, sep := range o.source.separators() {
		cells, err := o.source.cells(sep)
		if err != nil || leadOf(cells) == "" {
			return false, err
		}
		if o.firstText == 0 {
			o.firstText = o.line
		}
		h := header{origin: o.origin, headerLine: o.line, separator: sep}
		h.headers, h.commented = headerNames(cells, sep)
		h, fault := matchHeader(h, o.request)
		if fault == nil && o.replaces(h) {
			o.header, o.units, o.emptyRows, o.misfit, o.valueRows = &h, nil, 0, nil, 0
			return true, nil
		}
		if nearest == nil || fault != nil && (fault.matched > nearest.matched || sep == spaces) {
			nearest, names = fault, h.headers
		}
	}
	return false, o.remember(nearest, names)
}

func (o *opening) replaces(h header) bool {
	if len(h.fields) == 0 && slices.ContainsFunc(h.headers, isValue) {
		return false // with nothing to look for, any row would do
	}
	return len(h.headers) > 0 && (!h.commented || o.header == nil || o.header.commented)
}

// remember keeps the fault of the row most likely meant as the header: the one
// with most of the names, else the first of the rows as wide as the data, unless
// only a later one names a time.
func (o *opening) remember(fault *headerFault, names []string) error {
	if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, "\x00") }) {
		return fmt.Errorf("%s: this is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as CSV in UTF-8, or as .xlsx", o.origin.at(o.line))
	}
	if isValue(leadOf(names)) {
		o.valueRows++
		o.hasData = true
	} else {
		o.valueRows = 0
	}
	timed := slices.ContainsFunc(names, namesTime)
	switch {
	case fault == nil:
	case o.valueRows > 0 && o.guess == nil:
		o.guess = &headerFault{message: fmt.Sprintf("%s: the file starts with data, %s, and has no header; add a first line that names the columns, such as %s",
			o.origin.at(o.line), rowText(names), o.exampleHeader(len(names)))}
	case o.guess == nil, fault.matched > o.guess.matched,
		fault.matched == o.guess.matched && (len(names) != o.guessWidth || timed && !o.guessTimed) && o.guessWidth >= 0 && !slices.ContainsFunc(names, isValue):
		o.guess, o.guessWidth, o.guessTimed = fault, len(names), timed
	}
	if o.valueRows >= 2 {
		o.guessWidth = -1 // what follows the data is a footer
	}
	return nil
}

func (o *opening) exampleHeader(width int) string {
	var names []string
	if width > len(o.request.Columns) {
		names = append(names, "time")
	}
	for _, want := range o.request.Columns {
		names = append(names, want.spellings()[0])
	}
	return quote(strings.Join(names, ","))
}

// startsData says whether a row under the header is the first of the data.
func (h *header) startsData(cells []string, line int) bool {
	if leadOf(cells) == "" {
		return h.isEmptyRow(cells) && h.readsAll() && !slices.ContainsFunc(h.headers, namesTime)
	}
	return !h.isCommentRow(cells) && !h.isUnits(cells) && h.rowFault(cells, line) == nil
}

// isUnits says whether a row under the header holds units or a rule.
func (h *header) isUnits(cells []string) bool {
	if slices.ContainsFunc(cells, isValue) {
		return false
	}
	lead := strings.ToLower(leadOf(cells))
	timeField := slices.IndexFunc(h.headers, isTimeName)
	hasUnit := timeField >= 0 && len(h.headers) > 1 && isWord(cellAt(cells, timeField)) // as in "-,-"
	for _, field := range h.fields {
		if field < len(cells) && !isWord(cells[field]) {
			if holdsMeasurement(cells[field]) {
				return false
			}
			hasUnit = true
		}
	}
	return hasUnit || strings.HasPrefix(lead, "(") || strings.HasPrefix(lead, "[") || strings.HasPrefix(lead, "unit:") || strings.Contains(lead, "yyyy")
}

// holdsMeasurement tells "<5" and "about 12" from "m3/s" and "(1000s)".
func holdsMeasurement(cell string) bool {
	unitParts := regexp.MustCompile(`\(.*\)|\[.*\]|10\^-?\d+|\pL(\^?-)?\^?\d\b|^1/`)
	return cell[0] == '#' || strings.EqualFold(strings.TrimLeft(cell, "+-"), "inf") ||
		strings.ContainsFunc(unitParts.ReplaceAllString(cell, ""), unicode.IsDigit)
}
