package resolve

import (
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
)

// assemble writes the columns, states and observations into the model, in the
// order of their definitions, and gives the leaves their indices there.
func (r *resolver) assemble(in *inliner) {
	m, numbers, all := r.model, r.listColumns(in), summaries{}
	for _, p := range m.Parameters {
		all.of(p.Prior.Span, p.Prior.Roots()...)
	}
	for _, derived := range m.Derived {
		all.of(derived.Span, derived.Value)
	}
	numbering := r.newRewriter(func(leaf *expr.Node) *expr.Node {
		switch leaf.Op {
		case expr.State, expr.Data, expr.FirstData, expr.Present:
			return r.graph.Leaf(leaf.Op, numbers[r.series[leaf.Index]], leaf.Lag)
		}
		return leaf
	})
	for _, e := range in.defined {
		if e.symbol.kind == covariate {
			continue
		}
		timeline, readsState := in.timeline(e), false
		for _, s := range timeline.Statements() {
			readsState = all.of(s.Span, s.Roots()...).readsState || readsState
		}
		switch {
		case e.symbol.kind == observed:
			m.Observations = append(m.Observations, ir.Observation{Column: numbers[e], Timeline: timeline.Map(numbering.statement)})
		case in.isState[e]:
			m.States = append(m.States, ir.Variable{Name: e.name, Timeline: timeline.Map(numbering.statement)})
		case readsState:
			m.Intermediates = append(m.Intermediates, ir.Variable{Name: e.name, Timeline: timeline.Map(numbering.statement)})
		}
	}
}

// listColumns writes the model's Columns. It returns the index of each column and of each state.
func (r *resolver) listColumns(in *inliner) map[*element]int {
	m, numbers, states := r.model, map[*element]int{}, 0
	for _, e := range in.defined {
		switch {
		case in.isState[e]:
			numbers[e] = states
			states++
		case e.symbol.kind != variable:
			numbers[e] = len(m.Columns)
			m.Columns = append(m.Columns, r.column(e))
		}
	}
	for clock, sym := range r.clocks {
		m.Columns[numbers[r.element(sym, nil)]].Of = numbers[clock.of]
	}
	return numbers
}

func (r *resolver) column(e *element) ir.Column {
	sym := e.symbol
	column := ir.Column{Name: e.name, Span: e.span, Observed: sym.kind == observed, Interpolated: r.interpolated[e], Origin: sym.clock}
	if e.header != "" {
		column.Name = e.header
	} else if len(e.index) > 0 {
		column.Spellings = []string{sym.name + "_" + join(e.index, "_"), sym.name + "." + join(e.index, "."), sym.name + join(e.index, "_")}
	}
	return column
}

// A summary is what assemble must know of an expression.
type summary struct {
	depth      int
	readsState bool
}

type summaries map[*expr.Node]summary

// of sums up some expressions, and refuses one that is too deep.
func (known summaries) of(span source.Span, nodes ...*expr.Node) (all summary) {
	for _, n := range nodes {
		s, ok := known[n]
		if !ok {
			args := known.of(span, n.Args...)
			s = summary{args.depth + 1, args.readsState || n.Op == expr.State}
			known[n] = s
		}
		if s.depth > maxDepth {
			panic(tooDeep(span))
		}
		all = summary{max(all.depth, s.depth), all.readsState || s.readsState}
	}
	return all
}
