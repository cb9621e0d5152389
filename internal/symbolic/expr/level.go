package expr

import "math"

// Levels says how often each leaf changes. Callers choose the scale, such as
// 1 for parameters, 2 for time and data, 3 for the previous state and 4 for
// the current one. It is not asked about constants, whose level is 0.
type Levels func(leaf *Node) int

// Marking gives level 1 to the leaves that match, and 0 to the others.
func Marking(match func(leaf *Node) bool) Levels {
	return func(leaf *Node) int {
		if match(leaf) {
			return 1
		}
		return 0
	}
}

// drawLevel is the level of a Draw, above that of every leaf.
const drawLevel = math.MaxInt32

// Memo returns a function that gives the highest level of the leaves and draws
// under a node, and remembers its answers. It is not safe for concurrent use.
func (levels Levels) Memo() func(*Node) int {
	return memoize(func(n *Node, levelOf func(*Node) int) int {
		switch {
		case n.Op == Const:
			return 0
		case n.Op == Draw:
			return drawLevel
		case n.IsLeaf():
			return levels(n)
		}
		level := 0
		for _, arg := range n.Args {
			level = max(level, levelOf(arg))
		}
		return level
	})
}
