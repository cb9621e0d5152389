package cli

import (
	"maps"
	"slices"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
)

// measureRegimes makes every method measure the probability of each value of a regime. It must come before
// the model is compiled. Two values need no indicators, as the mean gives both probabilities.
func (e *env) measureRegimes(model *ir.Model) {
	if e.replay != nil && e.replay.drawnBy != "" {
		return // the draws are made, and have no indicators
	}
	for _, regime := range analysis.Regimes(model) {
		for _, m := range append(slices.Collect(maps.Values(model.Variants)), model) {
			for k := 0; k < len(regime.Values) && len(regime.Values) > 2; k++ {
				m.AddIndicator(regime.State, regime.Values[k])
			}
		}
	}
}

// A chance finds the probability of one value of a regime, as intercept + slope times the mean of a measured variable.
type chance struct {
	state, variable         int
	value, intercept, slope float64
}

func (c chance) of(mean float64) float64 { return min(max(c.intercept+c.slope*mean, 0), 1) }

// chancesOf returns the chance of each value of each regime, given the names of what was measured.
func chancesOf(model *ir.Model, names []string) (chances []chance) {
	for _, regime := range analysis.Regimes(model) {
		state, values := slices.Index(names, model.States[regime.State].Name), regime.Values
		if state >= 0 && len(values) == 2 {
			chances = append(chances, chance{state, state, values[0], values[1], -1}, chance{state, state, values[1], -values[0], 1})
		}
		for _, value := range values {
			if k := slices.Index(names, ir.IndicatorName(model.States[regime.State].Name, value)); k >= 0 {
				chances = append(chances, chance{state, k, value, 0, 1})
			}
		}
	}
	return chances
}

// gatherRegimes turns a summary's indicators into the probabilities of their regimes.
func gatherRegimes(s *runfolder.Summary, model *ir.Model) {
	names := ir.WithoutIndicators(s.States.Names)
	s.Regimes = map[string][]runfolder.Figure{}
	for _, c := range chancesOf(model, s.States.Names) {
		figure := runfolder.Figure{Name: decimals(c.value, 0)}
		for _, mean := range s.States.Values[c.variable].Mean {
			figure.Values = append(figure.Values, c.of(mean))
		}
		s.Regimes[names[c.state]] = append(s.Regimes[names[c.state]], figure)
	}
	s.States = namedSeries{Names: names, Values: s.States.Values[:len(names)]}
}
