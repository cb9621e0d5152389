package kernel

import "unsafe"

// These kernels work up to the next multiple of Width, so their slices need
// that capacity.

// SumRows adds to each of sums its lane of values, from the first row to the
// last. The number of lanes is len(sums), a multiple of Width.
func SumRows(sums, values []float64) {
	sumRows(start(values), start(sums), wholeRows(len(values), len(sums)), len(sums))
}

// RowsWithNaN lists the start of each Width values that hold a NaN, in space that has room for all.
func RowsWithNaN(space []int, values []float64) []int {
	n, count := Padded(len(values)), 0
	rowsWithNaN(room(values, n), room(space, n/Width), unsafe.Pointer(&count), n)
	return space[:count]
}

// SameBits reports whether a and b are equal bit for bit, as fast as memory is compared.
func SameBits(a, b []float64) bool {
	return unsafe.String((*byte)(start(a)), 8*len(a)) == unsafe.String((*byte)(start(b)), 8*len(b))
}

// SumDeviations returns the sums of weight * (value - centre) and of weight *
// (value - centre)^2. It needs no padding.
func SumDeviations(values, weights []float64, centre float64) (first, second float64) {
	var sums [2 * Width]float64
	for lane := range Width {
		sums[lane] = centre
	}
	whole := len(values) &^ (2*Width - 1)
	sumDeviations(start(values), start(weights[:whole]), start(sums[:]), whole)
	for lane := range Width {
		first, second = first+sums[lane], second+sums[Width+lane]
	}
	for k := whole; k < len(values); k++ {
		weighted := float64(weights[k] * (values[k] - centre))
		first, second = first+weighted, second+float64(weighted*(values[k]-centre))
	}
	return first, second
}

// Accumulate adds values - shifts to sums, and its square to squares.
func Accumulate(sums, squares, values, shifts []float64) {
	n := Padded(len(values))
	accumulate(room(sums, n), room(squares, n), room(values, n), room(shifts, n), n)
}

// Givens finds, in each of Width lanes, the rotation that takes (x, y) to
// (length, 0), or none if that is below 1e-140. It sets x to the length, and
// angle to a row of cosines and a row of sines.
func Givens(x, y, angle []float64) {
	givens(room(x, Width), room(y, Width), room(angle, 2*Width), Width)
}

// Rotate sets the whole rows x and y to cos x + sin y and cos y - sin x.
func Rotate(x, y, angle []float64) {
	rotate(start(x), room(y, len(x)), room(angle, 2*Width), wholeRows(len(x), Width), Width)
}

// CountEqual adds one to counts wherever a and b are equal.
func CountEqual(counts, a, b []int) {
	n := Padded(len(counts))
	countEqual(room(counts, n), room(a, n), room(b, n), n)
}
