package data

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
	request   *Request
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
	wide       error    // a row above any header that holds times
	excluded   int      // rows of data that fail a condition
	others     []string // what some of those have in its place
}

// maxUnitRows is how many rows of units or rules may lie under a header.
const maxUnitRows = 3

func (o *opening) open() (*body, error) {
	o.source = skipping{o.source, o.request}
	for o.line-o.excluded < maxTitleLines && !o.hopeless() {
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
	case o.wide != nil:
		return &headerFault{error: o.wide, hasData: true}
	case o.misfit != nil:
		return o.misfit
	case o.excluded > 0:
		return o.origin.errorAt(o.header.headerLine, "no row passes --where; the rows have, for example, %s", strings.Join(o.others, ", "))
	case o.header != nil:
		return o.origin.errorAt(o.header.headerLine, "there are no rows of data under the header")
	case o.line >= maxTitleLines && o.valueRows == 0 && o.guess != nil:
		o.guess.error = fmt.Errorf("%w (the header must be within the first %d lines)", o.guess.error, maxTitleLines)
	case o.guess == nil:
		return &headerFault{error: o.origin.errorAt(0, "the file is empty"), matched: -1}
	}
	o.guess.hasData = o.hasData
	return o.guess
}

// consider returns the body if the current row is its first.
func (o *opening) consider() (*body, error) {
	if o.header != nil {
		h, cells, err := o.split()
		switch {
		case err != nil:
			return nil, err
		case h.excludes(cells) && slices.ContainsFunc(cells, isValue):
			o.exclude(h, cells)
			return nil, nil
		case !h.excludes(cells) && h.startsData(cells, o.line):
			return o.begin(h, cells)
		}
	}
	if isHeader, err := o.tryAsHeader(); isHeader || err != nil || o.header == nil {
		return nil, err
	}
	h := o.header
	cells, err := h.cellsOf(o.source)
	switch lead := leadOf(cells); {
	case err != nil || o.misfit != nil || isComment(lead) || h.excludes(cells):
	case lead == "":
		if h.isEmptyRow(cells) {
			o.emptyRows++
		}
	case h.isUnits(cells) && len(o.units) < maxUnitRows:
		o.units = append(o.units, fmt.Sprintf("line %d, %s, is skipped as part of the header", o.line, rowText(cells)))
		if cells[0] == lead && h.namesIndex(cells) && !slices.Contains(h.fields, 0) {
			h.headers[0] = lead
		}
	default:
		o.misfit = h.rowFault(cells, o.line)
	}
	return nil, err
}

