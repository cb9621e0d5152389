package main

import (
	"fmt"
	"log"
	"strings"
)

// Go's assembler lacks most of NEON's arithmetic, which is therefore written as
// words. The bits are those of the Arm Architecture Reference Manual, C7.2.

// An encoding is an instruction without its registers. Its text, in Arm's syntax,
// has a ? for each: the destination first, and then the sources.
type encoding struct {
	text string
	word uint32
}

// registerFields are the lowest bits of Rd, Rn and Rm.
var registerFields = []int{0, 5, 16}

// A sizing is how a word tells the width of the elements.
type sizing int

const (
	floats     sizing = iota // bit 22 is set for 64 bits
	integers                 // bits 22 and 23 hold the log of the bytes
	bitwise                  // it does not
	leftShift                // bits 16 to 22 hold the width plus the shift
	rightShift               // they hold twice the width less the shift
)

// mnemonics are the instructions whose operands all have one arrangement.
var mnemonics = map[string]struct {
	word    uint32
	sizing  sizing
	sources int
}{
	"fadd":   {0x4e20d400, floats, 2},
	"fsub":   {0x4ea0d400, floats, 2},
	"fmul":   {0x6e20dc00, floats, 2},
	"fdiv":   {0x6e20fc00, floats, 2},
	"fmla":   {0x4e20cc00, floats, 2},
	"fmls":   {0x4ea0cc00, floats, 2},
	"fmax":   {0x4e20f400, floats, 2},
	"fmin":   {0x4ea0f400, floats, 2},
	"fmaxnm": {0x4e20c400, floats, 2},
	"fminnm": {0x4ea0c400, floats, 2},
	"fcmeq":  {0x4e20e400, floats, 2},
	"fcmge":  {0x6e20e400, floats, 2},
	"fcmgt":  {0x6ea0e400, floats, 2},
	"facge":  {0x6e20ec00, floats, 2},
	"facgt":  {0x6ea0ec00, floats, 2},
	"fabs":   {0x4ea0f800, floats, 1},
	"fsqrt":  {0x6ea1f800, floats, 1},
	"frintm": {0x4e219800, floats, 1},
	"frintn": {0x4e218800, floats, 1},
	"scvtf":  {0x4e21d800, floats, 1},
	"fcvtns": {0x4e21a800, floats, 1},
	"fcvtzs": {0x4ea1b800, floats, 1},

	"add":   {0x4e208400, integers, 2},
	"sub":   {0x6e208400, integers, 2},
	"mul":   {0x4e209c00, integers, 2},
	"addp":  {0x4e20bc00, integers, 2},
	"smax":  {0x4e206400, integers, 2},
	"smin":  {0x4e206c00, integers, 2},
	"umax":  {0x6e206400, integers, 2},
	"umin":  {0x6e206c00, integers, 2},
	"umaxp": {0x6e20a400, integers, 2},
	"uminp": {0x6e20ac00, integers, 2},
	"cmeq":  {0x6e208c00, integers, 2},
	"cmgt":  {0x4e203400, integers, 2},
	"cmhi":  {0x6e203400, integers, 2},
	"ushl":  {0x6e204400, integers, 2},
	"zip1":  {0x4e003800, integers, 2},
	"zip2":  {0x4e007800, integers, 2},
	"uzp1":  {0x4e001800, integers, 2},
	"uzp2":  {0x4e005800, integers, 2},
	"trn1":  {0x4e002800, integers, 2},
	"trn2":  {0x4e006800, integers, 2},
	"neg":   {0x6e20b800, integers, 1},
	"rev64": {0x4e200800, integers, 1},

	"and": {0x4e201c00, bitwise, 2},
	"bic": {0x4e601c00, bitwise, 2},
	"orr": {0x4ea01c00, bitwise, 2},
	"eor": {0x6e201c00, bitwise, 2},
	"bsl": {0x6e601c00, bitwise, 2},
	"bit": {0x6ea01c00, bitwise, 2},
	"bif": {0x6ee01c00, bitwise, 2},
	"mvn": {0x6e205800, bitwise, 1},

	"shl":  {0x4f005400, leftShift, 1},
	"ushr": {0x6f000400, rightShift, 1},
	"sshr": {0x4f000400, rightShift, 1},
	"usra": {0x6f001400, rightShift, 1},
}

// mixed are the instructions whose operands differ in arrangement.
var mixed = map[string]encoding{
	"xtn":   {"xtn v?.2s, v?.2d", 0x0ea12800},
	"umull": {"umull v?.2d, v?.2s, v?.2s", 0x2ea0c000},
	"fcvtn": {"fcvtn v?.2s, v?.2d", 0x0e616800},
	"fcvtl": {"fcvtl v?.2d, v?.2s", 0x0e617800},
}

// logBytes has the log of the bytes in an element of each arrangement.
var logBytes = map[string]uint32{"16b": 0, "4s": 2, "2d": 3}

// encode takes a mnemonic with its arrangement, as in fadd.2d or fadd.4s, or the name of a mixed one.
func encode(name string) encoding { return encodeShift(name, 0) }

func encodeShift(name string, bits int) encoding {
	if e, found := mixed[name]; found {
		return e
	}
	mnemonic, arrangement, _ := strings.Cut(name, ".")
	m, known := mnemonics[mnemonic]
	size, arranged := logBytes[arrangement]
	if !known || !arranged {
		log.Fatalf("%s has no encoding", name)
	}
	register := "v?." + arrangement
	e := encoding{mnemonic + " " + register + strings.Repeat(", "+register, m.sources), m.word}
	switch m.sizing {
	case floats:
		e.word |= (size - 2) << 22
	case integers:
		e.word |= size << 22
	case leftShift:
		e.word |= (8<<size + uint32(bits)) << 16
	case rightShift:
		e.word |= (16<<size - uint32(bits)) << 16
	}
	if m.sizing >= leftShift {
		e.text += fmt.Sprint(", #", bits)
	}
	return e
}

// with returns a line of assembly for the instruction on those registers. With
// no word, the text is in the syntax of Go's assembler, and is the line.
func (e encoding) with(registers ...int) string {
	for _, number := range registers {
		e.text = strings.Replace(e.text, "?", fmt.Sprint(number), 1)
	}
	if e.word == 0 {
		return e.text
	}
	for k, number := range registers {
		e.word |= uint32(number) << registerFields[k]
	}
	return fmt.Sprintf("WORD $%#08x // %s", e.word, e.text)
}
