package analysis

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
)

// A Regime is a state whose values are labels, so that its mean says little.
type Regime struct {
	State  int
	Values []float64
}

// Regimes returns the states that are drawn only from laws of labels, and have from 2 to 32 of them.
func Regimes(m *ir.Model) (regimes []Regime) {
	const mostLabels = 32
	ofLabels := []string{"bernoulli", "bernoulli_logit", "categorical", "categorical_logit", "ordered_logistic"}
	for state, r := range Finite(m, mostLabels) {
		drawn := slices.DeleteFunc(m.States[state].Statements(), func(s *ir.Statement) bool { return s.Law == nil })
		isCount := slices.ContainsFunc(drawn, func(s *ir.Statement) bool { return !slices.Contains(ofLabels, s.Law.Family.Name) })
		if r.Obstacle == nil && r.Count() > 1 && len(drawn) > 0 && !isCount {
			regimes = append(regimes, Regime{state, r.Values()})
		}
	}
	return regimes
}

// Passing returns the states that serve only to make others of their own time, as a noise or a
// flow between compartments does: no observation reads them, and no later time.
func Passing(m *ir.Model) Set {
	passing, lags := SetOf(m), Lags(m)
	for _, state := range m.States {
		for _, read := range AnyCurrent.States(roots(state.Timeline)...) {
			passing[read] = lags[read] == 0
		}
	}
	for _, observation := range m.Observations {
		for _, read := range AnyState.States(roots(observation.Timeline)...) {
			passing[read] = false
		}
	}
	return passing
}
