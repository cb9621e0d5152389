package joint

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
)

// A mode may have mass, or exist at all, only at other parameters: a path that follows
// every row needs a noisier state than one that takes some for outliers.

// goAbroad adds the detours that change the parameters too. Each scout takes turns at finding
// the parameters that suit its sites or regimes, and the mode there. The first begins at the heaviest mode.
func (s *scouting) goAbroad() {
	const turns, ofScale = 3, 0.2
	steps := make([]float64, len(s.parameters()))
	for k := range steps {
		if steps[k] = min(s.spread[k], 1) / 2; k/Lanes < len(s.Bounds) && s.Bounds[k/Lanes] > 0 {
			steps[k] = ofScale
		}
	}
	if s.Switches {
		// A regime changes at one stroke, so the parameters go all their way first.
		s.setOutByRegimes()
		for range turns {
			s.suitParameters(steps)
		}
	} else {
		s.setOutBySites()
	}
	var modes []mode
	for range turns {
		s.suitParameters(steps)
		modes = s.reach()
	}
	home := modes[0]
	for lane, m := range modes {
		d := s.detour(home, m)
		if d == nil || d.hop == nil || d.distance < far {
			continue
		}
		d.offset = bylane.Append(nil, s.parameters(), lane, Lanes)
		for k := range d.offset {
			d.offset[k] -= s.x[k*Lanes]
		}
		s.recall(d)
	}
}

// setOutBySites has two scouts follow every row, and the rest take the farthest-reaching detours.
func (s *scouting) setOutBySites() {
	const followers, closely = 2, 100
	sites := cloneSites(s.heaviest.approximation.sites)
	for site, residuals := range s.heaviest.residuals {
		for t, residual := range residuals {
			if precisions := sites[site].Precision[t*Lanes:]; residual != 0 && !s.ofInnovation[site] {
				precisions[1], precisions[2] = 1, closely
			} else if residual != 0 {
				precisions[1], precisions[2] = 1, 1
			}
		}
	}
	light := slices.DeleteFunc(slices.Clone(s.detours), func(d *detour) bool { return d.distance < far || d.matters(0) })
	for k, d := range light[:min(len(light), Lanes-1-followers)] {
		d.hop.lead(sites, 1+followers+k)
	}
	s.approximate(approximation{sites, s.heaviest.approximation.reference})
	clear(s.innovations())
}

// setOutByRegimes has the second scout do without all rare values of the regimes, and the next ones each without one stretch
// of them. The last take the regimes that suit parameters far off, as less noise may call for several jumps at once.
func (s *scouting) setOutByRegimes() {
	const stay, shift, sweeps = Lanes - 2, 2, 4
	for row := range slices.Chunk(s.parameters(), Lanes) {
		row[stay], row[stay+1] = row[stay]-shift, row[stay+1]+shift
	}
	for lane := range Lanes {
		s.put(lane, s.heaviest, nil)
	}
	for range sweeps {
		s.sweep(s.next())
	}
	for lane := range stay {
		s.put(lane, s.heaviest, nil)
	}
	lane := 1
	for k := s.firstRegime(); k < len(s.path); k++ {
		values := s.heaviest.choices[k]
		usual := median(values)
		for t, value := range values {
			if value == usual {
				continue
			}
			if t == 0 || values[t-1] == usual {
				lane++
			}
			if s.path[k][t*Lanes+1] = usual; lane < stay {
				s.path[k][t*Lanes+lane] = usual
			}
		}
	}
	s.place(nil)
}

// suitParameters climbs the parameters' density under the sites in hand, with innovations of 0. Each follows the sign
// of its slope, by a step that grows until that changes (Riedmiller and Braun, 1993). It leaves the scouts their paths.
func (s *scouting) suitParameters(steps []float64) {
	const rounds, growth, shrinkage = 6, 1.2, 0.5
	gradient, signs := bylane.Table(len(s.x)/Lanes, Lanes), make([]float64, len(steps))
	for range rounds {
		s.density.Evaluate(s.x, s.logDensity, gradient)
		for k, last := range signs {
			if signs[k] = math.Copysign(1, gradient[k]); !kernel.IsFinite(gradient[k] + s.logDensity[k%Lanes]) {
				signs[k] = -last
			} else if signs[k]*last < 0 {
				steps[k] *= shrinkage
			} else {
				steps[k] *= growth
			}
			s.x[k] += float64(signs[k] * steps[k])
		}
	}
	s.place(nil)
}
