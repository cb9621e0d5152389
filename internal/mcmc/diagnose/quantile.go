package diagnose

import (
	"cmp"
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
)

// quantileRanks places quantile p between two ranks, counted from 0, as R does by default.
func quantileRanks(p float64, count int) (below, above int, fraction float64) {
	position := 1 + float64(float64(count-1)*p) // counted from 1, to round as R does
	floor := math.Floor(position)
	return int(floor) - 1, int(math.Ceil(position)) - 1, position - floor
}

func interpolate(below, above, fraction float64) float64 {
	if below == above {
		return below
	}
	return float64((1-fraction)*below) + float64(fraction*above)
}

// A Selector finds quantiles in linear time: a histogram shows which buckets hold
// them, and only those are searched further. It changes no input, and allocates
// only when its buffers must grow. The zero value is ready, and serves one
// goroutine at a time.
type Selector struct {
	targets, found []float64
	histogram      []float64
	wanted         []bool
	buckets        []uint16 // of each value
	shared, single sample   // the candidates for all targets, and for one
	few            []weighted
	ranking        ranking
}

// Quantiles writes to out the quantile of values at each probability, interpolated
// as R does by default. They are NaN if values is empty or holds a NaN.
func (s *Selector) Quantiles(out, probabilities, values []float64) {
	s.targets = s.targets[:0]
	for _, p := range probabilities {
		below, above, _ := quantileRanks(p, len(values))
		s.targets = append(s.targets, float64(below+1), float64(above+1))
	}
	s.found = resize(s.found, len(s.targets))
	s.find(s.found, sample{values, nil})
	for k, p := range probabilities {
		_, _, fraction := quantileRanks(p, len(values))
		out[k] = interpolate(s.found[2*k], s.found[2*k+1], fraction)
	}
}

// WeightedQuantiles writes to out, for each probability, the least value at which
// the cumulative weight reaches that share of the total. Weights need not sum to
// one, and nil ones are equal. Values of zero weight are ignored; the results are
// NaN if no other is left or one of the others is NaN.
func (s *Selector) WeightedQuantiles(out, probabilities, values, weights []float64) {
	total := sample{values, weights}.total()
	s.targets = s.targets[:0]
	for _, p := range probabilities {
		s.targets = append(s.targets, p*total)
	}
	s.find(out, sample{values, weights})
}

// Sorted returns the values in rising order, until the next call. It is nil if one of them is not finite.
func (s *Selector) Sorted(values []float64) []float64 {
	if !s.ranking.sort(values) {
		return nil
	}
	return s.ranking.sorted
}

// A sample has weights of one if weights is nil.
type sample struct{ values, weights []float64 }

type weighted struct{ value, weight float64 }

func (s sample) weight(i int) float64 {
	if s.weights == nil {
		return 1
	}
	return s.weights[i]
}

func (s sample) total() float64 {
	if s.weights == nil {
		return float64(len(s.values))
	}
	return kernel.Sum(s.weights[:len(s.values)])
}

// bounds returns the range of the values that have weight.
func (s sample) bounds() (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for i, value := range s.values {
		if !(value >= low && value <= high) && s.weight(i) > 0 {
			low, high = min(low, value), max(high, value)
		}
	}
	return low, high
}

const (
	maxBuckets = 2048
	fewValues  = 32 // sorting these is quicker than another histogram
	maxRounds  = 12 // only values spread over very many magnitudes need more
)

// find writes the least value whose cumulative weight reaches each of s.targets.
func (s *Selector) find(out []float64, all sample) {
	low, high := all.bounds()
	if !(low < high) {
		if low != high {
			low = math.NaN()
		}
		for k := range s.targets {
			out[k] = low
		}
		return
	}
	if high-low < maxBuckets && s.findByCounting(out, all, low, high) {
		return
	}
	candidates, narrowed := s.narrow(&s.shared, all, low, high, s.targets)
	if !narrowed || len(candidates.values) <= fewValues {
		s.findBySorting(out, candidates, s.targets)
		return
	}
	for k := range s.targets {
		s.findOne(out[k:], candidates, s.targets[k:k+1])
	}
}

// findByCounting serves values a whole number apart, such as counts, whose ties no histogram narrows. It declines others.
func (s *Selector) findByCounting(out []float64, all sample, low, high float64) bool {
	s.histogram = resize(s.histogram, int(high-low)+1)
	clear(s.histogram)
	histogram := s.histogram
	for i, value := range all.values {
		if k := int(value - low); uint(k) < uint(len(histogram)) && low+float64(k) == value {
			histogram[k] += all.weight(i)
		} else if all.weight(i) > 0 {
			return false
		}
	}
	for k, target := range s.targets {
		at := 0
		for cumulative := s.histogram[0]; cumulative < target && at < len(s.histogram)-1; cumulative += s.histogram[at] {
			at++
		}
		out[k] = low + float64(at)
	}
	return true
}

