package data

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mote/mote/internal/sys/phrase"
)

// body gives the rows of data under a header, and skips what lies among and
// below them.
type body struct {
	header
	source rowSource
	times  *timeColumn // or nil

	// The current row. It is nil for a blank line that is a missing value.
	row  []string
	line int
	rows int

	first        []string // of the rows of data
	firstLine    int
	sample       []string // the early row from which the time column is guessed
	leadingEmpty int
	held         []string // the row that follows the owed ones
	heldLine     int
	owed         int // blank rows to give before held
	blankLine    int // the first of them

	asides   int // rows of text since the last row of data
	aside    witness
	lastRead int   // the last field that the request needs
	shortRow error // the first row that leaves out unread cells
	hasTail  bool  // whether a number has been seen after lastRead

	notes []string
	noted map[string]bool
}

func newBody(source rowSource, h header, first []string, line int) *body {
	first = slices.Clone(first)
	return &body{header: h, source: source, first: first, sample: first, firstLine: line, lastRead: h.lastField(), noted: map[string]bool{}}
}

// start fixes the time column, and must come before next.
func (b *body) start(times *timeColumn) {
	b.times = times
	b.held, b.heldLine = b.first, b.firstLine
	if b.emptyRowsAreSteps() {
		b.owed, b.blankLine = b.leadingEmpty, b.headerLine+1
	}
}

