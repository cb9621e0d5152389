package main

import (
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/reg"
)

// arm64 writes assembly for one function. This file has its integers;
// arm64_flow.go has its control flow, and arm64_vector.go its vectors.
type arm64 struct {
	code
	constants *constantTable
	table     reg.Register // the address of the constants
	integers  []general
	values    []*vector
	// parts is the number of registers, of two lanes each, that make up a value.
	parts int
	// loops has the virtual registers of each loop over lanes, and halvings how
	// often its parts were halved to make it fit.
	loops    [][2]reg.Index
	halvings map[int]int
	// addresses holds those computed on every way to this point.
	addresses map[addition]reg.Register
	// unchanged holds the vectors whose place in memory is known to hold them still.
	unchanged  []*vector
	rehearsing bool
}

// A general is a scalar or a pointer: a register or, without one, a small number.
type general struct {
	register reg.Register
	number   int
	// inverts is the register whose complement this is, if any.
	inverts reg.Register
}

type addition struct {
	text        string
	base, index reg.Register
}

// arm64Function begins with the choice of tier, which spares a call in Go.
const arm64Function = `
// func %[1]s%[2]s
TEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d
	MOVD ·tier(SB), R0
	CBZ R0, generic
%[4]s
generic:
	JMP ·%[1]sGeneric(SB)
`

// assembleArm64 returns the NEON form of the kernels.
func assembleArm64(kernels []kernel) []byte {
	constants := newConstantTable()
	text := []byte(header + "#include \"textflag.h\"\n")
	for _, k := range kernels {
		text = fmt.Appendf(text, arm64Function, k.name, k.signature(), 8*len(k.parameters()), fitted(k, constants))
	}
	return constants.appendTo(text)
}

// fitted returns a kernel's instructions. Each loop takes eight lanes at once,
// which gives the CPU four independent chains, or as many as there are registers for.
func fitted(k kernel, constants *constantTable) string {
	for halvings := map[int]int{}; ; {
		a := &arm64{constants: constants, parts: mostParts, halvings: halvings, addresses: map[addition]reg.Register{}}
		function := a.function(k)
		numbers, left := allocate(function, arm64Palette, isArm64Move)
		if len(left) == 0 {
			return arm64Text(function, numbers)
		}
		before := maps.Clone(halvings)
		for loop, span := range a.loops {
			crowded := slices.ContainsFunc(left, func(id reg.ID) bool {
				return id.Kind() == reg.KindVector && span[0] < id.Index() && id.Index() <= span[1]
			})
			if crowded && mostParts>>halvings[loop] > 1 {
				halvings[loop]++
			}
		}
		if maps.Equal(before, halvings) {
			log.Fatalf("%s needs more registers than arm64 has", k.name)
		}
	}
}

func (a *arm64) function(k kernel) *ir.Function {
	a.table = a.compute(reg.KindGP, "MOVD $constants<>(SB), R?")
	var pointers []pointer
	var ints []scalar
	for place, name := range k.parameters() {
		argument := a.scalar(fmt.Sprintf("MOVD %s+%d(FP), R?", name, 8*place))
		if place < len(strings.Fields(k.pointers)) {
			pointers = append(pointers, pointer(argument))
		} else {
			ints = append(ints, argument)
		}
	}
	k.body(a, pointers, ints)
	a.emit("RET", nil, nil).IsTerminal = true
	function := &ir.Function{Name: k.name, Nodes: a.nodes}
	if err := simplify(function); err != nil {
		log.Fatal(err)
	}
	return function
}

func (a *arm64) integer(g general) scalar {
	a.integers = append(a.integers, g)
	return scalar(len(a.integers) - 1)
}

// scalar adds an instruction, and returns its result.
func (a *arm64) scalar(text string, inputs ...reg.Register) scalar {
	return a.integer(general{register: a.compute(reg.KindGP, text, inputs...)})
}

func (a *arm64) inRegister(s scalar) reg.Register {
	if r := a.integers[s].register; r != nil {
		return r
	}
	return a.inRegister(a.held(s))
}

