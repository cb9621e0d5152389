package runfolder

import (
	"io"

	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/summary"
)

// WritePopulationSteps writes the steps.csv of a population of parameters. A step
// is a row of the data if times is set, and otherwise a power of the likelihood.
func WritePopulationSteps(out io.Writer, times *Times, steps []summary.Step, parameters []string) error {
	names := []string{"beta", "log_increment", "log_evidence", "log_evidence_se", "ess", "resampled", "moves", "acceptance"}
	if times != nil {
		names = append(names, "stages")
	}
	filters := steps[0].Particles > 0
	if filters {
		names = append(names, "particles")
	}
	parameters = parameters[:len(steps[0].Mean)] // without the reports, which only whole paths have
	for _, name := range parameters {
		names = append(names, name+".mean", name+".sd")
	}
	w := table.NewWriter(out)
	if times == nil {
		w.Header(append([]string{"step"}, names...)...)
	} else {
		w.Header(times.Header(names...)...)
	}
	for k, step := range steps {
		if times == nil {
			w.Int(k + 1)
		} else {
			times.Write(w, step.Rows-1)
		}
		for _, value := range [...]float64{step.Beta, step.LogIncrement, step.LogEvidence, step.SE, step.ESS} {
			w.Float(value)
		}
		w.Bool(step.Resampled)
		w.Int(step.Moves)
		w.Float(step.Acceptance)
		if times != nil {
			w.Int(step.Stages)
		}
		if filters {
			w.Int(step.Particles)
		}
		for p := range parameters {
			w.Float(step.Mean[p])
			w.Float(step.SD[p])
		}
		_ = w.EndRow() // Flush returns any error
	}
	return w.Flush()
}
