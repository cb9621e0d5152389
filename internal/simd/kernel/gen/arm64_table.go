package main

import "math"

// A neonRecipe performs an operation, most often by one instruction of arm64_encoding.go.
type neonRecipe func(a *arm64, in ...*vector) *vector

var neonRecipes = map[operation]neonRecipe{
	add:     one("fadd.2d"),
	sub:     one("fsub.2d"),
	mul:     one("fmul.2d"),
	div:     one("fdiv.2d"),
	larger:  extreme(one("fcmgt.2d"), "fmax.2d"),
	smaller: extreme(swapped("fcmgt.2d"), "fmin.2d"),
	highest: one("fmax.2d"),
	sqrt:    one("fsqrt.2d"),
	floor:   one("frintm.2d"),

	addInt: one("add.2d"),
	subInt: one("sub.2d"),
	mulInt: func(a *arm64, in ...*vector) *vector {
		return a.each("umull", a.each("xtn", in[0]), a.each("xtn", in[1]))
	},
	largerInt:    one("umax.4s"),
	shiftRightBy: func(a *arm64, in ...*vector) *vector { return a.each("ushl.2d", in[0], a.each("neg.2d", in[1])) },
	and:          one("and.16b"),
	or:           one("orr.16b"),
	xor:          one("eor.16b"),

	both:       one("and.16b"),
	onlySecond: swapped("bic.16b"),

	operation(equal):     one("fcmeq.2d"),
	operation(less):      swapped("fcmgt.2d"),
	operation(lessEqual): swapped("fcmge.2d"),
	operation(atLeast):   one("fcmge.2d"),
	operation(unordered): eitherIsNaN,
	operation(equalInt):  one("cmeq.2d"),
}

// neonShifts are the operations that shift by a fixed number of bits.
var neonShifts = map[operation]string{
	shiftLeft:  "shl.2d",
	shiftRight: "ushr.2d",
}

func one(name string) neonRecipe {
	return func(a *arm64, in ...*vector) *vector { return a.each(name, in...) }
}

func swapped(name string) neonRecipe {
	return func(a *arm64, in ...*vector) *vector { return a.each(name, in[1], in[0]) }
}

// extreme gives the first argument where it beats the second, and otherwise the
// second. NEON's own instruction gives NaN for a NaN on either side and orders the
// zeros, so it serves only if the first is a constant that is neither.
func extreme(beats neonRecipe, native string) neonRecipe {
	return func(a *arm64, in ...*vector) *vector {
		if in[0].isNumber() && in[0].bits<<1 != 0 {
			return a.each(native, in...)
		}
		first, second := a.loaded(in[0]), a.loaded(in[1])
		return a.selected(beats(a, first, second), first, second)
	}
}

// isNumber reports whether v is a constant that is not NaN, as a float64 or as two float32.
func (v *vector) isNumber() bool {
	return v.constant && !math.IsNaN(math.Float64frombits(v.bits)) && v.bits>>23&0xff != 0xff
}

func eitherIsNaN(a *arm64, in ...*vector) *vector {
	joined := a.loaded(in[0])
	if !in[1].isNumber() {
		joined = a.each("fmax.2d", joined, in[1])
	}
	return a.each("mvn.16b", a.each("fcmeq.2d", joined, joined))
}
