package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// apartRHat is an R-hat that slow mixing alone seldom leaves at the end of a run.
const apartRHat = 1.1

// advice says what to try after chains that have not converged.
func advice[S any](model ssm.Bayesian[S], options Options, result *Result) []summary.Warning {
	// More draws would not help chains that may have missed a mode of the path, and the verdict says what would.
	missed := func(p summary.Problem) bool { return p.Figure == summary.PathModes }
	if result.Advice != nil || len(result.Verdict.Problems) == 0 || slices.ContainsFunc(result.Verdict.Problems, missed) {
		return nil
	}
	stop := summary.Warning{Kind: summary.DrawLimit, Count: result.Draws * result.Chains}
	if options.Draws > 0 {
		stop = summary.Warning{Kind: summary.FixedDraws}
	} else if result.Stalled {
		stop.Kind = summary.Hopeless
	}
	return append([]summary.Warning{stop}, causes(model, result)...)
}

// causes blames separate modes only if neither a path that sticks nor a ridge explains why the chains disagree.
func causes[S any](model ssm.Bayesian[S], result *Result) []summary.Warning {
	const stuck = 0.01
	problems := result.Verdict.Problems
	slowest := summary.Warning{Kind: summary.SlowState, Name: problems[0].Name, Time: problems[0].Time}
	switch t := slowest.Time - 1; {
	case t < 0:
		if partner := ridgePartner(model, result, slowest.Name); partner != "" {
			return []summary.Warning{{Kind: summary.Ridge, Name: slowest.Name + " and " + partner}}
		}
		slowest.Kind = summary.SlowParameter
	case result.Method == Exact:
		slowest.Kind = summary.SlowExactState
	case t < len(result.UpdateRate) && result.UpdateRate[t] < stuck:
		return []summary.Warning{slowest}
	}
	if k := slices.IndexFunc(problems, func(p summary.Problem) bool { return p.Figure == summary.RHat && p.Value > apartRHat }); k >= 0 {
		return []summary.Warning{{Kind: summary.SeparateModes, Name: problems[k].Name}, slowest}
	}
	return []summary.Warning{slowest}
}

// ridgePartner names a parameter whose draws all but settle another's, as where only their sum or their product
// is identified. It goes by the rank correlation of their values, or of their sizes.
func ridgePartner[S any](model ssm.Bayesian[S], result *Result, name string) string {
	const tight, mostDraws = 0.95, 1000
	own := initial.Rows(model.Prior(initial.Lanes))
	ranks := func(k int, of func(float64) float64) []float64 {
		var values []float64
		for _, chain := range result.ParameterDraws[k] {
			for i := 0; i < len(chain); i += 1 + len(chain)*result.Chains/mostDraws {
				values = append(values, of(chain[i]))
			}
		}
		sorted := slices.Sorted(slices.Values(values))
		for i, value := range values {
			rank, _ := slices.BinarySearch(sorted, value)
			values[i] = float64(rank)
		}
		return values
	}
	if _, ok := own[name]; !ok {
		return ""
	}
	for _, of := range []func(float64) float64{func(x float64) float64 { return x }, math.Abs} {
		first := ranks(slices.Index(result.ParameterNames, name), of)
		for k, other := range result.ParameterNames {
			if _, ok := own[other]; ok && other != name && math.Abs(stat.Correlation(first, ranks(k, of), nil)) > tight {
				return other
			}
		}
	}
	return ""
}
