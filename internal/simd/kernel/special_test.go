package kernel

import (
	"math"
	"testing"
)

// Instruction sets differ on the maximum of two zeros, and on NaNs: their
// signs, and whether a signalling one is passed over. None of that may show.
func TestTiersAgreeOnZerosAndNaNs(t *testing.T) {
	special := []float64{
		0, math.Copysign(0, -1), 0.25, 1, -1, 7, 5e-324, math.Inf(1), math.Inf(-1),
		math.NaN(), math.Float64frombits(0xfff8 << 48), math.Float64frombits(0x7ff0<<48 | 1),
	}
	var in [4][]float64
	for _, a := range special {
		for _, b := range special {
			for k, c := range special {
				for operand, x := range []float64{a, b, c, special[(k+1)%len(special)]} {
					in[operand] = append(in[operand], x)
				}
			}
		}
	}
	out := make([]float64, len(in[0]))
	EachTier(func(tier Tier) {
		for op := range OpCount {
			Map(op, out, in[:]...)
			for k, got := range out {
				a, b, c, d := in[0][k], in[1][k], in[2][k], in[3][k]
				if want := Apply(op, a, b, c, d); bitsOf(got) != bitsOf(want) {
					t.Errorf("%v: op %d of %v, %v, %v, %v is %v, want %v", tier, op, a, b, c, d, got, want)
					break
				}
			}
		}
	})
}
