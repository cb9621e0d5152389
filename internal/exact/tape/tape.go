// Package tape records kernel instructions that work in place on stretches of a
// few tables. It serves recursions whose plan is fixed by a model's structure
// and whose stretches differ in length, which package vm cannot express.
package tape

import "github.com/mote/mote/internal/kernel"

// A Cell is a row of kernel.Width lanes in one of the tables, and the start of a
// stretch of rows.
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

// Repeated returns the cell as a stretch whose rows are all the same one.
func (c Cell) Repeated() Cell {
	c.Mask = kernel.Width - 1
	return c
}

// A Tape is a list of instructions. The zero value is empty.
type Tape struct{ segments []segment }

// A segment holds successive instructions of one length, for one call of the kernel.
type segment struct {
	program []kernel.Instruction
	rows    int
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
	if len(t.segments) == 0 || t.segments[len(t.segments)-1].rows != rows {
		t.segments = append(t.segments, segment{rows: rows})
	}
	last := &t.segments[len(t.segments)-1]
	last.program = append(last.program, instruction)
}

// Run plays the tape on tables, given by their first elements. It checks no bounds.
func (t *Tape) Run(tables []*float64) {
	for _, s := range t.segments {
		kernel.Run(s.program, tables, s.rows*kernel.Width)
	}
}
