package main

import (
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// code is arm64 instructions on virtual registers. They are kept as avo's,
// whose analyses need only what each reads and writes. An Opcode is the text of
// an encoding, and its word, if it has one, is the last operand.
type code struct {
	nodes     []ir.Node
	registers reg.Index
	labels    int
}

const (
	moveScalar = "MOVD R?, R?"
	moveVector = "VMOV V?.B16, V?.B16"
	// bitSelect takes a condition and two values. Its instruction depends on which it may overwrite.
	bitSelect = "select"
)

// Go keeps R27 for its assembler, R28 for the goroutine, R29 for the frame and
// R30 for the return. R18 belongs to the system on darwin and windows.
var arm64Palette = palette{reg.KindGP: upTo(27, 18), reg.KindVector: upTo(32)}

type registers = []reg.Register

func (c *code) fresh(kind reg.Kind) reg.Register {
	if c.registers++; c.registers == 0 {
		log.Fatal("a kernel has more virtual registers than avo can number")
	}
	return reg.NewVirtual(c.registers, kind, reg.S64)
}

func operandsOf(rs registers) []operand.Op {
	operands := make([]operand.Op, len(rs))
	for k, r := range rs {
		operands[k] = r
	}
	return operands
}

// emit adds a line of Go's assembly, whose text has a ? for each input and then each output.
func (c *code) emit(text string, inputs, outputs registers) *ir.Instruction {
	i := &ir.Instruction{Opcode: text, Inputs: operandsOf(inputs), Outputs: operandsOf(outputs)}
	i.Operands = slices.Concat(i.Inputs, i.Outputs)
	c.nodes = append(c.nodes, i)
	return i
}

// compute is emit with one output, a new register.
func (c *code) compute(kind reg.Kind, text string, inputs ...reg.Register) reg.Register {
	out := c.fresh(kind)
	c.emit(text, inputs, registers{out})
	return out
}

// encoded adds an instruction that is written as a word.
func (c *code) encoded(e encoding, out reg.Register, inputs ...reg.Register) *ir.Instruction {
	i := c.emit(e.text, inputs, registers{out})
	i.Operands = slices.Concat(i.Outputs, i.Inputs, []operand.Op{operand.U32(e.word)})
	return i
}

func (c *code) label() ir.Label {
	c.labels++
	return ir.Label(fmt.Sprint("l", c.labels))
}

func (c *code) place(label ir.Label) { c.nodes = append(c.nodes, label) }

// jump adds a branch, whose text lacks the label.
func (c *code) jump(text string, to ir.Label, inputs ...reg.Register) {
	i := c.emit(text, inputs, nil)
	i.Operands = append([]operand.Op{operand.LabelRef(to)}, i.Operands...)
	i.IsBranch, i.IsConditional = true, text != "B"
}

func isArm64Move(i *ir.Instruction) bool { return i.Opcode == moveScalar || i.Opcode == moveVector }

// arm64Text returns a function's assembly, given the number of each register.
func arm64Text(function *ir.Function, numbers map[reg.ID]reg.Index) string {
	var text strings.Builder
	for _, node := range function.Nodes {
		switch node := node.(type) {
		case ir.Label:
			fmt.Fprintf(&text, "\n%s:\n", node)
		case *ir.Instruction:
			for _, line := range lines(node, numbers) {
				fmt.Fprintf(&text, "\t%s\n", line)
			}
		}
	}
	return text.String()
}

func lines(i *ir.Instruction, numbers map[reg.ID]reg.Index) []string {
	e := encoding{text: i.Opcode}
	var r []int
	for _, op := range i.Operands {
		switch op := op.(type) {
		case reg.Register:
			r = append(r, int(numbers[op.ID()]))
		case operand.U32:
			e.word = uint32(op)
		case operand.LabelRef:
			e.text += " " + string(op)
		}
	}
	switch {
	case isArm64Move(i) && r[0] == r[1]:
		return nil
	case i.Opcode == bitSelect:
		return selection(r[0], r[1], r[2], r[3])
	}
	return []string{e.with(r...)}
}

func selection(condition, yes, no, out int) []string {
	switch out {
	case no:
		return []string{encode("bit.16b").with(out, yes, condition)}
	case yes:
		return []string{encode("bif.16b").with(out, no, condition)}
	case condition:
		return []string{encode("bsl.16b").with(out, yes, no)}
	}
	return append([]string{encoding{text: moveVector}.with(condition, out)}, selection(out, yes, no, out)...)
}
