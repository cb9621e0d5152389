package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A value is a register or memory for each of its parts.

func isConstant(op operand.Op) bool {
	m, inMemory := op.(operand.Mem)
	return inMemory && m.Symbol.Static
}

// width returns the number of lanes in a register.
func (x *x86) width() int {
	if x.avx512 {
		return 8
	}
	return 4
}

// bytes returns where a part lies in memory, from the first.
func (x *x86) bytes(part int) int { return 8 * x.width() * part }

func (x *x86) vector() reg.VecVirtual {
	if x.avx512 {
		return x.ZMM()
	}
	return x.YMM()
}

func (x *x86) result(kind kind) operand.Op {
	if kind == condition && x.avx512 {
		return x.K()
	}
	return x.vector()
}

func (x *x86) opcode(op operation) string {
	row := instructionFor(x86Instructions, op)
	if x.avx512 {
		return row.avx512
	}
	return row.avx2
}

// perform emits an operation's instruction, after its immediate if it has one.
func (x *x86) perform(op operation, opcode string, operands ...operand.Op) {
	for _, immediate := range x86Instructions[op].immediate {
		operands = append([]operand.Op{operand.U8(immediate)}, operands...)
	}
	x.emit(opcode, operands...)
}

// each builds a value part by part.
func (x *x86) each(build func(part int) operand.Op) value {
	parts := make([]operand.Op, x.registers)
	for part := range parts {
		parts[part] = build(part)
	}
	x.values = append(x.values, parts)
	return value(len(x.values) - 1)
}

// fresh builds a value whose parts are new registers, written by fill.
func (x *x86) fresh(kind kind, fill func(part int, out operand.Op)) value {
	return x.each(func(part int) operand.Op {
		out := x.result(kind)
		fill(part, out)
		return out
	})
}

// uniform builds a value whose parts are all one operand.
func (x *x86) uniform(op operand.Op) value { return x.each(func(int) operand.Op { return op }) }

func (x *x86) move(from, to operand.Op) {
	if isConstant(from) {
		x.emit("VBROADCASTSD", from, to)
	} else if operand.IsMem(from) {
		x.emit("VMOVUPD", from, to)
	} else {
		x.emit("VMOVAPD", from, to)
	}
}

// loaded returns a part of v in a register.
func (x *x86) loaded(v value, part int) operand.Op {
	op := x.values[v][part]
	if !operand.IsMem(op) {
		return op
	}
	r := x.vector()
	x.move(op, r)
	return r
}

// last returns an instruction's opcode and the one source that may be memory.
func (x *x86) last(opcode string, v value, part int) (string, operand.Op) {
	op := x.values[v][part]
	if x.avx512 && isConstant(op) {
		opcode += ".BCST"
	}
	return opcode, op
}

func (x *x86) constant(bits uint64, _ kind) value { return x.uniform(x.find(bits)) }

func (x *x86) load(at address, kind kind) value {
	m := x.memory(at)
	return x.fresh(kind, func(part int, out operand.Op) { x.emit("VMOVUPD", m.Offset(x.bytes(part)), out) })
}

func (x *x86) operand(at address, _ kind) value {
	m := x.memory(at)
	return x.each(func(part int) operand.Op { return m.Offset(x.bytes(part)) })
}

func (x *x86) store(at address, v value) {
	m := x.memory(at)
	for part := range x.registers {
		x.emit("VMOVUPD", x.loaded(v, part), m.Offset(x.bytes(part)))
	}
}

func (x *x86) broadcast(at address, _ kind) value {
	r := x.vector()
	x.emit("VBROADCASTSD", x.memory(at), r)
	return x.uniform(r)
}

func (x *x86) spread(a scalar) value {
	r := x.vector()
	x.emit("VMOVQ", x.inRegister(x.integers[a]), r.AsX())
	x.emit("VPBROADCASTQ", r.AsX(), r)
	return x.uniform(r)
}

func (x *x86) index(lane scalar) value {
	first := x.spread(lane)
	return x.fresh(integer, func(part int, out operand.Op) {
		x.emit("VPADDQ", constantsSymbol.Offset(x.bytes(part)), x.loaded(first, part), out)
	})
}

