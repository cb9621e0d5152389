package main

// A neonRecipe performs an operation, most often by one instruction of arm64_encoding.go.
type neonRecipe func(a *arm64, in ...*vector) *vector

var neonRecipes = map[operation]neonRecipe{
	add:     one("fadd.2d"),
	sub:     one("fsub.2d"),
	mul:     one("fmul.2d"),
	div:     one("fdiv.2d"),
	larger:  firstIf(one("fcmgt.2d")),
	smaller: firstIf(swapped("fcmgt.2d")),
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

	addPairs:     one("fadd.4s"),
	subPairs:     one("fsub.4s"),
	mulPairs:     one("fmul.4s"),
	divPairs:     one("fdiv.4s"),
	sqrtPairs:    one("fsqrt.4s"),
	mulWords:     one("mul.4s"),
	wordsToPairs: one("scvtf.4s"),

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

// firstIf gives the first operand where a comparison of the two holds, and otherwise the second.
func firstIf(compare neonRecipe) neonRecipe {
	return func(a *arm64, in ...*vector) *vector {
		first, second := a.loaded(in[0]), a.loaded(in[1])
		return a.selected(compare(a, first, second), first, second)
	}
}

func eitherIsNaN(a *arm64, in ...*vector) *vector {
	joined := a.loaded(in[0])
	if !in[1].isNumber() {
		joined = a.each("fmax.2d", joined, in[1])
	}
	return a.each("mvn.16b", a.each("fcmeq.2d", joined, joined))
}
