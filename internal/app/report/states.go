package report

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/summary"
)

func (r Run) states() (s section) {
	states := r.Summary.States
	if states.IsZero() {
		return s
	}
	s = section{ID: "states", Title: "Smoothed states"}
	given := "all the data"
	if r.Manifest.Command == "filter" {
		s.Title, given = "Filtered states", "the data up to each time"
	}
	var panels []plot.Panel
	chosen := r.choose(states.Names, mostStates)
	for _, k := range chosen {
		if r.Summary.Regimes[states.Names[k]] != nil {
			panels = append(panels, r.probabilities(states.Names[k])...)
			continue
		}
		series, panel := states.Values[k], plot.Panel{Title: states.Names[k]}
		if series.Q05 != nil {
			panel.Marks = append(panel.Marks, bandOverTime(series.Q05, series.Q95))
		}
		panel.Marks = append(panel.Marks, overTime(plot.Curve, plot.Blue, series.Mean))
		panels = append(panels, panel)
	}
	s.say("The line is the mean given %s, and the band runs from the 5%% to the 95%% quantile.", given)
	if len(r.Summary.Regimes) > 0 {
		s.say("A regime is drawn as the probability of each of its first few values; %s has them all.", runfolder.RegimesFile)
	}
	s.sayThinned(r.Data.Steps)
	s.sayLeftOut("states are drawn", len(chosen), len(states.Names), runfolder.StatesFile)
	height := float64(tall)
	if len(panels) > 3 {
		height = short
	}
	s.addStack(r.Times, r.Data.Steps, height, panels)
	return s
}

// probabilities returns a panel for each of the first values of a regime or, if it has two, for the second.
func (r Run) probabilities(state string) (panels []plot.Panel) {
	const mostValues = 4
	values := r.Summary.Regimes[state]
	if len(values) == 2 {
		values = values[1:]
	}
	for _, figure := range values[:min(len(values), mostValues)] {
		panels = append(panels, linePanel("P("+state+" = "+figure.Name+")", figure.Values, 0, 1))
	}
	return panels
}

// mixing shows how well chains explored the states at each time.
func (r Run) mixing() (s section) {
	var panels []plot.Panel
	s = section{ID: "mixing", Title: "Mixing over time"}
	if rate := r.Summary.UpdateRate; rate != nil {
		panels = append(panels, linePanel("Update rate", rate, 0, 1))
		s.say("The update rate is the share of draws that renewed the path at a time.")
		s.say("Dips mark the times that hold the chains back; more particles raise them.")
	}
	if rHat := r.worst(func(s summary.Series) []float64 { return s.RHat }, math.Max); rHat != nil {
		ess := r.worst(func(s summary.Series) []float64 { return s.ESS }, math.Min)
		limited := linePanel("R-hat", rHat, 1)
		limited.Marks = append(limited.Marks, level(summary.MaxStateRHat, r.Data.Steps))
		panels = append(panels, linePanel("Effective sample size", ess, 0), limited)
		s.say("The effective sample size and R-hat are those of the worst state at each time. R-hat must stay under the red line.")
	}
	if panels == nil {
		return section{}
	}
	s.sayThinned(r.Data.Steps)
	s.addStack(r.Times, r.Data.Steps, short, panels)
	return s
}

func linePanel(title string, values []float64, include ...float64) plot.Panel {
	return plot.Panel{Title: title, Y: plot.Axis{Include: include}, Marks: []plot.Mark{overTime(plot.Curve, plot.Blue, values)}}
}

// worst returns the worse of the states' figures at each time, or nil if they have none.
func (r Run) worst(figure func(summary.Series) []float64, worse func(a, b float64) float64) (worst []float64) {
	for _, series := range r.Summary.States.Values {
		if worst == nil {
			worst = slices.Clone(figure(series))
			continue
		}
		for t, value := range figure(series) {
			if math.IsNaN(worst[t]) {
				worst[t] = value
			} else if !math.IsNaN(value) {
				worst[t] = worse(worst[t], value)
			}
		}
	}
	return worst
}
