package main

// An x86Instruction performs an operation. Its last source may be memory.
type x86Instruction struct {
	avx2, avx512 string
	// immediate, if there is one, is a predicate or a rounding mode.
	immediate []uint8
}

var x86Instructions = map[operation]x86Instruction{
	add:     {"VADDPD", "VADDPD", nil},
	sub:     {"VSUBPD", "VSUBPD", nil},
	mul:     {"VMULPD", "VMULPD", nil},
	div:     {"VDIVPD", "VDIVPD", nil},
	larger:  {"VMAXPD", "VMAXPD", nil},
	smaller: {"VMINPD", "VMINPD", nil},
	highest: {"VMAXPD", "VMAXPD", nil},
	sqrt:    {"VSQRTPD", "VSQRTPD", nil},
	floor:   {"VROUNDPD", "VRNDSCALEPD", []uint8{9}}, // downward, quietly

	addInt:       {"VPADDQ", "VPADDQ", nil},
	subInt:       {"VPSUBQ", "VPSUBQ", nil},
	mulInt:       {"VPMULUDQ", "VPMULUDQ", nil},
	largerInt:    {"VPMAXUD", "VPMAXUQ", nil},
	shiftRightBy: {"VPSRLVQ", "VPSRLVQ", nil},
	and:          {"VPAND", "VPANDQ", nil},
	or:           {"VPOR", "VPORQ", nil},
	xor:          {"VPXOR", "VPXORQ", nil},
	shiftLeft:    {"VPSLLQ", "VPSLLQ", nil},
	shiftRight:   {"VPSRLQ", "VPSRLQ", nil},

	addPairs:     {"VADDPS", "VADDPS", nil},
	subPairs:     {"VSUBPS", "VSUBPS", nil},
	mulPairs:     {"VMULPS", "VMULPS", nil},
	divPairs:     {"VDIVPS", "VDIVPS", nil},
	sqrtPairs:    {"VSQRTPS", "VSQRTPS", nil},
	mulWords:     {"VPMULLD", "VPMULLD", nil},
	wordsToPairs: {"VCVTDQ2PS", "VCVTDQ2PS", nil},

	both:       {"VPAND", "KANDW", nil},
	onlySecond: {"VPANDN", "KANDNW", nil},

	operation(equal):     {"VCMPPD", "VCMPPD", []uint8{0x00}},
	operation(less):      {"VCMPPD", "VCMPPD", []uint8{0x11}},
	operation(lessEqual): {"VCMPPD", "VCMPPD", []uint8{0x12}},
	operation(atLeast):   {"VCMPPD", "VCMPPD", []uint8{0x1d}},
	operation(unordered): {"VCMPPD", "VCMPPD", []uint8{0x03}},
	operation(equalInt):  {"VPCMPEQQ", "VPCMPEQQ", nil},
}
