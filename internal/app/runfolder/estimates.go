package runfolder

import (
	"fmt"
	"math"
	"path/filepath"

	"github.com/mote/mote/summary"
)

// A Point is one value for each parameter of a run.
type Point struct {
	Values map[string]float64
	// Means says that they are a posterior's means, and not estimates.
	Means     bool
	Converged bool
}

// ReadPoint reads a finished run's estimates or, if it has none, its posterior means.
func ReadPoint(folder string) (Point, error) {
	var s struct {
		Converged  bool
		Parameters map[string]struct{ Estimate, Mean *summary.Number }
	}
	if err := readJSON(filepath.Join(folder, SummaryFile), &s); err != nil {
		return Point{}, fmt.Errorf("%s holds no finished run: %w", folder, err)
	}
	point := Point{Values: map[string]float64{}, Converged: s.Converged}
	for name, figures := range s.Parameters {
		value := figures.Estimate
		if figures.Mean != nil {
			value, point.Means = figures.Mean, true
		}
		if value != nil && !math.IsNaN(float64(*value)) {
			point.Values[name] = float64(*value)
		}
	}
	return point, nil
}
