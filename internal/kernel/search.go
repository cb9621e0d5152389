package kernel

// These search one chain's running sums, for many points at once. Together they
// walk a tree whose nodes have Width children.

// Locate sets points to u*total, and out to the number of ends that are at most
// each. It works up to the next multiple of Width.
func Locate(out []int, points, u, ends []float64, total float64) {
	n, scale := Padded(len(u)), [1]float64{total}
	locate(start(ends), room(u, n), start(scale[:]), room(points, n), room(out, n), len(ends), n)
}

// Descend takes each node of a level to its child on the next: it sets nodes[j]
// to Width*nodes[j] plus the number of ends, of the Width from there on, that
// are at most points[j]. It does not check the nodes.
func Descend(nodes []int, points, ends []float64) {
	descend(start(ends), room(points, len(nodes)), start(nodes), len(nodes))
}
