package report

import (
	"slices"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/plot"
	"github.com/mote/mote/internal/runfolder"
	"github.com/mote/mote/summary"
)

// forecast shows the observations and the states ahead, after the end of the data.
func (r Run) forecast() section {
	const leastPast, pastPerStep = 50, 3
	s := section{ID: "forecast", Title: "Forecast"}
	ahead := r.Summary.Horizon
	past := min(r.Data.Steps, max(leastPast, pastPerStep*ahead))
	times := runfolder.Times{First: r.Data.Steps - past}
	if r.Times.Labels != nil && r.Summary.Labels != nil {
		times.Name, times.Labels = r.Times.Name, slices.Concat(r.Times.Labels[times.First:], r.Summary.Labels)
	}
	var panels []plot.Panel
	add := func(named runfolder.Named[summary.Series], what, file string, most int) {
		for _, k := range r.choose(named.Names, most) {
			series, panel := named.Values[k], plot.Panel{Title: named.Names[k]}
			panel.Marks = []plot.Mark{bandOverTime(series.Q05, series.Q95), overTime(plot.Curve, plot.Blue, series.Q50)}
			for m := range panel.Marks {
				panel.Marks[m].From += float64(past)
			}
			if c := slices.IndexFunc(r.Model.IR().Columns, func(c ir.Column) bool { return c.Name == panel.Title }); c >= 0 {
				panel.Marks = append(panel.Marks, overTime(plot.Dots, plot.Black, r.Data.Columns[c][times.First:]))
			}
			panels = append(panels, panel)
		}
		if len(named.Names) > most {
			s.say("Only %d of the %d %s are drawn; %s has them all.", most, len(named.Names), what, file)
		}
	}
	s.say("Dots are the last of the data. The line and the band are the median and the central 90%% of the forecast.")
	add(r.Summary.Observations, "observed columns", runfolder.ObservationsFile, mostColumns)
	add(r.Summary.States, "states", runfolder.StatesFile, mostStates)
	s.sayThinned(past + ahead)
	s.addStack(times, past+ahead, tall, panels)
	return s
}
