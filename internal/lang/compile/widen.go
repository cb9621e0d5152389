package compile

import (
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/ssm"
)

// Widened returns the model with a defensive proposal (Hesterberg, 1995), and the states that it serves, or nil. Some
// particles take a step from a wide Cauchy, and so make the rare jumps that later rows may call for. The weights correct for that.
func (m *Model) Widened() (ssm.Model[float64], []int) {
	series, ok := m.structure.(*seriesModel)
	if !ok || !series.auto || series.widenable(series.ir.Phases()-1) == nil {
		return nil, nil
	}
	widened, err := newSeriesModel(series.ir, series.data, series.columns, Options{widens: true})
	if err != nil {
		return nil, nil
	}
	return &Model{&widened.description, widened}, series.widenable(series.ir.Phases() - 1)
}

// canWiden asks for a law of a location and a scale, on all real numbers.
func canWiden(s *ir.Statement) bool {
	if s == nil || s.Law == nil || s.Law.Family.LocationScale == nil {
		return false
	}
	lower, upper := s.Law.Support()
	return lower == nil && upper == nil
}

// widenable lists such states at a time.
func (m *seriesModel) widenable(t int) (states []int) {
	for k, state := range m.ir.States {
		if canWiden(state.At(t)) {
			states = append(states, k)
		}
	}
	return states
}

// widen gives a state that has been drawn from its law a chance of the wide step instead. It returns the log of the law's density over the proposal's.
func (m *seriesModel) widen(t, k int, draws *drawer) *expr.Node {
	// wideShare is that of the particles which take a wide step in some state.
	const wideShare, width = 0.3, 6
	law, chance := m.ir.States[k].At(t).Law, wideShare/float64(len(m.widenable(t)))
	at, cauchy := law.Family.LocationScale, family.Lookup("cauchy")
	args := []*expr.Node{law.Args[at.Location], law.Args[at.Scale].Times(width)}
	wide := cauchy.Draw(family.Noise{Normal: draws.normal, Uniform: draws.uniform}, draws.known(args...))
	draws.values[k] = draws.uniform().Less(wide.Const(chance)).Select(wide, draws.values[k])
	x := m.ir.Graph.Leaf(expr.State, k, 0)
	return cauchy.LogDensity(x, args).Sub(law.LogDensity(x)).Exp().Times(chance).Plus(1 - chance).Log().Neg()
}
