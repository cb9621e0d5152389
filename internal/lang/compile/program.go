package compile

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/internal/vm"
)

// A program is the code of a model's steps, for rows of one width.
type program struct{ phases []phaseCode }

type phaseCode struct {
	hoisted     *hoisted
	move, weigh *routine
	joins       []*routine
}

// The columns of a routine's results.
const (
	logsOut = iota
	logsIn
)

func (m *Model) newProgram(width int) *program {
	p := &program{}
	for t, phase := range m.phases {
		cached := m.cached(t)
		h := m.newHoisted(t, width, slices.Concat(phase.states, cached, phase.joins, []*expr.Node{phase.potential}))
		code := phaseCode{hoisted: h, move: &routine{}, weigh: &routine{}}

		move, weigh := code.move, code.weigh
		move.compile(move.outputs(&move.current, 0, phase.states...), h, true, m.inParticles(move, phase.lookAhead))
		outputs := slices.Concat(weigh.outputs(&weigh.results, logsOut, phase.potential), weigh.outputs(&weigh.current, m.shape.Columns, cached...))
		weigh.compile(outputs, h, true, m.inParticles(weigh, phase.lookAhead))
		for ahead, sum := range phase.joins {
			code.joins = append(code.joins, m.compileJoin(h, phase, sum, ahead))
		}
		h.finish()
		p.phases = append(p.phases, code)
	}
	return p
}

// cached returns what the particles of phase t leave in their cached columns.
func (m *Model) cached(t int) (values []*expr.Node) {
	graph := m.ir.Graph
	if m.shape.Lags {
		for state, lag := range m.lags {
			for age := 1; age < lag; age++ {
				values = append(values, graph.Leaf(expr.State, state, age))
				if age > t {
					values[len(values)-1] = graph.Const(math.NaN())
				}
			}
		}
		return values
	}
	next := m.phases[min(t+1, len(m.phases)-1)]
	return expr.SubstituteAll(next.lookAhead, func(leaf *expr.Node) *expr.Node {
		switch leaf.Op {
		case expr.State:
			return graph.Leaf(expr.State, leaf.Index, 0)
		case expr.Time:
			return leaf.Plus(1)
		}
		return leaf
	})
}

// inParticles finds states in the particles and their parents.
func (m *Model) inParticles(r *routine, lookAhead []*expr.Node) func(*expr.Node) (vm.Place, bool) {
	return func(n *expr.Node) (vm.Place, bool) {
		switch {
		case n.Op == expr.State && n.Lag == 0:
			return r.open(&r.current, n.Index, 0), true
		case n.Op == expr.State:
			return r.open(&r.previous, m.columnOf(n.Index, n.Lag-1), 0), true
		}
		if k := slices.Index(lookAhead, n); k >= 0 {
			return r.open(&r.previous, m.shape.Columns+k, 0), true
		}
		return vm.Place{}, false
	}
}

// compileJoin lowers terms that lie ahead times after the particles' children.
// States since then come from the path, one value for each chain.
func (m *Model) compileJoin(h *hoisted, phase *phase, sum *expr.Node, ahead int) *routine {
	r := &routine{}
	outputs, in := r.outputs(&r.results, logsOut, sum), r.open(&r.results, logsIn, 0)
	inParticles := m.inParticles(r, phase.lookAhead)
	r.compile(outputs, h, true, func(n *expr.Node) (vm.Place, bool) {
		switch {
		case n.Op == expr.Input:
			return in, true
		case n.Op != expr.State:
			return inParticles(n)
		case n.Lag > ahead:
			return inParticles(m.ir.Graph.Leaf(expr.State, n.Index, n.Lag-ahead))
		}
		place := r.open(&r.path, n.Index, n.Lag)
		place.Row = true
		return place, true
	})
	return r
}
