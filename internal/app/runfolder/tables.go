package runfolder

import (
	"io"
	"slices"

	"github.com/mote/mote/internal/table"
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

// WriteSeries writes states.csv or observations.csv: a row for each series and time.
// The series' names go under the header kind.
func WriteSeries(out io.Writer, times Times, kind string, all Named[summary.Series], updateRate []float64) error {
	w := figureWriter{Writer: table.NewWriter(out), times: times}
	for k, series := range all.Values {
		figures := Figures(series, updateRate)
		for t := range series.Mean {
			w.row(t, kind, all.Names[k], figures, t)
		}
	}
	return w.Flush()
}

// WriteRegimes writes regimes.csv: a row for each regime, value and time.
func WriteRegimes(out io.Writer, times Times, s *Summary) error {
	w := table.NewWriter(out)
	w.Header(times.Header("state", "value", "probability")...)
	for _, name := range s.States.Names {
		for _, figure := range s.Regimes[name] {
			for t, probability := range figure.Values {
				times.Write(w, t)
				w.Text(name)
				w.Text(figure.Name)
				w.Float(probability)
				_ = w.EndRow() // Flush returns any error
			}
		}
	}
	return w.Flush()
}

// A DrawWriter writes draws.csv or final.csv.
type DrawWriter struct{ *table.Writer }

// NewDrawWriter starts a file of the parameters, and of the states at those steps.
func (times Times) NewDrawWriter(out io.Writer, parameters, states []string, steps []int) DrawWriter {
	w := table.NewWriter(out)
	w.Header(append([]string{".chain", ".iteration"}, times.drawColumns(parameters, states, steps)...)...)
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
