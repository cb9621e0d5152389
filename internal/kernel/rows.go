package kernel

// These kernels work up to the next multiple of Width, so their slices need
// that capacity.

// Gather sets out[k] = values[indices[k]]. It does not check the indices, and
// those in the padding must be valid too.
func Gather(out, values []float64, indices []int) {
	n := Padded(len(indices))
	gather(start(values), room(indices, n), room(out, n), n)
}

// SumRows adds to each of sums its lane of values, from the first row to the
// last. The number of lanes is len(sums), a multiple of Width.
func SumRows(sums, values []float64) {
	sumRows(start(values), start(sums), wholeRows(len(values), len(sums)), len(sums))
}

// Accumulate adds values - shifts to sums, and its square to squares.
func Accumulate(sums, squares, values, shifts []float64) {
	n := Padded(len(values))
	accumulate(room(sums, n), room(squares, n), room(values, n), room(shifts, n), n)
}

// CountEqual adds one to counts wherever a and b are equal.
func CountEqual(counts, a, b []int) {
	n := Padded(len(counts))
	countEqual(room(counts, n), room(a, n), room(b, n), n)
}
