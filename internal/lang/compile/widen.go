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

// Under a defensive proposal (Hesterberg, 1995) some particles take a step from a wide law, and
// so make the rare jumps that later rows may call for. More of them try a switch's rare values too. The weights correct for that.

// Widened answers health.WidenedOf.
func (m *Model) Widened() *health.Widened[float64] {
	if series, ok := m.structure.(*seriesModel); ok {
		return series.widened()
	}
	return nil
}

// Widened answers health.WidenedOf. Its model reads the rows that the Feed is given.
func (f *Feed) Widened() *health.Widened[float64] { return f.model.widened() }

// Widened answers health.WidenedOf. The Kalman filters stay as they are.
func (m *mixtureModel) Widened() *health.Widened[float64] {
	widened := m.whole.needsWidening()
	if widened == nil {
		return nil
	}
	rest, err := newSeriesModel(m.rest.ir, m.rest.data, m.rest.columns, m.rest.defensive())
	if err != nil || rest.shape.Width() > m.columns[0] {
		return nil
	}
	mixed := *m
	mixed.rest, widened.Model = rest, &mixed
	return widened
}

func (m *seriesModel) widened() *health.Widened[float64] {
	widened := m.needsWidening()
	if widened == nil {
		return nil
	}
	series, err := newSeriesModel(m.ir, m.data, m.columns, m.defensive())
	if err != nil {
		return nil
	}
	widened.Model = &Model{&series.description, series}
	return widened
}

// needsWidening returns nil, or all but the Model. A switch makes heavy tails of the law that reads it.
func (m *seriesModel) needsWidening() *health.Widened[float64] {
	last := m.ir.Phases() - 1
	states, heavy := m.statesWhere(last, canWiden), m.statesWhere(last, isSwitch) != nil
	for term := range m.ir.TermCount() {
		heavy = heavy || slices.ContainsFunc(m.ir.Timeline(term).Statements(), func(s *ir.Statement) bool { return heavyTailed(s, term < len(m.ir.States)) })
	}
	if !m.auto || states == nil || !heavy {
		return nil
	}
	_, safe := m.linearity()
	return &health.Widened[float64]{States: states, Safe: safe}
}

// linearity reports whether the states, switches apart, only shift locations; and whether they do at least but for logarithmic links in observations.
func (m *seriesModel) linearity() (linear, butForLinks bool) {
	switches := m.statesWhere(m.ir.Phases()-1, isSwitch)
	continuous := analysis.Choice(func(leaf *expr.Node) bool { return leaf.Op == expr.State && !slices.Contains(switches, leaf.Index) })
	linear, butForLinks = true, true
	for term := range m.ir.TermCount() {
		for _, s := range m.ir.Timeline(term).Statements() {
			if !onlyShifted(s, continuous) {
				linear, butForLinks = false, butForLinks && term >= len(m.ir.States) && onlyLinked(s.Law, continuous)
			}
		}
	}
	return linear, butForLinks
}

// onlyLinked reports whether some states enter a law by real arguments that are affine, and by positive ones whose logarithms are.
func onlyLinked(law *ir.Law, states analysis.Choice) bool {
	var logAffine func(n *expr.Node) bool
	logAffine = func(n *expr.Node) bool {
		if n.Op == expr.Mul || n.Op == expr.Div {
			return logAffine(n.Args[0]) && logAffine(n.Args[1])
		}
		return states.Leaves(n) == nil || n.Op == expr.Exp && analysis.Affine(n.Args[0], states) != nil
	}
	for k, arg := range law.Args {
		switch domain := law.Family.Argument(k).Domain; {
		case states.Leaves(arg) == nil:
		case domain == family.Real && analysis.Affine(arg, states) != nil:
		case (domain == family.Positive || domain == family.NonNegative) && logAffine(arg):
		default:
			return false
		}
	}
	lower, upper := law.Support()
	return law.Lower == nil && law.Upper == nil && !slices.ContainsFunc([]*expr.Node{lower, upper}, func(end *expr.Node) bool { return end != nil && readsStates(end) })
}

