package main

import (
	"log"
	"math"
)

// A target turns the description of a kernel into code for one kind of CPU.
// Descriptions see one lane; the target runs as many at once as it can.
type target interface {
	// lanes runs body for elements 0 to n-1, a vector's worth at a time.
	lanes(n scalar, pressure pressure, body func(lane scalar))
	// chains is lanes for a body that waits on its own results, and whose lanes touch no other's memory.
	// AVX-512 then takes sixteen at a time.
	chains(n scalar, pressure pressure, body func(lane scalar))
	// row runs body for the eight elements at p. It is given where the present ones begin.
	row(p pointer, pressure pressure, body func(p pointer))
	// loop runs body for from, from+step, ... below to, alike in all lanes.
	loop(from, to, step scalar, body func(i scalar))
	// repeat runs body until the condition that it returns holds in no lane.
	// Further runs must not change the result of a lane that has finished.
	repeat(body func() value)
	// ifAny runs body, which is for rare cases, if the condition holds in any
	// lane. It must change nothing in the other lanes, and touch no memory.
	ifAny(condition value, body func())
	// ifSome is ifAny for a case that is common.
	ifSome(condition value, body func())
	// branch runs below if 0 <= a < limit, and otherwise the other.
	branch(a scalar, limit int, below, otherwise func())

	number(value int) scalar
	sum(a, b scalar) scalar
	product(a, b scalar) scalar
	// reassign changes a kernel's argument, or a loop's index.
	reassign(variable, a scalar)
	// without clears in a the bits of complement, which inverse makes from a mask.
	without(a, complement scalar) scalar
	inverse(mask scalar) scalar
	loadScalar(at address) scalar
	// loadHalf returns the low (0) or high (1) 32 bits of the word at an address.
	loadHalf(at address, half int) scalar
	loadPointer(at address) pointer
	advance(p pointer, by scalar) pointer
	// spilled returns a kernel's argument as one that is seldom used, to free its register.
	spilled(argument pointer) pointer
	storeScalar(at address, a scalar)
	// prefetch asks for the cache line at an address, where a target can.
	prefetch(at address)
	// held copies a into a register, which anyInto may change.
	held(a scalar) scalar
	// anyInto makes flag other than zero if the condition holds in any lane.
	anyInto(flag scalar, condition value)
	timesEight(a scalar) scalar
	// rank counts how many of the eight rising positive values at ends are at most the one at point.
	rank(ends, point address) scalar

	constant(bits uint64, kind kind) value
	load(at address, kind kind) value
	// operand is load for a value that is used once, before the next store.
	operand(at address, kind kind) value
	// broadcast gives all lanes the one value at an address.
	broadcast(at address, kind kind) value
	spread(a scalar) value
	// index is the number of each lane's element, given the first one's.
	index(lane scalar) value
	// gather loads from p at the indices stored at an address.
	gather(p pointer, indices address) value
	store(at address, v value)

	// start returns a variable whose lanes all hold the integer at an address,
	// for scanInto. It lasts across the iterations of a light loop.
	start(at address) value
	// variable copies v into something that set and the Into operations change.
	variable(v value) value
	set(variable, v value)
	apply(op operation, args ...value) value
	// applyInto sets variable to op(variable, b).
	applyInto(op operation, variable, b value)
	// fmaInto sets variable to variable*b + c, and addProductInto to
	// variable + a*b, each rounded once.
	fmaInto(variable, b, c value)
	addProductInto(variable, a, b value)
	shift(op operation, a value, bits int) value
	compare(op comparison, a, b value) value
	choose(condition, yes, no value) value
	// scanInto applies op to running and each lane of v in turn, leaves the last
	// result in all lanes of running, and returns all. Zero must be op's identity.
	scanInto(op operation, running, v value) value
	// countInto adds one to an integer variable where the condition holds.
	countInto(variable, condition value)
	// rankInto adds to an integer variable the rank of each lane's point.
	rankInto(variable value, ends address, point value)
}

// pressure says how many values a loop keeps alive. AVX2 hides latency by
// working on two registers per value, which only a light loop has room for.
// The arm64 back end finds out for itself.
type pressure bool

const (
	light pressure = false
	heavy pressure = true
)

// Handles, whose meaning is the target's own.
type (
	value   int // 64 bits in each lane, or a condition
	scalar  int // an integer that all lanes share
	pointer int // to 64-bit elements
)

// An address is element index+offset of base.
type address struct {
	base   pointer
	index  scalar
	offset int
}

