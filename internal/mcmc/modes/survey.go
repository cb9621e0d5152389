package modes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// A Survey describes a posterior that is more than one plain peak, though perhaps only one has any mass.
// It is shared between goroutines.
type Survey struct {
	// Mixture has a component for each peak that has some mass, the heaviest first, and then any that cover the rest.
	// Light ones have more than their share.
	Mixture *student.Mixture
	// heavy counts the leading peaks that may have a hundredth of the mass.
	heavy int
	// telling counts the peaks up to the last separate one that may have a noticeable mass, or lies far enough off to bear on a variance.
	telling int
	// separate describes the modes that a valley parts.
	separate []string
	// reach is that of the longest arm, in sds, if it was measured.
	reach   float64
	onePeak bool
}

// leastMass is the share of the posterior below which a peak is left out.
const leastMass = 1e-6

// describe shapes and weighs the peaks. Where it judges which of them matter, it allows for masses that may be too low:
// by grossError if few draws weighed them, and by localError under an approximation that was fitted in another mode.
func (s *search) describe() *Survey {
	const mostShaped, gap, margin = 3 * student.MostComponents, 50, 5
	const fewestWeights, grossError, localError, hundredth = 16, 100, 1000, 0.01
	var bumps []bump
	for _, p := range s.peaks[:min(len(s.peaks), mostShaped)] {
		if s.peaks[0].height-p.height < gap {
			bumps = append(bumps, s.shape(p.point, s.whole))
		}
	}
	doubt := 1.0
	if bumps = heaviest(bumps, kernel.Log(leastMass)-margin); len(bumps) > 1 && s.weigh(bumps) < fewestWeights {
		doubt = grossError
	}
	slight := 1.0
	if s.Local {
		slight = localError
	}
	bumps = heaviest(bumps, kernel.Log(leastMass))
	masses := massesOf(bumps)
	survey := &Survey{Mixture: defensiveMixture(bumps, masses), heavy: 1, telling: 1}
	if s.Arms {
		survey.reach = s.reach(bumps[0])
	}
	// Chains that must jump anyway lose little by further components. Where a period has peaks, there is a plain at an amplitude of 0.
	jumps := survey.reach >= longArm || s.Arms && survey.Several() && (survey.Skewed() || slices.Contains(s.rough, true))
	if s.covers() && !s.noisy || jumps {
		survey.Mixture = s.withRidges(survey.Mixture, bumps)
	}
	if s.covers() || jumps && s.d <= mostCheap {
		survey.Mixture = s.cover(survey.Mixture)
	}
	heads, pooled := s.pool(bumps, masses)
	for k, mass := range masses {
		if doubt*mass > hundredth {
			survey.heavy = k + 1
		}
	}
	for pool, k := range heads {
		const ofVariance = 0.05
		survey.mention(pooled[pool], initial.Describe(s.Prior, s.values(bumps[k].point), 0, Lanes))
		if mass := max(doubt, slight) * pooled[pool]; mass > noticeable || mass*bumps[0].farthest(bumps[k].point) > ofVariance {
			survey.telling = k + 1
		}
	}
	return survey
}

// values returns a table of the parameters at a point.
func (s *search) values(p point) []float64 {
	values, free := bylane.Table(s.d, Lanes), s.table
	if s.load([]point{p}); s.Free != nil {
		free = s.Free(free)
	}
	s.Prior.Constrain(values, s.heights, free)
	return values
}

// Several reports whether the mass lies in several parts, between which chains should jump. It is false for nil.
func (s *Survey) Several() bool { return s != nil && len(s.Mixture.Components) > 1 }

// Plain reports whether the search found one peak, and no arm that needs jumps. It is true for nil.
func (s *Survey) Plain() bool { return s == nil || s.onePeak && !s.Several() }

// Skewed reports whether the heaviest peak has an arm, which a proposal that is fitted to some draws may leave out. It is false for nil.
func (s *Survey) Skewed() bool { return s != nil && s.reach >= shortArm }

// Warnings tells of separate modes, if there are any.
func (s *Survey) Warnings() []summary.Warning {
	const shown = 4
	if s == nil || len(s.separate) < 2 {
		return nil
	}
	return []summary.Warning{{Kind: summary.SeveralModes, Count: len(s.separate), Name: strings.Join(s.separate[:min(len(s.separate), shown)], "; ")}}
}

// Heavy returns the number of peaks that chains which jump should start in.
func (s *Survey) Heavy() int { return s.heavy }

// Separate reports whether a chain that cannot leave the heaviest mode would be wrong. It is false for nil.
func (s *Survey) Separate() bool { return s != nil && s.telling > 1 }

// Telling counts the leading components of the Mixture that are peaks which a sampler must visit.
func (s *Survey) Telling() int {
	if !s.Separate() {
		return 0
	}
	return max(s.heavy, s.telling)
}

// Peak returns the top of the peak at which a chain that cannot jump should start.
func (s *Survey) Peak(chain int) []float64 {
	return s.Mixture.Components[chain%max(s.heavy, s.telling)].Centre
}

// Peaks returns the centres of the Mixture, the heaviest first. There are none for nil.
func (s *Survey) Peaks() (centres [][]float64) {
	for k := 0; s != nil && k < len(s.Mixture.Components); k++ {
		centres = append(centres, s.Mixture.Components[k].Centre)
	}
	return centres
}

// Near returns a point near the heaviest peak.
func (s *Survey) Near(rng *random.Stream) []float64 {
	top := s.Mixture.Components[0].Centre
	free := make([]float64, len(top))
	s.Mixture.Step(free, top, make([]float64, len(top)), 1, rng)
	return free
}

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
