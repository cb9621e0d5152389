package main

import (
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// x86 writes assembly for one function. This file has its control flow and
// integers; x86_vector.go has its vectors.
type x86 struct {
	*build.Context
	constants *constantTable
	avx512    bool
	// registers is the number of vector registers that make up a value.
	registers int
	values    [][]operand.Op
	// integers holds scalars and pointers: registers, immediates or memory.
	integers []operand.Op
	labels   int
}

// assembleX86 returns both assembly forms of the kernels.
func assembleX86(kernels []kernel) []byte {
	context := build.NewContext()
	constants := newConstantTable()
	for _, k := range kernels {
		(&x86{Context: context, constants: constants, avx512: true}).function(k, "AVX512")
		(&x86{Context: context, constants: constants}).function(k, "AVX2")
	}
	file, err := context.Result()
	if err == nil {
		err = pass.Concat(
			pass.Verify,
			pass.FunctionPass(simplify),
			pass.InstructionPass(pass.ZeroExtend32BitOutputs),
			pass.FunctionPass(allocateX86),
			pass.FunctionPass(pass.BindRegisters),
			pass.FunctionPass(pass.EnsureBasePointerCalleeSaved),
			pass.Func(pass.IncludeTextFlagHeader),
		).Execute(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	file.Includes = append(file.Includes, "go_asm.h")
	text, err := printer.NewGoAsm(printer.Config{Name: "internal/simd/kernel/gen"}).Print(file)
	if err != nil {
		log.Fatal(err)
	}
	for _, k := range kernels {
		text = fmt.Appendf(text, entry, k.name, 8*len(k.parameters()))
	}
	return constants.appendTo(text)
}

// allocateX86 chooses a function's registers, and removes the moves that this makes needless.
func allocateX86(function *ir.Function) error {
	// BP comes last, as it must be saved. K0 cannot mask.
	stack, frame := reg.RSP.PhysicalIndex(), reg.RBP.PhysicalIndex()
	palette := palette{reg.KindGP: append(upTo(16, stack, frame), frame), reg.KindVector: upTo(16), reg.KindOpmask: upTo(8, 0)}
	if strings.HasSuffix(function.Name, "AVX512") {
		palette[reg.KindVector] = upTo(32)
	}
	numbers, left := allocate(function, palette, isX86Move)
	if len(left) > 0 {
		if left[0].Kind() == reg.KindVector {
			return fmt.Errorf("%s needs more vector registers: mark its loop as heavy", function.Name)
		}
		return fmt.Errorf("%s needs more general or mask registers", function.Name)
	}
	function.Allocation = reg.NewEmptyAllocation()
	for id, number := range numbers {
		if id.IsVirtual() {
			family := reg.FamilyOfKind(id.Kind()).Registers()
			function.Allocation[id] = family[slices.IndexFunc(family, func(r reg.Physical) bool { return r.PhysicalIndex() == number })].ID()
		}
	}
	function.Nodes = slices.DeleteFunc(function.Nodes, func(node ir.Node) bool {
		i, ok := node.(*ir.Instruction)
		return ok && isX86Move(i) && numbers[i.InputRegisters()[0].ID()] == numbers[i.OutputRegisters()[0].ID()]
	})
	return nil
}

func isX86Move(i *ir.Instruction) bool {
	if i.Opcode != "VMOVAPD" && i.Opcode != "MOVQ" || len(i.Operands) != 2 {
		return false
	}
	from, isRegister := i.Operands[0].(reg.Register)
	to, both := i.Operands[1].(reg.Register)
	return isRegister && both && from.Kind() == to.Kind() && from.Size() != 16 // a move of X clears the rest
}

// entry jumps to a kernel's form for the tier in use, which spares a call in Go.
const entry = `
TEXT ·%[1]s(SB), NOSPLIT, $0-%[2]d
	CMPQ ·tier(SB), $const_AVX2
	JLT  generic
	JGT  avx512
	JMP  ·%[1]sAVX2(SB)

avx512:
	JMP ·%[1]sAVX512(SB)

generic:
	JMP ·%[1]sGeneric(SB)
`

func (x *x86) function(k kernel, suffix string) {
	x.Function(k.name + suffix)
	x.Attributes(attr.NOSPLIT)
	// avo cannot import unsafe, and only the sizes matter to it.
	x.SignatureExpr("func" + strings.Replace(k.signature(), "unsafe.Pointer", "*byte", 1))
	argument := func(name string) operand.Op {
		place, err := x.Param(name).Resolve()
		if err != nil {
			log.Fatal(err)
		}
		return place.Addr
	}
	var pointers []pointer
	var ints []scalar
	for _, name := range strings.Fields(k.pointers) {
		x.integer(argument(name)) // for spilled
		pointers = append(pointers, pointer(x.integer(x.inRegister(argument(name)))))
	}
	for _, name := range strings.Fields(k.ints) {
		ints = append(ints, scalar(x.integer(argument(name))))
	}
	k.body(x, pointers, ints)
	x.VZEROUPPER()
	x.RET()
}

// emit adds an instruction that reads its operands and writes the last.
func (x *x86) emit(opcode string, operands ...operand.Op) *ir.Instruction {
	last := len(operands) - 1
	opcode, suffixes, _ := strings.Cut(opcode, ".")
	instruction := &ir.Instruction{
		Opcode: opcode, Suffixes: strings.Fields(suffixes),
		Operands: operands, Inputs: operands[:last], Outputs: operands[last:],
	}
	if written, ok := operands[last].(reg.Vec); ok { // writing part of a vector clears the rest
		instruction.Outputs = []operand.Op{written.AsZ()}
	}
	x.Instruction(instruction)
	return instruction
}

// update is like emit, for an instruction that reads its last operand too.
func (x *x86) update(opcode string, operands ...operand.Op) {
	x.emit(opcode, operands...).Inputs = operands
}

func (x *x86) integer(op operand.Op) int {
	x.integers = append(x.integers, op)
	return len(x.integers) - 1
}

func (x *x86) copyOf(op operand.Op) reg.Register {
	r := x.GP64()
	x.MOVQ(op, r)
	return r
}

func (x *x86) inRegister(op operand.Op) reg.Register {
	if r, ok := op.(reg.Register); ok {
		return r
	}
	return x.copyOf(op)
}

func (x *x86) memory(at address) operand.Mem {
	m := operand.Mem{Base: x.inRegister(x.integers[at.base]), Disp: 8 * at.offset}
	if fixed, ok := x.integers[at.index].(operand.U32); ok {
		return m.Offset(8 * int(fixed))
	}
	return m.Idx(x.inRegister(x.integers[at.index]), 8)
}

func (x *x86) label() string {
	x.labels++
	return fmt.Sprintf("l%d", x.labels)
}

func (x *x86) lanes(n scalar, pressure pressure, body func(scalar)) {
	x.registers = 1
	if !x.avx512 && pressure == light {
		x.registers = 2
	}
	x.loop(x.number(0), n, x.number(x.registers*x.width()), body)
}

func (x *x86) chains(n scalar, pressure pressure, body func(scalar)) {
	if !x.avx512 {
		x.lanes(n, pressure, body)
		return
	}
	oddVector := x.held(n)
	x.ANDQ(operand.U32(8), x.integers[oddVector])
	x.branch(oddVector, 1, func() {
		x.registers = 2
		x.loop(x.number(0), n, x.number(16), body)
	}, func() { x.lanes(n, pressure, body) })
}

func (x *x86) row(p pointer, pressure pressure, body func(pointer)) {
	switch {
	case x.avx512:
		x.registers = 1
	case pressure == light:
		x.registers = 2
	default:
		x.lanes(x.number(8), pressure, func(lane scalar) { body(x.advance(p, lane)) })
		return
	}
	body(p)
}

func (x *x86) loop(from, to, step scalar, body func(scalar)) {
	top, end := x.label(), x.label()
	i := x.copyOf(x.integers[from])
	x.CMPQ(i, x.integers[to])
	x.JGE(operand.LabelRef(end))
	x.Label(top)
	body(scalar(x.integer(i)))
	x.ADDQ(x.integers[step], i)
	x.CMPQ(i, x.integers[to])
	x.JLT(operand.LabelRef(top))
	x.Label(end)
}

func (x *x86) repeat(body func() value) {
	top := x.label()
	x.Label(top)
	x.test(body())
	x.JNZ(operand.LabelRef(top))
}

func (x *x86) ifSome(condition value, body func()) {
	end := x.label()
	x.test(condition)
	x.JZ(operand.LabelRef(end))
	body()
	x.Label(end)
}

// ifAny goes part by part, which needs fewer registers.
func (x *x86) ifAny(condition value, body func()) {
	x.ifSome(condition, func() {
		whole, registers := x.values, x.registers
		for part := range registers {
			x.values, x.registers = slices.Clone(whole), 1
			for v, parts := range whole {
				x.values[v] = parts[min(part, len(parts)-1):][:1]
			}
			body()
		}
		x.values, x.registers = whole, registers
	})
}

func (x *x86) branch(a scalar, limit int, below, otherwise func()) {
	other, end := x.label(), x.label()
	x.CMPQ(x.integers[a], operand.U32(limit))
	x.JCC(operand.LabelRef(other))
	below()
	x.JMP(operand.LabelRef(end))
	x.Label(other)
	otherwise()
	x.Label(end)
}

func (x *x86) number(n int) scalar { return scalar(x.integer(operand.U32(n))) }

func (x *x86) sum(a, b scalar) scalar {
	r := x.copyOf(x.integers[a])
	x.ADDQ(x.integers[b], r)
	return scalar(x.integer(r))
}

func (x *x86) product(a, b scalar) scalar {
	r := x.copyOf(x.integers[a])
	x.IMULQ(x.integers[b], r)
	return scalar(x.integer(r))
}

func (x *x86) reassign(variable, a scalar) { x.MOVQ(x.copyOf(x.integers[a]), x.integers[variable]) }

func (x *x86) without(a, complement scalar) scalar {
	r := x.GP64()
	x.ANDNQ(x.integers[a], x.integers[complement], r)
	return scalar(x.integer(r))
}

func (x *x86) inverse(mask scalar) scalar {
	r := x.copyOf(x.integers[mask])
	x.NOTQ(r)
	return scalar(x.integer(r))
}

// loadScalar leaves the value in memory, as registers are scarce and no kernel
// writes where it reads scalars.
func (x *x86) loadScalar(at address) scalar { return scalar(x.integer(x.memory(at))) }

func (x *x86) loadHalf(at address, half int) scalar {
	r := x.GP64()
	x.MOVL(x.memory(at).Offset(4*half), r.As32())
	return scalar(x.integer(r))
}

func (x *x86) loadPointer(at address) pointer { return pointer(x.integer(x.copyOf(x.memory(at)))) }

func (x *x86) advance(p pointer, by scalar) pointer {
	r := x.GP64()
	x.LEAQ(x.memory(at(p, by)), r)
	return pointer(x.integer(r))
}

func (x *x86) storeScalar(at address, a scalar) { x.MOVQ(x.inRegister(x.integers[a]), x.memory(at)) }

func (x *x86) prefetch(at address) { x.PREFETCHT0(x.memory(at)) }

func (x *x86) spilled(argument pointer) pointer { return argument - 1 }

func (x *x86) held(a scalar) scalar { return scalar(x.integer(x.copyOf(x.integers[a]))) }

func (x *x86) timesEight(a scalar) scalar {
	r := x.copyOf(x.integers[a])
	x.SHLQ(operand.U8(3), r)
	return scalar(x.integer(r))
}

// constantsSymbol is where the constantTable lies.
var constantsSymbol = operand.NewDataAddr(operand.NewStaticSymbol("constants"), 0)

func (x *x86) find(bits uint64) operand.Mem { return constantsSymbol.Offset(x.constants.offset(bits)) }
