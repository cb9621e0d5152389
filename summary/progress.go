package summary

// Progress is told, as each phase of a run begins and then now and again, how many of
// the phase's units are done. The total is 0 if it is unknown. Where a run goes on until
// it has converged, the total is an estimate, which may change. Calls never overlap.
type Progress func(phase string, done, total int)

// The phases that several methods share. Others have names of their own, such as "tempering".
const (
	Starting    = "starting"
	Pilot       = "pilot run"
	WarmingUp   = "warm-up"
	Sampling    = "sampling"
	Summarising = "summarising"
	Weighing    = "evidence"
)

// Tell calls p, unless it is nil.
func (p Progress) Tell(phase string, done, total int) {
	if p != nil {
		p(phase, done, total)
	}
}
