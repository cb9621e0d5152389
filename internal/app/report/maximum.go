package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/mle"
)

// maximumSections are all those of a run that maximised the likelihood.
func (r Run) maximumSections() []section {
	return slices.DeleteFunc([]section{r.profiles(), r.starts()}, func(s section) bool { return s.Title == "" })
}

func (r Run) profiles() (s section) {
	profiles := r.Summary.Profiles.Values
	if len(profiles) == 0 {
		return s
	}
	s = section{ID: "profiles", Title: "Profiles"}
	s.say("The highest log-likelihood while one parameter is held, less its peak. The 95%% interval is where that lies above the cutoff.")
	for _, profile := range profiles[:min(len(profiles), mostParameters)] {
		note := fmt.Sprintf("%s to %s", limit(float64(profile.Lower)), limit(float64(profile.Upper)))
		s.Tiles = append(s.Tiles, newTile(profile.Name, note, profilePanel(profile)))
	}
	return s
}

func limit(end float64) string {
	if math.IsNaN(end) {
		return "no limit"
	}
	return fmt.Sprintf("%.4g", end)
}

// profilePanel leaves out the points that lie far below the cutoff, which would flatten the rest.
func profilePanel(p mle.Profile) (panel plot.Panel) {
	const depth = 5
	var curve plot.Line
	for k, value := range p.Values {
		if fall := p.LogLikelihoods[k] - float64(p.Peak); fall > -depth*float64(p.Cutoff) {
			curve.X, curve.Y = append(curve.X, value), append(curve.Y, p.Smoothed[k]-float64(p.Peak))
			panel.Marks = append(panel.Marks, plot.Mark{Shape: plot.Dots, Ink: plot.Black, From: value, Step: 1, Y: []float64{fall}})
		}
	}
	if curve.X != nil {
		from, to, cutoff := curve.X[0], curve.X[len(curve.X)-1], -float64(p.Cutoff)
		panel.Marks = append(panel.Marks, plot.Mark{Shape: plot.Curve, Ink: plot.Red, From: from, Step: to - from, Y: []float64{cutoff, cutoff}})
	}
	panel.Lines = []plot.Line{curve}
	return panel
}

// starts draws each start's trace twice: whole, and near the top.
func (r Run) starts() section {
	const mostStarts = 32
	s := section{ID: "starts", Title: "Starts"}
	s.say("The log-likelihood at each iteration, in blue for the starts that came to the top and in orange for the rest.")
	if r.Summary.Method == string(mle.IF2) {
		s.say("It is that of perturbed parameters, so it stays below the maximum.")
	}
	starts, top := r.Summary.Starts[:min(len(r.Summary.Starts), mostStarts)], math.Inf(-1)
	for _, start := range starts {
		top = max(top, slices.Max(start.Trace))
	}
	for _, depth := range []float64{1000, 20} {
		panel := plot.Panel{X: plot.Axis{Label: "iteration", Whole: true}}
		for _, start := range starts {
			mark := plot.Mark{Shape: plot.Thread, Ink: plot.Orange, From: 1, Step: 1, Y: slices.Clone(start.Trace)}
			if start.Agrees {
				mark.Ink = plot.Blue
			}
			for k, height := range mark.Y {
				if height < top-depth {
					mark.Y[k] = math.NaN()
				}
			}
			panel.Marks = append(panel.Marks, mark)
		}
		s.Tiles = append(s.Tiles, newTile(fmt.Sprintf("within %g of the top", depth), "", panel))
	}
	return s
}
