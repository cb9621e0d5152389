package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/internal/simd/kernel"
)

// observations shows the data against what was expected of them.
func (r Run) observations(p prediction) (s section) {
	columns := slices.DeleteFunc(slices.Clone(p.columns), func(c filtering.Predictions) bool { return !r.hasData(c.Name) })
	if len(columns) == 0 {
		return s
	}
	s = section{ID: "data", Title: "Data"}
	var predicted, whole []plot.Panel
	for _, c := range columns {
		if p.steps > 0 {
			data := overTime(plot.Dots, plot.Black, r.data(c.Name)[:p.steps])
			predicted = append(predicted, plot.Panel{Title: c.Name, Marks: append(banded(c.Q05, c.Q50, c.Q95), data)})
		}
		if p.steps < r.Data.Steps {
			whole = append(whole, plot.Panel{Title: c.Name + ", all steps", Marks: []plot.Mark{overTime(plot.Dots, plot.Grey, r.data(c.Name))}})
		}
	}
	if p.steps == 0 {
		s.say("There is no predictive band, and no check: the small filters that this page can afford disagree too much on this model.")
	} else {
		s.say("Dots are the data. The line and the band are the median and the central 90%% of what the model expected of each, " +
			"given the rows before it.")
	}
	if 0 < p.steps && p.steps < r.Data.Steps {
		s.say("Only the first %d of the %d steps are predicted and checked.", p.steps, r.Data.Steps)
	}
	s.sayThinned(r.Data.Steps)
	if len(columns) < p.observed {
		s.say("Only %d of the %d observed columns are shown.", len(columns), p.observed)
	}
	s.addStack(r.Times, p.steps, tall, predicted)
	s.addStack(r.Times, r.Data.Steps, short, whole)
	return s
}

// checks compares the predictions with the data.
func (r Run) checks(p prediction) (s section) {
	const fewestChecked, farOff = 10, 4
	s = section{ID: "checks", Title: "Predictive checks", Table: [][]string{{"column", "check", "found", "expected", ""}}}
	for _, c := range p.columns {
		pit := finite(c.PIT)
		if p.steps == 0 || len(pit) < fewestChecked {
			continue
		}
		n := float64(len(pit))
		residuals, squares := normalScores(c.PIT)
		check := func(name, what, format string, found, expected, se float64) {
			row := []string{name, what, fmt.Sprintf(format, found), fmt.Sprintf("%g ± "+format, expected, 2*se), ""}
			if math.Abs(found-expected) > farOff*se {
				row[len(row)-1], s.Faulty = "far off", true
			}
			s.Table = append(s.Table, row)
		}
		check(c.Name, "values in the band", "%.1f%%", 100*float64(c.Calibration().Coverage), 90, 100*math.Sqrt(0.9*0.1/n))
		check("", "lag-1 correlation of residuals", "%.2f", lagCorrelation(residuals), 0, 1/math.Sqrt(n))
		check("", "and of their squares", "%.2f", lagCorrelation(squares), 0, 1/math.Sqrt(n))
		s.Tiles = append(s.Tiles, pitTile(c.Name, pit), quantileTile(c.Name, finite(residuals)))
	}
	if s.Tiles == nil {
		return section{}
	}
	s.say("A PIT value is the predicted chance of a value below the one observed, and a residual is its normal quantile.")
	s.say("If the model is right, PIT values are uniform, with about one bar in twenty beyond the red lines, " +
		"and residuals are uncorrelated and follow the diagonal.")
	s.say("A U shape means predictions that are too narrow, a hump too wide, a slope biased.")
	s.say("Margins are two standard errors, and far off is over %d. Residuals are cut off at ±%g.", farOff, largestScore)
	if len(r.Model.Unknowns()) > 0 {
		s.say("The predictions average over %d posterior draws of the parameters.", p.filters)
	}
	return s
}

// largestScore is about as far as some thousands of draws can place a value.
const largestScore = 3.5

func normalScores(pit []float64) (scores, squares []float64) {
	for _, value := range pit {
		score := math.NaN()
		if !math.IsNaN(value) {
			score = min(max(distuv.UnitNormal.Quantile(min(value, 1)), -largestScore), largestScore)
		}
		scores, squares = append(scores, score), append(squares, score*score)
	}
	return scores, squares
}

// lagCorrelation uses the neighbours that both have a value.
func lagCorrelation(values []float64) float64 {
	var earlier, later []float64
	for t := 1; t < len(values); t++ {
		if kernel.IsFinite(values[t-1] + values[t]) {
			earlier, later = append(earlier, values[t-1]), append(later, values[t])
		}
	}
	return stat.Correlation(earlier, later, nil)
}

func pitTile(name string, pit []float64) tile {
	count := 10
	if len(pit) < 50 {
		count = 5
	}
	// The last bin includes 1.
	grid, n := bins{width: (1 + 1e-9) / float64(count), count: count}, float64(len(pit))
	panel := plot.Panel{X: plot.Axis{Ticks: []float64{0, 0.5, 1}}, Marks: []plot.Mark{grid.histogram(plot.Bars, plot.Blue, pit)}}
	share := 1 / float64(count)
	for _, sds := range []float64{-2, 2} {
		limit := max(share+sds*math.Sqrt(share*(1-share)/n), 0)
		panel.Marks = append(panel.Marks, plot.Mark{Ink: plot.Red, Step: 1, Y: []float64{limit, limit}})
	}
	return newTile(name, "share of PIT values", panel)
}

// quantileTile sets the residuals' quantiles against the normal's.
func quantileTile(name string, residuals []float64) tile {
	const points = 41
	reach := min(distuv.UnitNormal.Quantile(1-0.5/float64(len(residuals))), largestScore)
	step, probabilities := 2*reach/(points-1), make([]float64, points)
	for k := range probabilities {
		// Quantiles puts the least value at 0, which stands for half a value's share.
		n := float64(len(residuals))
		probabilities[k] = min(max((distuv.UnitNormal.CDF(float64(k)*step-reach)*n-0.5)/(n-1), 0), 1)
	}
	return newTile(name, "residuals against normal quantiles", plot.Panel{Marks: []plot.Mark{
		{Ink: plot.Red, From: -reach, Step: 2 * reach, Y: []float64{-reach, reach}},
		{From: -reach, Step: step, Y: quantiles(residuals, probabilities...)},
	}})
}
