package compile

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// This file reads the observations of a single series against whole paths, kernel.Width at a time.

// MissingSteps returns the steps at which an observation has a law, and no value.
func (m *description) MissingSteps(observation int) (steps []int) {
	for _, g := range m.data.Series() {
		o, row := m.ir.Of(g.Name).Observations[observation], 0
		for t := g.From; t < g.To; t++ {
			if m.data.Between(t) {
				continue
			}
			if row++; row > m.ir.ConditionOn && o.At(t-g.From) != nil && math.IsNaN(m.data.Columns[o.Column][t]) {
				steps = append(steps, t)
			}
		}
	}
	return steps
}

// A Completer draws the missing cells of rows, given the states.
type Completer struct {
	batch  *batch
	phases []call
	// cells has each observation, laid out like a path, and results a row for each and for the log weights.
	cells, results [][]float64
}

// NewCompleter returns one that reads the parameters of a batch of kernel.Width lanes.
func NewCompleter(of ssm.Batch[float64]) *Completer {
	const lanes = kernel.Width
	b := batchOf(of)
	m := b.model
	c := &Completer{batch: b, cells: newColumns(len(m.ir.OfData()), m.data.Steps*lanes), results: newColumns(len(m.ir.OfData())+1, lanes)}
	for k, observation := range m.ir.OfData() {
		b.fill(c.cells[k], m.ir.Graph.Leaf(expr.Data, observation.Column, 0), 0, lanes)
	}
	for t := range m.phases {
		c.phases = append(c.phases, m.newResults(b.inputs, t, t, m.optimize(m.completion(t)), (*routine).inPath))
	}
	return c
}

// completion returns each observation, which is drawn where it is missing, and then a log weight.
//
// A vector is a chain of laws, in which a missing element is integrated out of the later ones.
// Its draw ignores those, so it is weighed by p(later | drawn, states) / p(later | states).
func (m *seriesModel) completion(t int) []*expr.Node {
	graph, states := m.ir.Graph, len(m.ir.States)
	termOf := map[int]int{}
	for k, observation := range m.ir.OfData() {
		termOf[observation.Column] = states + k
	}
	draws := &drawer{graph: graph, values: make([]*expr.Node, states+len(termOf)), allowsZeroSD: true}
	for k := range states {
		draws.values[k] = graph.Leaf(expr.State, k, 0)
	}
	// completed reads the drawn cells of rows that lie at least that far back.
	completed := func(lag int, nodes ...*expr.Node) []*expr.Node {
		return draws.known(expr.SubstituteAll(nodes, func(leaf *expr.Node) *expr.Node {
			switch term, observed := termOf[leaf.Index]; {
			case !observed || leaf.Lag < lag:
			case leaf.Op == expr.Data:
				return graph.Leaf(expr.Simulated, term, leaf.Lag)
			case leaf.Op == expr.Present && leaf.Lag == 0:
				return leaf.Const(1)
			}
			return leaf
		})...)
	}
	draws.missing = func(k int) {
		column := m.ir.Observations[k-states].Column
		draws.statement(k, m.ir.Timeline(k).At(t), func(nodes ...*expr.Node) []*expr.Node { return completed(0, nodes...) })
		draws.values[k] = m.present(column).Select(graph.Leaf(expr.Data, column, 0), draws.values[k])
	}
	logWeight := graph.Const(0)
	for _, observation := range m.ir.OfData() {
		s := observation.At(t)
		if s == nil || !slices.ContainsFunc(s.Roots(), readsPresence) {
			continue
		}
		cell, term := graph.Leaf(expr.Data, observation.Column, 0), func(lag int) *ir.Law {
			return s.Map(func(n *expr.Node) *expr.Node { return completed(lag, n)[0] }).Law
		}
		logWeight = logWeight.Add(m.ifPresent(observation.Column, term(0).LogDensity(cell).Sub(term(1).LogDensity(cell))))
	}
	return append(draws.all()[states:], logWeight)
}

func readsPresence(root *expr.Node) bool {
	return expr.Reads(root, func(leaf *expr.Node) bool { return leaf.Op == expr.Present && leaf.Lag == 0 })
}

// Complete returns a row of lanes for each observation of step t, and their log weights. They last until
// the next call. Steps must come in order for each path, as a cell may read those that were drawn before it.
func (c *Completer) Complete(t int, path ssm.States[float64], rng *random.Stream) (cells [][]float64, logWeights []float64) {
	const lanes = kernel.Width
	call, states := &c.phases[min(t, len(c.phases)-1)], len(c.batch.model.ir.States)
	call.seek(t)
	for _, p := range call.path {
		if from := max(t-p.lag, 0) * lanes; p.column < states {
			call.Bind(p.base, path.Column(p.column)[from:])
		} else {
			call.Bind(p.base, c.cells[p.column-states][from:])
		}
	}
	for _, p := range call.results {
		call.Bind(p.base, c.results[p.column])
	}
	call.draw(lanes, rng)
	call.Run(lanes)
	for k, column := range c.cells {
		copy(column[t*lanes:], c.results[k])
	}
	return c.results[:len(c.cells)], c.results[len(c.cells)]
}

// RowsAreSeparable reports whether the rows are independent given the states and the parameters:
// no state reads an observation, and no observation reads one of another row.
func (m *description) RowsAreSeparable() bool {
	for _, model := range m.ir.WithVariants() {
		for k := range model.TermCount() {
			crosses := func(leaf *expr.Node) bool {
				isCell := (leaf.Op == expr.Data || leaf.Op == expr.FirstData) && model.Columns[leaf.Index].Observed
				return isCell && (k < len(model.States) || leaf.Lag > 0 || leaf.Op == expr.FirstData)
			}
			if slices.ContainsFunc(model.Timeline(k).Roots(), func(root *expr.Node) bool { return expr.Reads(root, crosses) }) {
				return false
			}
		}
	}
	return true
}

// RowDensities returns a function that gives the log density of each step's observations given a path, at
// the parameters of a batch. Its result is laid out like the path, and lasts until the next call.
func RowDensities(of ssm.Batch[float64]) func(path ssm.States[float64]) []float64 {
	b := batchOf(of)
	series := b.model.newSeries(b.inputs, func(t int) []*expr.Node {
		sum := b.model.ir.Graph.Const(0)
		for _, term := range b.model.terms(t)[len(b.model.ir.States):] {
			if term != nil {
				sum = sum.Add(term)
			}
		}
		return []*expr.Node{sum}
	})
	return func(path ssm.States[float64]) []float64 { return series.eval(path)[0] }
}
