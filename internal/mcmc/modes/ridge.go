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

// withRidges follows each coordinate's profile out from the heaviest peaks, and adds bumps where the mixture
// falls short of it. That finds an arm which is far off and thin, as where either of two scales may be 0.
func (s *search) withRidges(m *student.Mixture, peaks []bump) *student.Mixture {
	const followed, heavy, negligible, neglected, spare = 2, 0.1, 11, 0.5, 4
	bumps, scratch := slices.Clone(peaks), make([]float64, s.d)
	for k, mass := range massesOf(peaks)[:min(len(peaks), followed)] {
		if k > 0 && mass < heavy {
			break
		}
		top := peaks[k]
		excess := func(p point) float64 { return p.height - m.LogDensity(p.free, scratch) }
		for _, st := range s.stations(top) {
			if st.height > top.height-negligible && excess(st.point) > excess(top.point)+neglected && len(bumps) < student.Room-spare {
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

// stations lie on either side of a peak in each coordinate, at distances that double.
func (s *search) stations(top bump) (all []station) {
	const nearest, each = 2, Lanes / 2
	var climbers []*climber
	for i := range s.d {
		scale := slices.Clone(s.scale)
		scale[i] = 0
		for side := -1.0; side <= 1 && !s.whole[i]; side += 2 {
			before := &top.point
			for k := range each {
				c := newClimber(top.with(i, top.free[i]+float64(side*math.Ldexp(nearest*math.Sqrt(top.variance(i)), k))), scale)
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
