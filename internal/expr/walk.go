package expr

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
	rebuilt := map[*Node]*Node{}
	Walk(func(m *Node) {
		if len(m.Args) == 0 {
			rebuilt[m] = replace(m)
			return
		}
		args := make([]*Node, len(m.Args))
		for k, arg := range m.Args {
			args[k] = rebuilt[arg]
		}
		rebuilt[m] = m.graph.fold(Node{Op: m.Op, Function: m.Function, Args: args})
	}, n)
	return rebuilt[n]
}
