package fit

import (
	"fmt"
	"slices"

	"github.com/mote/mote/summary"
)

// apartRHat is an R-hat that slow mixing alone seldom leaves at the end of a run.
const apartRHat = 1.1

// advice says what to try after chains that have not converged.
func advice(options Options, result *Result) (lines []string) {
	problems := result.Verdict.Problems
	if result.Advice != nil || len(problems) == 0 {
		return nil
	}
	if options.Draws > 0 {
		lines = append(lines, "Leave out --draws, and the run goes on until it has converged.")
	} else {
		lines = append(lines, fmt.Sprintf("The run stopped at %d draws in all. Raise --max-draws to go further.", result.Draws*result.Chains))
	}
	if k := slices.IndexFunc(problems, func(p summary.Problem) bool { return p.Figure == summary.RHat && p.Value > apartRHat }); k >= 0 {
		lines = append(lines, fmt.Sprintf("The chains disagree about %s, so the posterior may have separate modes, whose masses chains cannot weigh. "+
			"Compare the chains' draws. If the modes mirror each other, rule one out with a prior; otherwise try --method temper (no states, or an exact filter) or smc2.", problems[k].Name))
	}
	switch worst := problems[0]; {
	case worst.Time > 0 && result.Method == Exact:
		lines = append(lines, fmt.Sprintf("%s mixes worst, at t = %d. Its draws are exact given the parameters, so look at how those mix.", worst.Name, worst.Time))
	case worst.Time > 0:
		lines = append(lines, fmt.Sprintf("%s moves least at t = %d. Look there for an outlier or a very precise observation, or raise --particles.", worst.Name, worst.Time))
	default:
		lines = append(lines, fmt.Sprintf("%s mixes worst. If the data say little about it, give it a firmer prior or fix it with --set.", worst.Name))
	}
	return lines
}
