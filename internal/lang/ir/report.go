package ir

import "github.com/mote/mote/internal/symbolic/expr"

// Reports are functions of a whole path. They read results by name, so that no rewrite of the
// model concerns them: besides constants and Time, their leaves are Inputs that point into Operands.
type Reports struct {
	Values   []Named
	Operands []Operand
}

// An Operand is a number or a series that a report reads.
type Operand struct {
	Kind OperandKind
	// Name and Own are those of a parameter, a state or a column.
	Name string
	Own  bool
	// Of is the series that a reduction takes to one number. It reads only earlier Operands, and no reduction.
	// AtRows leaves out the steps between the data's rows.
	Of     *expr.Node
	AtRows bool
}

// An OperandKind says where an Operand comes from.
type OperandKind uint8

const (
	ShownParameter OperandKind = iota // one of the Parameters that is not Hidden, or of Derived
	ShownState                        // one of the States or Intermediates
	GivenColumn                       // one of the Columns

	// The reductions.
	Max
	Min
	Sum
	Mean
	ArgMax
	ArgMin
	First
	Last
)
