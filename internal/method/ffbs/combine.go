package ffbs

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/summary"
)

func (r *run[S]) combine() *Result {
	result := &Result{
		Posterior: summary.Posterior{Chains: r.Chains, Draws: r.paths, StateNames: r.names, FinalTimes: r.FinalTimes},
		Particles: r.Filter.Particles, Traced: r.traced,
	}
	for k := range r.names {
		result.States = append(result.States, r.series(k))
	}
	for chain, replicate := range r.replicates {
		for iteration, states := range replicate.final {
			draw := summary.Draw{Chain: chain, Iteration: iteration, Parameters: replicate.reportsOf(iteration), States: states}
			result.Joint = append(result.Joint, draw)
		}
	}
	r.describeReports(&result.Posterior)
	result.Verdict = result.Judge(r.ESS)
	r.judgeDegeneracy(result)
	return result
}

func (r *run[S]) series(state int) (s summary.Series) {
	var selector diagnose.Selector
	values := make([]float64, 0, r.Chains*r.kept)
	for t := range r.model.Steps() {
		at := state*r.model.Steps() + t
		mean, sd, ess, rHat := r.moments(at)
		s.Mean, s.SD, s.ESS, s.RHat = append(s.Mean, mean), append(s.SD, sd), append(s.ESS, ess), append(s.RHat, rHat)
		values = values[:0]
		if r.Quantiles {
			for _, replicate := range r.replicates {
				for _, path := range replicate.kept {
					values = append(values, path[at])
				}
			}
			q := selector.Interval(values)
			s.Q05, s.Q50, s.Q95 = append(s.Q05, q[0]), append(s.Q50, q[1]), append(s.Q95, q[2])
		}
	}
	return s
}

// moments pools the replicates. The variance of their means is the error of one.
func (r *run[S]) moments(at int) (mean, sd, ess, rHat float64) {
	paths, count, centre := float64(r.paths), float64(r.Chains), r.replicates[0].first[at]
	away := func(of *replicate) float64 { return of.first[at] - centre + of.sums[at]/paths }
	var within, between float64
	for k := range r.replicates {
		of := &r.replicates[k]
		mean += away(of) / count
		within += max(of.squares[at]-float64(of.sums[at]*of.sums[at])/paths, 0) / (paths * count)
	}
	for k := range r.replicates {
		distance := away(&r.replicates[k]) - mean
		between += float64(distance*distance) / (count - 1)
	}
	variance := within + between
	switch {
	case variance == 0 || !slices.ContainsFunc(r.replicates, func(of replicate) bool { return !math.IsNaN(of.first[at]) }):
		return centre, variance, math.NaN(), math.NaN() // it is constant, or does not exist
	case !(variance < math.Inf(1)):
		return centre + mean, variance, 0, math.Inf(1)
	}
	return centre + mean, math.Sqrt(variance), count * min(variance/between, paths), math.Sqrt(variance / within)
}

func (r *run[S]) judgeDegeneracy(result *Result) {
	thinnest := slices.MinFunc(r.replicates, func(a, b replicate) int { return cmp.Compare(a.lowest, b.lowest) })
	if limit := smc.CollapsedBelow(result.Particles); thinnest.lowest < limit {
		result.Verdict.Fail(summary.Problem{
			Name: "the filter", Time: thinnest.thinnest + 1, Figure: summary.ESS,
			Value: summary.Number(thinnest.lowest), Limit: summary.Number(math.Ceil(limit)),
		})
		result.Warnings = append(result.Warnings, summary.Warning{
			Kind: summary.Collapse, Time: thinnest.thinnest + 1, Value: thinnest.lowest, Particles: result.Particles,
		})
	}
	merged := slices.MaxFunc(r.replicates, func(a, b replicate) int { return a.merged - b.merged }).merged
	if merged >= 0 && !result.Verdict.Converged && r.paths > 1 {
		result.Warnings = append(result.Warnings, summary.Warning{Kind: summary.MergedPaths, Time: merged + 1})
	}
}

// passPaths gives the paths that were kept to whoever asked for them.
func (r *run[S]) passPaths() error {
	for iteration := 0; r.Paths != nil && iteration < r.kept; iteration++ {
		for chain, replicate := range r.replicates {
			draw := summary.Draw{Chain: chain, Iteration: iteration, Parameters: replicate.reportsOf(iteration), States: replicate.kept[iteration]}
			if err := r.Paths(draw); err != nil {
				return err
			}
		}
	}
	return nil
}
