package expr

// Affine writes n as intercept + the sum of slopes[k] * leaves[k], where the
// slopes and the intercept read none of the leaves. It reports whether n has
// that form as written: x*x - x*x does not. A Select has it if its branches do
// and its condition reads none of the leaves.
func Affine(n *Node, leaves []*Node) (slopes []*Node, intercept *Node, ok bool) {
	isLeaf := among(leaves)
	varies := reaches(isLeaf)
	ok = true
	intercept = memoize(func(m *Node, atZero func(*Node) *Node) *Node {
		switch args := m.Args; {
		case !varies(m):
			return m
		case isLeaf(m):
			return m.Const(0)
		case m.Op == Add:
			return Sum(atZero(args[0]), atZero(args[1]))
		case m.Op == Sub:
			return minus(atZero(args[0]), atZero(args[1]))
		case m.Op == Neg:
			return negate(atZero(args[0]))
		case m.Op == Mul && !(varies(args[0]) && varies(args[1])):
			return Product(atZero(args[0]), atZero(args[1]))
		case m.Op == Div && !varies(args[1]):
			return over(atZero(args[0]), args[1])
		case m.Op == Pow && args[1].Is(1):
			return atZero(args[0])
		case m.Op == Select && !varies(args[0]):
			return choose(args[0], atZero(args[1]), atZero(args[2]))
		}
		ok = false
		return m
	})(n)
	if !ok {
		return nil, nil, false
	}
	return Gradient(n, leaves), intercept, true
}
