package filtering

import (
	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/summary"
)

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
