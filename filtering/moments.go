package filtering

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
)

const (
	// sumBlock is the number of partial sums, which stay in the first-level cache.
	sumBlock = 256
	// sumLanes is the number that those are reduced to before the scalar end.
	sumLanes = 2 * kernel.Width
)

// weightedSums adds up long columns with the kernels, in an order that is the
// same on every CPU.
type weightedSums struct{ partial, lanes, centre []float64 }

func newWeightedSums() *weightedSums {
	return &weightedSums{kernel.Aligned[float64](sumBlock), kernel.Aligned[float64](sumLanes), kernel.Aligned[float64](kernel.Width)}
}

func (s *weightedSums) total(values []float64) (sum float64) {
	whole := len(values) / sumLanes * sumLanes
	if whole > 0 {
		clear(s.lanes)
		kernel.SumRows(s.lanes, values[:whole])
		for _, part := range s.lanes {
			sum += part
		}
	}
	for _, value := range values[whole:] {
		sum += value
	}
	return sum
}

// The bases of the instructions below.
const (
	partialBase = iota
	valuesBase
	weightsBase
	centreBase
)

// sum adds up value * weight or, for OpSquareDiff, (value - centre)^2 * weight.
func (s *weightedSums) sum(op kernel.Op, values, weights []float64) float64 {
	column := func(base int) kernel.Operand { return kernel.Operand{Base: base, Mask: kernel.Column} }
	in := [4]kernel.Operand{column(valuesBase), column(weightsBase), column(partialBase)}
	program := [1]kernel.Instruction{{Op: op, Out: column(partialBase), In: in}}
	if op == kernel.OpSquareDiff {
		centre := kernel.Operand{Base: centreBase, Mask: kernel.Width - 1}
		program[0].In = [4]kernel.Operand{column(valuesBase), centre, column(weightsBase), column(partialBase)}
	}
	whole := len(values) &^ (kernel.Width - 1)
	partial := s.partial[:min(whole, sumBlock)]
	clear(partial)
	for from := 0; from < whole; from += sumBlock {
		bases := [...]*float64{&partial[0], &values[from], &weights[from], &s.centre[0]}
		kernel.Run(program[:], bases[:], min(sumBlock, whole-from))
	}
	return s.total(partial) + s.sumOneByOne(op, values[whole:], weights[whole:])
}

// sumOneByOne is sum without the particles of weight zero, whose values may be NaN.
func (s *weightedSums) sumOneByOne(op kernel.Op, values, weights []float64) (sum float64) {
	for k, value := range values {
		if op == kernel.OpSquareDiff {
			value = (value - s.centre[0]) * (value - s.centre[0])
		}
		if weights[k] > 0 {
			sum += float64(value * weights[k])
		}
	}
	return sum
}

func (s *weightedSums) mean(op kernel.Op, values, weights []float64, total float64) float64 {
	sum := s.sum(op, values, weights)
	if math.IsNaN(sum) {
		sum = s.sumOneByOne(op, values, weights)
	}
	return sum / total
}

// moments takes two passes, which keeps the precision of values far from zero.
func (s *weightedSums) moments(values, weights []float64, total float64) (mean, sd float64) {
	mean = s.mean(kernel.OpMulAdd, values, weights, total)
	for k := range s.centre {
		s.centre[k] = mean
	}
	sd = math.Sqrt(s.mean(kernel.OpSquareDiff, values, weights, total))
	// A spread within the mean's own rounding error is that of a constant.
	const rounding = 1e-13
	if sd < rounding*math.Abs(mean) {
		return values[slices.Index(weights, slices.Max(weights))], 0
	}
	return mean, sd
}
