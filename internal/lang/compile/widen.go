package compile

import (
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// Under a defensive proposal (Hesterberg, 1995) some particles take a step from a wide Cauchy, and
// so make the rare jumps that later rows may call for. The weights correct for that.

// Widened answers health.WidenedOf.
func (m *Model) Widened() *health.Widened[float64] {
	if series, ok := m.structure.(*seriesModel); ok {
		return series.widened()
	}
	return nil
}

// Widened answers health.WidenedOf. Its model reads the rows that the Feed is given.
func (f *Feed) Widened() *health.Widened[float64] { return f.model.widened() }

func (m *seriesModel) widened() *health.Widened[float64] {
	states, heavy, safe := m.widenable(m.ir.Phases()-1), false, true
	for term := range m.ir.TermCount() {
		for _, s := range m.ir.Timeline(term).Statements() {
			heavy, safe = heavy || heavyTailed(s, term < len(m.ir.States)), safe && onlyShifted(s)
		}
	}
	if !m.auto || states == nil || !heavy {
		return nil
	}
	widened, err := newSeriesModel(m.ir, m.data, m.columns, Options{widens: true, nudged: m.nudged})
	if err != nil {
		return nil
	}
	return &health.Widened[float64]{Model: &Model{&widened.description, widened}, States: states, Safe: safe}
}

func readStates(nodes ...*expr.Node) bool { return analysis.AnyState.Leaves(nodes...) != nil }

// heavyTailed reports whether a law lets a state jump, or lets an observation be far from the states.
func heavyTailed(s *ir.Statement, ofState bool) bool {
	if s.Law == nil {
		return false
	}
	name := s.Law.Family.Name
	if at := s.Law.Family.LocationScale; name == "student_t" || name == "cauchy" {
		return ofState || readStates(s.Law.Args[at.Location])
	}
	return strings.HasPrefix(name, "mixture") && (ofState || readStates(s.Roots()...))
}

// onlyShifted reports whether the states enter a statement by an affine value or location, if at all.
func onlyShifted(s *ir.Statement) bool {
	switch {
	case !readStates(s.Roots()...):
		return true
	case s.Law == nil:
		return analysis.Affine(s.Value, analysis.AnyState) != nil
	case !canWiden(s):
		return false
	}
	at := s.Law.Family.LocationScale.Location
	return analysis.Affine(s.Law.Args[at], analysis.AnyState) != nil && !readStates(slices.Delete(slices.Clone(s.Law.Args), at, at+1)...)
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
