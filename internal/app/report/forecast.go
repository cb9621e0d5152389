package report

import (
	"slices"

	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/summary"
)

// FanEdges returns the probabilities of the quantiles that a fan has within its 90% band, from the outside in.
func FanEdges() []float64 { return []float64{0.15, 0.85, 0.25, 0.75, 0.35, 0.65} }

// A forecastGroup is the only series of a forecast, or one of a panel: its rows of the data, and its steps among those ahead.
type forecastGroup struct {
	past, ahead ir.Group
}

func (r Run) forecastGroups() (all []forecastGroup) {
	if r.Ahead.Groups == nil {
		return []forecastGroup{{ir.Group{To: r.Data.Steps}, ir.Group{To: r.Summary.Horizon}}}
	}
	for g, ahead := range r.Ahead.Groups {
		all = append(all, forecastGroup{r.Times.Groups[g], ahead})
	}
	return all
}

// forecasts returns the sections of a forecast, whose data are on their rows.
func (r Run) forecasts() []section {
	mostGroups := max(mostColumns/max(len(r.Summary.Observations.Names), 1), 1)
	s := section{ID: "forecast", Title: "Forecast"}
	s.say("Black dots are the last of the data. The line is the forecast's median, and the fan its central 30%%, 50%%, 70%% and 90%%.")
	impact := section{ID: "difference", Title: "Actual less forecast"}
	if !r.Summary.Scores.IsZero() {
		s.say("Red dots are the actual values.")
		impact.say("The line and the band are the median and the central 90%% of the difference, and of its running total.")
	}
	groups := r.forecastGroups()
	for _, part := range groups[:min(len(groups), mostGroups)] {
		r.addObservationsAhead(&s, part)
		r.addDifferences(&impact, part)
	}
	s.sayFirst(mostGroups, len(groups), "groups", runfolder.ObservationsFile)
	s.sayFirst(mostColumns, len(r.Summary.Observations.Names), "columns", runfolder.ObservationsFile)
	if r.Ahead.Groups == nil {
		r.addStatesAhead(&s, groups[0])
	}
	s.sayThinned(r.Summary.Horizon)
	if impact.Stacks == nil {
		return []section{s}
	}
	return []section{s, impact}
}

func (s *section) sayFirst(most, all int, what, file string) {
	if all > most {
		s.say("Only the first %d of the %d %s in %s are drawn.", most, all, what, file)
	}
}

func (r Run) addObservationsAhead(s *section, part forecastGroup) {
	const leastPast, pastPerStep = 50, 3
	past := min(part.past.To-part.past.From, max(leastPast, pastPerStep*part.steps()))
	var panels []plot.Panel
	observations := r.Summary.Observations
	for k, name := range observations.Names[:min(len(observations.Names), mostColumns)] {
		marks := r.fan(name, observations.Values[k], part)
		if scored := slices.Index(r.Summary.Scores.Names, name); scored >= 0 {
			marks = append(marks, overTime(plot.Dots, plot.Red, part.of(r.Summary.Scores.Values[scored].Actual)))
		}
		for m := range marks {
			marks[m].From += float64(past)
		}
		data := overTime(plot.Dots, plot.Black, r.data(name)[part.past.To-past:part.past.To])
		panels = append(panels, plot.Panel{Title: part.title(name), Marks: append(marks, data)})
	}
	s.addStack(r.timesAround(part, past), past+part.steps(), tall, panels)
}

func (r Run) addStatesAhead(s *section, part forecastGroup) {
	var panels []plot.Panel
	states := r.Summary.States
	for k, name := range states.Names[:min(len(states.Names), mostStates)] {
		if r.Summary.Regimes[name] == nil {
			panels = append(panels, plot.Panel{Title: name, Marks: r.fan(name, states.Values[k], part)})
		}
		panels = append(panels, r.probabilities(name)...)
	}
	s.sayFirst(mostStates, len(states.Names), "states", runfolder.StatesFile)
	s.addStack(r.timesAround(part, 0), part.steps(), short, panels)
}

func (r Run) addDifferences(s *section, part forecastGroup) {
	var panels []plot.Panel
	add := func(title string, series summary.Series) {
		panels = append(panels, plot.Panel{Title: part.title(title), Marks: append(part.banded(series), level(0, part.steps()))})
	}
	names := r.Summary.Difference.Names
	for k, name := range names[:min(len(names), mostColumns)] {
		add(name, r.Summary.Difference.Values[k])
		add("running total of "+name, r.Summary.Cumulative.Values[k])
	}
	s.addStack(r.timesAround(part, 0), part.steps(), short, panels)
}

// fan lays bands on one another, so that it darkens towards the median.
func (r Run) fan(name string, series summary.Series, part forecastGroup) (marks []plot.Mark) {
	for edges := range slices.Chunk(r.Fans[name], 2) {
		marks = append(marks, bandOverTime(part.of(edges[0]), part.of(edges[1])))
	}
	return append(marks, part.banded(series)...)
}

// timesAround labels that many of a series' last rows, and then its steps ahead.
func (r Run) timesAround(part forecastGroup, past int) runfolder.Times {
	from, to := part.past.To-past, part.past.To
	times := runfolder.Times{First: from - part.past.From}
	if r.Times.Labels != nil && r.Ahead.Labels != nil {
		times.Name, times.Labels = r.Times.Name, slices.Concat(r.Times.Labels[from:to], r.Ahead.Labels[part.ahead.From:part.ahead.To])
	}
	if r.Ahead.Days != nil {
		times.Days = slices.Concat(r.Times.Days[from:to], part.of(r.Ahead.Days))
	}
	return times
}

func (part forecastGroup) steps() int { return part.ahead.To - part.ahead.From }

func (part forecastGroup) of(values []float64) []float64 {
	return values[part.ahead.From:part.ahead.To]
}

func (part forecastGroup) banded(s summary.Series) []plot.Mark {
	return banded(part.of(s.Q05), part.of(s.Q50), part.of(s.Q95))
}

func (part forecastGroup) title(name string) string {
	if part.ahead.Name == "" {
		return name
	}
	return part.ahead.Name + ": " + name
}