func readsStates(nodes ...*expr.Node) bool { return analysis.AnyState.Leaves(nodes...) != nil }

// heavyTailed reports whether a law lets a state jump, or lets an observation be far from the states.
func heavyTailed(s *ir.Statement, ofState bool) bool {
	if s.Law == nil {
		return false
	}
	name := s.Law.Family.Name
	if at := s.Law.Family.LocationScale; name == "student_t" || name == "cauchy" {
		return ofState || readsStates(s.Law.Args[at.Location])
	}
	return strings.HasPrefix(name, "mixture") && (ofState || readsStates(s.Roots()...))
}

// onlyShifted reports whether some states enter a statement by an affine value or location, if at all.
func onlyShifted(s *ir.Statement, states analysis.Choice) bool {
	switch {
	case states.Leaves(s.Roots()...) == nil:
		return true
	case s.Law == nil:
		return analysis.Affine(s.Value, states) != nil
	case !canWiden(s):
		return false
	}
	weights, parts := s.Law.Parts()
	return states.Leaves(weights...) == nil && !slices.ContainsFunc(parts, func(part *ir.Law) bool {
		at := part.Family.LocationScale.Location
		return analysis.Affine(part.Args[at], states) == nil || states.Leaves(slices.Delete(slices.Clone(part.Args), at, at+1)...) != nil
	})
}

// canWiden asks for a law of a location and a scale on all real numbers, or a mixture of such laws.
func canWiden(s *ir.Statement) bool {
	if s == nil || s.Law == nil {
		return false
	}
	_, parts := s.Law.Parts()
	return !slices.ContainsFunc(parts, func(part *ir.Law) bool {
		lower, upper := part.Support()
		return part.Family.LocationScale == nil || lower != nil || upper != nil
	})
}

// isSwitch asks for a choice among a few values.
func isSwitch(s *ir.Statement) bool {
	return s != nil && s.Law != nil && s.Law.Lower == nil && s.Law.Upper == nil &&
		slices.Contains([]string{"bernoulli", "bernoulli_logit", "categorical", "categorical_logit"}, s.Law.Family.Name)
}

// statesWhere lists those whose statement at a time passes a test.
func (m *seriesModel) statesWhere(t int, passes func(*ir.Statement) bool) (states []int) {
	for k, state := range m.ir.States {
		if passes(state.At(t)) {
			states = append(states, k)
		}
	}
	return states
}

// defensive returns the Options of a widened model, whose switches are nudged.
func (m *seriesModel) defensive() Options {
	nudged := slices.Concat(m.nudged, m.statesWhere(m.ir.Phases()-1, isSwitch))
	return Options{widens: true, nudged: slices.Compact(slices.Sorted(slices.Values(nudged)))}
}

// widen gives a state that has been drawn from its law a chance of the wide step instead. It returns the log of the law's density over the proposal's.
func (m *seriesModel) widen(t, k int, draws *drawer) *expr.Node {
	// wideShare is that of the particles which take a wide step in some state.
	const wideShare, width = 0.3, 6
	law, chance := m.ir.States[k].At(t).Law, wideShare/float64(len(m.statesWhere(t, canWiden)))
	_, parts := law.Parts()
	at, steps := parts[0].Family.LocationScale, family.Lookup("cauchy")
	if linear, _ := m.linearity(); !linear {
		steps = family.Lookup("logistic") // as the exponential of a Cauchy overflows
	}
	args := []*expr.Node{parts[0].Args[at.Location], parts[0].Args[at.Scale].Times(width)}
	wide := steps.Draw(family.Noise{Normal: draws.normal, Uniform: draws.uniform}, draws.known(args...))
	draws.values[k] = draws.uniform().Less(wide.Const(chance)).Select(wide, draws.values[k])
	x := m.ir.Graph.Leaf(expr.State, k, 0)
	return steps.LogDensity(x, args).Sub(law.LogDensity(x)).Exp().Times(chance).Plus(1 - chance).Log().Neg()
}
