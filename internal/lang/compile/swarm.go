package compile

import (
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/mcmc/panel"
	"github.com/mote/mote/internal/method/iterated"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/vm"
	"github.com/mote/mote/ssm"
)

// A swarm is a batch whose routines find each particle's free parameters in Input leaves.
// Nothing is worked out ahead by a parent, whose parameters are not its children's.
type swarm struct {
	*batch
	shape   ssm.Shape
	initial []bool
}

// Swarm implements iterated.Swarmer, for a single series. A panel has Members.
func (m *Model) Swarm() iterated.Swarm[float64] { return m.structure.(*seriesModel).newSwarm() }

func (m *seriesModel) newSwarm() *swarm {
	s := &swarm{
		batch: &batch{inputs: m.newInputs(1), model: m}, shape: m.shape,
		initial: slices.Repeat([]bool{true}, len(m.ir.Parameters)),
	}
	s.shape.Inherited = []int{}
	var free []*expr.Node
	for k := range m.ir.Parameters {
		free = append(free, m.ir.Graph.Leaf(expr.Input, k, 0))
	}
	values, _ := m.space().Constrained(m.ir.Graph, free)
	for t, phase := range m.phases {
		if m.repeats(t) {
			s.phases = append(s.phases, s.phases[t-1])
			continue
		}
		roots := append(slices.Clone(phase.states), phase.potential)
		if m.shape.Lags {
			roots = append(roots, m.cached(t)...)
		}
		for _, leaf := range isParameter.Leaves(roots...) {
			s.initial[leaf.Index] = s.initial[leaf.Index] && t == 0
		}
		s.phases = append(s.phases, s.compile(t, expr.SubstituteAll(roots, func(leaf *expr.Node) *expr.Node {
			if leaf.Op == expr.Parameter {
				return values[leaf.Index]
			}
			return leaf
		})))
	}
	return s
}

// compile takes the formulas of the states, of the potential and of any cached columns.
func (s *swarm) compile(t int, roots []*expr.Node) phaseCalls {
	m, states := s.model, s.shape.Columns
	h := m.newHoistedOver(t, m.lastRepeat(t), kernel.Width, roots)
	newRoutine := func(outputs []vm.Output) *routine {
		r := &routine{}
		inParticles := m.inParticles(r, nil)
		r.compile(outputs, h, func(n *expr.Node) (vm.Place, bool) {
			if n.Op == expr.Input {
				return r.open(&r.path, n.Index, 0), true
			}
			return inParticles(n)
		})
		s.shape.Inherited = append(s.shape.Inherited, r.inherited...)
		return r
	}
	move := newRoutine(intoColumns(currentBase, 0, roots[:states]...))
	weigh := newRoutine(slices.Concat(intoColumns(logsOutBase, 0, roots[states]), intoColumns(currentBase, states, roots[states+1:]...)))
	h.finish()
	tables := h.newTables(s.inputs)
	return phaseCalls{move: tables.newCall(move), weigh: tables.newCall(weigh)}
}

func (s *swarm) Shape() ssm.Shape { return s.shape }
func (s *swarm) Initial() []bool  { return s.initial }

func (s *swarm) Carry(free ssm.States[float64]) {
	for _, phase := range s.phases {
		for _, c := range [...]call{phase.move, phase.weigh} {
			for _, p := range c.path {
				c.Bind(p.base, free.Column(p.column))
			}
		}
	}
}

// Members implements panel.Divisible.
func (m *Model) Members() (members []panel.Member[float64]) {
	whole, ok := m.structure.(*panelModel)
	if !ok {
		return nil
	}
	for _, member := range whole.members {
		own := *member.model
		// That of its kind reads the data of the first such member.
		own.smoothForms = newSmoothForms(own.alone(), Options{})
		members = append(members, panel.Member[float64]{
			Name: member.Name, Model: &Model{&own.description, &own}, Rows: member.rows, Read: own.readParameters(),
		})
	}
	return members
}

var isParameter analysis.Choice = func(leaf *expr.Node) bool { return leaf.Op == expr.Parameter }

// readParameters marks those that some time reads, or that bound another, whose value then moves with them.
func (m *seriesModel) readParameters() []bool {
	var roots []*expr.Node
	for _, timeline := range m.ir.Timelines() {
		roots = append(roots, timeline.Roots()...)
	}
	for _, unknown := range m.space().Unknowns {
		roots = append(roots, unknown.Lower, unknown.Upper)
	}
	read := make([]bool, len(m.ir.Parameters))
	for _, leaf := range isParameter.Leaves(slices.DeleteFunc(roots, func(root *expr.Node) bool { return root == nil })...) {
		read[leaf.Index] = true
	}
	return read
}
