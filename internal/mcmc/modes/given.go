package modes

import (
	"fmt"
	"slices"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/ssm"
)

// noticeable is the least mass of a mode that a user is told of.
const noticeable = 0.005

// Given returns the survey of peaks that another search has found: one for each component, with the
// mass of the separate mode whose top it is, or else 0. The prior has one lane.
func Given(peaks *student.Mixture, masses []float64, prior ssm.Prior) *Survey {
	survey := &Survey{Mixture: peaks, heavy: len(masses), telling: len(masses)}
	for k, mass := range masses {
		values := initial.Constrain(prior, slices.Clone(peaks.Components[k].Centre))
		survey.mention(mass, initial.Describe(prior, values, 0, 1))
	}
	return survey
}

// mention adds a separate mode to the warning.
func (s *Survey) mention(mass float64, place string) {
	if mass > noticeable {
		s.separate = append(s.separate, fmt.Sprintf("about %.0f%% near %s", 100*mass, place))
	}
}
