package expr

// A regrouper takes sums and products apart and rebuilds them from the lowest
// level up. It takes apart only nodes with one reader, so no work is repeated,
// and it never multiplies out a sum, so no difference loses its precision.
type regrouper struct {
	facts
	graph   *Graph
	readers map[*Node]int
	exact   map[*Node]bool
	rewrite func(*Node) *Node
}

func regroup(roots []*Node, facts facts) []*Node {
	r := &regrouper{facts: facts, readers: map[*Node]int{}, exact: delicate(roots, facts)}
	for _, root := range roots {
		r.readers[root]++
	}
	Walk(func(n *Node) {
		r.graph = n.graph
		for _, arg := range n.DistinctArgs() {
			r.readers[arg]++
		}
	}, roots...)
	r.rewrite = memoize(func(n *Node, _ func(*Node) *Node) *Node { return r.rebuild(n) })
	return mapNodes(roots, r.rewrite)
}

// owns reports whether the one reader of n may take it apart.
func (r *regrouper) owns(n *Node) bool { return r.readers[n] == 1 && !r.exact[n] }

func (r *regrouper) rebuild(n *Node) *Node {
	switch {
	case n.Op == Tanh:
		grown := r.rewrite(n.Args[0]).Min(n.Const(tanhSaturates)).Times(2).Expm1()
		return grown.Div(grown.Plus(2))
	case r.exact[n]:
	case isSum(n), n.Op == Mul, n.Op == Div, n.Op == Sqrt && n.Args[0].Op == Exp && r.owns(n.Args[0]):
		return r.buildSum(r.openSum(nil, n, 1), false)
	}
	return n.mapArgs(r.rewrite)
}

func isSum(n *Node) bool { return n.Op == Add || n.Op == Sub || n.Op == Neg }
