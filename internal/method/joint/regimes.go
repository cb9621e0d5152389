package joint

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// A sweep changes one time's regimes at once. So it cannot pass from three outliers to two jumps, as all between
// is far less likely than either. A scouting finds such modes of a switching model too. Their choices are the regimes,
// their surprises the times at which those change, and their paths the means of the states. Their masses are exact.

// reachRegimes climbs by iterated conditional modes (Besag, 1986).
func (s *scouting) reachRegimes() (modes []mode) {
	const mostSweeps, surprising = 4, 10
	for range mostSweeps {
		before := s.path
		if s.path = clone(s.density.Sweep(s.x, before, nil)); slices.EqualFunc(before, s.path, slices.Equal) {
			break
		}
	}
	s.place(nil)
	means := s.density.States(s.x, s.path, nil)
	for lane, logMass := range s.logDensity {
		m := mode{logMass: logMass, path: laneOf(means, lane), choices: laneOf(s.path, lane)}
		for k, values := range m.choices {
			changes := make([]float64, len(values))
			for t := 1; t < len(values) && k >= s.firstRegime(); t++ {
				changes[t] = surprising * (values[t] - values[t-1])
			}
			m.residuals = append(m.residuals, changes)
		}
		modes = append(modes, m)
	}
	return modes
}

// firstRegime is its column in the path.
func (g *group) firstRegime() int { return len(g.path) - len(g.Regimes) }

func (g *group) putRegimes(lane int, m mode, d *detour) {
	for k, values := range m.choices {
		bylane.Set(g.path[k], lane, Lanes, values)
	}
	if d != nil {
		for _, f := range d.hop {
			g.path[f.site][f.time*Lanes+lane] = f.to
		}
	}
}

// plantRegimes gives each regime one value over a stretch about each surprise, and may give one a rare value at the ends.
func (s *scouting) plantRegimes(seeds []seed) {
	streams, first := s.next(), s.firstRegime()
	var usual []float64
	for _, values := range s.heaviest.choices[first:] {
		usual = append(usual, median(values))
	}
	for lane, next := range seeds {
		s.put(lane, s.heaviest, &detour{hop: next.hop})
		rng := rand.New(streams.Lane(lane))
		set := func(regime, from, to int, value float64) {
			for t := max(from, 0); t <= min(to, s.steps()-1); t++ {
				s.path[first+regime][t*Lanes+lane] = value
			}
		}
		for _, about := range next.surprises {
			from, to := about.stretch(rng)
			for regime, values := range s.Regimes {
				if set(regime, from, to, usual[regime]); rng.IntN(3) > 0 {
					set(regime, from, to-rng.IntN(2), values[rng.IntN(len(values))])
				}
			}
			regime := rng.IntN(len(s.Regimes))
			rare := slices.DeleteFunc(slices.Clone(s.Regimes[regime]), func(value float64) bool { return value == usual[regime] })
			for _, t := range []int{from, to + rng.IntN(2)} {
				if len(rare) > 0 && rng.IntN(3) > 0 {
					set(regime, t, t, rare[rng.IntN(len(rare))])
				}
			}
		}
	}
}

// swap takes a chain whose regimes are those at one end of the hop to the other, and leaves any other chain alone.
// It returns 1 if that went forwards, -1 if back, and else 0.
func (h hop) swap(path whiten.Path, lane int) (direction float64) {
	atFrom, atTo := true, true
	for _, f := range h {
		value := path[f.site][f.time*Lanes+lane]
		atFrom, atTo = atFrom && value == f.from, atTo && value == f.to
	}
	switch {
	case atFrom:
		direction = 1
	case atTo:
		direction = -1
	default:
		return 0
	}
	for _, f := range h {
		value := &path[f.site][f.time*Lanes+lane]
		*value = f.from + f.to - *value
	}
	return direction
}

// hopRegimes makes steps of Metropolis, whose proposals are their own inverses.
func (g *group) hopRegimes(rng *random.Stream) {
	g.place(nil)
	for range int(math.Ceil(g.timetable.total())) {
		var hops [Lanes]hop
		var logDensity [Lanes]float64
		before := slices.Clone(g.parameters())
		for lane, uniform := range rng.Uniforms(Lanes) {
			h, offset := g.timetable.choose(uniform)
			if direction := h.swap(g.path, lane); direction != 0 {
				hops[lane] = h
				g.displace(lane, direction, offset)
			}
		}
		g.density.Evaluate(g.x, logDensity[:], nil)
		for lane, uniform := range rng.Uniforms(Lanes) {
			if kernel.Log(uniform) < logDensity[lane]-g.logDensity[lane] {
				g.logDensity[lane] = logDensity[lane]
			} else {
				hops[lane].swap(g.path, lane)
				bylane.Copy(g.parameters(), before, lane, Lanes)
			}
		}
	}
}
