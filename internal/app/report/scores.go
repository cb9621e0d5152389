package report

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/phrase"
)

// backtest shows the nearest and the furthest forecasts of each row, and the scores by horizon. The data are on their rows.
func (r Run) backtest() section {
	s := section{ID: "backtest", Title: "Backtest"}
	s.say("Dots are the data. The line and the band are the median and the central 90%% of each row's forecast, " +
		"whose parameters and states had seen no later row than its origin.")
	s.say("A lower CRPS is better, and its band spans two standard errors either way. Coverage should be near the red line.")
	scores := r.Summary.Scores
	var panels []plot.Panel
	for k, name := range scores.Names[:min(len(scores.Names), mostColumns)] {
		for _, horizon := range slices.Compact([]int{1, r.Summary.Horizon}) {
			low, median, high := blanks(r.Data.Steps), blanks(r.Data.Steps), blanks(r.Data.Steps)
			for _, origin := range r.Origins {
				series := origin.Observations[slices.Index(origin.ObservationNames, name)]
				if row, step := origin.Earlier+origin.Rows+horizon-1, horizon-1; step < len(series.Q50) {
					low[row], median[row], high[row] = series.Q05[step], series.Q50[step], series.Q95[step]
				}
			}
			panels = append(panels, plot.Panel{
				Title: name + ", " + phrase.Count(horizon, "step") + " ahead",
				Marks: append(banded(low, median, high), overTime(plot.Dots, plot.Black, r.data(name))),
			})
		}
		if r.Summary.Horizon > 1 {
			s.Tiles = append(s.Tiles, scoreTiles(name, scores.Values[k])...)
		}
	}
	s.sayFirst(mostColumns, len(scores.Names), "columns", runfolder.BacktestFile)
	s.sayThinned(r.Data.Steps)
	s.addStack(r.Times, r.Data.Steps, tall, panels)
	return s
}

func scoreTiles(name string, scores runfolder.Scores) []tile {
	var low, high []float64
	for step, mean := range scores.CRPS {
		low, high = append(low, mean-2*scores.CRPSSE[step]), append(high, mean+2*scores.CRPSSE[step])
	}
	horizons := plot.Axis{Whole: true}
	coverage := linePanel("", scores.Covered, 0.5, 1)
	coverage.X, coverage.Marks = horizons, append(coverage.Marks, level(0.9, len(scores.Covered)))
	return []tile{
		newTile(name, "mean CRPS by horizon", plot.Panel{X: horizons, Marks: banded(low, scores.CRPS, high)}),
		newTile(name, "coverage of the 90% band by horizon", coverage),
	}
}

func blanks(count int) []float64 { return slices.Repeat([]float64{math.NaN()}, count) }

func isDensityColumn(header string) bool { return header == "log_predictive" || header == "log_loo" }

// densities shows how well each row was predicted. The data are on their rows.
func (r Run) densities(pointwise runfolder.Columns) (s section) {
	var panels []plot.Panel
	for _, c := range [][2]string{{"log_predictive", "Given the rows before"}, {"log_loo", "Given all other rows"}} {
		if values := pointwise[c[0]]; slices.ContainsFunc(values, kernel.IsFinite) {
			panels = append(panels, plot.Panel{Title: c[1], Marks: []plot.Mark{overTime(plot.Dots, plot.Blue, values)}})
		}
	}
	if panels == nil {
		return s
	}
	s = section{ID: "densities", Title: "Predictive densities"}
	s.say("Each dot is the log predictive density of a row, so low ones surprise the model. A row has none where it cannot be had soundly.")
	s.sayThinned(r.Data.Steps)
	s.addStack(r.Times, r.Data.Steps, short, panels)
	return s
}
