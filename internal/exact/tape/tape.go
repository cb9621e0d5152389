// Package tape records kernel instructions that work in place on spans of a
// few tables. It serves recursions whose plan is fixed by a model's structure
// and whose spans differ in length, which package vm cannot express.
package tape

import (
	"unsafe"

	"github.com/mote/mote/internal/simd/kernel"
)

// A Cell is a row of kernel.Width lanes in one of the tables, and the start of a
// span of rows.
type Cell kernel.Operand

// At returns a row of a table.
func At(table, row int) Cell {
	return Cell{Base: table, Offset: row * kernel.Width, Mask: kernel.Column}
}

// Down returns the cell that many rows further on.
func (c Cell) Down(rows int) Cell {
	c.Offset += rows * kernel.Width
	return c
}

// Repeated returns the cell as a span whose rows are all the same one.
func (c Cell) Repeated() Cell {
	c.Mask = kernel.Width - 1
	return c
}

// A Tape is a list of instructions. The zero value is empty.
type Tape struct{ segments []segment }

// A segment is one call of a kernel: for successive instructions of one length
// or, if there are none, for a sum or a rotation.
type segment struct {
	isSum       bool
	program     []kernel.Instruction
	rows        int
	x, y, angle Cell
}

// Givens appends kernel.Givens.
func (t *Tape) Givens(x, y, angle Cell) { t.Rotate(0, x, y, angle) }

// Rotate appends kernel.Rotate, over that many rows.
func (t *Tape) Rotate(rows int, x, y, angle Cell) {
	t.segments = append(t.segments, segment{rows: rows, x: x, y: y, angle: angle})
}

// Sum appends kernel.SumRows: it adds that many rows to the one row sum.
func (t *Tape) Sum(rows int, sum, values Cell) {
	t.segments = append(t.segments, segment{isSum: true, rows: rows, x: sum, y: values})
}

// Do appends out = op(in...), over that many rows.
func (t *Tape) Do(rows int, op kernel.Op, out Cell, in ...Cell) {
	if rows == 0 {
		return
	}
	instruction := kernel.Instruction{Op: op, Out: kernel.Operand(out)}
	for k, cell := range in {
		instruction.In[k] = kernel.Operand(cell)
	}
	if n := len(t.segments); n == 0 || t.segments[n-1].rows != rows || t.segments[n-1].program == nil {
		t.segments = append(t.segments, segment{rows: rows})
	}
	last := &t.segments[len(t.segments)-1]
	last.program = append(last.program, instruction)
}

// Run plays the tape on tables, given by their first elements. It checks no bounds.
func (t *Tape) Run(tables []*float64) {
	at := func(c Cell, rows int) []float64 {
		return unsafe.Slice((*float64)(unsafe.Add(unsafe.Pointer(tables[c.Base]), 8*c.Offset)), rows*kernel.Width)
	}
	for k := range t.segments {
		switch s := &t.segments[k]; {
		case s.program != nil:
			kernel.Run(s.program, tables, s.rows*kernel.Width)
		case s.isSum:
			kernel.SumRows(at(s.x, 1), at(s.y, s.rows))
		case s.rows == 0:
			kernel.Givens(at(s.x, 1), at(s.y, 1), at(s.angle, 2))
		default:
			kernel.Rotate(at(s.x, s.rows), at(s.y, s.rows), at(s.angle, 2))
		}
	}
}
