package modes

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
)

// scanPeaks climbs from what rises along each axis through the peaks that may have some mass. One try on such a
// line costs a hundredth of a climb, so it finds hills that few draws of the prior fall on. A rough axis is scanned
// through the low peaks too: a period shows only on a line whose amplitude has the right sign.
func (s *search) scanPeaks() {
	const leading, gap, mostScans = 4, 10, 32
	for s.ctx.Err() == nil && s.scans < s.afforded(mostScans) {
		k := slices.IndexFunc(s.peaks, func(p *peak) bool { return !p.scanned })
		if k < 0 {
			return
		}
		through := s.peaks[k]
		leads := k < leading && through.height > s.peaks[0].height-gap
		if !leads && !slices.Contains(s.rough, true) {
			return
		}
		through.scanned, s.scans = true, s.scans+1
		var starts []point
		for i := range s.d {
			if leads || s.rough[i] {
				starts = append(starts, s.scan(through.point, i)...)
			}
		}
		s.climb(starts)
	}
}

// scan returns the highest rises along one axis through a peak, but for those on known hills.
// A whole number's neighbours are always worth a climb.
func (s *search) scan(through point, axis int) (starts []point) {
	const kept, mostChecked = 4, 16
	line, own := s.trace(through, axis), through.free[axis]
	unknown := func(p point) bool { return p.free[axis] != own && (!s.rough[axis] || !s.leadsUp(p)) }
	rises := risesOf(line)
	slices.SortStableFunc(rises, higherFirst)
	for _, p := range rises[:min(len(rises), mostChecked)] {
		if len(starts) < kept && unknown(p) {
			starts = append(starts, p)
		}
	}
	if fits := risesOf(s.logLikelihoods(line)); len(fits) > 1 {
		// Far in the prior's tail, its slope hides the foot of a hill, which is lower than the top of the peak's own.
		home := slices.MinFunc(fits, func(a, b point) int { return cmp.Compare(math.Abs(a.free[axis]-own), math.Abs(b.free[axis]-own)) })
		fits = slices.DeleteFunc(fits, func(p point) bool { return p.free[axis] == home.free[axis] })
		best := s.measure([]point{slices.MinFunc(fits, higherFirst)})[0]
		if !slices.ContainsFunc(starts, func(p point) bool { return p.free[axis] == best.free[axis] }) && unknown(best) {
			starts = append(starts, best)
		}
	}
	if s.whole[axis] {
		starts = append(starts, through.with(axis, own-1), through.with(axis, own+1))
	}
	return starts
}

// trace returns points along one axis through a peak, in order. Where the line is rough, it halves
// the steps: everywhere at first, and then wherever the turns are too close to have been resolved.
func (s *search) trace(through point, axis int) []point {
	const fewestRough, evenPasses, mostPasses, mostTries = 3, 2, 10, 1 << 13
	if s.drawn == nil {
		s.drawn = s.draw(2 * Lanes * max(8/s.d, 1))
	}
	values := s.ladder(through.free[axis], axis, 1)
	for _, p := range s.drawn {
		values = append(values, p.free[axis])
	}
	line := s.extend([]point{through}, axis, values)
	s.rough[axis] = s.rough[axis] || len(risesOf(line)) >= fewestRough
	if !s.rough[axis] && !s.noisy { // a narrow hill may lie between two rungs
		line = s.extend(line, axis, s.ladder(through.free[axis], axis, 1.2))
	}
	for pass := 0; s.rough[axis] && pass < mostPasses && len(line) < s.afforded(mostTries); pass++ {
		values = values[:0]
		for k, unresolved := range crowded(line) {
			if unresolved || pass < evenPasses {
				values = append(values, (line[k].free[axis]+line[k+1].free[axis])/2)
			}
		}
		line = s.extend(line, axis, values)
	}
	return line
}

// extend adds to a line the values that it lacks.
func (s *search) extend(line []point, axis int, values []float64) []point {
	order := func(p point, value float64) int { return cmp.Compare(p.free[axis], value) }
	for k := 0; k < len(values) && s.whole[axis]; k++ {
		values[k] = math.Floor(values[k]) + 0.5
	}
	slices.Sort(values)
	var fresh []point
	for _, value := range slices.Compact(values) {
		if _, found := slices.BinarySearchFunc(line, value, order); !found {
			fresh = append(fresh, line[0].with(axis, value))
		}
	}
	line = append(line, s.measure(fresh)...)
	slices.SortFunc(line, func(a, b point) int { return order(a, b.free[axis]) })
	return line
}

// crowded marks the steps of a line that lie about two turns which are only a few steps apart.
func crowded(line []point) []bool {
	const few, margin = 3, 2
	marks, turns := make([]bool, len(line)-1), turnsOf(line)
	for k := 1; k < len(turns); k++ {
		if from, to := turns[k-1], turns[k]; to-from <= few {
			for step := max(from-margin, 0); step < min(to+margin, len(marks)); step++ {
				marks[step] = true
			}
		}
	}
	return marks
}

// logLikelihoods takes the log prior from the points' heights, in place.
func (s *search) logLikelihoods(points []point) []point {
	for k, logPrior := range s.logPriors(points) {
		if kernel.IsFinite(logPrior) {
			points[k].height -= logPrior
		}
	}
	return points
}

// ladder returns values that a prior may be too vague, or too firm, to give: the mirror image of
// a peak's own, as under a square or a product, and some at growing distances on either side.
func (s *search) ladder(own float64, axis int, stretch float64) []float64 {
	const rungs, ratio = 13, 1.45
	values := []float64{-own}
	for distance := stretch * min(s.scale[axis], 1) / 4; len(values) < 2*rungs; distance *= ratio {
		values = append(values, own-distance, own+distance)
	}
	return values
}

// turnsOf returns the places of a line's tops and of the bottoms between them, by turns.
// Each stands out from those on either side by more than rounding and noise.
func turnsOf(line []point) (turns []int) {
	const rounding, standing, reach = 1e-3, 1.5, 2
	least := func(k int) float64 {
		noise := 0.0
		for _, p := range line[max(k-reach, 0):min(k+reach+1, len(line))] {
			noise = max(noise, p.noise)
		}
		return rounding + float64(standing*noise)
	}
	extreme, sign := 0, 1.0
	for k, p := range line {
		if gain := sign * (p.height - line[extreme].height); gain > 0 {
			extreme = k
		} else if gain < -max(least(k), least(extreme)) {
			turns, extreme, sign = append(turns, extreme), k, -sign
		}
	}
	if sign > 0 && kernel.IsFinite(line[extreme].height) {
		turns = append(turns, extreme)
	}
	return turns
}

// risesOf returns a line's tops.
func risesOf(line []point) (rises []point) {
	for pair := range slices.Chunk(turnsOf(line), 2) {
		rises = append(rises, line[pair[0]])
	}
	return rises
}

// leadsUp reports whether a point is on the hill of a peak that is at least as high.
func (s *search) leadsUp(p point) bool {
	top := s.hillOf(p)
	return top != nil && top.height >= p.height
}
