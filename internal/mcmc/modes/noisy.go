package modes

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/simd/kernel"
)

// This file has what a search needs where the density is an estimate, such as a particle filter's. Each point then
// has its noise beside its height, and only what stands out from that counts as a hill or a valley.

// FindNoisy is Find for an estimated density, and also climbs from any hints. It begins with rough estimates. Only if
// those show nothing, or several peaks, does it call refine, which makes later ones better and reports whether it could.
// It returns nil if the best are too noisy for any sampler to jump by them, as their peaks then mean nothing.
func FindNoisy(ctx context.Context, problem Problem, hints [][]float64, refine func() bool, seed uint64) *Survey {
	const retrials, mostRefinements, useless = 2, 2, 5
	s := newSearch(ctx, problem, seed)
	if s == nil {
		return nil
	}
	s.noisy = true
	refinements := 0
	better := func() bool {
		refinements++
		return refinements <= mostRefinements && ctx.Err() == nil && refine()
	}
	// usable refines the estimates until those at the highest peak have at most some noise, or it can no more.
	usable := func(most float64) bool {
		top := s.settle(s.peaks[0].point)
		for top.noise > most && better() {
			top = s.settle(top)
		}
		return top.noise <= useless
	}
	var hinted []point
	for _, free := range hints {
		hinted = append(hinted, point{free: free})
	}
	// An outlier makes a few estimates far too low. A peak that was settled by such takes in all others.
	swallows := func() bool { return len(s.peaks) > 0 && s.peaks[0].noise > useless }
	// Among useless estimates, every climb would end on a peak of its own, and each of those call for more climbs.
	if s.climb(slices.Concat(s.given()[:Lanes/2], hinted)); swallows() {
		if !usable(useless) {
			return nil
		}
		s.climbNoisy(slices.Concat(s.forgetPeaks(), hinted))
	}
	s.explore(s.fromPrior(Lanes))
	for try := 0; try < retrials && s.isBlurred(); try++ { // noise alone seldom makes the same peak again
		s.climbNoisy(s.forgetPeaks())
	}
	if s.reachesNeck() {
		return nil
	}
	for (s.isBlurred() || s.blurredRival || swallows()) && better() {
		if !usable(forWeights) {
			return nil
		}
		s.climbs, s.scans, s.refined, s.blurredRival = 0, 0, true, false
		s.explore(slices.Concat(s.forgetPeaks(), hinted))
	}
	return s.survey()
}

// reachesNeck reports whether a peak has a far higher prior density than any draw of the prior. It is then
// in the neck of a hierarchy's funnel, where the density has no top and heights say nothing of mass.
func (s *search) reachesNeck() bool {
	const draws, margin = 8 * Lanes, 5
	return len(s.peaks) > 1 && slices.Max(s.logPriors(s.tops())) > slices.Max(s.logPriors(s.draw(draws)))+float64(s.d)/2+margin
}

// forgetPeaks returns where they were.
func (s *search) forgetPeaks() []point {
	points := s.tops()
	s.peaks = nil
	return points
}

// The most noise with which peaks can be weighed, and the low hills of a rough axis be seen.
const forWeights, forHills = 2, 0.2

// isBlurred reports whether there is too much noise to weigh several peaks, or to see the low hills of a rough axis.
func (s *search) isBlurred() bool {
	const gap = 5
	rough := slices.ContainsFunc(s.peaks, func(p *peak) bool { return p.noise > forWeights && p.height > s.peaks[0].height-gap })
	return len(s.peaks) > 1 && rough || len(s.peaks) > 2 && s.peaks[0].noise > forHills && !s.refined
}

// measureAgain pools the points' heights with second estimates, whose distance from the first is their noise.
func (s *search) measureAgain(points []point) {
	for k, again := range s.measureOnce(slices.Clone(points)) {
		p := &points[k]
		if p.noise = 0; p.height != again.height {
			p.height, p.noise = kernel.LogSum(p.height, again.height)-math.Ln2, math.Abs(p.height-again.height)
		}
	}
}

// climbNoisy is climb for an estimated density. It takes the starts one by one, as each needs all the lanes.
func (s *search) climbNoisy(starts []point) {
	for _, start := range s.measureOnce(starts) {
		if end := s.patternSearch(start); kernel.IsFinite(end.height) {
			s.record(end)
			s.lookBack(start, end)
		}
	}
}

// lookBack keeps a start that may have some mass, if its climb strode over a valley to a higher hill.
func (s *search) lookBack(start, end point) {
	const gap, seen = 5, 1
	if start.height < s.peaks[0].height-2*gap {
		return
	}
	if start = s.settle(start); start.height < s.peaks[0].height-gap || start.noise > forWeights {
		return
	}
	rough := float64(2 * max(start.noise, end.noise))
	switch depth := s.valley(start, end); {
	case depth > seen:
		s.record(start)
	case depth+rough > seen && rough > seen && end.noise < forWeights && !s.blurredRival:
		// Two points on one hill pass that test too, so the way between them is settled before all is searched again.
		s.blurredRival = slices.ContainsFunc(s.way(start, end), func(p point) bool {
			return s.settle(p).height < min(start.height, end.height)-seen-rough/math.Sqrt(Lanes)
		})
	}
}

// patternSearch climbs with no gradient: along each axis in turn, and then along the way that those led (Hooke and Jeeves, 1961).
// It stops once it is on a known hill.
func (s *search) patternSearch(at point) point {
	const mostSweeps, firstStep, settled = 12, 0.1, 0.5
	steps := make([]float64, s.d)
	for i, scale := range s.scale {
		steps[i] = firstStep * min(scale, 1)
	}
	for range mostSweeps {
		from := at
		for i := range s.d {
			if !s.whole[i] {
				direction := make([]float64, s.d)
				direction[i] = steps[i]
				var length float64
				at, length = s.stride(at, direction)
				steps[i] *= length
			}
		}
		at, _ = s.stride(at, along(at.free, -1, from.free))
		if at = s.settle(at); !(at.height > from.height+settled) || s.leadsUp(at) {
			break
		}
	}
	return at
}

// stride moves to the best of some steps of growing length on either side, if that is higher. It also returns
// the longest that was nearly as good, which is about the hill's width, or else a shorter one.
func (s *search) stride(at point, direction []float64) (_ point, length float64) {
	const ratio, nearly = 4, 2
	lengths, rungs := make([]float64, Lanes), make([]point, Lanes)
	for k := range rungs {
		lengths[k] = math.Pow(ratio, float64(k/2-1))
		rungs[k].free = along(at.free, float64(1-k%2*2)*lengths[k], direction)
	}
	if best := slices.MinFunc(s.measureOnce(rungs), higherFirst); best.height > at.height {
		at = best
	}
	length = lengths[0] / ratio
	for k, rung := range rungs {
		if rung.height > at.height-nearly {
			length = lengths[k]
		}
	}
	return at, length
}

// settle estimates a point's height and noise afresh in all lanes, as the best of several estimates is too high.
func (s *search) settle(at point) point {
	var heights []float64
	for _, p := range s.measureOnce(slices.Repeat([]point{at}, Lanes)) {
		heights = append(heights, p.height)
	}
	const mostNoise = 20 // which stands for estimates of zero too
	at.height, at.noise = importance.Summarise(heights).LogMean, mostNoise
	if sd := stat.StdDev(heights, nil); sd < mostNoise {
		at.noise = sd
	}
	return at
}
