package modes

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/student"
	"github.com/mote/mote/internal/simd/kernel"
)

// A station is the highest point at one value of one coordinate, some way from a peak.
type station struct {
	*climber
	axis int
	// before is the next station towards the peak, or the peak.
	before *point
}

// negligibleFall is how far below its peak a station has no mass to speak of.
const negligibleFall = 11

// withRidges follows each coordinate's profile out from the heaviest peaks, and adds bumps where the mixture
// falls short of it. That finds an arm which is far off and thin, as where either of two scales may be 0.
func (s *search) withRidges(m *student.Mixture, peaks []bump) *student.Mixture {
	const followed, heavy, neglected, spare = 2, 0.1, 0.5, 4
	bumps, scratch := slices.Clone(peaks), make([]float64, s.d)
	for k, mass := range massesOf(peaks)[:min(len(peaks), followed)] {
		if k > 0 && mass < heavy {
			break
		}
		top := peaks[k]
		excess := func(p point) float64 { return p.height - m.LogDensity(p.free, scratch) }
		for _, st := range s.stations(top, 2, 4, 8, 16) {
			if st.height > top.height-negligibleFall && excess(st.point) > excess(top.point)+neglected && len(bumps) < student.Room-spare {
				bumps = append(bumps, s.slab(st))
			}
		}
	}
	if len(bumps) == len(peaks) {
		return m
	}
	s.weigh(bumps)
	return defensiveMixture(bumps, massesOf(bumps))
}

// The lengths of arms, in sds. A short one is mostly the logarithm of a scale that may be near 0, which Hamiltonian
// trajectories follow. A long one needs a prior as vague as inv_gamma(0.001, 0.001), and they enter it too seldom.
const shortArm, longArm = 8, 16

// reach returns the longer of those at which some coordinate's profile is still high enough to have mass, or 0.
func (s *search) reach(top bump) (sds float64) {
	const fall = 6.5
	for _, length := range []float64{shortArm, longArm} {
		if !slices.ContainsFunc(s.stations(top, length), func(st station) bool { return st.height > top.height-fall }) {
			break
		}
		sds = length
	}
	return sds
}

// stations lie on either side of a peak in each coordinate, at some rising distances in sds.
func (s *search) stations(top bump, distances ...float64) (all []station) {
	var climbers []*climber
	covariance := top.covariance()
	for i := range s.d {
		scale := slices.Clone(s.scale)
		scale[i] = 0
		conditional := holding(covariance, i)
		for side := -1.0; side <= 1 && !s.whole[i]; side += 2 {
			before := &top.point
			for _, distance := range distances {
				c := newClimber(top.with(i, top.free[i]+float64(side*distance*math.Sqrt(top.variance(i)))), scale)
				c.known = conditional
				c.goal = top.height - negligibleFall
				all, climbers, before = append(all, station{c, i, before}), append(climbers, c), &c.point
			}
		}
	}
	s.ascend(climbers)
	return all
}

// slab returns the bump about a station, which is as long as the way from the one before.
func (s *search) slab(st station) bump {
	const length = 0.7
	held := slices.Clone(s.whole)
	held[st.axis] = true
	b := s.shape(st.point, held)
	b.axes[st.axis] = along(make([]float64, s.d), length, along(st.free, -1, st.before.free))
	b.logMass += kernel.Log(math.Abs(b.axes[st.axis][st.axis]) * math.Sqrt(2*math.Pi))
	return b
}
