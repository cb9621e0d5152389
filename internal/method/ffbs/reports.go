package ffbs

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/summary"
)

// recordReports keeps the reports of the first count paths among those that lie side by side.
func (w *worker[S]) recordReports(r *replicate, columns [][]float64, width, count int) {
	names := w.Reports.Names
	if len(names) == 0 {
		return
	}
	if r.reports == nil {
		r.reports = make([][]float64, len(names))
	}
	values := make([]float64, len(names)*width)
	w.Reports.Compute(values, nil, columns, width)
	for k := range names {
		r.reports[k] = append(r.reports[k], values[k*width:][:count]...)
	}
}

// reportsOf returns those of one path.
func (r *replicate) reportsOf(path int) (values []float64) {
	for _, draws := range r.reports {
		values = append(values, draws[path])
	}
	return values
}

// describeReports summarises them as parameters. A replicate's paths share
// one filter, so no ESS is above what the spread of the replicates' means allows.
func (r *run[S]) describeReports(posterior *summary.Posterior) {
	var workspace diagnose.Workspace
	posterior.ParameterNames = r.Reports.Names
	for k := range r.Reports.Names {
		var draws [][]float64
		var means []float64
		for _, replicate := range r.replicates {
			draws, means = append(draws, replicate.reports[k]), append(means, stat.Mean(replicate.reports[k], nil))
		}
		q := workspace.Summarize(draws)
		if mcse := summary.Number(stat.StdDev(means, nil) / math.Sqrt(float64(r.Chains))); mcse > q.MCSE && !q.Constant {
			ess := q.SD * q.SD / (mcse * mcse)
			q.MCSE, q.ESSBulk, q.ESSTail = mcse, min(q.ESSBulk, ess), min(q.ESSTail, ess)
		}
		posterior.Parameters, posterior.ParameterDraws = append(posterior.Parameters, q), append(posterior.ParameterDraws, draws)
	}
}
