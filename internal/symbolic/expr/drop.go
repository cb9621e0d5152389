package expr

import "github.com/mote/mote/internal/simd/kernel"

// DropTerms returns an optimised sum without its terms of a level below level,
// for a weight that is needed only up to a constant. It looks into a Select
// whose condition is below level, or whose other branch is NaN or infinite.
// Whatever it keeps is left as it is, and so still shared with other roots.
// Where a guard made a dropped term NaN, the result is still NaN.
func DropTerms(n *Node, levels Levels, level int) *Node {
	levelOf := levels.Memo()
	kept := memoize(func(m *Node, drop func(*Node) *Node) *Node {
		switch args := m.Args; {
		case isBarrier(m):
			return m
		case levelOf(m) < level:
			return m.Const(0)
		case m.Op == Add:
			return Sum(drop(args[0]), drop(args[1]))
		case m.Op == Sub:
			return minus(drop(args[0]), drop(args[1]))
		case m.Op == Neg:
			return negate(drop(args[0]))
		case m.Op == Select && (levelOf(args[0]) < level || isBarrier(args[1]) || isBarrier(args[2])):
			return args[0].Select(drop(args[1]), drop(args[2]))
		}
		return m
	})(n)
	remaining := among(guards(kept))
	var valid *Node
	for _, condition := range guards(n) {
		if remaining(condition) {
			continue
		}
		if valid == nil {
			valid = condition
		} else {
			valid = valid.Select(condition, valid)
		}
	}
	if valid == nil {
		return kept
	}
	return validIf(valid, kept)
}

// isBarrier reports whether n is a constant that no finite term can change.
func isBarrier(n *Node) bool { return n.Op == Const && !kernel.IsFinite(n.Value) }

// guards returns the conditions without which n is sure to be NaN.
func guards(n *Node) []*Node {
	var conditions []*Node
	memoize(func(m *Node, visit func(*Node) *Node) *Node {
		if m.Op == Select && m.Args[2].isNaN() {
			conditions = append(conditions, m.Args[0])
		}
		mapNodes(strictArgs(m), visit)
		return m
	})(n)
	return conditions
}
