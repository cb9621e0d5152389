package report

import (
	"slices"

	"github.com/mote/mote/internal/app/runfolder"
)

// predictions returns a filter's own, which cover every step, or else makes some.
func (r Run) predictions(draws runfolder.Columns) (prediction, error) {
	names, steps := r.Summary.Calibration.Names, r.Data.Steps
	if len(names) == 0 {
		return r.predict(draws)
	}
	table, err := runfolder.ReadColumns(r.Files, runfolder.PredictionsFile, func(header string) bool {
		return slices.Contains([]string{"observed", "q05", "q50", "q95", "pit"}, header)
	})
	if err != nil {
		return prediction{}, err
	}
	p := prediction{steps: steps}
	for k, name := range names[:min(len(names), mostColumns)] {
		of := func(header string) []float64 { return table[header][k*steps:][:steps] }
		if slices.ContainsFunc(of("observed"), isFinite) {
			p.columns = append(p.columns, predicted{name, of("observed"), of("q05"), of("q50"), of("q95"), of("pit")})
		}
	}
	return p, nil
}
