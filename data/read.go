package data

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
)

// ReadFile is [Read] for a file on disk, which it does not load if it is beyond [MaxBytes].
func ReadFile(path string, request Request) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, CheckSize(path, info.Size())
	}
	content, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return Read(path, content, request)
}

// Read reads a whole file: delimited text or, known by its content, an .xlsx
// workbook. The name is for messages.
func Read(name string, content []byte, request Request) (*Table, error) {
	if err := CheckSize(name, int64(len(content))); err != nil {
		return nil, err
	}
	o := origin{name: name}
	request, err := request.completed(&o)
	if err != nil {
		return nil, err
	}
	switch starts := func(magic string) bool { return bytes.HasPrefix(content, []byte(magic)) }; {
	case starts("PK\x03\x04"):
		return readWorkbook(o, content, request)
	case starts("\xD0\xCF\x11\xE0"):
		return nil, o.errorAt(0, "this is an .xls or password-protected workbook; save it as a plain .xlsx or as CSV")
	case starts("\x1F\x8B"):
		return nil, o.errorAt(0, "this file is compressed; unpack it first")
	}
	f := file{origin: o, request: request}
	if lines := bytes.Count(content, []byte("\n")); len(request.Where) == 0 {
		if err := o.checkRows(lines-1, len(request.Columns)); err != nil {
			return nil, err
		}
		f.capacity = min(lines, len(content)/max(1, len(request.Columns)))
	}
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

func (f file) open() (*body, error) {
	return (&opening{source: f.rewind(), origin: f.origin, request: &f.request}).open()
}

// read tries each column that may hold the times, and last of all none. It
// starts again for each, as the time column decides which rows are data.
func (f file) read() (*Table, error) {
	b, err := f.open()
	if err != nil {
		return nil, err
	}
	if !f.request.FirstRelease {
		b.takeSample()
	}
	candidates := b.timeColumns()
	var refusal *timeFault
	for _, times := range append(candidates[:min(len(candidates), maxTimeColumns)], nil) {
		if refusal != nil && (times == nil || times.trust == counter || times.isText) {
			break
		}
		if times == nil && f.request.Timed {
			return nil, b.needsTimes()
		}
		if b, err = f.open(); err != nil {
			return nil, err
		}
		b.start(times)
		t, err := f.readBody(b)
		fault, isTimeFault := errors.AsType[*timeFault](err)
		if !isTimeFault {
			return t, err
		}
		if refusal == nil && fault.binding {
			refusal = fault
		}
		if times.trust == certain && !fault.coarse || fault.binding && fault.inOrder {
			break
		}
	}
	return nil, f.explain(refusal)
}

// maxTimeColumns is how many columns are tried as the time.
const maxTimeColumns = 5

// takeSample finds the fullest of the first rows, as the very first may lack its time. It uses the body up.
func (b *body) takeSample() {
	const rows = 8
	most := 0
	b.start(nil)
	for b.rows < rows && b.next() == nil {
		values := 0
		for field, cell := range b.row {
			if !slices.Contains(b.fields, field) && isValue(cell) {
				values++
			}
		}
		if values > most {
			most, b.sample = values, slices.Clone(b.row)
		}
	}
}

func (b *body) needsTimes() error {
	return b.errorAt(b.headerLine, "the rows need times, and no column holds dates or is named like a time; choose one with --time NAME")
}

// explain adds to the refusal of a repeated time the column that tells its rows apart.
func (f file) explain(fault *timeFault) error {
	b, err := f.open()
	if err != nil || fault.earlierLine == 0 {
		return fault.cause
	}
	var earlier []string
	for b.start(nil); b.line < fault.cause.Line && b.next() == nil; {
		if b.line == fault.earlierLine {
			earlier = slices.Clone(b.row)
		}
	}
	for field, cell := range earlier {
		if cell != b.text(field) && cell != "" && !isValue(cell) && !isWord(cell) && cellAt(b.headers, field) != "" {
			fault.cause.Err = errors.New(strings.Replace(fault.cause.Err.Error(), anyCondition, shellWord(b.headers[field]+"="+cell), 1))
			break
		}
	}
	return fault.cause
}

func (f file) readBody(b *body) (*Table, error) {
	l := newLoader(b, f.capacity)
	if err := l.load(); err != nil {
		return nil, err
	}
	t := l.table
	if b.groupField >= 0 {
		t.gather(l.groupOf, l.groupNames)
		if err := t.checkGroupNames(b, l.groupNames); err != nil {
			return nil, err
		}
	}
	if b.times != nil {
		if err := t.applyTimes(b); err != nil {
			return nil, err
		}
	} else if err := t.checkUnlabelled(b); err != nil {
		return nil, err
	}
	columns, fields := make([][]float64, len(f.request.Columns)), make([]int, len(f.request.Columns))
	for c, k := range b.asked {
		columns[k], fields[k] = t.Columns[c], b.fields[c]
	}
	t.Columns, t.origin.fields, t.Notes = columns, fields, b.notes
	return t, nil
}

// checkGroupNames refuses series whose names would be written alike, and those that
// may be one, spelled in two ways. Two that share a time are not one.
func (t *Table) checkGroupNames(b *body, names []string) error {
	seen, written := map[string]int{}, map[string]string{}
	for g, name := range names {
		if other, found := written[readable(name)]; found {
			return b.errorAt(0, "the names %s and %s are not in UTF-8, so the results could not tell them apart; "+
				"save the file as CSV in UTF-8, or as .xlsx",
				quote(other), quote(name))
		}
		written[readable(name)] = name
		twin, found := seen[fold(name)]
		if found && !isNumber(name) && !b.selects(name) && !b.request.FirstRelease && !t.shareATime(t.Groups[twin], t.Groups[g]) {
			return b.errorIn(int(t.lines[t.Groups[g].From]), b.groupField, fmt.Errorf(
				"%s and %s may be one series; spell them alike or, if they are two, rename one or list all series with --where",
				quote(names[twin]), quote(name)))
		}
		seen[fold(name)] = g
	}
	return nil
}

func (t *Table) shareATime(a, b Group) bool {
	if t.Labels == nil {
		return false
	}
	labels := slices.Sorted(slices.Values(t.Labels[a.From:a.To]))
	return slices.ContainsFunc(t.Labels[b.From:b.To], func(label string) bool {
		_, found := slices.BinarySearch(labels, label)
		return found
	})
}

// checkUnlabelled refuses a last row that is the sum of the others, where no
// time column would have given it away.
func (t *Table) checkUnlabelled(b *body) error {
	if len(t.Columns) == 0 || !isTotalOfRest(t.Columns[0]) {
		return nil
	}
	line := int(t.lines[t.Steps-1])
	return b.errorIn(line, b.fields[0], fmt.Errorf("the last value is the sum of those above it; "+
		"%s if it is a total, or else add a column of times", skipAdvice(line)))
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
