package compile

import (
	"slices"

	"github.com/mote/mote/internal/exact/grid"
	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// pastStates chooses the states of earlier times.
var pastStates analysis.Choice = func(leaf *expr.Node) bool { return leaf.Op == expr.State && leaf.Lag > 0 }

// Kernel implements grid.Model.
func (m *Model) Kernel() grid.Kernel {
	series, ok := m.structure.(*seriesModel)
	if !ok || !series.suitsGrid() {
		return nil
	}
	b := batchOf(series.Batch(1))
	potential := func(t int) []*expr.Node {
		sum := m.ir.Graph.Const(0)
		for _, term := range series.terms(t)[1:] {
			if term != nil {
				sum = sum.Add(term)
			}
		}
		return []*expr.Node{sum}
	}
	return &gridKernel{
		transitions: b.forParticles(func(t int) []*expr.Node { return series.terms(t)[:1] }), potentials: b.forParticles(potential),
		varies: expr.Union(leafSources)(series.terms(len(series.phases) - 1)[0])&perTime != 0,
	}
}

// suitsGrid asks for one state, with a density on all real numbers, whose past nothing else reads.
func (m *seriesModel) suitsGrid() bool {
	if !m.auto || len(m.ir.States) != 1 || len(m.ir.Parameters) > 0 || m.shape.Lags {
		return false
	}
	for t := range m.phases {
		s := m.ir.States[0].At(t)
		if s == nil || s.Law == nil || s.Law.Family.Discrete {
			return false
		}
		if lower, upper := s.Law.Support(); lower != nil || upper != nil {
			return false
		}
	}
	return !slices.ContainsFunc(m.ir.Timelines()[1:], func(l *ir.Timeline) bool { return pastStates.Leaves(l.Roots()...) != nil })
}

type gridKernel struct {
	transitions, potentials []call
	// varies says that the later transitions read the time or the data.
	varies bool
}

func (k *gridKernel) Repeats(t int) bool { return !k.varies && t >= len(k.transitions) }

func (k *gridKernel) Transition(t int, from, to ssm.States[float64], out []float64) {
	evaluate(k.transitions, t, from, to, out)
}

func (k *gridKernel) Potential(t int, x ssm.States[float64], out []float64) {
	evaluate(k.potentials, t, x, x, out)
}

// evaluate runs one of the calls of forParticles, which have a single result.
func evaluate(phases []call, t int, parents, states ssm.States[float64], out []float64) {
	c := &phases[min(t, len(phases)-1)]
	c.open(t, parents, states)
	c.Bind(c.results[0].base, out)
	c.Run(states.Len())
}