// split reads the current row under the header, which is shifted if the row has a name of its own.
func (o *opening) split() (header, []string, error) {
	h := *o.header
	candidates := []separator{h.separator}
	if h.separator == oneColumn {
		candidates = append(o.source.separators(), oneColumn)
	}
	for _, sep := range candidates {
		cells, err := o.source.cells(sep)
		if err != nil {
			return h, nil, err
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
	cells, err := h.cellsOf(o.source)
	return h, cells, err
}

func (o *opening) exclude(h header, cells []string) {
	const shown = 8
	if o.excluded++; len(o.others) == shown {
		return
	}
	var values []string
	for _, c := range h.conditions {
		values = append(values, h.headers[c.field]+"="+cellAt(cells, c.field))
	}
	if text := rowText(values); !slices.Contains(o.others, text) {
		o.others = append(o.others, text)
	}
}

// begin starts the body at the current row.
func (o *opening) begin(h header, cells []string) (*body, error) {
	if o.misfit != nil {
		return nil, o.misfit
	}
	if isTotal(cellAt(words(leadOf(cells)), 0)) && !isValue(leadOf(cells)) && !h.selects(leadOf(cells)) {
		return nil, h.errorAt(o.line, "%s is a summary, not a row of data; %s", rowText(cells), skipAdvice(o.line))
	}
	if !slices.ContainsFunc(cells, func(cell string) bool { return cell != "-" }) && !o.request.FirstRelease {
		return nil, h.errorAt(o.line, "the dashes may be units or missing values; %s, or add --missing=-", skipAdvice(o.line))
	}
	b := newBody(o.source, h, cells, o.line)
	b.leadingEmpty = o.emptyRows
	if o.firstText < h.headerLine {
		b.note("the header is line %d; the text above it is skipped", h.headerLine)
	}
	if len(h.headers) > len(o.header.headers) {
		b.note("the header is one name short, so the first column is taken as row names")
	}
	if len(h.headers) == 1 && o.request.Skip == nil && o.line > h.headerLine+1+len(o.units) {
		b.note("the first value is on line %d; write NA for any missing value before it", o.line)
	}
	b.notes = slices.Concat(b.notes, h.loose, o.units)
	return b, nil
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
		h := header{origin: o.origin, request: o.request, headerLine: o.line, separator: sep}
		h.headers, h.commented = headerNames(cells, sep)
		h, fault := matchHeader(h)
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
		return o.origin.errorAt(o.line, "this is not text in UTF-8, or in UTF-16 with a byte-order mark; "+
			"save it as CSV in UTF-8, or as .xlsx")
	}
	if times := timesAcross(names); times != nil && o.wide == nil && o.header == nil && !o.hasData {
		o.wide = o.origin.errorAt(o.line, "the table is wide: its times, %s to %s, run across the page; "+
			"give it a row for each time and a column for each series, by transposing it or with pivot_longer or melt",
			quote(times[0]), quote(times[len(times)-1]))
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
		o.guess = &headerFault{error: o.origin.errorAt(o.line,
			"the file starts with data, %s, and has no header; add a first line that names the columns, such as %s",
			rowText(names), o.exampleHeader(len(names)))}
	case o.guess == nil, fault.matched > o.guess.matched,
		fault.matched == o.guess.matched && (len(names) != o.guessWidth || timed && !o.guessTimed) &&
			o.guessWidth >= 0 && !slices.ContainsFunc(names, isValue):
		o.guess, o.guessWidth, o.guessTimed = fault, len(names), timed
	}
	if o.valueRows >= 2 {
		o.guessWidth = -1 // what follows the data is a footer
	}
	return nil
}

// timesAcross returns a row's cells that are times, if they are evenly spaced and fill
// much of it. R writes such a header as X1990.
func timesAcross(names []string) (times []string) {
	for _, name := range names {
		name = strings.TrimPrefix(name, "X")
		if isDate(name) || isNumericDate(name) {
			times = append(times, name)
		}
	}
	if len(times) < 3 || 3*len(times) < len(names) {
		return nil
	}
	for _, r := range readingsOf("", times[0], &header{request: &Request{}}) {
		if isEven(r.distinctTicks(times)) {
			return times
		}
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
	return hasUnit || h.namesIndex(cells) ||
		strings.HasPrefix(lead, "(") || strings.HasPrefix(lead, "[") || strings.HasPrefix(lead, "unit:") || strings.Contains(lead, "yyyy")
}

// namesIndex says whether a row only names the column of times, as under a header of several rows.
func (h *header) namesIndex(cells []string) bool {
	return len(h.headers) > 1 && len(withoutTrailingBlanks(cells)) == 1 && namesTime(cells[0]) && !h.request.FirstRelease
}

// holdsMeasurement tells "<5" and "about 12" from "m3/s" and "(1000s)".
func holdsMeasurement(cell string) bool {
	unitParts := regexp.MustCompile(`\(.*\)|\[.*\]|10\^-?\d+|\pL(\^?-)?\^?\d\b|^1/`)
	return cell[0] == '#' || strings.EqualFold(strings.TrimLeft(cell, "+-"), "inf") ||
		strings.ContainsFunc(unitParts.ReplaceAllString(cell, ""), unicode.IsDigit)
}
