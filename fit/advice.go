package fit

import (
	"slices"

	"github.com/mote/mote/summary"
)

// apartRHat is an R-hat that slow mixing alone seldom leaves at the end of a run.
const apartRHat = 1.1

// advice says what to try after chains that have not converged.
func advice(options Options, result *Result) []summary.Warning {
	problems := result.Verdict.Problems
	if result.Advice != nil || len(problems) == 0 {
		return nil
	}
	advice := []summary.Warning{{Kind: summary.DrawLimit, Count: result.Draws * result.Chains}}
	if options.Draws > 0 {
		advice[0] = summary.Warning{Kind: summary.FixedDraws}
	} else if result.Stalled {
		advice[0].Kind = summary.Hopeless
	}
	apart := slices.IndexFunc(problems, func(p summary.Problem) bool { return p.Figure == summary.RHat && p.Value > apartRHat })
	if apart >= 0 {
		advice = append(advice, summary.Warning{Kind: summary.SeparateModes, Name: problems[apart].Name})
	}
	slowest := summary.Warning{Kind: summary.SlowState, Name: problems[0].Name, Time: problems[0].Time}
	if slowest.Time == 0 {
		slowest.Kind = summary.SlowParameter
	} else if result.Method == Exact {
		slowest.Kind = summary.SlowExactState
	}
	return append(advice, slowest)
}
