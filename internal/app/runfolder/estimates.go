package runfolder

import (
	"fmt"
	"io"
	"math"
	"path/filepath"

	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/mle"
	"github.com/mote/mote/summary"
)

// The files of a maximum of the likelihood.
const (
	EstimatesFile = "estimates.csv"
	StartsFile    = "starts.csv"
	TracesFile    = "traces.csv"
	ProfilesFile  = "profiles.csv"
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

// WriteEstimates writes a row for each parameter.
func WriteEstimates(out io.Writer, r *mle.Result) error {
	w := table.NewWriter(out)
	w.Header("parameter", "estimate", "se")
	for k, estimate := range r.Estimates {
		w.Text(r.Names[k])
		writeRow(w, float64(estimate.Value), float64(estimate.SE))
	}
	return w.Flush()
}

// WriteStarts writes where each start ended.
func WriteStarts(out io.Writer, r *mle.Result) error {
	w := table.NewWriter(out)
	w.Header(append([]string{".start", ".agrees", ".log_likelihood", ".log_likelihood_se"}, r.Names...)...)
	for k, start := range r.Starts {
		w.Int(k + 1)
		w.Bool(start.Agrees)
		writeRow(w, append([]float64{float64(start.Log), float64(start.SE)}, start.Values...)...)
	}
	return w.Flush()
}

// WriteTraces writes the log-likelihood of each iteration of each start.
func WriteTraces(out io.Writer, r *mle.Result) error {
	w := table.NewWriter(out)
	w.Header("start", "iteration", "log_likelihood")
	for k, start := range r.Starts {
		for iteration, height := range start.Trace {
			w.Int(k + 1)
			w.Int(iteration + 1)
			writeRow(w, height)
		}
	}
	return w.Flush()
}

// WriteProfiles writes a row for each point of each profile.
func WriteProfiles(out io.Writer, r *mle.Result) error {
	w := table.NewWriter(out)
	w.Header(append([]string{".over", ".log_likelihood", ".log_likelihood_se", ".smoothed"}, r.Names...)...)
	for _, profile := range r.Profiles {
		for k, height := range profile.LogLikelihoods {
			w.Text(profile.Name)
			writeRow(w, append([]float64{height, profile.LogLikelihoodSEs[k], profile.Smoothed[k]}, profile.Estimates[k]...)...)
		}
	}
	return w.Flush()
}

// writeRow ends a row with some numbers. Flush returns any error.
func writeRow(w *table.Writer, values ...float64) {
	for _, value := range values {
		w.Float(value)
	}
	_ = w.EndRow()
}
