package main

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/summary"
)

// In every picture the posterior is blue, the simulated truth orange, and the data black.

func (f fitted) state(name string) summary.Series { return f.States[slices.Index(f.StateNames, name)] }

// A grid is evenly spaced times.
type grid struct{ from, step float64 }

func (g grid) mark(shape plot.Shape, ink plot.Ink, values []float64) plot.Mark {
	return plot.Mark{Shape: shape, Ink: ink, From: g.from, Step: g.step, Y: values}
}

// posterior draws a state's median and its 90% interval, and then the other marks.
func (g grid) posterior(s summary.Series, others ...plot.Mark) []plot.Mark {
	band := g.mark(plot.Band, plot.Blue, s.Q95)
	band.Low = s.Q05
	return append([]plot.Mark{band, g.mark(plot.Curve, plot.Blue, s.Q50)}, others...)
}

// scattered draws a dot at each point.
func scattered(x, y []float64) (marks []plot.Mark) {
	for k := range x {
		marks = append(marks, grid{x[k], 1}.mark(plot.Dots, plot.Black, y[k:k+1]))
	}
	return marks
}

func mapped(values []float64, f func(float64) float64) (out []float64) {
	for _, value := range values {
		out = append(out, f(value))
	}
	return out
}

func drawVans(f fitted) [][]plot.Panel {
	g := grid{1969, 1.0 / 12}
	return [][]plot.Panel{
		{{Title: "Deaths, and those expected but for the season", Marks: g.posterior(f.state("expected"), g.mark(plot.Dots, plot.Black, f.data["y"]))}},
		{{Title: "Season", X: plot.Axis{Label: "year"}, Marks: g.posterior(f.state("season"))}},
	}
}

func drawInflation(f fitted) [][]plot.Panel {
	g := grid{1959.25, 0.25}
	return [][]plot.Panel{
		{{Title: "Trend, and the data", Marks: g.posterior(f.state("trend"), g.mark(plot.Dots, plot.Black, f.data["infl"]))}},
		{{Title: "Log variance of the noise", X: plot.Axis{Label: "year"}, Marks: g.posterior(f.state("h"))}},
	}
}

func drawSeasonal(f fitted) [][]plot.Panel {
	g := grid{1, 1}
	return [][]plot.Panel{
		{{Title: "Level, and the data", Marks: g.posterior(f.state("level"), g.mark(plot.Curve, plot.Orange, f.data["level"]), g.mark(plot.Dots, plot.Black, f.data["y"]))}},
		{{Title: "Season", X: plot.Axis{Label: "month"}, Marks: g.posterior(f.state("season"), g.mark(plot.Dots, plot.Orange, f.data["season"]))}},
	}
}

func drawRegimes(f fitted) [][]plot.Panel {
	g, high := grid{1, 1}, func(s float64) float64 { return s - 1 }
	return [][]plot.Panel{
		{{Title: "Data", Marks: []plot.Mark{g.mark(plot.Dots, plot.Black, f.data["y"])}}},
		{{Title: "Probability of the high regime", X: plot.Axis{Label: "t"}, Marks: []plot.Mark{
			g.mark(plot.Bars, plot.Orange, mapped(f.data["s"], high)), g.mark(plot.Curve, plot.Blue, mapped(f.state("s").Mean, high)),
		}}},
	}
}

func drawEpidemic(f fitted) [][]plot.Panel {
	days, weeks := grid{0, 1}, grid{7, 7}
	return [][]plot.Panel{
		{{Title: "Onsets since the last report, and the reports", Marks: days.posterior(f.state("cases"), weeks.mark(plot.Dots, plot.Black, f.data["reports"]))}},
		{{Title: "Infectious", X: plot.Axis{Label: "day"}, Marks: days.posterior(f.state("I"), weeks.mark(plot.Dots, plot.Orange, f.data["I"]))}},
	}
}

func drawTrack(f fitted) [][]plot.Panel {
	const estimate, truth = "posterior mean", "truth"
	times := f.data["time"]
	return [][]plot.Panel{{
		{Title: "Track, and the fixes", X: plot.Axis{Label: "position[1]"}, Y: plot.Axis{Label: "position[2]"}, Marks: scattered(f.data["fix[1]"], f.data["fix[2]"]), Lines: []plot.Line{
			{Name: estimate, X: f.state("position[1]").Mean, Y: f.state("position[2]").Mean}, {Name: truth, X: f.data["position[1]"], Y: f.data["position[2]"]},
		}},
		{Title: "velocity[1]", X: plot.Axis{Label: "time"}, Lines: []plot.Line{
			{Name: estimate, X: times, Y: f.state("velocity[1]").Mean}, {Name: truth, X: times, Y: f.data["velocity[1]"]},
		}},
	}}
}

func drawPopulations(f fitted) [][]plot.Panel {
	var panels []plot.Panel
	x, years := f.state("x"), f.data["time"]
	for _, site := range f.model.Groups() {
		g := grid{years[site.From], 1}
		size := func(logs []float64) []float64 { return mapped(logs[site.From:site.To], math.Exp) }
		panels = append(panels, plot.Panel{
			Title: site.Name, X: plot.Axis{Include: []float64{slices.Min(years), slices.Max(years)}, Whole: true}, Y: plot.Axis{Include: []float64{0}},
			Marks: g.posterior(summary.Series{Q05: size(x.Q05), Q50: size(x.Q50), Q95: size(x.Q95)}, g.mark(plot.Dots, plot.Black, f.data["count"][site.From:site.To])),
		})
	}
	return slices.Collect(slices.Chunk(panels, 3))
}
