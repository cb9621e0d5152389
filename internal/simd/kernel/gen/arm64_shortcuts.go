package main

import (
	"math"
	"math/bits"
	"slices"
)

// shortcut returns an operation's result in fewer instructions than its recipe
// takes, where the making of its operands allows, and otherwise nil. The
// instructions that it passes over are dropped if nothing else needs them.
func (a *arm64) shortcut(op operation, in []*vector) *vector {
	switch op.name {
	case and.name:
		if in[1].constant && in[1].bits == 1<<63-1 {
			return a.each("fabs.2d", in[0])
		}
	case or.name, addInt.name:
		for k, right := range in {
			// An or is a sum where the operands have no bit in common.
			if other := in[1-k]; right.origin == "ushr.2d" && (op == addInt || other.lowZeros()+right.shift >= 64) {
				return a.onto(encodeShift("usra.2d", right.shift), other, right.from[0])
			}
		}
	case larger.name:
		return a.againstConstant("fmax", in[0], in[1])
	case smaller.name:
		return a.againstConstant("fmin", in[0], in[1])
	case atLeast.name:
		if in[0].origin == "fabs.2d" && in[1].isPositive() {
			return a.each("facge.2d", in[0].from[0], in[1])
		}
	case less.name:
		if in[0].origin == "fabs.2d" && in[1].isPositive() {
			return a.each("facgt.2d", in[1], in[0].from[0])
		}
	}
	return nil
}

// againstConstant is larger or smaller, which give the second operand on a tie or
// a NaN. fmax and fmin give the NaN, their nm forms pass over a quiet one, and all
// put -0 below +0.
func (a *arm64) againstConstant(mnemonic string, first, second *vector) *vector {
	switch {
	case first.isNumber() && first.bits<<1 != 0:
		return a.each(mnemonic+".2d", first, second)
	case first.isQuiet() && second.isNumber() && (second.bits<<1 != 0 || second.bits == 0 && mnemonic == "fmax"):
		return a.each(mnemonic+"nm.2d", first, second)
	}
	return nil
}

func (v *vector) isNumber() bool   { return v.constant && !math.IsNaN(math.Float64frombits(v.bits)) }
func (v *vector) isPositive() bool { return v.constant && math.Float64frombits(v.bits) > 0 }

// isQuiet reports whether v comes from arithmetic, which gives no signalling NaN.
func (v *vector) isQuiet() bool {
	return slices.Contains([]string{"fadd.2d", "fsub.2d", "fmul.2d", "fdiv.2d"}, v.origin)
}

// lowZeros returns how many of each lane's lowest bits are known to be zero.
func (v *vector) lowZeros() int {
	switch {
	case v.constant:
		return bits.TrailingZeros64(v.bits)
	case v.origin == "shl.2d":
		return v.shift
	}
	return 0
}
