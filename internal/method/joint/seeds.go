package joint

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/simd/kernel"
)

// heed returns the precision with which a scout is drawn to a row, in units of the
// noise's own: the second follows all rows closely, the third as if the noise
// were normal, and the others a stretch each.
func heed(lane, t, steps int) float64 {
	const whole, closely = 3, 400
	switch {
	case lane == 1:
		return closely
	case lane == 2 || t*(Lanes-whole)/steps == lane-whole:
		return 1
	}
	return 0
}

// heedStretches gives all but the first chain the path that it would have if every law were normal, and it saw only what it heeds.
func (p *pilot) heedStretches() {
	const rounds = 4
	clear(p.innovations())
	for range rounds {
		_, probes := p.density.Probe(p.x, p.path)
		a := expansion(probes, p.path)
		for k, probe := range probes {
			site := a.sites[k]
			for j, predictor := range probe.Predictor {
				// Newton's step has no bound near a point of inflection.
				reach := max(math.Abs(predictor), 1)
				peak := predictor + min(max(probe.Slope[j]/probe.Curvature[j], -reach), reach)
				precision := heed(j%Lanes, j/Lanes, len(probe.Predictor)/Lanes) * max(probe.Curvature[j], 1)
				if probe.OfInnovation {
					precision, peak = 1, 0
				} else if !kernel.IsFinite(precision * peak) {
					precision, peak = 0, 0
				}
				site.Precision[j], site.Shift[j] = precision, precision*peak
			}
		}
		p.approximate(a)
		p.density.Evaluate(p.x, p.logDensity, nil)
		for lane := 1; lane < Lanes; lane++ {
			if kernel.IsFinite(p.logDensity[lane]) {
				copyLane(p.path, p.density.Path(), lane)
			}
		}
	}
}

// climbFromPrior starts from draws of the path, which lie on every side of a fold.
func (s *scouting) climbFromPrior() {
	copy(s.innovations(), s.next().Normals(s.Innovations*Lanes))
	s.path = clone(s.density.Unwhitened(s.x))
	modes, agreeing := s.reach(), 0
	for _, m := range modes {
		if distance, _ := s.apart(m.path, s.heaviest.path); distance < near && kernel.IsFinite(m.logMass) {
			agreeing++
		}
	}
	s.lost = agreeing < Lanes/2-1
	s.note(modes)
}

// A surprise is a large residual of a heavy site: an outlier, or a jump. Other modes explain it otherwise.
type surprise struct {
	site, time int
	// others are the times of those nearby, and of the series' ends if those are.
	others []int
}

// A seed is the heaviest mode's precisions with a hop, and then changed at random about some surprises.
type seed struct {
	hop       hop
	surprises []surprise
	// logOdds is that of the mode which suggested it. The heavier go first.
	logOdds float64
}

// reach is the time within which surprises may share an explanation.
const reach = 32

