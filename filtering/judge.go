package filtering

import (
	"math"
	"sort"

	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/summary"
)

func (r *Result) lowestESS() (t int, ess float64) {
	for k, step := range r.Steps {
		if step.ESS < r.Steps[t].ESS {
			t = k
		}
	}
	return t, r.Steps[t].ESS
}

// judge says what is wrong with a run that was to reach that ESS, if any.
func (r *Result) judge(wanted float64, paths bool) {
	// A population is thin when nearly all its particles are wasted and few are left.
	thin, collapsed := min(float64(r.Particles)/50, 100), smc.CollapsedBelow(r.Particles)
	t, lowest := r.lowestESS()
	if limit := max(collapsed, thin, wanted); lowest < limit {
		kind := summary.LowESS
		if lowest < collapsed {
			r.Collapsed, kind, limit = true, summary.Collapse, collapsed
		}
		// Where the particles were not the user's choice, the states must not be three times as rough as was asked.
		r.Collapsed = r.Collapsed || lowest < wanted/10
		r.warn(summary.Warning{Kind: kind, Time: t + 1, Value: lowest, Particles: r.Particles, Count: r.timesBelow(limit)})
	}
	if r.roughest.Value > mostStateError && !r.Collapsed {
		r.Collapsed = true
		r.warn(r.roughest)
	}
	if paths {
		r.judgeAncestry()
	}
	r.judgeLikelihood()
}

// mostStateError is the standard error of a mean or an sd, in sds, beyond which it cannot be trusted.
const mostStateError = 0.08

// mostError is the Error beyond which a log-likelihood cannot be trusted.
const mostError = 0.8

// errorOf returns that of the log of the mean of some filters' likelihoods, if each is lognormal with that sd.
func errorOf(sd float64, filters int) float64 {
	const largest = 20 // whose square has an exponential
	sd = min(sd, largest)
	return math.Sqrt(kernel.Log(1 + (kernel.Exp(sd*sd)-1)/float64(filters)))
}

// ownError returns the Error that the first filter foretells for that many like it.
func (r *Result) ownError(filters int) float64 {
	filters = max(filters, 1)
	return errorOf(r.ownSD, filters) + r.tails.Shortfall(filters)
}

// judgeLikelihood goes by the spread of the replicates, and also by the first one's own figures unless they are many.
func (r *Result) judgeLikelihood() {
	const many = 8
	filters := len(r.Replicates)
	for _, estimate := range []float64{r.SE, errorOf(r.SD, filters)} {
		if estimate > r.Error {
			r.Error = estimate
		}
	}
	if filters < many {
		r.Error = max(r.Error, r.ownError(filters))
	}
	if r.Error > mostError {
		r.Collapsed = true
		r.warn(summary.Warning{Kind: summary.ImpreciseLikelihood, Value: r.Error})
	}
	if lost := lostData(r.lookout); lost != nil {
		r.Collapsed = true
		r.warn(*lost)
	}
	dead := 0
	for _, log := range r.Replicates {
		if math.IsInf(log, -1) {
			dead++
		}
	}
	const mostSD = 2
	if dead > 0 {
		r.warn(summary.Warning{Kind: summary.DeadReplicates, Count: dead, Total: len(r.Replicates)})
	} else if r.SD > mostSD {
		r.warn(summary.Warning{Kind: summary.NoisyReplicates, Value: r.SD})
	}
}

func lostData(seen health.Sighting) *summary.Warning {
	if seen.Lost == 0 {
		return nil
	}
	return &summary.Warning{Kind: summary.LostData, Name: seen.Column, Time: seen.Lost}
}

// judgeAgainst compares the log-likelihood with that of the paths about the heaviest modes, which cannot be much too high.
func (r *Result) judgeAgainst(least float64) {
	const byChance = 3
	if gap := least - r.LogLikelihood; gap > byChance+2*r.Error {
		r.Error, r.Collapsed = gap, true
		r.warn(summary.Warning{Kind: summary.MissedPaths, Value: gap})
	}
}

// judgeAncestry says how far back the paths tell anything of the states' spread.
func (r *Result) judgeAncestry() {
	const few = 10
	switch single, thin := sort.SearchInts(r.DistinctAncestors, 2), sort.SearchInts(r.DistinctAncestors, min(few, r.Particles)); {
	case single > 0 && r.Particles > 1:
		r.warn(summary.Warning{Kind: summary.OneAncestor, Time: single})
	case thin > 0:
		r.warn(summary.Warning{Kind: summary.FewAncestors, Time: thin, Count: few})
	}
}

func (r *Result) warn(warning summary.Warning) { r.Warnings = append(r.Warnings, warning) }

func (r *Result) timesBelow(ess float64) (times int) {
	for _, step := range r.Steps {
		if step.ESS < ess {
			times++
		}
	}
	return times
}

// A filter aims for so many particles to try its rarest event at each time. Below the fewest, it may well be that none did.
const aimedTries, fewestTries = 20, 5

// tries returns the rarest event, and how many particles of all the replicates would try it at a time.
func (r *Result) tries(options Options) (health.Event, float64) {
	event := options.events(r.States, health.Unknown)
	return event, event.Chance * float64(r.Particles) * float64(max(options.Replicates, 1))
}

// judgeEvents leaves an event that is not rare to the filter's Error.
func (r *Result) judgeEvents(options Options) {
	const rare = 0.01
	if event, tries := r.tries(options); event.Chance < rare && tries < fewestTries {
		r.Collapsed = true
		r.warn(summary.Warning{Kind: summary.UnmovedState, Name: event.Name})
	}
}
