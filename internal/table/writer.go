// Package table writes the CSV files that mote produces.
package table

import (
	"io"
	"math"
	"strconv"
	"strings"
)

// writerBlock is how many bytes a Writer gathers between writes.
const writerBlock = 64 << 10

// Writer writes CSV cell by cell, without allocating. R, pandas and
// spreadsheets read its output as it is. After an error it writes nothing
// more, and EndRow and Flush return that error.
type Writer struct {
	out    io.Writer
	buffer []byte
	midRow bool
	err    error
}

// NewWriter returns a Writer to out. Call Flush after the last row.
func NewWriter(out io.Writer) *Writer {
	return &Writer{out: out}
}

// Header writes a whole row of names.
func (w *Writer) Header(names ...string) {
	for _, name := range names {
		w.Text(name)
	}
	_ = w.EndRow() // the next row returns any error
}

// Float writes the shortest digits that read back as x, and NA for NaN.
func (w *Writer) Float(x float64) {
	w.separate()
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		w.buffer = append(w.buffer, "NA"...)
	case math.IsInf(x, 1):
		w.buffer = append(w.buffer, "Inf"...)
	case size == 0 || 1e-5 <= size && size < 1e15:
		w.buffer = strconv.AppendFloat(w.buffer, x, 'f', -1, 64)
	default:
		w.buffer = strconv.AppendFloat(w.buffer, x, 'e', -1, 64)
	}
}

// Int writes a whole number.
func (w *Writer) Int(n int) {
	w.separate()
	w.buffer = strconv.AppendInt(w.buffer, int64(n), 10)
}

// Bool writes 1 or 0.
func (w *Writer) Bool(holds bool) {
	if holds {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Text writes a name or label. One that a spreadsheet would run as a formula
// gets a leading apostrophe.
func (w *Writer) Text(text string) {
	w.separate()
	quoted := needsQuotes(text)
	if quoted {
		w.buffer = append(w.buffer, '"')
	}
	if isFormula(text) {
		w.buffer = append(w.buffer, '\'')
	}
	for i := range len(text) {
		if text[i] == '"' {
			w.buffer = append(w.buffer, '"')
		}
		w.buffer = append(w.buffer, text[i])
	}
	if quoted {
		w.buffer = append(w.buffer, '"')
	}
}

// EndRow ends the current row.
func (w *Writer) EndRow() error {
	w.buffer = append(w.buffer, '\n')
	w.midRow = false
	if len(w.buffer) >= writerBlock {
		return w.Flush()
	}
	return w.err
}

// Flush writes out what has been gathered.
func (w *Writer) Flush() error {
	if w.err == nil && len(w.buffer) > 0 {
		_, w.err = w.out.Write(w.buffer)
	}
	w.buffer = w.buffer[:0]
	return w.err
}

func (w *Writer) separate() {
	if w.midRow {
		w.buffer = append(w.buffer, ',')
	}
	w.midRow = true
}

// needsQuotes counts semicolons and tabs too, as some spreadsheets split there.
func needsQuotes(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case ',', ';', '"', '\t', '\r', '\n':
			return true
		}
	}
	return false
}

func isFormula(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n")
	if text == "" {
		return false
	}
	switch text[0] {
	case '=', '@':
		return true
	case '+', '-':
		digits := text[1:]
		if digits == "" || strings.Trim(digits, "0123456789.eE+-") != "" {
			return true
		}
		_, err := strconv.ParseFloat(text, 64)
		return err != nil
	}
	return false
}
