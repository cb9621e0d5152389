package compile

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// A discrete state may have a value so rare that no particle takes it, although the data call for it.
// Under a defensive proposal some particles are nudged to a value next to their draw. The weights correct for that.

// nudgedShare is that of the particles which are nudged in some state.
const nudgedShare = 0.1

// mostValues is the most values of a state that are told apart.
const mostValues = 8

// Events answers health.EventsOf. It has one for each discrete state, but for those whose law reads a computed state:
// they are flows between compartments, whose chances rise and fall with those.
func (m *Model) Events(value func(state, t int) float64, parameter func(name string) float64) (events []health.Event) {
	computed := func(leaf *expr.Node) bool {
		later := m.ir.States[leaf.Index].Later
		return later != nil && later.Law == nil
	}
	for k, state := range m.ir.States {
		event, judged := health.Event{State: k, Name: state.Name, Chance: 1}, false
		for _, s := range state.Statements() {
			if isDiscrete(s) && !slices.ContainsFunc(analysis.AnyState.Leaves(s.Roots()...), computed) {
				event.Chance, judged = min(event.Chance, m.leastChance(k, s, value, parameter)), true
			}
		}
		if series, ok := m.structure.(*seriesModel); ok && slices.Contains(series.nudged, k) {
			tried := series.nudgeChance(state.At(m.ir.Phases() - 1))
			event.Chance = math.Pow(tried, health.Flatten) * math.Pow(event.Chance, 1-health.Flatten) // those that outlive resampling
		}
		if judged {
			events = append(events, event)
		}
	}
	return events
}

func isDiscrete(s *ir.Statement) bool { return s != nil && s.Law != nil && s.Law.Family.Discrete }

// categories counts those of a law whose values have no order, unless they are many. It is 0 for any other law.
func categories(s *ir.Statement) int {
	if isDiscrete(s) && strings.HasPrefix(s.Law.Family.Name, "categorical") && len(s.Law.Args) <= mostValues {
		return len(s.Law.Args)
	}
	return 0
}

// leastChance finds, for each value that a state holds under a statement, the median over time of its chance to
// leave that value, or to go to each other category. It returns the least that is known and not 0, or else 1.
func (m *Model) leastChance(state int, s *ir.Statement, value func(state, t int) float64, parameter func(name string) float64) float64 {
	const mostTimes = 128
	type move struct{ from, to float64 }
	chances, logDensity := map[move][]float64{}, s.Law.LogDensity(m.ir.Graph.Leaf(expr.State, state, 0))
	logChance := func(t int, way move) float64 {
		return expr.Eval(logDensity, func(leaf *expr.Node) float64 {
			switch {
			case leaf.Op == expr.Parameter:
				return parameter(m.ir.Parameters[leaf.Index].Name)
			case leaf.Op == expr.Time && m.data.Groups == nil:
				return float64(t + 1)
			case leaf.Op == expr.Data && m.data.Columns[leaf.Index] != nil:
				return m.data.Columns[leaf.Index][t-leaf.Lag]
			case leaf.Op != expr.State:
				return math.NaN()
			case leaf.Index == state && leaf.Lag == 0:
				return way.to
			case leaf.Index == state:
				return way.from
			case isDiscrete(m.ir.States[leaf.Index].At(t - leaf.Lag)):
				return math.Round(value(leaf.Index, t-leaf.Lag))
			}
			return value(leaf.Index, t-leaf.Lag)
		})
	}
	add := func(way move, chance float64) {
		if chance > 0 && (chances[way] != nil || len(chances) < mostValues*max(categories(s), 1)) {
			chances[way] = append(chances[way], chance)
		}
	}
	for t := range m.Steps() {
		if m.ir.States[state].At(t) != s || t >= m.ir.Phases() && t%(1+m.Steps()/mostTimes) != 0 {
			continue
		}
		held := math.Round(value(state, t))
		if math.IsNaN(held) {
			held = float64(min(categories(s), 1))
		}
		add(move{held, held}, -kernel.Expm1(logChance(t, move{held, held})))
		for k := range categories(s) {
			if way := (move{held, float64(k + 1)}); way.to != held {
				add(way, kernel.Exp(logChance(t, way)))
			}
		}
	}
	least := 1.0
	for _, each := range chances {
		slices.Sort(each)
		least = min(least, each[len(each)/2])
	}
	return least
}

// Nudged answers health.Defended. It is nil for a panel, and if a proposal was asked for.
func (m *Model) Nudged(states []int) ssm.Model[float64] {
	series, ok := m.structure.(*seriesModel)
	if !ok || !series.auto {
		return nil
	}
	nudged, err := newSeriesModel(m.ir, m.data, m.columns, Options{peeks: series.peeks, nudged: states})
	if err != nil {
		return nil
	}
	return &Model{&nudged.description, nudged}
}

// Flattening has every filter of a nudged model keep such particles for later rows to judge.
func (b *batch) Flattening() float64 {
	if b.model.nudged == nil {
		return 0
	}
	return health.Flatten
}

// reach is the length of the longest nudge.
func reach(s *ir.Statement) int { return cmp.Or(max(categories(s)-1, 0), 1) }

// nudgeChance is that of each length and direction.
func (m *seriesModel) nudgeChance(s *ir.Statement) float64 {
	return nudgedShare / float64(2*reach(s)*len(m.nudged))
}

// nudge gives a state that has been drawn from its law p a chance c of each shift d, unless that leads to an impossible
// value. It returns log p / q, where q(x) = p(x) + c sum (p(x + d) - p(x)) over the shifts that are possible.
func (m *seriesModel) nudge(t, k int, draws *drawer) *expr.Node {
	s, x, drawn := m.ir.States[k].At(t), m.ir.Graph.Leaf(expr.State, k, 0), draws.values[k]
	chance, u, used := m.nudgeChance(s), draws.uniform(), 0.0
	ratio, shifted := x.Const(1), drawn
	for d := -reach(s); d <= reach(s); d++ {
		if d == 0 {
			continue
		}
		logDensity := s.Law.LogDensity(x.Plus(float64(d)))
		possible := x.Const(math.Inf(-1)).Less(logDensity)
		ratio = ratio.Add(possible.Select(logDensity.Sub(s.Law.LogDensity(x)).Expm1().Times(chance), x.Const(0)))
		moved := draws.known(possible)[0].Select(drawn.Plus(float64(d)), drawn)
		shifted = u.Less(x.Const(used)).Select(shifted, moved)
		used += chance
	}
	draws.values[k] = u.Less(x.Const(used)).Select(shifted, drawn)
	return ratio.Log().Neg()
}
