package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These operations look across the lanes.

// signs returns a bit for each lane of a part of a condition.
func (x *x86) signs(condition operand.Op, avx2 string) reg.GPVirtual {
	bits := x.GP64()
	if x.avx512 {
		x.emit("KMOVB", condition, bits.As32())
	} else {
		x.emit(avx2, condition, bits.As32())
	}
	return bits
}

// anySigns returns a register that is zero unless the condition holds in some lane.
func (x *x86) anySigns(condition value) reg.GPVirtual {
	parts := x.values[condition]
	joined := parts[0]
	if len(parts) > 1 {
		opcode := "VPOR"
		if joined = x.vector(); x.avx512 {
			opcode, joined = "KORB", x.K()
		}
		x.emit(opcode, parts[0], parts[1], joined)
	}
	return x.signs(joined, "VMOVMSKPD")
}

func (x *x86) anyInto(flag scalar, condition value) { x.ORQ(x.anySigns(condition), x.integers[flag]) }

// test sets the zero flag unless the condition holds in some lane.
func (x *x86) test(condition value) {
	signs := x.anySigns(condition)
	x.TESTQ(signs, signs)
}

func (x *x86) rank(ends, point address) scalar {
	x.registers = 8 / x.width()
	parts := x.values[x.compare(atLeast, x.broadcast(point, float), x.operand(ends, float))]
	if !x.avx512 {
		x.emit("VPACKSSDW", parts[1], parts[0], parts[0])
	}
	bits := x.signs(parts[0], "VMOVMSKPS")
	x.POPCNTQ(bits, bits)
	return scalar(x.integer(bits))
}

func (x *x86) rankInto(variable value, ends address, point value) {
	countEach(x, variable, ends, point)
}

func (x *x86) start(at address) value {
	x.registers = 8 / x.width()
	return x.broadcast(at, integer)
}

func (x *x86) scanInto(op operation, running, v value) value {
	carry, zero := x.values[running][0], x.vector()
	x.move(x.find(0), zero)
	emit := func(opcode string, operands ...operand.Op) operand.Op {
		out := x.vector()
		x.emit(opcode, append(operands, out)...)
		return out
	}
	return x.each(func(part int) operand.Op {
		// Each round joins a lane with the one twice as far below.
		sums := x.loaded(v, part)
		var last operand.Op
		if x.avx512 {
			for distance := 1; distance < 8; distance *= 2 {
				sums = emit(x.opcode(op), emit("VALIGNQ", operand.U8(8-distance), zero, sums), sums)
			}
			last = emit("VPERMQ", sums, emit("VBROADCASTSD", x.find(7)))
		} else {
			sums = emit(x.opcode(op), emit("VPSLLDQ", operand.U8(8), sums), sums)
			// One shuffle across the halves, which is slow, serves both results.
			halves := emit("VPSHUFD", operand.U8(0xee), sums)
			swapped := emit("VPERM2I128", operand.U8(1), halves, halves)
			sums = emit(x.opcode(op), emit("VPBLENDD", operand.U8(0xf0), swapped, zero), sums)
			last = emit(x.opcode(op), halves, swapped)
		}
		result := emit(x.opcode(op), carry, sums)
		x.emit(x.opcode(op), last, carry, carry)
		return result
	})
}