// surprises returns those of a mode, in order of time.
func (s *scouting) surprises(m mode) (found []surprise) {
	const large, normalQuartile = 2.5, 0.67
	var times []int
	for site, residuals := range m.residuals {
		sizes := make([]float64, len(residuals))
		for t, residual := range residuals {
			sizes[t] = math.Abs(residual)
		}
		// A mode shrinks the innovations, and spreads a jump that it does not take over several (Harvey and Koopman, 1992).
		least, ofInnovation := large, s.ofInnovation[site]
		if ofInnovation {
			least = min(large, large*median(sizes)/normalQuartile, slices.Max(sizes))
		}
		for t, size := range sizes {
			if size > 0 && size >= least && (!ofInnovation || size > large || size == slices.Max(sizes[max(t-1, 0):min(t+2, len(sizes))])) {
				found, times = append(found, surprise{site: site, time: t}), append(times, t)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b surprise) int { return cmp.Compare(a.time, b.time) })
	times = slices.Compact(slices.Sorted(slices.Values(append(times, 0, s.steps()-1))))
	for k, f := range found {
		from, _ := slices.BinarySearch(times, f.time-reach)
		to, _ := slices.BinarySearch(times, f.time+reach)
		found[k].others = times[from:to]
	}
	return found
}

// sowAll adds seeds for all the heaviest mode's surprises, within a part of some room. Those that lie far apart share one.
func (s *scouting) sowAll(room int) {
	const fewestTries, mostTries = 4, 32
	var sets [][]surprise
	for _, next := range s.surprises(s.heaviest) {
		k := slices.IndexFunc(sets, func(set []surprise) bool { return next.time-set[len(set)-1].time > 3*reach })
		if k < 0 {
			k, sets = len(sets), append(sets, nil)
		}
		sets[k] = append(sets[k], next)
	}
	s.tries = min(max(room/16/max(len(sets), 1), fewestTries), mostTries)
	for range s.tries {
		for _, set := range sets {
			s.seeds = append(s.seeds, seed{surprises: set})
		}
	}
}

// sowAbout adds seeds for the surprises that some changes have given a mode, to which a hop leads from the heaviest.
func (s *scouting) sowAbout(m mode, changes, leading hop) {
	tries, logOdds := s.tries, 0.0
	if leading != nil {
		tries, logOdds = max(tries/8, 1), min(m.logMass-s.heaviest.logMass, 0)
	}
	for _, next := range s.surprises(m) {
		if slices.ContainsFunc(changes, func(f flip) bool { return f.site == next.site && f.time == next.time && (s.Switches || f.to < f.from) }) {
			s.seeds = append(s.seeds, slices.Repeat([]seed{{leading, []surprise{next}, logOdds}}, tries)...)
		}
	}
}

// sowPieces adds a seed for each part of a detour's hop that has several, and returns the longest time between two.
func (s *scouting) sowPieces(d *detour) (widest int) {
	const leastGap = 5
	var pieces []hop
	h, from := d.hop, 0
	for k := 1; k < len(h); k++ {
		if gap := h[k].time - h[k-1].time; gap >= leastGap {
			pieces, from, widest = append(pieces, h[from:k]), k, max(widest, gap)
		}
	}
	if pieces == nil {
		return 0
	}
	for _, piece := range append(pieces, h[from:]) {
		var name []byte
		for _, f := range piece {
			name = fmt.Appendln(name, f.site, f.time, int((f.to-f.from)/2))
		}
		if !s.pieces[string(name)] {
			s.pieces[string(name)], s.seeds = true, append(s.seeds, seed{hop: piece, logOdds: min(d.logOdds, 0)})
		}
	}
	return widest
}

// plant gives the scouts the paths of the next seeds, and returns their number.
func (s *scouting) plant() int {
	slices.SortStableFunc(s.seeds, func(a, b seed) int { return cmp.Compare(b.logOdds, a.logOdds) })
	seeds := s.seeds[:min(Lanes, len(s.seeds))]
	s.seeds = s.seeds[len(seeds):]
	if s.Switches {
		s.plantRegimes(seeds)
		return len(seeds)
	}
	sites, rng := cloneSites(s.heaviest.approximation.sites), s.next()
	for lane, next := range seeds {
		next.hop.lead(sites, lane)
		for _, about := range next.surprises {
			s.explainOtherwise(sites, lane, about, rand.New(rng.Lane(lane)))
		}
	}
	s.approximate(approximation{sites, s.heaviest.approximation.reference})
	clear(s.innovations())
	s.density.Evaluate(s.x, s.logDensity, nil)
	s.path = clone(s.density.Path())
	return len(seeds)
}

// stretch returns some times that end at a surprise. They may go beyond the series.
func (about surprise) stretch(rng *rand.Rand) (from, to int) {
	// The other end is a few times away, or a few surprises.
	away, side := 0, 2*rng.IntN(2)-1
	for rng.IntN(5) < 3 {
		away += side
	}
	other := about.time + away
	if rng.IntN(2) == 0 {
		own, _ := slices.BinarySearch(about.others, about.time)
		other = about.others[min(max(own+side+away, 0), len(about.others)-1)]
	}
	return min(about.time, other), max(about.time, other)
}

// explainOtherwise changes a scout's heavy sites over a stretch. It
// ignores the rows there, or follows them with perhaps a jump at each end, and leaves no room for the surprise.
func (s *scouting) explainOtherwise(sites []whiten.Site, lane int, about surprise, rng *rand.Rand) {
	const loose, closely = 1e-6, 1e4
	set := func(site, t int, precision float64) {
		if t >= 0 && t < s.steps() && s.heaviest.residuals[site][t] != 0 {
			sites[site].Precision[t*Lanes+lane] = precision
		}
	}
	from, to := about.stretch(rng)
	rows := [...]float64{loose, 1, 1, closely}[rng.IntN(4)]
	var jumps []int
	for site, ofInnovation := range s.ofInnovation {
		first, last, precision := from, to, 1.0
		if !ofInnovation {
			first, last, precision = from+rng.IntN(2)*min(to-from, 1), to-rng.IntN(2)*min(to-from, 1), rows
		} else if slices.ContainsFunc(s.heaviest.residuals[site], func(residual float64) bool { return residual != 0 }) {
			jumps = append(jumps, site)
		}
		for t := first; t <= last; t++ {
			set(site, t, precision)
		}
	}
	for _, t := range []int{from, to + rng.IntN(2)} {
		if jumps != nil && rng.IntN(3) > 0 && (rows != loose || rng.IntN(2) == 0) {
			set(jumps[rng.IntN(len(jumps))], t, loose)
		}
	}
	if s.ofInnovation[about.site] {
		rows = closely
	}
	set(about.site, about.time, max(rows, 1))
}
