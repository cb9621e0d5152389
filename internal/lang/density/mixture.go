package density

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/scan"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A Mixture is the Kalman filter of a model's linear states, one time at a time, for a particle to carry.
type Mixture struct {
	Linear analysis.Set
	// Names are those of the linear states that have noise of their own.
	Names []string
	// Moments counts the values that a particle carries.
	Moments int

	p         *posterior
	equations [][]*analysis.Equation
	blocks    []mixedBlock
}

// A mixedBlock is some terms that share no linear state with any others.
type mixedBlock struct {
	terms []int
	past  []*expr.Node
}

// A Step holds the formulas of one phase. They read the other states, and the Moments of the time before.
type Step struct {
	LogLikelihood *expr.Node
	Moments       []*expr.Node
	// Draws holds a joint draw, given the data so far, of the leaf of each linear state at each lag that a later time reads.
	Draws map[*expr.Node]*expr.Node
}

// NewMixture returns nil if no state is linear-Gaussian given the others, or there are too many.
func NewMixture(written *ir.Model) *Mixture {
	// A particle's work grows with the cube of this.
	const mostMixed = 40
	g, model := written.Graph, written.OnBaseScale()
	p := &posterior{Model: Model{Model: model}, written: written, Formulas: scan.New(g), graph: g, zero: g.Const(0), one: g.Const(1)}
	m := &Mixture{Linear: unreadLinear(model, analysis.SetOf(model)), p: p}
	linear, err := analysis.LinearGiven(model, m.Linear.Rest(model))
	if m.Names = p.names(m.Linear); err != nil || m.Names == nil {
		return nil
	}
	m.equations = linear.Equations
	var links []link
	var terms []int
	for _, equations := range m.equations {
		for term, e := range equations {
			if e != nil {
				links, terms = append(links, link{m.leafOf(term), e}), append(terms, term)
			}
		}
	}
	for _, set := range blocks(links) {
		var own []link
		var block mixedBlock
		for _, k := range set {
			own, block.terms = append(own, links[k]), append(block.terms, terms[k])
		}
		if block.past = pastLeaves(own); len(block.past) > mostMixed {
			return nil
		}
		m.blocks, m.Moments = append(m.blocks, block), m.Moments+len(block.past)*(len(block.past)+3)/2
	}
	return m
}

func (m *Mixture) leafOf(term int) *expr.Node {
	if term >= len(m.p.States) {
		return nil
	}
	return m.p.graph.Leaf(expr.State, term, 0)
}

// Takes reports whether the Kalman filter takes in a term at time t.
func (m *Mixture) Takes(term, t int) bool {
	return m.equations[min(t, len(m.equations)-1)][term] != nil
}

// Step returns the formulas of phase t, given the leaves of the carried moments and a source of standard normal noise.
func (m *Mixture) Step(t int, carried []*expr.Node, normal func() *expr.Node) Step {
	step := Step{LogLikelihood: m.p.zero, Draws: map[*expr.Node]*expr.Node{}}
	for _, block := range m.blocks {
		law := newForm(block.past)
		if t > 0 {
			for _, a := range block.past {
				law.vectors[a], carried = carried[0], carried[1:]
			}
			eachPair(block.past, func(a, b *expr.Node) {
				law.set(a, b, carried[0])
				carried = carried[1:]
			})
		}
		readings, logJacobian := m.readings(block, t)
		guard := m.p.zero
		logLikelihood := pass{Formulas: m.p.Formulas, predicted: func(r reading, variance *expr.Node) {
			// An observation leaves a variance of about its own, as the difference of two of this size.
			const leastShare = 1e-12
			if r.state == nil {
				guard = guard.Add(masked(r.mask, masked(r.SD.Square().Less(variance.Times(leastShare)), m.p.nan())))
			}
		}}.takeIn(law, readings)
		step.LogLikelihood = step.LogLikelihood.Add(logLikelihood).Add(logJacobian).Add(guard)
		var kept []*expr.Node
		for _, a := range block.past {
			step.Moments, kept = append(step.Moments, law.vector(later(a))), append(kept, later(a))
		}
		eachPair(kept, func(a, b *expr.Node) { step.Moments = append(step.Moments, law.at(a, b)) })
		law.leaves = slices.DeleteFunc(law.leaves, func(a *expr.Node) bool { return a.Lag > 0 && !slices.Contains(kept, a) })
		m.draw(law, t, normal, step.Draws)
	}
	return step
}

// readings returns a block's equations at time t, with the log Jacobian of its observations' transformations.
func (m *Mixture) readings(block mixedBlock, t int) (readings []reading, logJacobian *expr.Node) {
	p := m.p
	order := p.Order(t)
	for term := len(p.States); term < p.TermCount(); term++ {
		order = append(order, term)
	}
	logJacobian = p.zero
	for _, term := range order {
		if !m.Takes(term, t) || !slices.Contains(block.terms, term) {
			continue
		}
		e, mask := *m.equations[t][term], p.one
		e.SD = ir.NonNegative(cmp.Or(e.SD, p.zero))
		if term >= len(p.States) {
			column, law := p.Observations[term-len(p.States)].Column, p.written.Timeline(term).At(t).Law
			y, own := law.Family.OnBaseScale(p.graph.Leaf(expr.Data, column, 0), law.Args)
			mask = p.graph.Leaf(expr.Present, column, 0)
			logJacobian, e.Intercept = logJacobian.Add(masked(mask, own)), e.Intercept.Sub(y)
			sd := mask.Select(e.SD, p.one)
			e = *mapped(&e, func(n *expr.Node) *expr.Node { return masked(mask, n) })
			e.SD = sd
		}
		readings = append(readings, reading{link{m.leafOf(term), &e}, mask})
	}
	return readings, logJacobian
}

// draw draws each leaf given those before it, and so uses the law up.
func (m *Mixture) draw(law *form, t int, normal func() *expr.Node, draws map[*expr.Node]*expr.Node) {
	// What is left of a variance below this share is rounding.
	const leastShare = 1e-12
	least := map[*expr.Node]*expr.Node{}
	for _, a := range law.leaves {
		least[a] = law.at(a, a).Abs().Times(leastShare)
	}
	for len(law.leaves) > 0 {
		a, column := law.leaves[0], law.column(law.leaves[0])
		weight := masked(least[a].Less(column[a]), m.p.one.Div(column[a]))
		step := weight.Sqrt().Mul(normal())
		draws[a] = plus(law.vector(a), column[a], step)
		if a.Lag > t || m.p.States[a.Index].At(t-a.Lag) == nil && t < len(m.equations)-1 {
			draws[a] = a.Const(math.NaN())
		}
		law.leaves = law.leaves[1:]
		law.downdate(column, weight, step)
	}
}
