package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/reg"
)

// A vector is what a value is bound to. It never changes.
type vector struct {
	// parts has a register for each part, or one for all. Without any, the
	// vector is a constant or lies in memory, and each use loads it.
	parts    registers
	memory   place
	constant bool
	bits     uint64
	// origin is the instruction that made it, if one did, from these operands and this shift.
	origin string
	from   []*vector
	shift  int
}

// pairReach is the first offset too far for an instruction that takes two registers.
const pairReach = 1024

func (v *vector) part(k int) reg.Register { return v.parts[min(k, len(v.parts)-1)] }

// pair returns the two parts from first on.
func (v *vector) pair(first int) *vector {
	pair := &vector{parts: v.parts, memory: v.memory, constant: v.constant, bits: v.bits}
	pair.memory.bytes += 16 * first
	if len(v.parts) == mostParts {
		pair.parts = v.parts[first : first+2]
	}
	return pair
}

// width returns the number of registers that a result computed from those vectors needs.
func (a *arm64) width(in ...*vector) int {
	if slices.ContainsFunc(in, func(v *vector) bool { return !v.constant && len(v.parts) != 1 }) {
		return a.parts
	}
	return 1
}

func (a *arm64) bind(v *vector) value {
	a.values = append(a.values, v)
	return value(len(a.values) - 1)
}

func (a *arm64) uniform(text string, inputs ...reg.Register) *vector {
	return &vector{parts: registers{a.compute(reg.KindVector, text, inputs...)}}
}

// fetch loads one register or two.
func (a *arm64) fetch(p place, count int) registers {
	if count == 1 {
		return registers{a.compute(reg.KindVector, fmt.Sprintf("FMOVQ %v, F?", p), p.base)}
	}
	p, pair := a.within(p, pairReach), registers{a.fresh(reg.KindVector), a.fresh(reg.KindVector)}
	a.emit(fmt.Sprintf("FLDPQ %v, (F?, F?)", p), registers{p.base}, pair)
	return pair
}

// copies puts one or two parts of v, from first on, in new registers.
func (a *arm64) copies(v *vector, first, count int) (copies registers) {
	switch {
	case v.constant && v.bits == 0:
		for range count {
			copies = append(copies, a.compute(reg.KindVector, "VMOVI $0, V?.B16"))
		}
		return copies
	case v.constant:
		return a.fetch(place{a.table, a.constants.offset(v.bits)}, count)
	case v.parts == nil:
		return a.fetch(place{v.memory.base, v.memory.bytes + 16*first}, count)
	}
	for k := range count {
		copies = append(copies, a.compute(reg.KindVector, moveVector, v.part(first+k)))
	}
	return copies
}

func (a *arm64) copied(v *vector, width int) *vector {
	result := &vector{}
	for first := 0; first < width; first += 2 {
		result.parts = append(result.parts, a.copies(v, first, min(width, 2))...)
	}
	return result
}

// loaded returns v in registers.
func (a *arm64) loaded(v *vector) *vector {
	if v.parts != nil {
		return v
	}
	result := a.copied(v, a.width(v))
	result.constant, result.bits, result.memory = v.constant, v.bits, v.memory
	if !v.constant {
		a.unchanged = append(a.unchanged, result)
	}
	return result
}

// partwise calls emit with each part of the vectors, and collects what it returns.
func (a *arm64) partwise(width int, in []*vector, emit func(part int, in registers) reg.Register) *vector {
	result := &vector{}
	for _, v := range in {
		result.from = append(result.from, a.loaded(v))
	}
	for part := range width {
		var inputs registers
		for _, v := range result.from {
			inputs = append(inputs, v.part(part))
		}
		result.parts = append(result.parts, emit(part, inputs))
	}
	return result
}

// each applies the instruction of that name to each part.
func (a *arm64) each(name string, in ...*vector) *vector { return a.eachShift(name, 0, in...) }

func (a *arm64) eachShift(name string, shift int, in ...*vector) *vector {
	result := a.partwise(a.width(in...), in, func(_ int, in registers) reg.Register {
		out := a.fresh(reg.KindVector)
		a.encoded(encodeShift(name, shift), out, in...)
		return out
	})
	result.origin, result.shift = name, shift
	return result
}

// onto is each for an instruction that adds to its destination, which starts as a copy of addend.
func (a *arm64) onto(e encoding, addend *vector, in ...*vector) *vector {
	width := max(a.width(addend), a.width(in...))
	var sums registers
	return a.partwise(width, in, func(part int, in registers) reg.Register {
		if part%2 == 0 {
			sums = a.copies(addend, part, min(width, 2))
		}
		i := a.encoded(e, sums[part%2], in...)
		i.Inputs = append(i.Inputs, i.Outputs...)
		return sums[part%2]
	})
}

