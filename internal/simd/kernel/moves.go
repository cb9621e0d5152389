package kernel

import "unsafe"

// These move values without looking at them. A tape can record them for any type of eight bytes.

// Gather sets out[k] = values[indices[k]], up to the next multiple of Width. It does not
// check the indices, and those in the padding must be valid too.
func Gather[T float64 | int](t *Tape, out, values []T, indices []int) {
	n := Padded(len(indices))
	t.gather(start(values), room(indices, n), room(out, n), n)
}

// Pick is Gather for any type, and leaves the padding alone.
func Pick[T any](t *Tape, out, values []T, indices []int) {
	if t != nil {
		t.gatherEach(start(values), start(indices), room(out, len(indices)), len(indices))
		return
	}
	for k, index := range indices {
		out[k] = values[index]
	}
}

// Scatter sets out[indices[k]] = values[k].
func Scatter[T any](t *Tape, out, values []T, indices []int) {
	if t != nil {
		t.scatter(room(values, len(indices)), start(indices), start(out), len(indices))
		return
	}
	for k, index := range indices {
		out[index] = values[k]
	}
}

// Copy is the built-in copy, of all of values.
func Copy[T any](t *Tape, out, values []T) {
	if t != nil {
		t.copy(room(out, len(values)), start(values), len(values))
		return
	}
	copy(out, values)
}

func (t *Tape) copy(out, values unsafe.Pointer, n int) {
	whole := n &^ (Width - 1)
	if whole > 0 {
		t.record(int(OpCopy), []unsafe.Pointer{out, values}, whole)
	}
	if n > whole {
		t.gatherEach(unsafe.Add(values, 8*whole), start([]int{0, 1, 2, 3, 4, 5, 6}), unsafe.Add(out, 8*whole), n-whole)
	}
}

// Spread sets Width values of out to the first of values.
func Spread(t *Tape, out, values []float64) { t.spread(room(values, 1), room(out, Width)) }

// Prefetch starts to bring the first of values into the cache. The CPU sees
// for itself that the rest will follow.
func Prefetch[T any](t *Tape, values []T) {
	const mostWords = 256
	t.prefetch(start(values), min(len(values)*int(unsafe.Sizeof(values[0]))/8, mostWords))
}
