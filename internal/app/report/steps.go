package report

import (
	"html/template"
	"io/fs"
	"math"
	"slices"

	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/simd/kernel"
)

// A stepColumn is a column of steps.csv that has a panel.
type stepColumn struct {
	header, title string
	// include are values for the axis to cover, and log makes it logarithmic.
	include     []float64
	log         bool
	explanation string
}

func stepColumns() []stepColumn {
	return []stepColumn{
		{"beta", "Power of the likelihood", []float64{1}, true,
			"Tempering raises the likelihood's power to 1, in steps as long as the weights allow."},
		{"ess", "Effective sample size", []float64{0}, false,
			"Where the effective sample size falls close to zero, a few particles carry all the weight."},
		{"acceptance", "Acceptance rate of the moves", []float64{0, 1}, false,
			"Moves that are rarely accepted leave the population full of copies."},
		{"distinct_ancestors", "Distinct ancestors", []float64{1}, true,
			"Distinct ancestors are the particles that have descendants at the end. " +
				"Where the genealogy has collapsed to a few, traced paths say little, though the filtered states stay valid."},
		{"log_increment", "Log increment", nil, false, "The log increment is what a step adds to the log-likelihood or the log evidence."},
	}
}

func isStepColumn(header string) bool {
	return slices.ContainsFunc(stepColumns(), func(c stepColumn) bool { return c.header == header })
}

// steps shows the course of a filter or of a population.
func (r Run) steps(columns runfolder.Columns) (s section) {
	count, times := len(columns["log_increment"]), r.Times
	if count == 0 {
		return s
	}
	s = section{ID: "steps", Title: "Step by step"}
	tempered := slices.ContainsFunc(columns["beta"], func(beta float64) bool { return beta < 1 })
	if tempered || count != r.Data.Steps {
		times = runfolder.Times{Name: "step"}
	}
	var panels []plot.Panel
	for _, c := range stepColumns() {
		values := columns[c.header]
		if !slices.ContainsFunc(values, kernel.IsFinite) || c.header == "beta" && !tempered {
			continue
		}
		panel := linePanel(c.title, values, c.include...)
		if c.log {
			panel = logPanel(c.title, values)
		}
		if count <= narrow/5 || slices.ContainsFunc(values, math.IsNaN) {
			panel.Marks = append(panel.Marks, overTime(plot.Dots, plot.Blue, panel.Marks[0].Y))
		}
		panels, s.Text = append(panels, panel), append(s.Text, c.explanation)
	}
	s.sayThinned(count)
	s.addStack(times, count, short, panels)
	return s
}

// logPanel draws the positive values, with ticks at powers of ten that include 1.
func logPanel(title string, values []float64) plot.Panel {
	const mostTicks = 4
	positive, low, high := slices.Clone(values), 1., 1.
	for k, value := range values {
		if value > 0 && kernel.IsFinite(value) {
			low, high = min(low, value), max(high, value)
		} else {
			positive[k] = math.NaN()
		}
	}
	panel := linePanel(title, positive)
	from, to := int(math.Floor(math.Log10(low))), int(math.Ceil(math.Log10(high)))
	stride := max((to-from+mostTicks-1)/mostTicks, 1)
	for power := (from - stride + 1) / stride * stride; power <= max(to, from+1); power += stride {
		panel.Y.Ticks = append(panel.Y.Ticks, math.Pow10(max(power, -300)))
	}
	panel.Y.Log = true
	return panel
}

// rules shows the figure of a comparison of rules.
func (r Run) rules() (s section) {
	const mostBytes = 1 << 20
	figure, err := fs.ReadFile(r.Files, runfolder.RulesPlotFile)
	if err != nil {
		return s
	}
	s = section{ID: "rules", Title: "Rules over time"}
	if len(figure) > mostBytes {
		s.say("The figure is too large for this page: see %s.", runfolder.RulesPlotFile)
	} else {
		s.Stacks = []stack{{Wide: template.HTML(figure)}} // package plot has just written it
	}
	return s
}
