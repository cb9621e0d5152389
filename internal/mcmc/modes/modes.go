// Package modes searches a posterior for its modes before it is sampled.
//
// It climbs from draws of the prior (climb.go), and from whatever rises along a line through a high
// peak (scan.go). A posterior whose first climbs all end on one hill costs little more than those. Otherwise
// the search goes on for as long as it finds new peaks, and fits a normal law to each (bump.go).
// A sampler can jump by their mixture (survey.go). With few parameters, that also covers arms (ridge.go) and shoulders (cover.go).
// The density may be an estimate (noisy.go).
package modes

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

const (
	// Lanes is the width of every table.
	Lanes = initial.Lanes
	// MostParameters is the most that are searched. Beyond it a peak's height says little of its mass.
	MostParameters = 64
	// mostCheap is the most for which climbs cost little beside sampling.
	mostCheap                  = 24
	startsPerRound, mostClimbs = 2 * Lanes, 256
)

// A Problem is a posterior on the free scale.
type Problem struct {
	Prior ssm.Prior
	// Density writes each lane's log density. It is asked for a gradient only if it is Smooth.
	Density func(free, logDensity, gradient []float64)
	Smooth  bool
	// Local says that the Density is an approximation which was fitted in one mode, and so may slight the others.
	Local bool
	// Arms asks a Smooth search to measure how far the mass reaches from the highest peak. Any other covers the arms of a few parameters unasked.
	Arms bool
	// Starts, if set, is a table of further points to climb from.
	Starts []float64
	// Free, if set, says that the Density has coordinates of its own, and turns a table of them into free parameters.
	Free func([]float64) []float64
}

// A point has its log density as its height. If that is an estimate, noise is about its sd.
type point struct {
	free          []float64
	height, noise float64
}

// with returns the point that differs in one coordinate, without its height.
func (p point) with(axis int, value float64) point {
	free := slices.Clone(p.free)
	free[axis] = value
	return point{free: free}
}

func higherFirst(a, b point) int { return cmp.Compare(b.height, a.height) }

// A peak is the highest point found on a hill.
type peak struct {
	point
	scanned bool
}

type search struct {
	Problem
	ctx context.Context
	key random.Key
	d   int
	// noisy says that the Density is an estimate, and refined that it has been made better.
	noisy, refined bool
	// blurredRival says that a valley may part a point with some mass from the peaks, but the noise leaves that open.
	blurredRival bool
	// whole marks the parameters that are whole numbers. Each value has a cell of the free
	// scale, and every point lies in the middle of one.
	whole []bool
	// scale holds the width of each parameter's prior.
	scale []float64
	// peaks are in order of falling height.
	peaks         []*peak
	climbs, scans int
	// rough marks the axes along which a scan has found many hills.
	rough []bool
	// drawn holds the draws of the prior that every scan uses.
	drawn []point

	table, heights []float64
}

// Find returns nil if the posterior has one plain peak that is not Skewed, or too many parameters to search.
func Find(ctx context.Context, problem Problem, seed uint64) *Survey {
	s := newSearch(ctx, problem, seed)
	if s == nil {
		return nil
	}
	given := s.given()
	s.explore(append(given, s.fromPrior(max(s.afforded(startsPerRound), Lanes)-len(given))...))
	return s.survey()
}

// newSearch returns nil if there is nothing to search, or too much.
func newSearch(ctx context.Context, problem Problem, seed uint64) *search {
	d := problem.Prior.Dimension()
	if d == 0 || d > MostParameters {
		return nil
	}
	s := &search{
		Problem: problem, ctx: ctx, key: random.Key{Seed: seed, Purpose: purpose.Modes}, d: d,
		rough: make([]bool, d), table: bylane.Table(d, Lanes), heights: bylane.Table(1, Lanes),
	}
	s.measurePrior()
	return s
}

// explore climbs and scans from some starts, and then from the prior for as long as that may find new peaks.
func (s *search) explore(starts []point) {
	const climbsPerPeak = 8
	for s.ctx.Err() == nil {
		s.climb(starts)
		if s.scanPeaks(); s.climbs >= min(climbsPerPeak*s.rivals(), s.afforded(mostClimbs)) {
			return
		}
		starts = s.fromPrior(startsPerRound)
	}
}

// rivals counts the peaks that call for more climbs. Where those are dear, it leaves out any far below the highest.
func (s *search) rivals() int {
	const far = 20
	if k := slices.IndexFunc(s.peaks, func(p *peak) bool { return p.height < s.peaks[0].height-far }); k > 0 && s.d > mostCheap {
		return k
	}
	return len(s.peaks)
}

// afforded cuts down an amount of work where the density is dear.
func (s *search) afforded(work int) int {
	if s.noisy && !s.refined || s.d > mostCheap {
		return work / 4
	}
	return work
}

// survey returns nil for one plain peak.
func (s *search) survey() *Survey {
	if len(s.peaks) == 0 || len(s.peaks) == 1 && !s.covers() && !s.Arms || s.ctx.Err() != nil {
		return nil
	}
	survey := s.describe()
	if survey.onePeak = len(s.peaks) == 1; survey.Plain() && !survey.Skewed() {
		return nil
	}
	return survey
}

// draw returns points from the prior, without their heights.
func (s *search) draw(count int) []point {
	s.key.Block += 2
	points := make([]point, count)
	for k, free := range initial.Scatter(s.Prior, count, s.key) {
		points[k].free = s.centred(free)
	}
	return points
}

// centred puts each whole number in the middle of its cell.
func (s *search) centred(free []float64) []float64 {
	for i, whole := range s.whole {
		if whole {
			free[i] = math.Floor(free[i]) + 0.5
		}
	}
	return free
}

