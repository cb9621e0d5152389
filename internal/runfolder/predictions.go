package runfolder

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/summary"
)

// WritePredictions writes predictions.csv: a row for each observed column and time.
func WritePredictions(out io.Writer, times Times, columns []filtering.Predictions) error {
	w := table.NewWriter(out)
	_ = w.Header(times.Header("column", "observed", "q05", "q50", "q95", "pit")...)
	for _, c := range columns {
		for t := range c.PIT {
			times.Write(w, t)
			w.Text(c.Name)
			for _, figure := range [...]summary.Numbers{c.Observed, c.Q05, c.Q50, c.Q95, c.PIT} {
				w.Float(figure[t])
			}
			_ = w.EndRow() // Flush returns any error
		}
	}
	return w.Flush()
}

// ReadFinal reads back the joint draws of the parameters, and of the states at those times.
func ReadFinal(folder string, parameters, states []string, times []int) ([]summary.Draw, error) {
	columns, err := ReadColumns(os.DirFS(folder), FinalFile, func(string) bool { return true })
	if err != nil {
		return nil, fmt.Errorf("cannot read the run in %s: %w", folder, err)
	}
	draws := make([]summary.Draw, len(columns[".chain"]))
	if len(draws) == 0 {
		return nil, fmt.Errorf("%s has no draws in %s", folder, FinalFile)
	}
	for k, name := range (Times{}).drawColumns(parameters, states, times) {
		if columns[name] == nil {
			return nil, fmt.Errorf("%s has no column %s, which its model needs", filepath.Join(folder, FinalFile), name)
		}
		for row, value := range columns[name] {
			if draw := &draws[row]; k < len(parameters) {
				draw.Parameters = append(draw.Parameters, value)
			} else {
				draw.States = append(draw.States, value)
			}
		}
	}
	return draws, nil
}