// source returns the text and the register, if any, of an operand that may be an immediate.
func (a *arm64) source(s scalar) (string, registers) {
	if g := a.integers[s]; g.register == nil {
		return fmt.Sprint("$", g.number), nil
	}
	return "R?", registers{a.inRegister(s)}
}

// combine returns op(left, right).
func (a *arm64) combine(op string, left, right scalar) scalar {
	text, inputs := a.source(right)
	return a.scalar(op+" "+text+", R?, R?", append(inputs, a.inRegister(left))...)
}

// A place is an address as instructions take it.
type place struct {
	base  reg.Register
	bytes int
}

func (p place) String() string { return fmt.Sprintf("%d(R?)", p.bytes) }

func (a *arm64) addOnce(sum addition, inputs ...reg.Register) reg.Register {
	if a.addresses[sum] == nil {
		a.addresses[sum] = a.compute(reg.KindGP, sum.text, inputs...)
	}
	return a.addresses[sum]
}

func (a *arm64) locate(at address) place {
	base, index := a.integers[at.base].register, a.integers[at.index]
	if index.register != nil {
		base = a.addOnce(addition{"ADD R?<<3, R?, R?", base, index.register}, index.register, base)
	}
	return place{base, 8 * (index.number + at.offset)}
}

// within moves a place's base until fewer than reach bytes are left to add.
func (a *arm64) within(p place, reach int) place {
	if far := p.bytes - p.bytes%reach; far != 0 {
		return place{a.addOnce(addition{fmt.Sprintf("ADD $%d, R?, R?", far), p.base, nil}, p.base), p.bytes - far}
	}
	return p
}

// word returns the text and the registers of the operand for the one word at an address.
func (a *arm64) word(at address) (string, registers) {
	if index := a.integers[at.index].register; index != nil && at.offset == 0 {
		return "(R?)(R?<<3)", registers{a.integers[at.base].register, index}
	}
	p := a.locate(at)
	return p.String(), registers{p.base}
}

func (a *arm64) number(n int) scalar { return a.integer(general{number: n}) }

func (a *arm64) sum(x, y scalar) scalar { return a.combine("ADD", x, y) }

func (a *arm64) product(x, y scalar) scalar { return a.combine("MUL", x, y) }

func (a *arm64) reassign(variable, s scalar) {
	a.emit(moveScalar, registers{a.inRegister(s)}, registers{a.inRegister(variable)})
}

func (a *arm64) without(x, complement scalar) scalar {
	if mask := a.integers[complement].inverts; mask != nil {
		return a.scalar("AND R?, R?, R?", mask, a.inRegister(x))
	}
	return a.combine("BIC", x, complement)
}

func (a *arm64) inverse(mask scalar) scalar {
	r := a.inRegister(mask)
	return a.integer(general{register: a.compute(reg.KindGP, "MVN R?, R?", r), inverts: r})
}

func (a *arm64) loadScalar(at address) scalar {
	text, inputs := a.word(at)
	return a.scalar("MOVD "+text+", R?", inputs...)
}

func (a *arm64) loadHalf(at address, half int) scalar {
	p := a.locate(at)
	p.bytes += 4 * half
	return a.scalar(fmt.Sprintf("MOVWU %v, R?", p), p.base)
}

func (a *arm64) loadPointer(at address) pointer { return pointer(a.loadScalar(at)) }

func (a *arm64) advance(p pointer, by scalar) pointer {
	return pointer(a.integer(general{register: a.within(a.locate(at(p, by)), 1).base}))
}

func (a *arm64) storeScalar(at address, s scalar) {
	text, inputs := a.word(at)
	a.unchanged = nil
	a.emit("MOVD R?, "+text, append(registers{a.inRegister(s)}, inputs...), nil)
}

func (a *arm64) prefetch(at address) {
	p := a.locate(at)
	a.emit(fmt.Sprintf("PRFM %v, PLDL1KEEP", p), registers{p.base}, nil)
}

func (a *arm64) spilled(argument pointer) pointer { return argument }

func (a *arm64) held(s scalar) scalar {
	text, inputs := a.source(s)
	return a.scalar("MOVD "+text+", R?", inputs...)
}

func (a *arm64) timesEight(s scalar) scalar { return a.combine("LSL", s, a.number(3)) }
