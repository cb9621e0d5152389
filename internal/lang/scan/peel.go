package scan

import (
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// Formulas differ at the first few times (see Piecewise), and code that chose between
// them at every time would compute them all. So those times are peeled off the loops:
// each stage has code for them, and code for the rest in which the choices are made.

// mostPeeled bounds the first times. A test for a later one stays in the code.
const mostPeeled = 64

// peeledBy returns c if n is the test t <= c for one of the first times, and else 0.
func peeledBy(n *expr.Node) int {
	if n.Op == expr.LessEqual && n.Args[0].Op == expr.Time && n.Args[1].Op == expr.Const && n.Args[1].Value <= mostPeeled {
		return max(int(n.Args[1].Value), 0)
	}
	return 0
}

// afterFirst returns a function that rewrites nodes for the times after the first few.
// It does not look into those for which known returns a node.
func afterFirst(known func(*expr.Node) *expr.Node) func(*expr.Node) *expr.Node {
	done := map[*expr.Node]*expr.Node{}
	var rewrite func(*expr.Node) *expr.Node
	rewrite = func(n *expr.Node) *expr.Node {
		switch {
		case n.IsLeaf():
			return n
		case done[n] != nil:
		case peeledBy(n) > 0:
			done[n] = n.Const(0)
		case known(n) != nil:
			done[n] = known(n)
		default:
			args := make([]*expr.Node, len(n.Args))
			for k, arg := range n.Args {
				args[k] = rewrite(arg)
			}
			done[n] = withArguments(n, args)
		}
		return done[n]
	}
	return rewrite
}

// withArguments drops the arguments that have become 0, as the derivatives of the formulas not chosen do.
func withArguments(n *expr.Node, args []*expr.Node) *expr.Node {
	vanished := func(k int) bool { return args[k].Is(0) && args[k] != n.Args[k] }
	switch {
	case slices.Equal(args, n.Args):
		return n
	case n.Op == expr.Call:
		return n.Graph().Call(n.Function, args...)
	case n.Op == expr.Add:
		return expr.Sum(args[0], args[1])
	case n.Op == expr.Sub && vanished(1), (n.Op == expr.Mul || n.Op == expr.Div) && vanished(0):
		return args[0]
	case n.Op == expr.Mul && vanished(1), n.Op == expr.Select && args[1] == args[2]:
		return args[1]
	}
	return n.Graph().Apply(n.Op, args...)
}

// peel gives each pass its code for the later times. It goes from the last
// to the first, so as to leave out what only the first times read.
func (c *compiler) peel(kept, summed map[stage][]*vertex) {
	var nodes []*expr.Node
	needed := map[*expr.Node]bool{}
	for _, v := range c.order {
		nodes, needed[c.formula(v.node)] = append(nodes, v.node), true
	}
	if c.Restarts == nil {
		expr.Walk(func(n *expr.Node) { c.first = max(c.first, peeledBy(n)) }, nodes...)
	}
	for _, output := range c.timed {
		needed[c.inline(output)] = true
	}
	wholly := afterFirst(func(*expr.Node) *expr.Node { return nil })
	for k := len(c.passes) - 1; k >= 0; k-- {
		p, fromEarlier := &c.passes[k], map[*expr.Node]bool{}
		if c.first == 0 {
			p.later = p.code
			continue
		}
		rewrite := afterFirst(func(n *expr.Node) *expr.Node {
			switch {
			case !c.reads(wholly(n)).varies():
				return wholly(n)
			case c.vertices[n].stage != p.stage:
				fromEarlier[n] = true
				return n
			}
			return nil
		})
		stillKept := slices.DeleteFunc(slices.Clone(kept[p.stage]), func(v *vertex) bool { return !needed[v.node] })
		p.later = c.compileStage(p.stage, stillKept, summed[p.stage], rewrite, func(n *expr.Node) bool {
			needed[n] = needed[n] || fromEarlier[n]
			return fromEarlier[n]
		}).code
	}
}