func (b *body) note(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

func (b *body) noteOnce(topic, format string, args ...any) {
	if !b.noted[topic] {
		b.noted[topic] = true
		b.note(format, args...)
	}
}

// text is a cell of the current row.
func (b *body) text(field int) string { return cellAt(b.row, field) }

func cellAt(cells []string, field int) string {
	if field < len(cells) {
		return cells[field]
	}
	return ""
}

// next moves to the next row of data, or returns io.EOF.
func (b *body) next() error {
	if b.held == nil {
		if err := b.seek(); err != nil {
			return err
		}
	}
	b.rows++
	if b.owed > 0 {
		b.row, b.line = nil, b.blankLine
		b.owed--
		b.blankLine++
	} else {
		b.row, b.line, b.held = b.held, b.heldLine, nil
	}
	if leadOf(b.row) != "" {
		return b.checkWidth()
	}
	b.noteOnce("blank", "blank rows are read as steps with missing values, the first on line %d", b.line)
	return nil
}

// seek holds the next row of data.
func (b *body) seek() error {
	for {
		line, err := b.source.advance()
		if err == io.EOF && b.asides > 0 {
			b.noteOnce("footer", "the data end before line %d, %s, which is skipped as a footer", b.aside.line, b.aside.text)
		}
		if err != nil {
			return err
		}
		cells, err := b.cellsOf(b.source)
		if err != nil {
			return err
		}
		isData := b.classify(cells, line)
		if isData && b.asides > 0 || b.asides > maxFooterLines {
			return b.errorAt(b.aside.line, "%s is not a row of data, and too much follows for it to be a footer (at most %d lines, "+
				"with no data); "+
				"%s, or declare a code for a missing value with --missing", b.aside.text, maxFooterLines, skipAdvice(b.aside.line))
		}
		if isData {
			b.held, b.heldLine = cells, line
			return nil
		}
	}
}

// classify says whether a row is data, and keeps count of the other kinds.
func (b *body) classify(cells []string, line int) bool {
	switch lead := leadOf(cells); {
	case b.excludes(cells):
	case lead == "":
		return b.classifyBlank(cells, line)
	case b.isPlainlyData(cells, lead):
		return true
	case b.repeatsHeader(cells):
		b.noteOnce("header", "the header is repeated on line %d; the rows below it continue the data", line)
	case b.isCommentRow(cells) || isComment(lead) && b.times != nil && b.times.field == 0:
		b.noteOnce("comment", "lines that start with # are skipped, the first on line %d", line)
	case b.isAside(cells, lead):
		if b.asides++; b.asides == 1 {
			b.aside = witness{rowText(cells), line}
		}
	default:
		return true
	}
	return false
}

// classifyBlank decides between a spacer and a step at which nothing was observed.
func (b *body) classifyBlank(cells []string, line int) bool {
	isEmptyRow := b.isEmptyRow(cells) && b.emptyRowsAreSteps()
	if isEmptyRow && b.readsAll() && b.asides == 0 {
		return true
	}
	if isEmptyRow || len(b.headers) == 1 || b.isOneSheetColumn() {
		if b.owed++; b.owed == 1 {
			b.blankLine = line
		}
	}
	return false
}

func (b *body) isOneSheetColumn() bool {
	return b.separator == sheetCells && len(b.fieldsWhere(func(string) bool { return true })) == 1 && b.times == nil
}

// emptyRowsAreSteps holds where no time or group would have filled such a row.
func (b *body) emptyRowsAreSteps() bool {
	return b.times == nil && b.groupField < 0 && !b.request.Static
}

// checkWidth refuses a row whose cells may have slipped into other columns.
// Trailing remarks may be left out, as long as they are never numbers.
func (b *body) checkWidth() error {
	width := len(b.headers)
	if len(b.row) != width {
		if err := b.widthFault(b.row, b.line); err != nil {
			return err
		}
		if len(b.row) < width && b.shortRow == nil && b.separator != sheetCells {
			b.shortRow = b.wrongWidth(b.row, b.line)
		}
	}
	if !b.hasTail && b.lastRead+1 < len(b.row) {
		b.hasTail = slices.ContainsFunc(b.row[b.lastRead+1:], isNumber)
	}
	if b.hasTail {
		return b.shortRow
	}
	return nil
}

func (h *header) lastField() int {
	return slices.Max(slices.Concat([]int{h.groupField}, h.timeFields, h.fields))
}

// readsAll says whether the model reads every column.
func (h *header) readsAll() bool { return len(h.fields) >= len(h.headers) }

// isEmptyRow tells a blank row with all its separators from a blank line.
func (h *header) isEmptyRow(cells []string) bool {
	return len(h.headers) > 1 && (len(cells) >= len(h.headers) || h.separator == sheetCells)
}

func (h *header) widthFault(cells []string, line int) error {
	short := len(cells) < len(h.headers) && (h.separator == spaces || len(cells) <= h.lastField())
	if h.separator != sheetCells && (short || len(withoutTrailingBlanks(cells)) > len(h.headers)) {
		return h.wrongWidth(cells, line)
	}
	return nil
}

func (h *header) wrongWidth(cells []string, line int) error {
	advice := "write NA for each missing value"
	switch {
	case len(cells) > len(h.headers) && h.separator == ',':
		advice = "write numbers without decimal or thousands commas, put other cells that hold a comma in quotes, and name every column"
	case len(cells) > len(h.headers):
		advice = "put cells that hold the separator in quotes, and name every column"
	case h.separator == spaces:
		advice += ", and put names that hold a space in quotes"
	}
	return h.errorAt(line, "the row %s has %s, and the header on line %d has %d; %s, or %s",
		rowText(cells), phrase.Count(len(cells), "cell"), h.headerLine, len(h.headers), advice, skipAdvice(line))
}

// rowFault says why a row cannot be data.
func (h *header) rowFault(cells []string, line int) error {
	if err := h.widthFault(cells, line); err != nil {
		return err
	}
	for _, field := range h.fields {
		if text := cellAt(cells, field); !isNumber(text) && !isWord(text) {
			return h.errorIn(line, field, notANumber(text, line))
		}
	}
	if len(h.fields) == 0 && !slices.ContainsFunc(cells, isValue) {
		return h.errorAt(line, "the row holds no number or date; %s", skipAdvice(line))
	}
	return nil
}

func (b *body) repeatsHeader(cells []string) bool {
	names, _ := headerNames(cells, b.separator)
	return slices.EqualFunc(names, b.headers, strings.EqualFold) ||
		b.headers[0] == "" && slices.EqualFunc(names, b.headers[1:], strings.EqualFold)
}
