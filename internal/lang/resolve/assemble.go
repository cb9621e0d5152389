package resolve

import (
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/symbolic/expr"
)

// An assembler puts the states in order and gives the leaves their final indices.
type assembler struct {
	*inliner
	timelines map[*element]ir.Timeline
	// states are those in order so far, and placing those that wait for others.
	states  []*element
	placing map[*element]bool
	numbers map[*element]int
	facts   map[*expr.Node]facts
	// crossed says that two states read each other, at different times.
	crossed, laterOnly bool
}

type facts struct {
	depth      int
	readsState bool
}

func (r *resolver) assemble(in *inliner) {
	a := &assembler{inliner: in, timelines: map[*element]ir.Timeline{}, placing: map[*element]bool{},
		numbers: map[*element]int{}, facts: map[*expr.Node]facts{}}
	m := r.model
	for _, p := range m.Parameters {
		a.inspect(p.Prior.Span, p.Prior.Roots()...)
	}
	for _, derived := range m.Derived {
		a.inspect(derived.Span, derived.Value)
	}
	for _, e := range a.defined {
		if e.symbol.kind != covariate {
			a.timelines[e] = a.timeline(e)
		}
		if e.symbol.kind != variable {
			a.numbers[e] = len(m.Columns)
			m.Columns = append(m.Columns, e.column())
			m.Columns[a.numbers[e]].Interpolated = r.interpolated[e]
		}
	}
	for clock, sym := range r.clocks {
		m.Columns[a.numbers[r.element(sym, nil)]].Of = a.numbers[clock.of]
	}
	if a.placeAll(); a.crossed {
		// No one order serves all times, so the states take that of the later ones.
		for _, e := range a.states {
			delete(a.numbers, e)
		}
		a.states, a.placing, a.facts, a.laterOnly = nil, map[*element]bool{}, map[*expr.Node]facts{}, true
		a.placeAll()
	}
	a.write(m)
	settleNoiseless(m)
}

func (a *assembler) placeAll() {
	for _, e := range a.defined {
		if a.isState[e] {
			a.place(e)
		}
	}
}

func (a *assembler) write(m *ir.Model) {
	numbering := a.newRewriter(func(leaf *expr.Node) *expr.Node {
		switch leaf.Op {
		case expr.State, expr.Data, expr.FirstData, expr.Present:
			return a.graph.Leaf(leaf.Op, a.numbers[a.series[leaf.Index]], leaf.Lag)
		}
		return leaf
	})
	for _, e := range a.states {
		m.States = append(m.States, ir.Variable{Name: e.name, Timeline: numbering.timeline(a.timelines[e])})
	}
	for _, e := range a.defined {
		switch readsState := a.inspectTimeline(e); {
		case e.symbol.kind == observed:
			m.Observations = append(m.Observations, ir.Observation{Column: a.numbers[e], Timeline: numbering.timeline(a.timelines[e])})
		case readsState && !a.isState[e]:
			m.Intermediates = append(m.Intermediates, ir.Variable{Name: e.name, Timeline: numbering.timeline(a.timelines[e])})
		}
	}
}

// timeline rewrites each statement once, so that equal ones stay one.
func (w *rewriter) timeline(l ir.Timeline) ir.Timeline {
	rewritten := map[*ir.Statement]*ir.Statement{}
	for _, s := range l.Statements() {
		rewritten[s] = w.statement(s)
	}
	result := ir.Timeline{Later: rewritten[l.Later]}
	for _, s := range l.Early {
		result.Early = append(result.Early, rewritten[s])
	}
	return result
}

func (e *element) column() ir.Column {
	column := ir.Column{Name: e.name, Span: e.span, Observed: e.symbol.kind == observed, Origin: e.symbol.clock}
	if name := e.symbol.name; len(e.index) > 0 {
		column.Spellings = []string{name + "_" + join(e.index, "_"), name + "." + join(e.index, "."), name + join(e.index, "_")}
	}
	return column
}

// place puts a state after those that it reads at its own time.
func (a *assembler) place(e *element) {
	if _, placed := a.numbers[e]; placed {
		return
	}
	if a.placing[e] {
		a.crossed = true
		return
	}
	a.placing[e] = true
	if later := a.timelines[e].Later; !a.laterOnly {
		a.inspectTimeline(e)
	} else if later != nil {
		a.inspect(later.Span, later.Roots()...)
	}
	a.numbers[e] = len(a.states)
	a.states = append(a.states, e)
}

func (a *assembler) inspectTimeline(e *element) (readsState bool) {
	for _, s := range a.timelines[e].Statements() {
		readsState = a.inspect(s.Span, s.Roots()...).readsState || readsState
	}
	return readsState
}

// inspect places the states that nodes read at their own time, and limits their depth.
func (a *assembler) inspect(span source.Span, nodes ...*expr.Node) facts {
	var all facts
	for _, n := range nodes {
		f, known := a.facts[n]
		if !known {
			if n.Op == expr.State && n.Lag == 0 {
				a.place(a.series[n.Index])
			}
			f = a.inspect(span, n.Args...)
			f = facts{f.depth + 1, f.readsState || n.Op == expr.State}
			if f.depth > maxDepth {
				panic(tooDeep(span))
			}
			a.facts[n] = f
		}
		all = facts{max(all.depth, f.depth), all.readsState || f.readsState}
	}
	return all
}
