// Package bylane works on tables in which each row holds a value for each chain,
// side by side: row k of the chain in some lane is element k*lanes + lane.
package bylane

import (
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
)

// Table returns a table of zeros that the kernels can work on.
func Table(rows, lanes int) []float64 { return kernel.Aligned[float64](rows * lanes) }

// Append appends one lane of a table to out.
func Append[T any](out, table []T, lane, lanes int) []T {
	out = slices.Grow(out, len(table)/lanes)
	for k := lane; k < len(table); k += lanes {
		out = append(out, table[k])
	}
	return out
}

// Set writes values down one lane of a table.
func Set[T any](table []T, lane, lanes int, values []T) {
	for row, value := range values {
		table[row*lanes+lane] = value
	}
}

// Gather copies some rows of a table to one that has only those.
func Gather(part, whole []float64, rows []int, lanes int) {
	for k, row := range rows {
		copy(part[k*lanes:][:lanes], whole[row*lanes:])
	}
}

// Scatter copies them back.
func Scatter(whole, part []float64, rows []int, lanes int) {
	for k, row := range rows {
		copy(whole[row*lanes:][:lanes], part[k*lanes:])
	}
}

// Copy copies one lane between two tables of the same shape.
func Copy(to, from []float64, lane, lanes int) {
	for k := lane; k < len(to); k += lanes {
		to[k] = from[k]
	}
}
