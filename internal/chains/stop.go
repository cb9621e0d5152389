package chains

import (
	"math"

	"github.com/mote/mote/internal/diagnose"
	"github.com/mote/mote/summary"
)

// leastDraws is the shortest chain whose diagnostics are worth believing.
const leastDraws = 100

func (r *runner) mostDraws() int { return r.options.MaxDraws / r.options.Chains }

// firstTest is where independent draws would have converged.
func (r *runner) firstTest() int {
	return max(leastDraws, int(min(r.options.ESS/float64(r.options.Chains), float64(r.mostDraws()))))
}

// nextTest aims a little past where the figures so far say that the run will
// converge. Its steps are bounded: small ones would test too often, and large
// ones would trust the figures of a run that is far too short.
func (r *runner) nextTest(verdict summary.Verdict) int {
	const margin, least, most, mostForRHat = 1.05, 1.15, 4, 1.5
	growth := min(margin*r.options.ESS/float64(verdict.MinESS), most)
	for _, problem := range verdict.Problems {
		if problem.Figure == summary.RHat {
			// R-hat - 1 falls in proportion to the draws.
			growth = max(growth, min(margin*float64((problem.Value-1)/(problem.Limit-1)), mostForRHat))
		}
	}
	return int(math.Ceil(max(growth, least) * float64(r.Drawn)))
}

func (r *runner) judge() summary.Verdict {
	parameters := eachParameter(r, (*diagnose.Workspace).Mixing)
	var states []summary.Mixing
	if len(r.method.States) > 0 {
		states = diagnose.StateMixing(r.trackers(), r.chains(), r.method.States)
	}
	return summary.Judge(r.options.ESS, parameters, states)
}
