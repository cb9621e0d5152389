package report

import (
	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/internal/app/runfolder"
)

// missing fills the gaps in the data with what the model says of them.
func (r Run) missing() (s section) {
	missing := r.Summary.Missing
	if missing.IsZero() {
		return s
	}
	s = section{ID: "missing", Title: "Missing values"}
	s.say("Grey dots are the data. Blue dots and their bands are the mean and the central 90%% of each missing value, given all the data.")
	rows, _ := r.onRows(prediction{})
	steps, count := r.rowSteps(), rows.Data.Steps
	var panels []plot.Panel
	for k, name := range missing.Names[:min(len(missing.Names), mostColumns)] {
		cells, low, mean, high := missing.Values[k], blanks(count), blanks(count), blanks(count)
		for cell, t := range cells.T {
			row := steps.before(t - 1)
			if mean[row] = cells.Mean[cell]; cells.Q05 != nil {
				low[row], high[row] = cells.Q05[cell], cells.Q95[cell]
			}
		}
		panels = append(panels, plot.Panel{Title: name, Marks: []plot.Mark{
			overTime(plot.Dots, plot.Grey, rows.data(name)), bandOverTime(low, high), overTime(plot.Dots, plot.Blue, mean),
		}})
	}
	s.sayFirst(mostColumns, len(missing.Names), "columns", runfolder.MissingFile)
	s.sayThinned(count)
	s.addStack(rows.Times, count, tall, panels)
	return s
}
