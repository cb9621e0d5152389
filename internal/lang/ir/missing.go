package ir

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
)

// These parts of the Checker find the missing cells that a statement reads.

// A checkNode is an expression with what the checker knows of it.
type checkNode struct {
	*expr.Node
	args []*checkNode
	// known says that the time and the data decide its value.
	known, readsData bool
	value            float64
	argValues        []float64
	// valued and searched hold one more than the time at which that was last done.
	valued, searched int
}

func (c *Checker) node(e *expr.Node) *checkNode {
	if n := c.nodes[e]; n != nil {
		return n
	}
	n := &checkNode{Node: e, known: true, argValues: make([]float64, len(e.Args))}
	switch e.Op {
	case expr.Parameter, expr.State:
		n.known = false
	case expr.Data, expr.FirstData, expr.Present:
		n.known = !c.drawn(e.Index)
		n.readsData = n.known && e.Op != expr.Present
		c.read[e.Index] = c.read[e.Index] || n.readsData
		c.readsFirst = c.readsFirst || e.Op == expr.FirstData
		for len(c.recent) <= e.Lag {
			c.recent = append(c.recent, nil)
		}
	}
	for _, arg := range e.Args {
		a := c.node(arg)
		n.args = append(n.args, a)
		n.known, n.readsData = n.known && a.known, n.readsData || a.readsData
	}
	c.nodes[e] = n
	return n
}

func (c *Checker) missing(t *term, leaf *checkNode) error {
	fault, row := source.Errorf(t.Span, "this statement needs it at t = %d", c.time+1), c.time-leaf.Lag
	if leaf.Op == expr.FirstData {
		row = 0
	}
	if c.model.Columns[leaf.Index].Observed {
		fault.WithHint("%s", c.whyNotImputed(leaf, row))
	}
	return c.fault(row, leaf.Index, "the value is missing", fault)
}

// whyNotImputed explains a missing observation that has not been made an unknown.
func (c *Checker) whyNotImputed(leaf *checkNode, t int) string {
	m := c.model
	o := m.Observations[slices.IndexFunc(m.Observations, func(o Observation) bool { return o.Column == leaf.Index })]
	switch {
	case leaf.Op == expr.FirstData:
		return "A first value that every time reads cannot be missing. Make it a parameter."
	case m.Step > 0:
		return "Lags count the model's steps, and nothing is observed between the rows. Read a state instead."
	case o.At(t) == nil:
		return fmt.Sprintf("Its observe line does not hold at t = %d, so it has no distribution there. "+
			"Add a line for that time, with [%[1]d] in place of [t], and it is integrated out.", t+1)
	}
	return "A stream cannot integrate out a missing observation that a line reads. Give the data as a whole."
}

// findMissing returns a leaf under nodes whose cell is missing, or nil. It
// leaves out a branch that the time and the data rule out.
func (c *Checker) findMissing(nodes []*checkNode) *checkNode {
	for _, n := range nodes {
		if !n.readsData || n.searched > c.time {
			continue
		}
		n.searched = c.time + 1
		needed := n.args
		switch {
		case n.IsLeaf() && math.IsNaN(c.value(n)):
			if c.missingReads == nil || !c.model.Columns[n.Index].Observed {
				return n
			}
			c.missingReads[n.Index] = true
		case n.Op == expr.Select && n.args[0].known:
			if leaf := c.findMissing(n.args[:1]); leaf != nil {
				return leaf
			}
			needed = n.args[1:2]
			if c.value(n.args[0]) == 0 {
				needed = n.args[2:]
			}
		}
		if leaf := c.findMissing(needed); leaf != nil {
			return leaf
		}
	}
	return nil
}

// value returns the value of a known node at the current time.
func (c *Checker) value(n *checkNode) float64 {
	switch n.Op {
	case expr.Const:
		return n.Value
	case expr.Time:
		return float64(c.time + 1)
	case expr.FirstData:
		return c.first[n.Index]
	case expr.Data:
		return c.cell(n)
	case expr.Present:
		if math.IsNaN(c.cell(n)) {
			return 0
		}
		return 1
	}
	if n.valued <= c.time {
		for k, arg := range n.args {
			n.argValues[k] = c.value(arg)
		}
		n.value, n.valued = n.Compute(n.argValues), c.time+1
	}
	return n.value
}

func (c *Checker) cell(leaf *checkNode) float64 {
	return c.recent[(c.time-leaf.Lag)%len(c.recent)][leaf.Index]
}