func (a *arm64) selected(condition, yes, no *vector) *vector {
	switch {
	case condition.origin == "mvn.16b":
		return a.selected(condition.from[0], no, yes)
	case no.constant && no.bits == 0:
		return a.each("and.16b", yes, condition)
	case yes.constant && yes.bits == 0:
		return a.each("bic.16b", no, condition)
	}
	in := []*vector{condition, yes, no}
	return a.partwise(a.width(in...), in, func(_ int, in registers) reg.Register { return a.compute(reg.KindVector, bitSelect, in...) })
}

func (a *arm64) constant(bits uint64, _ kind) value {
	return a.bind(&vector{constant: true, bits: bits})
}
func (a *arm64) operand(at address, _ kind) value { return a.bind(&vector{memory: a.locate(at)}) }
func (a *arm64) load(at address, kind kind) value { return a.variable(a.operand(at, kind)) }

func (a *arm64) store(at address, v value) {
	stored, row := a.loaded(a.values[v]), a.locate(at)
	a.unchanged = nil
	if a.parts == 1 {
		a.emit(fmt.Sprintf("FMOVQ F?, %v", row), registers{stored.part(0), row.base}, nil)
		return
	}
	for first := 0; first < a.parts; first += 2 {
		p := a.within(place{row.base, row.bytes + 16*first}, pairReach)
		a.emit(fmt.Sprintf("FSTPQ (F?, F?), %v", p), registers{stored.part(first), stored.part(first + 1), p.base}, nil)
	}
}

func (a *arm64) broadcast(at address, _ kind) value {
	return a.bind(a.uniform("VLD1R (R?), [V?.D2]", a.within(a.locate(at), 1).base))
}

func (a *arm64) spread(s scalar) value { return a.bind(a.uniform("VDUP R?, V?.D2", a.inRegister(s))) }

func (a *arm64) index(lane scalar) value {
	return a.apply(addInt, a.spread(lane), a.bind(&vector{memory: place{a.table, 0}}))
}

func (a *arm64) gather(p pointer, indices address) value {
	row, base := a.locate(indices), a.integers[p].register
	return a.bind(a.partwise(a.parts, nil, func(part int, _ registers) reg.Register {
		pair, out := registers{a.fresh(reg.KindGP), a.fresh(reg.KindGP)}, a.fresh(reg.KindVector)
		a.emit(fmt.Sprintf("LDP %v, (R?, R?)", place{row.base, row.bytes + 16*part}), registers{row.base}, pair)
		element := func(lane int) reg.Register {
			return a.compute(reg.KindVector, "FMOVD (R?)(R?<<3), F?", base, pair[lane])
		}
		a.encoded(encode("zip1.2d"), out, element(0), element(1))
		return out
	}))
}

func (a *arm64) variable(v value) value { return a.bind(a.loaded(a.values[v])) }
func (a *arm64) set(variable, v value)  { a.values[variable] = a.values[a.variable(v)] }

func (a *arm64) apply(op operation, args ...value) value {
	in := make([]*vector, len(args))
	for k, arg := range args {
		in[k] = a.values[arg]
	}
	if result := a.shortcut(op, in); result != nil {
		return a.bind(result)
	}
	return a.bind(instructionFor(neonRecipes, op)(a, in...))
}

func (a *arm64) applyInto(op operation, variable, b value) { a.set(variable, a.apply(op, variable, b)) }

func (a *arm64) fmaInto(variable, b, c value) {
	a.values[variable] = a.onto(encode("fmla.2d"), a.values[c], a.values[variable], a.values[b])
}

func (a *arm64) addProductInto(variable, x, y value) {
	a.values[variable] = a.onto(encode("fmla.2d"), a.values[variable], a.values[x], a.values[y])
}

func (a *arm64) shift(op operation, v value, bits int) value {
	return a.bind(a.eachShift(instructionFor(neonShifts, op), bits, a.values[v]))
}

func (a *arm64) compare(op comparison, x, y value) value { return a.apply(operation(op), x, y) }

func (a *arm64) choose(condition, yes, no value) value {
	return a.bind(a.selected(a.values[condition], a.values[yes], a.values[no]))
}

// countInto subtracts, as a true condition is -1.
func (a *arm64) countInto(variable, condition value) { a.applyInto(subInt, variable, condition) }
