package data

import (
	"fmt"
	"math"
	"strings"
)

// witness is a cell that shows how a column writes its numbers.
type witness struct {
	text string
	line int
}

// numberColumn gathers the evidence on whether a column's 1,234 or 1.234 is
// above a thousand or below two.
type numberColumn struct {
	mark    byte // the decimal mark, once a cell has settled it
	settled witness
	// A format that writes 1,120 for 1.12 would write 963,000 for 963, so the
	// two together show thousands.
	hasHundreds, hasFinalZero bool
	suspects                  suspects
}

// observe takes a cell's evidence, and refuses a second decimal mark.
func (c *numberColumn) observe(n number, cell witness) error {
	switch {
	case n.doubtful:
		c.hasFinalZero = c.hasFinalZero || strings.HasSuffix(cell.text, "0")
	case n.mark == 0:
		c.hasHundreds = c.hasHundreds || 100 <= math.Abs(n.value) && math.Abs(n.value) < 1000
	case c.mark == 0:
		c.mark, c.settled = n.mark, cell
	case c.mark != n.mark:
		return fmt.Errorf("%s and %s on line %d use points and commas differently; "+
			"write all numbers with a decimal point and no thousands separator",
			quote(cell.text), quote(c.settled.text), c.settled.line)
	}
	return nil
}

// decimalMark decides the column's mark, given a doubtful cell and the mark
// that the rest of the file shows, if any.
func (c *numberColumn) decimalMark(cell string, fileMark byte, sep separator) (byte, error) {
	n, _ := parseNumber(cell)
	grouped := c.hasHundreds && c.hasFinalZero
	switch {
	case c.mark != 0:
		return c.mark, nil
	case n.mark == '.' && (sep == ',' || sep == sheetCells):
		return '.', nil
	case fileMark != 0:
		return fileMark, nil
	case grouped && (n.mark == ',' || sep == ';'):
		return otherMark(n.mark), nil
	case n.mark == '.' && sep != ';' && !grouped, n.mark == ',' && sep == ';' && !c.hasHundreds:
		return n.mark, nil
	}
	return 0, fmt.Errorf("%s may be %v or %v, and no other cell shows whether %q is the decimal mark or a thousands separator; "+
		"save the file with commas between columns, decimal points and no thousands separators",
		quote(cell), n.value, asThousands(n.value), string(n.mark))
}

// evidenceRows is how far down the unread columns are searched for a decimal mark.
const evidenceRows = 1000

// numbers reads the requested cells of the rows of one file.
type numbers struct {
	body     *body
	columns  []numberColumn
	fileMark byte
}

func newNumbers(b *body) *numbers {
	return &numbers{body: b, columns: make([]numberColumn, len(b.fields))}
}

// read reads a requested column of the body's current row.
func (r *numbers) read(column int) (number, error) {
	b := r.body
	text := b.text(b.fields[column])
	n, ok := parseNumber(text)
	var err error
	if ok {
		// A sheet's own numbers always have a decimal point.
		n.doubtful = n.doubtful && (b.separator != sheetCells || n.mark == ',')
		err = r.columns[column].observe(n, witness{text, b.line})
	} else {
		n, err = r.readWord(text)
	}
	if err != nil {
		return n, b.errorIn(b.line, b.fields[column], err)
	}
	return n, nil
}

func (r *numbers) readWord(text string) (number, error) {
	b := r.body
	value, ok := parseWord(text)
	switch {
	case !ok:
		return number{}, notANumber(text, b.line)
	case math.IsNaN(value) && text != "" && text != "NA" && text != "NaN" && !b.noted[text]:
		// Worth saying, as some tables write a dash for zero.
		b.noteOnce(text, "%s is read as a missing value, first on line %d", quote(text), b.line)
	}
	return number{value: value}, nil
}

// survey looks for a decimal mark in all cells of the current row.
func (r *numbers) survey() {
	if r.fileMark != 0 || r.body.rows > evidenceRows {
		return
	}
	for _, cell := range r.body.row {
		if n, ok := parseNumber(cell); ok && !n.doubtful && n.mark != 0 {
			r.fileMark = n.mark
		}
	}
}

// settle fixes a column's decimal mark from the evidence so far, and says so
// if a doubtful cell is then read as thousands.
func (r *numbers) settle(column int, doubtful witness) error {
	c, b := &r.columns[column], r.body
	mark, err := c.decimalMark(doubtful.text, r.fileMark, b.separator)
	if err != nil {
		return b.errorIn(doubtful.line, b.fields[column], err)
	}
	if c.mark == 0 {
		c.mark, c.settled = mark, doubtful
	}
	if n, _ := parseNumber(doubtful.text); n.mark != mark {
		b.noteOnce(fmt.Sprint("thousands ", column), "column %s has thousands separators: %s is read as %v",
			quote(b.headers[b.fields[column]]), quote(doubtful.text), n.under(mark))
	}
	return nil
}

// noteCommas says so if a column has decimal commas.
func (r *numbers) noteCommas(column int) {
	if c := &r.columns[column]; c.mark == ',' {
		r.body.noteOnce("commas", "commas in numbers are read as decimal marks, as in %s on line %d", quote(c.settled.text), c.settled.line)
	}
}
