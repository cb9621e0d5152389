package expr

import "slices"

// Walk visits every node under the roots once, arguments first.
func Walk(visit func(*Node), roots ...*Node) {
	seen := map[*Node]bool{}
	var walk func(*Node)
	walk = func(n *Node) {
		if n == nil || seen[n] {
			return
		}
		seen[n] = true
		for _, arg := range n.Args {
			walk(arg)
		}
		visit(n)
	}
	for _, root := range roots {
		walk(root)
	}
}

// Substitute returns n with each leaf replaced by what replace gives for it.
func Substitute(n *Node, replace func(leaf *Node) *Node) *Node {
	return SubstituteAll([]*Node{n}, replace)[0]
}

// SubstituteAll is Substitute for several roots, which may share nodes.
func SubstituteAll(roots []*Node, replace func(leaf *Node) *Node) []*Node {
	return mapNodes(roots, Substitution(replace))
}

// Substitution returns Substitute as a function that remembers its answers.
func Substitution(replace func(leaf *Node) *Node) func(*Node) *Node {
	return memoize(func(m *Node, substitute func(*Node) *Node) *Node {
		if m.IsLeaf() {
			return replace(m)
		}
		return m.mapArgs(substitute)
	})
}

// WithParameters returns the roots with each parameter replaced by the value at its index.
func WithParameters(values []*Node, roots ...*Node) []*Node {
	return SubstituteAll(roots, func(leaf *Node) *Node {
		if leaf.Op == Parameter {
			return values[leaf.Index]
		}
		return leaf
	})
}

// Replace returns n with each node that is a key of with, leaf or not, replaced by its value.
func Replace(n *Node, with map[*Node]*Node) *Node {
	return memoize(func(m *Node, replace func(*Node) *Node) *Node {
		if with[m] != nil {
			return with[m]
		}
		return m.mapArgs(replace)
	})(n)
}

// Values returns the roots without what only their derivatives read.
func Values(roots []*Node) []*Node {
	return mapNodes(roots, memoize(func(m *Node, value func(*Node) *Node) *Node {
		if m.Op == Sloped {
			return value(m.Args[0])
		}
		return m.mapArgs(value)
	}))
}

// Reads reports whether any leaf under n matches. Constants are not offered.
func Reads(n *Node, match func(leaf *Node) bool) bool {
	return reaches(func(m *Node) bool { return m.IsLeaf() && m.Op != Const && match(m) })(n)
}

// Union returns a function that gives the union of the sets of all that lies
// under a node, and remembers its answers.
func Union[Set ~uint8](of func(*Node) Set) func(*Node) Set {
	return memoize(func(n *Node, union func(*Node) Set) Set {
		set := of(n)
		for _, arg := range n.Args {
			set |= union(arg)
		}
		return set
	})
}

// reaches returns a test of whether a node, or any under it, matches.
func reaches(match func(*Node) bool) func(*Node) bool {
	return memoize(func(n *Node, reaches func(*Node) bool) bool {
		return match(n) || slices.ContainsFunc(n.Args, reaches)
	})
}

// memoize returns a function that calls compute at most once for each node.
// Compute is handed that function, to recurse with.
func memoize[T any](compute func(n *Node, recurse func(*Node) T) T) func(*Node) T {
	known := map[*Node]T{}
	var recurse func(*Node) T
	recurse = func(n *Node) T {
		value, ok := known[n]
		if !ok {
			value = compute(n, recurse)
			known[n] = value
		}
		return value
	}
	return recurse
}

func mapNodes(nodes []*Node, replace func(*Node) *Node) []*Node {
	replaced := make([]*Node, len(nodes))
	for k, n := range nodes {
		if n != nil {
			replaced[k] = replace(n)
		}
	}
	return replaced
}
