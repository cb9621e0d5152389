package data

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// loader collects the rows of a body, in the file's order.
type loader struct {
	*numbers
	table  *Table
	doubts []doubts // by column
	arena  strings.Builder

	groupOf    []int32
	groupNames []string
	groupIndex map[string]int32

	numbered bool // whether each row so far may start with its row number
}

// doubts are a column's rows with a doubtful point (first) or comma (second).
type doubts [2]struct {
	rows  []int32
	first witness
}

func newLoader(b *body, capacity int) *loader {
	t := &Table{request: *b.request, origin: b.origin, Columns: make([][]float64, len(b.fields)), lines: make([]int32, 0, capacity)}
	for c := range t.Columns {
		t.Columns[c] = make([]float64, 0, capacity)
	}
	if b.times != nil {
		t.Labels = make([]string, 0, capacity)
	}
	return &loader{
		numbers: newNumbers(b), table: t, doubts: make([]doubts, len(b.fields)),
		groupIndex: map[string]int32{}, numbered: b.separator == oneColumn,
	}
}

func (l *loader) load() error {
	for {
		err := l.body.next()
		if err == io.EOF {
			return l.finish()
		}
		if err == nil {
			err = l.addRow()
		}
		if err != nil {
			return err
		}
	}
}

func (l *loader) addRow() error {
	b, t := l.body, l.table
	l.survey()
	for c := range t.Columns {
		n, err := l.read(c)
		if err != nil {
			return err
		}
		if n.doubtful && n.mark != l.columns[c].mark {
			d := &l.doubts[c][strings.IndexByte(".,", n.mark)]
			if d.rows = append(d.rows, int32(t.Steps)); len(d.rows) == 1 {
				d.first = witness{b.text(b.fields[c]), b.line}
			}
		}
		t.Columns[c] = append(t.Columns[c], n.value)
	}
	if b.times != nil {
		t.Labels = append(t.Labels, l.keep(b.times.label(b.row)))
	}
	t.lines = append(t.lines, int32(b.line))
	t.Steps++
	l.numbered = l.numbered && startsWithNumber(b.text(0), t.Steps)
	if b.groupField >= 0 {
		if err := l.addGroup(); err != nil {
			return err
		}
	}
	return b.checkRows(t.Steps, len(t.Columns))
}

func startsWithNumber(cell string, n int) bool {
	return strings.HasPrefix(cell, fmt.Sprint(n, ",")) || strings.HasPrefix(cell, fmt.Sprint(n, " "))
}

// keep copies a cell, so that the table does not hold on to the whole file.
func (l *loader) keep(text string) string {
	if l.arena.Cap()-l.arena.Len() < len(text) {
		l.arena = strings.Builder{}
		l.arena.Grow(max(len(text), 4096))
	}
	from := l.arena.Len()
	l.arena.WriteString(text)
	return l.arena.String()[from:]
}

func (l *loader) addGroup() error {
	b := l.body
	name := b.text(b.groupField)
	if name == "" {
		return b.errorIn(b.line, b.groupField, errors.New("the cell is empty; every row must name its series"))
	}
	index, known := l.groupIndex[name]
	if !known { // the same name may be padded, or have its accents composed in another way
		name = norm.NFC.String(strings.TrimRight(name, "\x00"))
		index, known = l.groupIndex[name]
	}
	if !known {
		name, index = l.keep(name), int32(len(l.groupNames))
		l.groupIndex[name] = index
		l.groupNames = append(l.groupNames, name)
	}
	l.groupOf = append(l.groupOf, index)
	return nil
}

// finish settles the doubtful cells, now that all the evidence is in.
func (l *loader) finish() error {
	b := l.body
	if l.numbered && l.table.Steps >= 3 {
		return b.errorAt(b.headerLine, "the header has one name, and each row seems to hold its number and a value; name both columns")
	}
	for c, values := range l.table.Columns {
		for i, d := range l.doubts[c] {
			if d.rows == nil {
				continue
			}
			if err := l.settle(c, d.first); err != nil {
				return err
			}
			if l.columns[c].mark != ".,"[i] {
				for _, row := range d.rows {
					values[row] = asThousands(values[row])
				}
			}
		}
		l.noteCommas(c)
		suspects := &l.columns[c].suspects
		for row, x := range values {
			suspects.observe(x, int(l.table.lines[row]))
		}
		if err := suspects.refusal(b, c, false); err != nil {
			return err
		}
	}
	return nil
}