// gather loads lane by lane: the gather instructions are slower than that on
// AMD, and on Intel since the Downfall microcode.
func (x *x86) gather(p pointer, indices address) value {
	m := x.memory(indices)
	element := func(lane int) operand.Mem {
		return operand.Mem{Base: x.inRegister(x.integers[p])}.Idx(x.copyOf(m.Offset(8*lane)), 8)
	}
	two := func(lane int) reg.VecVirtual {
		r := x.vector()
		x.emit("VMOVSD", element(lane), r.AsX())
		x.emit("VMOVHPD", element(lane+1), r.AsX(), r.AsX())
		return r
	}
	four := func(lane int) reg.VecVirtual {
		low, high, r := two(lane), two(lane+2), x.vector()
		if x.avx512 {
			x.emit("VINSERTF64X2", operand.U8(1), high.AsX(), low.AsY(), r.AsY())
		} else {
			x.emit("VINSERTF128", operand.U8(1), high.AsX(), low, r)
		}
		return r
	}
	return x.each(func(part int) operand.Op {
		if !x.avx512 {
			return four(4 * part)
		}
		low, high, r := four(8*part), four(8*part+4), x.vector()
		x.emit("VINSERTF64X4", operand.U8(1), high.AsY(), low, r)
		return r
	})
}

func (x *x86) variable(v value) value {
	return x.fresh(float, func(part int, out operand.Op) { x.move(x.values[v][part], out) })
}

func (x *x86) set(variable, v value) {
	for part, out := range x.values[variable] {
		x.move(x.values[v][part], out)
	}
}

// shared loads a constant once for all parts.
func (x *x86) shared(v value) value {
	if isConstant(x.values[v][0]) && x.registers > 1 {
		return x.uniform(x.loaded(v, 0))
	}
	return v
}

func (x *x86) binary(op operation, a, b value, part int, out operand.Op) {
	opcode, second := x.last(x.opcode(op), b, part)
	x.perform(op, opcode, second, x.loaded(a, part), out)
}

func (x *x86) apply(op operation, args ...value) value {
	first := x.shared(args[0])
	return x.fresh(op.kind, func(part int, out operand.Op) {
		if len(args) == 1 {
			x.perform(op, x.opcode(op), x.loaded(first, part), out)
		} else {
			x.binary(op, first, args[1], part, out)
		}
	})
}

func (x *x86) applyInto(op operation, variable, b value) {
	for part, out := range x.values[variable] {
		x.binary(op, variable, b, part, out)
	}
}

func (x *x86) fused(opcode string, variable, first, second value) {
	for part, out := range x.values[variable] {
		opcode, last := x.last(opcode, second, part)
		x.update(opcode, last, x.loaded(first, part), out)
	}
}

func (x *x86) fmaInto(variable, b, c value)        { x.fused("VFMADD213PD", variable, b, c) }
func (x *x86) addProductInto(variable, a, b value) { x.fused("VFMADD231PD", variable, a, b) }

func (x *x86) shift(op operation, a value, bits int) value {
	return x.fresh(integer, func(part int, out operand.Op) {
		x.emit(x.opcode(op), operand.U8(bits), x.loaded(a, part), out)
	})
}

func (x *x86) compare(op comparison, a, b value) value {
	return x.fresh(condition, func(part int, out operand.Op) { x.binary(operation(op), a, b, part, out) })
}

func (x *x86) choose(condition, yes, no value) value {
	return x.fresh(float, func(part int, out operand.Op) {
		if x.avx512 {
			opcode, chosen := x.last("VBLENDMPD", yes, part)
			x.emit(opcode, chosen, x.loaded(no, part), x.loaded(condition, part), out)
		} else {
			x.emit("VBLENDVPD", x.loaded(condition, part), x.values[yes][part], x.loaded(no, part), out)
		}
	})
}

func (x *x86) countInto(variable, condition value) {
	for part, out := range x.values[variable] {
		if x.avx512 {
			x.update("VPADDQ.BCST", x.find(1), out, x.loaded(condition, part), out)
		} else { // a true condition is -1
			x.emit("VPSUBQ", x.loaded(condition, part), out, out)
		}
	}
}
