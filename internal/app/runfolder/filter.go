package runfolder

import (
	"io"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/summary"
)

// WritePredictions writes predictions.csv: a row for each observed column and time.
func WritePredictions(out io.Writer, times Times, columns []filtering.Predictions) error {
	w := table.NewWriter(out)
	w.Header(times.Header("column", "observed", "q05", "q50", "q95", "pit")...)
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

// WriteSteps writes a filter's steps.csv.
func WriteSteps(out io.Writer, times Times, steps []smc.Report, distinctAncestors []int) error {
	w := table.NewWriter(out)
	names := []string{"log_increment", "ess", "resampled", "distinct_ancestors"}
	if distinctAncestors == nil { // an exact filter has no particles
		names = names[:1]
	}
	w.Header(times.Header(names...)...)
	for t, step := range steps {
		times.Write(w, t)
		w.Float(step.LogIncrement)
		if distinctAncestors != nil {
			w.Float(step.ESS)
			w.Bool(step.Resampled)
			w.Int(distinctAncestors[t])
		}
		_ = w.EndRow()
	}
	return w.Flush()
}

// WriteReplicates writes replicates.csv.
func WriteReplicates(out io.Writer, logs []float64) error {
	w := table.NewWriter(out)
	w.Header("replicate", "log_likelihood")
	for k, log := range logs {
		w.Int(k + 1)
		w.Float(log)
		_ = w.EndRow() // Flush returns any error
	}
	return w.Flush()
}
