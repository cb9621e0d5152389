package runfolder

import (
	"io"
	"slices"

	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/summary"
)

// A Figure is one column of a state's summary.
type Figure struct {
	Name   string
	Values summary.Numbers
}

// Figures returns what is known of a state at each time. The update rate may be nil.
func Figures(s summary.Series, updateRate []float64) []Figure {
	all := []Figure{
		{"mean", s.Mean}, {"sd", s.SD}, {"q05", s.Q05}, {"q50", s.Q50}, {"q95", s.Q95},
		{"ess", s.ESS}, {"rhat", s.RHat}, {"update_rate", updateRate},
	}
	return slices.DeleteFunc(all, func(f Figure) bool { return f.Values == nil })
}

// WriteStates writes states.csv: a row for each state and time.
func WriteStates(out io.Writer, times Times, s *Summary) error {
	return WriteSeries(out, times, "state", s.States, s.UpdateRate)
}

// WriteSeries is WriteStates for any series, whose names go under the header kind.
func WriteSeries(out io.Writer, times Times, kind string, all Named[summary.Series], updateRate []float64) error {
	w := table.NewWriter(out)
	for k, series := range all.Values {
		figures := Figures(series, updateRate)
		if k == 0 {
			names := []string{kind}
			for _, figure := range figures {
				names = append(names, figure.Name)
			}
			_ = w.Header(times.Header(names...)...)
		}
		for t := range series.Mean {
			times.Write(w, t)
			w.Text(all.Names[k])
			for _, figure := range figures {
				w.Float(figure.Values[t])
			}
			_ = w.EndRow() // Flush returns any error
		}
	}
	return w.Flush()
}

// WriteSteps writes a filter's steps.csv.
func WriteSteps(out io.Writer, times Times, steps []smc.Report, distinctAncestors []int) error {
	w := table.NewWriter(out)
	names := []string{"log_increment", "ess", "resampled", "distinct_ancestors"}
	if distinctAncestors == nil { // an exact filter has no particles
		names = names[:1]
	}
	_ = w.Header(times.Header(names...)...)
	for t, step := range steps {
		times.Write(w, t)
		w.Float(step.LogIncrement)
		if distinctAncestors == nil {
			_ = w.EndRow()
			continue
		}
		w.Float(step.ESS)
		resampled := 0
		if step.Resampled {
			resampled = 1
		}
		w.Int(resampled)
		w.Int(distinctAncestors[t])
		_ = w.EndRow()
	}
	return w.Flush()
}

// A DrawWriter writes draws.csv or final.csv.
type DrawWriter struct{ *table.Writer }

// NewDrawWriter starts a file of the parameters, and of the states at those steps.
func (times Times) NewDrawWriter(out io.Writer, parameters, states []string, steps []int) DrawWriter {
	w := table.NewWriter(out)
	_ = w.Header(append([]string{".chain", ".iteration"}, times.drawColumns(parameters, states, steps)...)...)
	return DrawWriter{w}
}

func (times Times) drawColumns(parameters, states []string, steps []int) []string {
	names := slices.Clone(parameters)
	for _, state := range states {
		for _, t := range steps {
			names = append(names, times.PathColumn(state, t))
		}
	}
	return names
}

// Write writes one draw. Call Flush after the last.
func (w DrawWriter) Write(draw summary.Draw) error {
	w.Int(draw.Chain + 1)
	w.Int(draw.Iteration + 1)
	for _, values := range [...][]float64{draw.Parameters, draw.States} {
		for _, value := range values {
			w.Float(value)
		}
	}
	return w.EndRow()
}
