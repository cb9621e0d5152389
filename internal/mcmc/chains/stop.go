package chains

import (
	"math"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/summary"
)

// leastDraws is the shortest chain whose diagnostics are worth believing.
const leastDraws = 100

func (o Options) mostDraws() int { return o.MaxDraws / o.Chains }

// A Test records that a run had not converged at some number of draws. It holds
// enough to tell where a run that wants a larger ESS would have tested next.
type Test struct {
	Draws             int
	WantedESS, MinESS float64
	// ForRHat is the factor by which R-hat asked the run to grow.
	ForRHat float64
}

// margin aims a little past where the figures so far say that the run will converge.
const margin = 1.05

func (r *runner) failedTest(verdict summary.Verdict) Test {
	const mostForRHat = 1.5
	test := Test{Draws: r.Drawn, WantedESS: r.options.ESS, MinESS: float64(verdict.MinESS)}
	for _, problem := range verdict.Problems {
		if problem.Figure == summary.RHat {
			// R-hat - 1 falls in proportion to the draws.
			test.ForRHat = max(test.ForRHat, min(margin*float64((problem.Value-1)/(problem.Limit-1)), mostForRHat))
		}
	}
	return test
}

// next returns the draws at which to test again. Its steps are bounded: small
// ones would test too often, and large ones would trust the figures of a run that
// is far too short. Every run tests at the milestones, whatever ESS it wants, so
// that a finished one can go on just as one that wanted more would have.
func (t Test) next(ess float64) int {
	const leastGrowth, milestoneRatio = 1.15, 4
	milestone := leastDraws
	for milestone <= t.Draws {
		milestone *= milestoneRatio
	}
	if draws := math.Ceil(max(margin*ess/t.MinESS, t.ForRHat, leastGrowth) * float64(t.Draws)); draws < float64(milestone) {
		return int(draws)
	}
	return milestone
}

// retrace follows the tests that a run with these options would have made so
// far, as far as they are on record, and returns them with the next one.
func (c Counters) retrace(options Options) (tests []Test, next int) {
	next = leastDraws
	for _, test := range c.Tests {
		if test.Draws == next && test.WantedESS <= options.ESS {
			tests, next = append(tests, test), test.next(options.ESS)
		}
	}
	return tests, next
}

// LeadTo reports whether a run with these options, which must be Completed, is
// sure to come this far. Only then can it be resumed from here.
func (c Counters) LeadTo(options Options) bool {
	if options.Draws > 0 {
		return c.Drawn <= options.Draws
	}
	_, next := c.retrace(options)
	return c.Drawn <= min(next, options.mostDraws())
}

func (r *runner) judge() summary.Verdict {
	parameters := eachParameter(r, (*diagnose.Workspace).Mixing)
	var states []summary.Mixing
	if len(r.method.States) > 0 {
		states = diagnose.StateMixing(r.trackers(), r.chains(), r.method.States)
	}
	return summary.Judge(r.options.ESS, parameters, states)
}
