package chains

import (
	"math"
	"time"

	"github.com/mote/mote/summary"
)

// now is the clock that paces a run. No draw depends on it.
var now = time.Now

const (
	// The draws so far are judged for the user about every verdictInterval, once each
	// chain has fewestJudged, and for at most one part in workPerVerdict of the time.
	verdictInterval = 500 * time.Millisecond
	fewestJudged    = 8
	workPerVerdict  = 50
)

// A watch is what a run keeps only to tell of its progress.
type watch struct {
	nextVerdict time.Time
	// expected estimates the draws of each chain at convergence. It is 0 until some have been judged.
	expected int
}

func (r *runner) tell(p phase, done, target int) {
	if p.name == summary.Sampling && r.options.Draws == 0 {
		// The run can end only at a test, so not before the target.
		target = max(target, r.expected)
		if r.expected == 0 {
			target = 0
		}
	}
	r.options.Progress.Tell(p.name, done, target)
}

func (r *runner) verdictIsDue() bool {
	wanted := r.options.Interim != nil || r.options.Progress != nil && r.options.Draws == 0
	return wanted && r.Drawn >= fewestJudged && !now().Before(r.nextVerdict)
}

// report passes on a verdict that took that long to reach. As the ESS grows, and
// R-hat - 1 falls, in proportion to the draws, it also tells how many will be needed.
func (r *runner) report(verdict summary.Verdict, took time.Duration) {
	growth := 1.
	for _, problem := range verdict.Problems {
		growth = max(growth, problem.Shortfall())
	}
	r.expected = 0
	if !math.IsInf(growth, 1) {
		r.expected = int(min(math.Ceil(growth*float64(r.Drawn)), float64(mostDraws(r.options))))
	}
	r.nextVerdict = now().Add(max(verdictInterval, workPerVerdict*took))
	if r.options.Interim != nil {
		r.options.Interim(verdict)
	}
}
