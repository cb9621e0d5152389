package modes

import "github.com/mote/mote/internal/mcmc/student"

// Given returns the survey of peaks that another search has found, and has not weighed: one for each component.
func Given(peaks *student.Mixture) *Survey {
	count := len(peaks.Components)
	return &Survey{Mixture: peaks, heavy: count, telling: count}
}
