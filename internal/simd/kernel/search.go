package kernel

import "math"

// These resample one chain, whose weights they lay end to end as integers.
// Integer sums are the same in any order, so they can be taken across lanes.
// All but Descend work up to the next multiple of Width.

// Origin is the bits of 2^52. Sums that start from it, and grow by less than
// 2^52, are floats as well as integers, and can be searched by Locate and Descend.
const Origin = 0x433 << 52

// RunningSums rounds each of scale*values, which must be below 2^52, to an
// integer. It sets out to from plus their running sums, shifted right.
func RunningSums(out []int, values []float64, scale float64, from int, shift uint) {
	n, settings := Padded(len(values)), [3]uint64{math.Float64bits(scale), uint64(from), uint64(shift)}
	runningSums(room(values, n), start(settings[:]), room(out, n), n)
}

// RunningMaxima sets out to the running maxima of values, which must lie
// between 0 and 2^32. The two may be one slice.
func RunningMaxima(out, values []int) {
	n, first := Padded(len(out)), [1]int{}
	runningMaxima(room(values, n), start(first[:]), room(out, n), n)
}

// Locate sets points to the integers at fraction u of the way from Origin to just below
// the last of ends, and out to the number of ends, a multiple of Width, that are at most each.
func Locate(t *Tape, out, points []int, u []float64, ends []int) {
	n := Padded(len(u))
	t.locate(room(ends, Padded(len(ends))), room(u, n), room(points, n), room(out, n), len(ends), n)
}

// Descend takes each node of a tree's level to its child on the next: it sets
// nodes[j] to Width*nodes[j] plus the number of ends, of the Width from there
// on, that are at most points[j]. It does not check the nodes.
func Descend(t *Tape, nodes, points, ends []int) {
	t.descend(start(ends), room(points, len(nodes)), start(nodes), len(nodes))
}