// measurePrior finds scale and whole. A parameter is whole if freeing its value gives the middle of its cell.
func (s *search) measurePrior() {
	const count = 4 * Lanes
	points, column := s.draw(count), make([]float64, count)
	for i := range s.d {
		for k, p := range points {
			column[k] = p.free[i]
		}
		slices.Sort(column)
		s.scale = append(s.scale, cmp.Or(column[count*7/8]-column[count/8], 1)/2)
	}
	values, freed := bylane.Table(s.d, Lanes), bylane.Table(s.d, Lanes)
	s.load(points[:Lanes])
	s.Prior.Constrain(values, s.heights, s.table)
	s.Prior.Free(freed, values)
	for i := range s.d {
		whole := true
		for k := i * Lanes; k < (i+1)*Lanes; k++ {
			whole = whole && freed[k] == math.Floor(s.table[k])+0.5
		}
		s.whole = append(s.whole, whole)
	}
}

// given returns the Starts.
func (s *search) given() (points []point) {
	for lane := 0; lane < Lanes && s.Starts != nil; lane++ {
		points = append(points, point{free: s.centred(bylane.Append(nil, s.Starts, lane, Lanes))})
	}
	return points
}

// fromPrior returns starts, each the best of a few draws.
func (s *search) fromPrior(count int) (starts []point) {
	const rivals = 4
	for some := range slices.Chunk(s.measure(s.draw(rivals*count)), rivals) {
		starts = append(starts, slices.MinFunc(some, higherFirst))
	}
	return starts
}

// load writes up to Lanes points to the table, and repeats them to fill it.
func (s *search) load(points []point) {
	for lane := range Lanes {
		bylane.Set(s.table, lane, Lanes, points[lane%len(points)].free)
	}
}

// measure fills in the heights. Where there is no density they are -Inf.
func (s *search) measure(points []point) []point {
	if s.measureOnce(points); s.noisy {
		s.measureAgain(points)
	}
	return points
}

func (s *search) measureOnce(points []point) []point {
	for chunk := range slices.Chunk(points, Lanes) {
		s.load(chunk)
		if s.ctx.Err() == nil {
			s.Density(s.table, s.heights, nil)
		}
		for lane := range chunk {
			if chunk[lane].height = s.heights[lane]; !kernel.IsFinite(s.heights[lane]) {
				chunk[lane].height = math.Inf(-1)
			}
		}
	}
	return points
}

// logPriors returns the prior's log density at each point.
func (s *search) logPriors(points []point) (logs []float64) {
	values := bylane.Table(s.d, Lanes)
	for chunk := range slices.Chunk(points, Lanes) {
		s.load(chunk)
		s.Prior.Constrain(values, s.heights, s.table)
		logs = append(logs, s.heights[:len(chunk)]...)
	}
	return logs
}

// tops returns where the peaks are.
func (s *search) tops() (points []point) {
	for _, p := range s.peaks {
		points = append(points, p.point)
	}
	return points
}

// record takes in the end of a climb, unless it is on the hill of a higher peak.
func (s *search) record(end point) {
	if same := s.hillOf(end); same == nil {
		s.peaks = append(s.peaks, &peak{point: end})
	} else if end.height > same.height {
		same.point, same.scanned = end, same.scanned && end.height < same.height+1
	}
	slices.SortStableFunc(s.peaks, func(a, b *peak) int { return higherFirst(a.point, b.point) })
}

// hillOf returns a near peak that no valley parts from a point, or nil. Nearness is measured in the priors' widths,
// and again with none above 1: beside a vague prior's, the rounding of the other parameters would decide.
func (s *search) hillOf(at point) *peak {
	const neighbours, rounding = 2, 0.02
	peaks := slices.DeleteFunc(slices.Clone(s.peaks), func(p *peak) bool { return !s.sameCell(p.free, at.free) })
	var tried []*peak
	for _, widest := range []float64{math.Inf(1), 1} {
		slices.SortStableFunc(peaks, func(a, b *peak) int {
			return cmp.Compare(s.distance(a.point, at, widest), s.distance(b.point, at, widest))
		})
		for _, p := range peaks[:min(len(peaks), neighbours)] {
			if !slices.Contains(tried, p) && s.valley(p.point, at) < rounding+p.noise {
				return p
			}
			tried = append(tried, p)
		}
	}
	return nil
}

func (s *search) sameCell(a, b []float64) bool {
	for i, whole := range s.whole {
		if whole && a[i] != b[i] {
			return false
		}
	}
	return true
}

func (s *search) distance(a, b point, widest float64) (squares float64) {
	for i, scale := range s.scale {
		gap := (a.free[i] - b.free[i]) / min(scale, widest)
		squares += float64(gap * gap)
	}
	return squares
}

// way returns points on the straight way between two, without their heights.
func (s *search) way(a, b point) []point {
	way := make([]point, Lanes)
	for k, share := range [Lanes]float64{0.03, 0.12, 0.27, 0.43, 0.57, 0.73, 0.88, 0.97} {
		way[k].free = along(a.free, share, along(b.free, -1, a.free))
	}
	return way
}

// valley returns how far that way falls below the lower of its ends, by more than noise explains.
func (s *search) valley(a, b point) float64 {
	bottom := math.Inf(1)
	for _, p := range s.measure(s.way(a, b)) {
		bottom = min(bottom, p.height+p.noise)
	}
	return min(a.height-float64(2*a.noise), b.height-float64(2*b.noise)) - bottom
}

// along returns from + step * direction.
func along(from []float64, step float64, direction []float64) []float64 {
	to := make([]float64, len(from))
	for i, value := range from {
		to[i] = value + float64(step*direction[i])
	}
	return to
}
