// Package vm lowers expressions to instructions over columns of values, and
// runs them on the vector kernels in blocks that fit the cache.
package vm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A Place says where a value lives. Element k is at [Offset + k] of the slice
// bound to Base or, if Row, at [Offset + k%width]: one value for each chain,
// repeated down the rows. The width is max(lanes, kernel.Width). In a base that
// is bound as a table, Column times its stride is added to Offset.
type Place struct {
	Base, Column, Offset int
	Row                  bool
}

// An Output is a value to compute and the place to write it.
type Output struct {
	Node  *expr.Node
	Place Place
}

// Code is a compiled list of outputs. It is immutable.
type Code struct {
	steps []step
	// constants holds kernel.Width copies of each.
	constants []float64
	registers int
	// places lists each that is used, and bases is one more than their last base.
	places []Place
	bases  int
	// columns counts the places that are not rows.
	columns    int
	draws      int
	redraws    bool
	writesRows bool
}

// A step is a kernel instruction, unless it is a skip or a scalar loop in Go.
type step struct {
	op     kernel.Op
	scalar *expr.Node
	skip   *skip
	out    location
	in     []location
}

// A location is a Place, or the register or constant numbered by its Offset.
type location struct {
	kind storage
	Place
}

type storage uint8

const (
	placed storage = iota
	register
	constant
)

// Compile lowers nodes that are already optimised. It asks place about every
// node from the outputs down: where place answers, the node is an input. Every
// leaf but the constants needs a place.
//
// An output may overwrite an input if both have the same Base, Column and Offset. A
// sole output may do so under any Base.
func Compile(outputs []Output, place func(*expr.Node) (Place, bool)) *Code {
	return allocate(withBranches(lower(outputs, place, false)))
}

// CompileFused is Compile, but also rounds c - a*b once. Code whose results saved
// streams hold cannot use it.
func CompileFused(outputs []Output, place func(*expr.Node) (Place, bool)) *Code {
	return allocate(withBranches(lower(outputs, place, true)))
}

// Len returns the number of instructions.
func (c *Code) Len() int { return len(c.steps) }

var opNames = [kernel.OpCount]string{
	kernel.OpCopy: "Copy", kernel.OpAdd: "Add", kernel.OpSub: "Sub", kernel.OpMul: "Mul", kernel.OpDiv: "Div",
	kernel.OpMulAdd: "MulAdd", kernel.OpSquareDiff: "SquareDiff", kernel.OpExp: "Exp", kernel.OpExpMul: "ExpMul", kernel.OpExpMulAdd: "ExpMulAdd",
	kernel.OpLog: "Log", kernel.OpLog1p: "Log1p", kernel.OpExpm1: "Expm1", kernel.OpLogGamma: "LogGamma",
	kernel.OpSin: "Sin", kernel.OpCos: "Cos", kernel.OpSqrt: "Sqrt", kernel.OpAbs: "Abs", kernel.OpFloor: "Floor", kernel.OpMin: "Min", kernel.OpMax: "Max",
	kernel.OpLess: "Less", kernel.OpLessEqual: "LessEqual", kernel.OpEqual: "Equal", kernel.OpSelect: "Select",
	kernel.OpSubMul: "SubMul", kernel.OpFinite: "Finite",
	kernel.OpMulThenAdd: "MulThenAdd", kernel.OpTwoProducts: "TwoProducts",
	kernel.OpCountTimes: "CountTimes", kernel.OpHazard: "Hazard", kernel.OpTarget: "Target", kernel.OpQuantile: "Quantile",
	kernel.OpRarer: "Rarer", kernel.OpFlip: "Flip", kernel.OpGamma: "Gamma",
}

// String returns a line for each instruction, as in "r0 = MulAdd row1+8 col0+0 2.5".
func (c *Code) String() string {
	var text strings.Builder
	for _, s := range c.steps {
		if s.skip != nil {
			fmt.Fprintf(&text, "skip %d unless some %s %s 0\n", s.skip.steps, c.describe(s.in[0]), map[bool]string{false: "!=", true: "=="}[s.skip.negated])
			continue
		}
		name := opNames[s.op]
		if s.scalar != nil {
			name = "scalar:" + s.scalar.Name()
		}
		fmt.Fprintf(&text, "%s = %s", c.describe(s.out), name)
		for _, in := range s.in {
			text.WriteString(" " + c.describe(in))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func (c *Code) describe(l location) string {
	switch {
	case l.kind == register:
		return fmt.Sprint("r", l.Offset)
	case l.kind == constant:
		return fmt.Sprint(c.constants[l.Offset*kernel.Width])
	}
	kind, column := "col", ""
	if l.Row {
		kind = "row"
	}
	if l.Column != 0 {
		column = fmt.Sprint(".", l.Column)
	}
	return fmt.Sprintf("%s%d%s+%d", kind, l.Base, column, l.Offset)
}

// Number returns the position of item in list, adding it if it is new. It serves
// to give what some code reads its columns or its bases.
func Number[T comparable](list *[]T, item T) int {
	if k := slices.Index(*list, item); k >= 0 {
		return k
	}
	*list = append(*list, item)
	return len(*list) - 1
}