func (s *Selector) findOne(out []float64, candidates sample, target []float64) {
	for round, narrowed := 0, true; narrowed && round < maxRounds; round++ {
		low, high := candidates.bounds()
		if low == high {
			out[0] = low
			return
		}
		candidates, narrowed = s.narrow(&s.single, candidates, low, high, target)
	}
	s.findBySorting(out, candidates, target)
}

// narrow keeps in buffer, which from may share, the values whose buckets hold a
// target, and lowers each target by the weight dropped below it. It declines if
// the values are few or their range cannot be divided.
func (s *Selector) narrow(buffer *sample, from sample, low, high float64, targets []float64) (sample, bool) {
	buckets := min(len(from.values)/2, maxBuckets)
	scale := float64(buckets) / (high - low)
	if len(from.values) <= fewValues || scale == 0 || math.IsInf(scale, 0) {
		return from, false
	}
	s.histogram, s.buckets = resize(s.histogram, buckets), resize(s.buckets, len(from.values))
	clear(s.histogram)
	from.count(s.histogram, s.buckets, low, scale)
	wanted := s.chooseBuckets(targets)

	// Room for every value means that a later sample of this size allocates nothing.
	values, weights := resize(buffer.values, len(from.values)), resize(buffer.weights, len(from.values))
	kept := 0
	for i := nextWanted(s.buckets, wanted, 0); i < len(from.values); i = nextWanted(s.buckets, wanted, i+1) {
		if from.weight(i) > 0 {
			values[kept], weights[kept] = from.values[i], from.weight(i)
			kept++
		}
	}
	*buffer = sample{values[:kept], weights[:kept]}
	return *buffer, true
}

// count adds each value's weight to its bucket of the histogram, and notes which that is.
//
//go:noinline
func (s sample) count(histogram []float64, buckets []uint16, low, scale float64) {
	last, buckets := uint(len(histogram)-1), buckets[:len(s.values)]
	for i, value := range s.values {
		// The clamp catches the highest value, and weightless ones out of range.
		bucket := min(uint(int((value-low)*scale)), last)
		buckets[i] = uint16(bucket)
		histogram[bucket] += s.weight(i)
	}
}

// nextWanted returns the first place, from i on, whose bucket is wanted. By itself its loop stays in registers.
//
//go:noinline
func nextWanted(buckets []uint16, wanted []bool, i int) int {
	for i < len(buckets) && !wanted[buckets[i]] {
		i++
	}
	return i
}

// chooseBuckets marks the bucket of each target, and restates the targets as
// cumulative weights over the marked buckets alone.
func (s *Selector) chooseBuckets(targets []float64) []bool {
	type place struct {
		bucket int
		within float64
	}
	places := make([]place, 0, 16)
	s.wanted = resize(s.wanted, len(s.histogram))
	clear(s.wanted)
	b, below, last := 0, 0.0, len(s.histogram)-1
	for _, target := range targets {
		if target <= below {
			b, below = 0, 0
		}
		// The first and last buckets hold the bounds, so neither is empty.
		for ; b < last && below+s.histogram[b] < target; b++ {
			below += s.histogram[b]
		}
		s.wanted[b] = true
		places = append(places, place{b, target - below})
	}
	for k, own := range places {
		targets[k] = own.within
		for j, other := range places {
			repeated := slices.ContainsFunc(places[:j], func(p place) bool { return p.bucket == other.bucket })
			if other.bucket < own.bucket && !repeated {
				targets[k] += s.histogram[other.bucket]
			}
		}
	}
	return s.wanted
}

func (s *Selector) findBySorting(out []float64, candidates sample, targets []float64) {
	s.few = slices.Grow(s.few[:0], fewValues)
	for i, value := range candidates.values {
		if weight := candidates.weight(i); weight > 0 {
			s.few = append(s.few, weighted{value, weight})
		}
	}
	slices.SortFunc(s.few, func(a, b weighted) int { return cmp.Compare(a.value, b.value) })
	for k, target := range targets {
		cumulative := 0.0
		for _, candidate := range s.few {
			out[k] = candidate.value
			cumulative += candidate.weight
			if cumulative >= target {
				break
			}
		}
	}
}
