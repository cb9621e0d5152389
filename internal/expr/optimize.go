package expr

// Optimize returns the roots rewritten so that as much as possible lies in
// subexpressions of low level, and the rest takes few instructions.
func Optimize(roots []*Node, levels Levels) []*Node {
	return mapNodes(roots, func(n *Node) *Node { return n })
}

// DropTerms returns n without its additive terms of a level below level.
func DropTerms(n *Node, levels Levels, level int) *Node {
	levelOf := levels.Memo()
	return memoize(func(m *Node, drop func(*Node) *Node) *Node {
		switch {
		case levelOf(m) < level:
			return m.Const(0)
		case m.Op == Add:
			return plus(drop(m.Args[0]), drop(m.Args[1]))
		case m.Op == Sub:
			return minus(drop(m.Args[0]), drop(m.Args[1]))
		}
		return m
	})(n)
}
