package chains

import (
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

// leastDraws is the shortest chain whose diagnostics are worth believing.
const leastDraws = 100

// mostDraws is the limit on each chain's draws.
func mostDraws(o sampling.Options) int { return o.MaxDraws / o.Chains }

// margin aims a little past where the figures so far say that the run will converge.
const margin = 1.05

// failedTest records the verdict on that many draws in each chain.
func failedTest(draws int, wantedESS float64, verdict summary.Verdict) sampling.Test {
	const mostForRHat = 1.5
	test := sampling.Test{Draws: draws, WantedESS: wantedESS, MinESS: float64(verdict.MinESS)}
	for _, problem := range verdict.Problems {
		if problem.Figure == summary.RHat {
			test.ForRHat = max(test.ForRHat, min(margin*problem.Shortfall(), mostForRHat))
		}
	}
	return test
}

// nextTest returns the draws at which to test again. Its steps are bounded: small
// ones would test too often, and large ones would trust the figures of a run that
// is far too short. Every run tests at the milestones, whatever ESS it wants, so
// that a finished one can go on just as one that wanted more would have.
func nextTest(t sampling.Test, ess float64) int {
	const leastGrowth, milestoneRatio = 1.15, 4
	milestone := leastDraws
	for milestone <= t.Draws {
		milestone *= milestoneRatio
	}
	growth := leastGrowth
	if !t.Costly {
		growth = max(margin*ess/t.MinESS, t.ForRHat, growth)
	}
	if draws := math.Ceil(growth * float64(t.Draws)); draws < float64(milestone) {
		return int(draws)
	}
	return milestone
}

// hopeless reports whether the ESS of the last test would fall short even if it grew with the draws up to the limit:
// by half, or at all if it has not doubled with four times the draws.
// A low limit, or a high ESS wanted, is no fault of the chains, so it judges by the defaults then.
func hopeless(tests []sampling.Test, options sampling.Options) bool {
	const fewest = 16 * leastDraws
	last := tests[len(tests)-1]
	earlier := slices.IndexFunc(tests, func(t sampling.Test) bool { return 4*t.Draws == last.Draws })
	if last.Draws < fewest || earlier < 0 {
		return false
	}
	wanted := min(options.ESS, summary.DefaultESS)
	if last.MinESS > 2*tests[earlier].MinESS {
		wanted /= 2
	}
	limit := float64(max(options.MaxDraws, sampling.DefaultMaxDraws) / options.Chains)
	return last.MinESS*limit/float64(last.Draws) < wanted
}

// retrace follows the tests that a run with these options would have made so
// far, as far as they are on record, and returns them with the next one.
func retrace(c sampling.Counters, options sampling.Options) (tests []sampling.Test, next int) {
	next = leastDraws
	for _, test := range c.Tests {
		if test.Draws == next && test.WantedESS <= options.ESS {
			tests, next = append(tests, test), nextTest(test, options.ESS)
		}
	}
	return tests, next
}

// Reaches reports whether a run with these options, which must be Completed, is
// sure to come this far. Only then can it be resumed from here.
func Reaches(options sampling.Options, c sampling.Counters) bool {
	if options.Draws > 0 {
		return c.Drawn <= options.Draws
	}
	_, next := retrace(c, options)
	return c.Drawn <= min(next, mostDraws(options))
}

func (r *runner) unseen() []summary.Mixing {
	unseen := r.method.Unseen
	if unseen.Name == "" {
		return nil
	}
	unseen.ESS *= float64(r.Drawn * r.chains())
	return []summary.Mixing{unseen}
}

// judge applies the convergence rule to the draws so far, unless ctx is cancelled meanwhile.
func (r *runner) judge(ctx context.Context) (summary.Verdict, error) {
	began := now()
	parameters := eachParameter(ctx, r, (*diagnose.Workspace).Mixing)
	var states []summary.Mixing
	if len(r.method.States) > 0 && ctx.Err() == nil {
		states = diagnose.StateMixing(r.trackers(), r.chains(), r.method.States)
	}
	if err := ctx.Err(); err != nil {
		return summary.Verdict{}, err
	}
	verdict := summary.Judge(r.options.ESS, parameters, append(states, r.unseen()...))
	r.report(verdict, now().Sub(began))
	return verdict, nil
}
