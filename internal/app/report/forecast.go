package report

import (
	"slices"

	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/summary"
)

// forecast shows the observations ahead after the last of the data, and then the states ahead.
func (r Run) forecast() section {
	const leastPast, pastPerStep = 50, 3
	s := section{ID: "forecast", Title: "Forecast"}
	s.say("Dots are the last of the data. The line and the band are the median and the central 90%% of the forecast.")
	ahead := r.Summary.Horizon
	past := min(r.Data.Steps, max(leastPast, pastPerStep*ahead))
	both, future := runfolder.Times{First: r.Data.Steps - past}, runfolder.Times{First: r.Data.Steps}
	if r.Times.Labels != nil && r.Summary.Labels != nil {
		both.Name, both.Labels = r.Times.Name, slices.Concat(r.Times.Labels[both.First:], r.Summary.Labels)
		future.Name, future.Labels = r.Times.Name, r.Summary.Labels
	}
	if r.DaysAhead != nil {
		both.Days, future.Days = slices.Concat(r.Times.Days[both.First:], r.DaysAhead), r.DaysAhead
	}
	observed := s.fans(r.Summary.Observations, past, mostColumns, runfolder.ObservationsFile)
	for c, column := range r.Model.IR().Columns {
		if k := slices.IndexFunc(observed, func(p plot.Panel) bool { return p.Title == column.Name }); k >= 0 {
			observed[k].Marks = append(observed[k].Marks, overTime(plot.Dots, plot.Black, r.Data.Columns[c][both.First:]))
		}
	}
	s.addStack(both, past+ahead, tall, observed)
	var states []plot.Panel
	for _, fan := range s.fans(r.Summary.States, 0, mostStates, runfolder.StatesFile) {
		if r.Summary.Regimes[fan.Title] == nil {
			states = append(states, fan)
		}
		states = append(states, r.probabilities(fan.Title)...)
	}
	s.addStack(future, ahead, short, states)
	s.sayThinned(past + ahead)
	return s
}

// fans returns panels for the first few series, which begin after that many steps.
func (s *section) fans(named runfolder.Named[summary.Series], after, most int, file string) (panels []plot.Panel) {
	for k, series := range named.Values[:min(len(named.Values), most)] {
		band, median := bandOverTime(series.Q05, series.Q95), overTime(plot.Curve, plot.Blue, series.Q50)
		band.From, median.From = float64(after+1), float64(after+1)
		panels = append(panels, plot.Panel{Title: named.Names[k], Marks: []plot.Mark{band, median}})
	}
	if len(named.Names) > most {
		s.say("Only %d of the %d series in %s are drawn.", most, len(named.Names), file)
	}
	return panels
}