// A kind is how a lane's 64 bits are meant; operations reinterpret them freely.
type kind int

const (
	float kind = iota
	integer
	pairs // two float32, which take the time of one float64
	condition
)

// An operation is a name and the Go expression that defines it, on operands of
// one kind. Each back end has a table of the instructions that perform them.
type operation struct {
	name   string
	kind   kind
	golang string
}

var (
	add = operation{"add", float, "%s + %s"}
	sub = operation{"sub", float, "%s - %s"}
	mul = operation{"mul", float, "float64(%s * %s)"}
	div = operation{"div", float, "%s / %s"}
	// larger and smaller give their second argument if either is NaN.
	larger  = operation{"larger", float, "larger(%s, %s)"}
	smaller = operation{"smaller", float, "smaller(%s, %s)"}
	// highest is larger where NaN and the sign of zero do not matter, and needs no branch in Go.
	highest = operation{"highest", float, "max(%s, %s)"}
	sqrt    = operation{"sqrt", float, "math.Sqrt(%s)"}
	floor   = operation{"floor", float, "math.Floor(%s)"}

	addInt = operation{"addInt", integer, "%s + %s"}
	subInt = operation{"subInt", integer, "%s - %s"}
	// mulInt takes factors below 2^32.
	mulInt = operation{"mulInt", integer, "%s * %s"}
	// largerInt takes values below 2^32.
	largerInt    = operation{"largerInt", integer, "max(%s, %s)"}
	shiftRightBy = operation{"shiftRightBy", integer, "%s >> %s"}
	and          = operation{"and", integer, "%s & %s"}
	or           = operation{"or", integer, "%s | %s"}
	xor          = operation{"xor", integer, "%s ^ %s"}
	shiftLeft    = operation{"shiftLeft", integer, "%s << %d"}
	shiftRight   = operation{"shiftRight", integer, "%s >> %d"}

	addPairs  = operation{"addPairs", pairs, "%s.add(%s)"}
	subPairs  = operation{"subPairs", pairs, "%s.sub(%s)"}
	mulPairs  = operation{"mulPairs", pairs, "%s.mul(%s)"}
	divPairs  = operation{"divPairs", pairs, "%s.div(%s)"}
	sqrtPairs = operation{"sqrtPairs", pairs, "%s.sqrt()"}
	// These take it as a pair of int32.
	mulWords     = operation{"mulWords", integer, "mulWords(%s, %s)"}
	wordsToPairs = operation{"wordsToPairs", pairs, "%s.fromWords()"}

	both = operation{"both", condition, "%s && %s"}
	// onlySecond holds where the second condition does and the first does not.
	onlySecond = operation{"onlySecond", condition, "!%s && %s"}
)

// A comparison is an operation that gives a condition. One of floats is false
// on NaN, but for unordered.
type comparison operation

var (
	equal     = comparison{"equal", float, "%s == %s"}
	less      = comparison{"less", float, "%s < %s"}
	lessEqual = comparison{"lessEqual", float, "%s <= %s"}
	atLeast   = comparison{"atLeast", float, "%s >= %s"}
	unordered = comparison{"unordered", float, "math.IsNaN(%s) || math.IsNaN(%s)"}
	equalInt  = comparison{"equalInt", integer, "%s == %s"}
)

// instructionFor finds an operation or a comparison in a back end's table.
func instructionFor[T any](table map[operation]T, op operation) T {
	row, found := table[op]
	if !found {
		log.Fatalf("%s has no row in the table of %T", op.name, row)
	}
	return row
}

func lit(t target, x float64) value      { return t.constant(math.Float64bits(x), float) }
func litInt(t target, bits uint64) value { return t.constant(bits, integer) }

// litWords and litPair have the same 32 bits in both halves of a lane.
func litWords(t target, bits uint32) value { return litInt(t, twice(bits)) }
func litPair(t target, x float64) value {
	return t.constant(twice(math.Float32bits(float32(x))), pairs)
}
func twice(bits uint32) uint64 { return uint64(bits)<<32 | uint64(bits) }

// fma returns a*b + c, rounded once.
func fma(t target, a, b, c value) value {
	result := t.variable(a)
	t.fmaInto(result, b, c)
	return result
}

// countEach is rankInto by comparing the point with each of the ends.
func countEach(t target, variable value, ends address, point value) {
	for range 8 {
		t.countInto(variable, t.compare(atLeast, point, t.broadcast(ends, float)))
		ends.offset++
	}
}

func at(p pointer, index scalar) address { return address{base: p, index: index} }
