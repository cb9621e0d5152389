package interweave

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// A conditional is the code of one block in one view. With z what is held of the path, and
// x = f(z, theta) the path that goes with it, its log density is
//
//	log p(theta) + log p(x, y | theta) + log |dx/dz|.
type conditional struct {
	*workspace
	block ssm.Block
	// These run in turn; the first two are nil if they have nothing to do. centring finds the means that squares
	// needs, holding finds z and the sums that stand for terms, and moving rebuilds the path from z. If states
	// move, holding also gives the first density, from the path as it is: a recursion that magnifies rounding
	// errors would rebuild another.
	centring, holding, moving *program
	// handedLeaves are those of the results of centring, and then of holding.
	handedLeaves []*expr.Node
	// states and children move with the block. moving gives them as rebuilt, and as following on the free scale.
	states, children   []int
	rebuilt, following []*expr.Node
}

func (w *workspace) newConditional(v view, b block) *conditional {
	c := &conditional{workspace: w, states: b.indices(expr.State)}
	c.children, c.following = w.follow(v, b)
	m, sums := motion{w, v, b, c.states}, &squares{density: w.Graph.Const(0)}
	var densities, checked []*expr.Node
	held, rebuilt := make([][]*expr.Node, len(c.states)), make([][]*expr.Node, len(c.states))
	for t := range w.phases {
		density, withChecks := m.density(t, sums)
		densities, checked = append(densities, density), append(checked, withChecks)
		z, x := m.formulas(t)
		for k := range c.states {
			held[k], rebuilt[k] = append(held[k], z[k]), append(rebuilt[k], x[k])
		}
	}
	for k, state := range c.states {
		c.rebuilt = append(c.rebuilt, w.state(state))
		w.scan.Define(c.rebuilt[k], w.overTime(rebuilt[k]))
	}
	results := w.results(b, sums.density, w.overTime(densities), w.overTime(checked))
	c.moving = w.newProgram(results, nil, slices.Concat(c.rebuilt, c.following)...)

	handed := slices.Clone(sums.products)
	for k, state := range c.states {
		w.scan.Define(c.rebuilt[k], nil)
		if z := w.overTime(held[k]); z != nil {
			w.scan.Define(w.heldSeries[state], z)
			handed = append(handed, handover{w.heldSeries[state], w.heldSeries[state]})
		}
	}
	if c.states != nil {
		c.holding = w.newProgram(handOver(sums.products, results), handed)
	} else if handed != nil {
		c.holding = w.newProgram(nil, handed)
	}
	for _, state := range c.states {
		w.scan.Define(w.heldSeries[state], nil)
	}
	if sums.means != nil {
		c.centring = w.newProgram(nil, sums.means)
	}
	for _, h := range slices.Concat(sums.means, handed) {
		c.handedLeaves = append(c.handedLeaves, h.leaf)
	}
	c.block = ssm.Block{Given: v.given, Parameters: b.parameters, Essential: v.essential, Smooth: b.smooth, Cost: c.cost()}
	return c
}

// results returns the log prior, the log density and, if the block is smooth, its gradient and any widths.
func (w *workspace) results(b block, absorbed, term, checkedTerm *expr.Node) []*expr.Node {
	var free []*expr.Node
	for _, k := range b.parameters {
		free = append(free, w.parameter(k))
	}
	logPrior := expr.DropTerms(w.logPrior, expr.Marking(func(leaf *expr.Node) bool { return slices.Contains(free, leaf) }), 1)
	timeless := expr.Sum(w.ofFree(absorbed)[0], logPrior)
	results := []*expr.Node{logPrior, expr.Sum(w.scan.Total(checkedTerm), timeless)}
	if b.smooth {
		results = append(results, w.scan.Gradient(timeless, term, free)...)
		results = append(results, w.widths(b)...)
	}
	return w.scan.Optimize(results...)
}

// widths returns the scale of each parameter's prior, where that follows parameters which the block holds, and
// infinity elsewhere. It is nil if there is no such scale.
func (w *workspace) widths(b block) (widths []*expr.Node) {
	for i, k := range b.parameters {
		law, ok := locationScaleOf(&w.Parameters[k].Prior)
		if !ok || leavesOf(law.scale) == nil || slices.ContainsFunc(leavesOf(law.scale), b.changed) {
			continue
		}
		if widths == nil {
			widths = slices.Repeat([]*expr.Node{w.Graph.Const(math.Inf(1))}, len(b.parameters))
		}
		widths[i] = w.ofFree(law.scale)[0]
	}
	return widths
}

// A handover is a result of one program, and the leaf by which later ones read it.
type handover struct{ result, leaf *expr.Node }

// handOver writes the results in place of their leaves.
func handOver(handed []handover, nodes []*expr.Node) []*expr.Node {
	results := map[*expr.Node]*expr.Node{}
	for _, h := range handed {
		results[h.leaf] = h.result
	}
	return expr.SubstituteAll(nodes, func(leaf *expr.Node) *expr.Node { return cmp.Or(results[leaf], leaf) })
}

// cost compares the work of an evaluation with that of sweeping one particle,
// which draws, resamples, and evaluates the terms about twice.
func (c *conditional) cost() float64 {
	const perParticle = 30
	particle, readsState := perParticle, expr.Marking(func(leaf *expr.Node) bool { return leaf.Op == expr.State }).Memo()
	expr.Walk(func(n *expr.Node) {
		if !n.IsLeaf() && readsState(n) == 1 {
			particle++
		}
	}, c.terms[c.phases-1]...)
	return c.moving.code.Work(c.Steps) / float64(particle*c.Steps)
}
