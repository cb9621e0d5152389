package compile

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/vm"
)

// A program is the code of a model's steps, for rows of one width.
type program struct{ phases []phaseCode }

type phaseCode struct {
	hoisted     *hoisted
	move, weigh *routine
	joins       []*routine
}

func (m *seriesModel) newProgram(width int) *program {
	p := &program{}
	for t, phase := range m.phases {
		if m.repeats(t) {
			p.phases = append(p.phases, p.phases[t-1])
			continue
		}
		cached := m.cached(t)
		h := m.newHoistedOver(t, m.lastRepeat(t), width, slices.Concat(phase.states, cached, phase.joins, []*expr.Node{phase.potential}))
		code := phaseCode{hoisted: h, move: &routine{}, weigh: &routine{}}

		move, weigh := code.move, code.weigh
		move.compile(intoColumns(currentBase, 0, phase.states...), h, m.inParticles(move, phase.lookAhead))
		outputs := slices.Concat(intoColumns(logsOutBase, 0, phase.potential), intoColumns(currentBase, m.shape.Columns, cached...))
		weigh.compile(outputs, h, m.inParticles(weigh, phase.lookAhead))
		for ahead, sum := range phase.joins {
			code.joins = append(code.joins, m.compileJoin(h, phase, sum, ahead))
		}
		h.finish()
		p.phases = append(p.phases, code)
	}
	return p
}

// lastRepeat returns the last phase that shares the code of phase t.
func (m *seriesModel) lastRepeat(t int) int {
	for t+1 < len(m.phases) && m.repeats(t+1) {
		t++
	}
	return t
}

// cached returns what the particles of phase t leave in their cached columns.
func (m *seriesModel) cached(t int) (values []*expr.Node) {
	graph := m.ir.Graph
	if m.shape.Lags {
		for state, lag := range m.lags {
			for age := 1; age < lag; age++ {
				values = append(values, graph.Leaf(expr.State, state, age))
				if t == 0 {
					values[len(values)-1] = graph.Const(math.NaN())
				}
			}
		}
		return values
	}
	next := m.phases[min(t+1, len(m.phases)-1)]
	values = expr.SubstituteAll(next.lookAhead, func(leaf *expr.Node) *expr.Node {
		switch leaf.Op {
		case expr.State:
			return graph.Leaf(expr.State, leaf.Index, 0)
		case expr.Time:
			return leaf.Plus(1)
		case expr.Data, expr.Present:
			return graph.Leaf(leaf.Op, leaf.Index, leaf.Lag-1)
		}
		return leaf
	})
	for k, value := range values {
		values[k] = m.asOneInstruction(t, value)
	}
	return values
}

// asOneInstruction multiplies out a value such as mu + phi (x - mu), which the
// optimiser must not do in general. For a normal x it loses no more than the
// rounding that x already has.
func (m *seriesModel) asOneInstruction(t int, value *expr.Node) *expr.Node {
	read := analysis.AnyCurrent.States(value)
	if len(read) != 1 || m.ir.States[read[0]].At(t).Normal() == nil {
		return value
	}
	x := m.ir.Graph.Leaf(expr.State, read[0], 0)
	affine := analysis.Affine(value, analysis.Only(x))
	if affine == nil || affine.Intercept.Is(0) {
		return value
	}
	return affine.Slope(x).Mul(x).Add(affine.Intercept)
}

// inParticles finds states in the particles and their parents.
func (m *seriesModel) inParticles(r *routine, lookAhead []*expr.Node) placer {
	return func(n *expr.Node) (vm.Place, bool) {
		switch {
		case n.Op == expr.State && n.Lag == 0:
			return vm.Place{Base: currentBase, Column: n.Index}, true
		case n.Op == expr.State:
			return r.inherit(m.columnOf(n.Index, n.Lag-1)), true
		}
		if k := slices.Index(lookAhead, n); k >= 0 {
			return r.inherit(m.shape.Columns + k), true
		}
		return vm.Place{}, false
	}
}

// compileJoin lowers terms that lie ahead times after the particles' children.
// States since then come from the path, which starts at the children's time.
func (m *seriesModel) compileJoin(h *hoisted, phase *phase, sum *expr.Node, ahead int) *routine {
	r := &routine{}
	inParticles := m.inParticles(r, phase.lookAhead)
	r.compile(intoColumns(logsOutBase, 0, sum), h, func(n *expr.Node) (vm.Place, bool) {
		switch {
		case n.Op == expr.Input:
			return vm.Place{Base: logsInBase}, true
		case n.Op != expr.State:
			return inParticles(n)
		case n.Lag > ahead:
			return inParticles(m.ir.Graph.Leaf(expr.State, n.Index, n.Lag-ahead))
		}
		return vm.Place{Base: currentBase, Column: n.Index, Offset: (ahead - n.Lag) * h.width, Row: true}, true
	})
	return r
}
