package move

import (
	"github.com/mote/mote/internal/simd/kernel"
)

// addScaled adds to each row of out the same row of table, times a row of factors.
func addScaled(out, table, factors []float64) {
	if len(factors) == 1 || len(out) == 0 {
		for k := range out {
			out[k] += float64(table[k] * factors[0])
		}
		return
	}
	sum := kernel.Operand{Mask: kernel.Column}
	program := [1]kernel.Instruction{{
		Op: kernel.OpMulAdd, In: [4]kernel.Operand{{Base: 1, Mask: kernel.Column}, {Base: 2, Mask: len(factors) - 1}, sum},
	}}
	bases := [3]*float64{&out[0], &table[:len(out)][0], &factors[0]}
	kernel.Run(program[:], bases[:], len(out))
}

// addRows adds the rows of a table to a row of sums.
func addRows(sums, table []float64) {
	if len(sums) == 1 {
		sums[0] += kernel.Sum(table)
	} else if len(table) > 0 {
		kernel.SumRows(sums, table)
	}
}

func clamp(value, least, most float64) float64 { return min(max(value, least), most) }

func square(value float64) float64 { return float64(value * value) }
