package pairchain

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

func newMatrix(n int) [][]float64 { return slices.Collect(slices.Chunk(make([]float64, n*n), n)) }

func cloned(m [][]float64) [][]float64 {
	return slices.Collect(slices.Chunk(slices.Concat(m...), len(m)))
}

func zero(m [][]float64) {
	for _, row := range m {
		clear(row)
	}
}

// addScaled leaves only long rows to the assembly, whose call costs more than a short one.
func addScaled(sum []float64, scale float64, values []float64) {
	const shortRow = 8
	if len(values) > shortRow {
		floats.AddScaled(sum, scale, values)
		return
	}
	for k, value := range values {
		sum[k] += scale * value
	}
}

// bilinear returns f' m g.
func bilinear(f []float64, m [][]float64, g []float64) (sum float64) {
	for i, row := range m {
		sum += f[i] * floats.Dot(row, g)
	}
	return sum
}
