package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Read reads a whole file: delimited text or, known by its content, an .xlsx
// workbook. The name is for messages.
func Read(name string, content []byte, request Request) (*Table, error) {
	if err := CheckSize(name, int64(len(content))); err != nil {
		return nil, err
	}
	switch starts := func(magic string) bool { return bytes.HasPrefix(content, []byte(magic)) }; {
	case starts("PK\x03\x04"):
		return readWorkbook(name, content, request)
	case starts("\xD0\xCF\x11\xE0"):
		return nil, fmt.Errorf("%s: this is an .xls or password-protected workbook; save it as a plain .xlsx or as CSV", name)
	case starts("\x1F\x8B"):
		return nil, fmt.Errorf("%s: this file is compressed; unpack it first", name)
	}
	lines := bytes.Count(content, []byte("\n"))
	if err := checkRows(name, lines-1, len(request.Columns)); err != nil {
		return nil, err
	}
	f := file{origin: origin{name: name}, request: request, capacity: min(lines, len(content)/max(1, len(request.Columns)))}
	f.rewind = func() rowSource { return newTextSource(name, bytes.NewReader(content)) }
	return f.read()
}

// file is a text file or a sheet, which can be read more than once.
type file struct {
	origin   origin
	request  Request
	rewind   func() rowSource
	capacity int // about how many rows there are
}

// read tries each column that may hold the times, and last of all none. It
// starts again for each, as the time column decides which rows are data.
func (f file) read() (*Table, error) {
	var refusal error
	var passedOver []string
	for attempt := 0; ; attempt++ {
		b, err := (&opening{source: f.rewind(), origin: f.origin, request: f.request}).open()
		if err != nil {
			return nil, err
		}
		var times *timeColumn
		if candidates := b.timeColumns(f.request); attempt < min(len(candidates), maxTimeColumns) {
			times = candidates[attempt]
		}
		if refusal != nil && (times == nil || times.trust == counter || times.isText) {
			return nil, refusal
		}
		if times == nil && f.request.Uneven {
			return nil, needsTimes(b)
		}
		b.start(times)
		t, err := f.readBody(b)
		fault, isTimeFault := errors.AsType[*timeFault](err)
		if !isTimeFault {
			if err == nil {
				t.Notes = append(b.notes, passedOver...)
			}
			return t, err
		}
		if refusal == nil && (times.trust == certain || f.request.Uneven) {
			refusal = fault.error
		}
		if times.trust == certain && !fault.coarse {
			return nil, refusal
		}
		if times.trust != counter && !f.request.Static {
			passedOver = append(passedOver, fmt.Sprintf("column %s is not used as the time, as it does not put the rows in order", quote(times.name)))
		}
	}
}

// maxTimeColumns is how many columns are tried as the time.
const maxTimeColumns = 5

func needsTimes(b *body) error {
	return fmt.Errorf("%s: the model reads dt, and no column holds dates or is named like a time; choose one with --time NAME", b.at(b.headerLine))
}

func (f file) readBody(b *body) (*Table, error) {
	l := newLoader(b, f.capacity)
	if err := l.load(); err != nil {
		return nil, err
	}
	t := l.table
	if b.groupField >= 0 {
		if err := checkGroupNames(b, l.groupNames); err != nil {
			return nil, err
		}
		t.gather(l.groupOf, l.groupNames)
	}
	if b.times != nil {
		if err := t.applyTimes(b, f.request); err != nil {
			return nil, err
		}
	} else if err := t.checkUnlabelled(b); err != nil {
		return nil, err
	}
	t.noteCodes(b)
	return t, nil
}

// checkGroupNames refuses series whose names would be written alike, and points
// out those that may be one, spelled in two ways.
func checkGroupNames(b *body, names []string) error {
	seen, written := map[string]string{}, map[string]string{}
	for _, name := range names {
		if other, found := written[readable(name)]; found {
			return fmt.Errorf("%s: the names %s and %s are not in UTF-8, so the results could not tell them apart; save the file as CSV in UTF-8, or as .xlsx", b.name, quote(other), quote(name))
		}
		written[readable(name)] = name
		if twin, found := seen[fold(name)]; found {
			b.noteOnce("twins", "%s and %s are read as different series", quote(twin), quote(name))
		}
		seen[fold(name)] = name
	}
	return nil
}

// checkUnlabelled refuses a last row that is the sum of the others, where no
// time column would have given it away.
func (t *Table) checkUnlabelled(b *body) error {
	if len(t.Columns) == 0 || !isTotalOfRest(t.Columns[0]) {
		return nil
	}
	return fmt.Errorf("%s: the last value is the sum of those above it; remove the row if it is a total, or else add a column of times", b.place(int(t.lines[t.Steps-1]), 0))
}

func isTotalOfRest(values []float64) bool {
	const enoughTerms = 8 // to rule out chance
	last := values[len(values)-1]
	sum, terms, mayCancel := 0.0, 0, false
	for _, x := range values[:len(values)-1] {
		if x != 0 && !math.IsNaN(x) {
			sum += x
			terms++
			mayCancel = mayCancel || x < 0
		}
	}
	return terms >= enoughTerms && !mayCancel && math.Abs(sum-last) <= 1e-9*sum
}

// noteCodes points out the numbers that some archives write for a missing value.
func (t *Table) noteCodes(b *body) {
	for c, values := range t.Columns {
		isCode := func(x float64) bool { return x == -999 || x == -9999 || x == -99.99 || x == -999.9 }
		if row := slices.IndexFunc(values, isCode); row >= 0 {
			b.note("%s: %v is read as a number; write NA if it stands for a missing value", t.Place(row, c), values[row])
		}
	}
}
