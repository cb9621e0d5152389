package modes

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
)

// scanPeaks climbs from what rises along each axis through the peaks that may have some mass.
// One try on such a line costs a hundredth of a climb, so it finds hills that few draws of the prior fall on.
func (s *search) scanPeaks() {
	const leading, gap = 4, 10
	for s.ctx.Err() == nil {
		k := slices.IndexFunc(s.peaks, func(p *peak) bool { return !p.scanned })
		if k < 0 || k >= leading || s.peaks[k].height < s.peaks[0].height-gap || s.climbs > mostClimbs {
			return
		}
		s.peaks[k].scanned = true
		var starts []point
		for i := range s.d {
			starts = append(starts, s.scan(s.peaks[k].point, i)...)
		}
		s.climb(starts)
	}
}

// scan returns the highest rises along one axis through a peak. It tries more values for as long as
// the rises are too many to be resolved. A whole number's neighbours are always worth a climb.
func (s *search) scan(through point, axis int) []point {
	const mostTries, triesPerRise, kept = 1 << 13, 24, 4
	at := func(value float64) point {
		p := point{free: slices.Clone(through.free)}
		p.free[axis] = value
		return p
	}
	own := through.free[axis]
	line, rises := []point{through}, []point(nil)
	for tries := 2 * Lanes * max(8/s.d, 1); tries <= mostTries; tries *= 4 {
		for len(s.drawn) < tries {
			s.drawn = append(s.drawn, s.draw(tries-len(s.drawn))...)
		}
		values := s.ladder(own, axis)
		for _, p := range s.drawn[:tries] {
			values = append(values, p.free[axis])
		}
		slices.Sort(values)
		line = line[:0]
		for _, value := range slices.Compact(values) {
			line = append(line, at(value))
		}
		line = append(s.measure(line), through)
		slices.SortStableFunc(line, func(a, b point) int { return cmp.Compare(a.free[axis], b.free[axis]) })
		rises = slices.DeleteFunc(risesOf(line), func(p point) bool { return p.free[axis] == own })
		if len(rises) < 2 || triesPerRise*len(rises) <= tries {
			break
		}
	}
	slices.SortStableFunc(rises, higherFirst)
	rises = rises[:min(len(rises), kept)]
	if fits := risesOf(s.withoutPrior(line)); len(fits) > 1 {
		// Far in the prior's tail, its slope hides the foot of a hill.
		best := slices.MinFunc(fits, higherFirst)
		if !slices.ContainsFunc(append(rises, through), func(p point) bool { return p.free[axis] == best.free[axis] }) {
			rises = append(rises, best)
		}
	}
	if s.whole[axis] {
		rises = append(rises, at(own-1), at(own+1))
	}
	return rises
}

// withoutPrior turns heights into log-likelihoods.
func (s *search) withoutPrior(points []point) []point {
	values := bylane.Table(s.d, Lanes)
	for chunk := range slices.Chunk(points, Lanes) {
		s.load(chunk)
		s.Prior.Constrain(values, s.heights, s.table)
		for lane := range chunk {
			if kernel.IsFinite(s.heights[lane]) {
				chunk[lane].height -= s.heights[lane]
			}
		}
	}
	return points
}

// ladder returns values that a prior may be too vague, or too firm, to give: the mirror image of
// a peak's own, as under a square or a product, and some at growing distances on either side.
func (s *search) ladder(own float64, axis int) []float64 {
	const rungs, ratio = 13, 1.45
	values := []float64{-own}
	for distance := min(s.scale[axis], 1) / 4; len(values) < 2*rungs; distance *= ratio {
		values = append(values, own-distance, own+distance)
	}
	for k := 0; k < len(values) && s.whole[axis]; k++ {
		values[k] = math.Floor(values[k]) + 0.5
	}
	return values
}

// risesOf returns the points of a line that stand out from those on either side by more than rounding.
func risesOf(line []point) (rises []point) {
	const least = 1e-3
	top, bottom := point{height: math.Inf(-1)}, math.Inf(-1)
	for _, p := range append(line, top) {
		if p.height > max(top.height, bottom+least) {
			top = p
		} else if p.height < top.height-least {
			rises, top, bottom = append(rises, top), point{height: math.Inf(-1)}, p.height
		}
		bottom = min(bottom, p.height)
	}
	return rises
}
