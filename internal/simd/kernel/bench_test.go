package kernel

import (
	"fmt"
	"testing"
)

func BenchmarkKernels(b *testing.B) {
	const n = 512
	state := Aligned[uint64](4 * Width)
	for k := range state {
		state[k] = uint64(k+1) * 0x9e3779b97f4a7c15
	}
	in, out, indices := Aligned[float64](n), Aligned[float64](n), Aligned[int](n)
	Uniforms(state, in)
	weights := NewWeights(n/Width, Width)
	bases := []*float64{&out[0], &in[0]}
	op := func(op Op) func() {
		column := Operand{Base: 1, Mask: Column}
		program := []Instruction{{Op: op, In: [4]Operand{column, column, column, column}}}
		return func() { Run(program, bases, n) }
	}
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"muladd", op(OpMulAdd)}, {"exp", op(OpExp)}, {"log", op(OpLog)}, {"log1p", op(OpLog1p)}, {"div", op(OpDiv)}, {"select", op(OpSelect)}, {"lgamma", op(OpLogGamma)},
		{"uniform", func() { Uniforms(state, out) }},
		{"normal", func() { Normals(state, out) }},
		{"weights", func() { weights.Exponentiate(in) }},
		{"gather", func() { Gather(nil, out, in, indices) }},
	} {
		EachTier(func(tier Tier) {
			b.Run(fmt.Sprint(c.name, "/", tier), func(b *testing.B) {
				for b.Loop() {
					c.run()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/n, "ns/value")
			})
		})
	}
}
