package filtering

import (
	"fmt"
	"math"
	"sort"

	"github.com/mote/mote/smc"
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
	const advice = "Look there for an outlier or a very precise observation, or use more particles."
	// A population is thin when nearly all its particles are wasted and few are left.
	thin, collapsed := min(float64(r.Particles)/50, 100), smc.CollapsedBelow(r.Particles)
	switch t, lowest := r.lowestESS(); {
	case lowest < collapsed:
		r.Collapsed = true
		r.warn("The particles collapsed at t = %d%s: the weight lay on about %.0f of the %d, so the states there and the log-likelihood cannot be trusted. %s",
			t+1, r.otherTimesBelow(collapsed), lowest, r.Particles, advice)
	case lowest < max(thin, wanted):
		r.warn("At t = %d%s the %d particles were worth only %.0f independent draws, so the states there are rough. %s",
			t+1, r.otherTimesBelow(max(thin, wanted)), r.Particles, math.Floor(lowest), advice)
	}
	if paths {
		r.judgeAncestry()
	}
	dead := 0
	for _, log := range r.Replicates {
		if math.IsInf(log, -1) {
			dead++
		}
	}
	const mostSD = 2
	if dead > 0 {
		r.warn("In %d of the %d replicates every particle died. They count as a likelihood of zero; use more particles.", dead, len(r.Replicates))
	} else if r.SD > mostSD {
		r.warn("The replicates' log-likelihoods have an sd of %.1f, so a few of them decide the estimate and its standard error is too small. Use more particles.", r.SD)
	}
}

// judgeAncestry says how far back the paths tell anything of the states' spread.
func (r *Result) judgeAncestry() {
	const few = 10
	switch single, thin := sort.SearchInts(r.DistinctAncestors, 2), sort.SearchInts(r.DistinctAncestors, min(few, r.Particles)); {
	case single > 0 && r.Particles > 1:
		r.warn("All the paths share one ancestor at t = %d, so up to there they are one path and show no uncertainty. Smooth the states for paths that do.", single)
	case thin > 0:
		r.warn("The paths have fewer than %d distinct ancestors up to t = %d, so they show too little uncertainty there. Smooth the states for paths that do not.", few, thin)
	}
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func (r *Result) otherTimesBelow(limit float64) string {
	others := -1
	for _, step := range r.Steps {
		if step.ESS < limit {
			others++
		}
	}
	if others == 0 {
		return ""
	}
	return fmt.Sprintf(" (the worst of %d such times)", others+1)
}
