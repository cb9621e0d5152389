package compile

import (
	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A sources value is the set of things that an expression reads.
type sources uint8

const (
	fromParameters sources = 1 << iota
	// fromTime is what is known of a time in advance; fromData is its row of data.
	fromTime
	fromData
	// fromPast is the states of earlier times; fromPresent is anything else
	// that differs between particles.
	fromPast
	fromPresent

	perTime     = fromTime | fromData
	perParticle = fromPast | fromPresent
)

func leafSources(leaf *expr.Node) sources {
	switch leaf.Op {
	case expr.Parameter:
		return fromParameters
	case expr.Time, expr.FirstData:
		return fromTime
	case expr.Data, expr.Present:
		return fromData
	case expr.State, expr.Simulated:
		if leaf.Lag > 0 {
			return fromPast
		}
		return fromPresent
	case expr.Normal, expr.Uniform, expr.FirstSimulated, expr.Input, expr.Draw:
		return fromPresent
	}
	return 0
}

// isDrawn chooses the leaves of the states and of the simulated observations, whose Index is their term's.
var isDrawn analysis.Choice = func(leaf *expr.Node) bool { return leaf.Op == expr.State || leaf.Op == expr.Simulated }

// levels makes the optimiser gather what can be hoisted.
func levels(leaf *expr.Node) int {
	return int(leafSources(leaf))
}

// carriesNaN returns the nodes under root that make it NaN if they are.
func carriesNaN(root *expr.Node) map[*expr.Node]bool {
	found := map[*expr.Node]bool{}
	var visit func(*expr.Node)
	visit = func(n *expr.Node) {
		if found[n] {
			return
		}
		found[n] = true
		args := n.Args
		if n.Op == expr.Select {
			args = args[:1]
		}
		for _, arg := range args {
			visit(arg)
		}
	}
	visit(root)
	return found
}

// addends returns the terms of those roots that are sums, and of their terms in turn.
func addends(roots []*expr.Node) map[*expr.Node]bool {
	found := map[*expr.Node]bool{}
	var visit func(*expr.Node)
	visit = func(n *expr.Node) {
		for _, term := range n.Args {
			if (n.Op == expr.Add || n.Op == expr.Sub) && !found[term] {
				found[term] = true
				visit(term)
			}
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return found
}

// given replaces the one state that n reads lag times back by a value.
func given(n *expr.Node, lag int, value *expr.Node) *expr.Node {
	return expr.Substitute(n, func(leaf *expr.Node) *expr.Node {
		if leaf.Op == expr.State && leaf.Lag == lag {
			return value
		}
		return leaf
	})
}
