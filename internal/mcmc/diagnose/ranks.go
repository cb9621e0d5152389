package diagnose

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// An entry packs a coarse sort key above the index of a draw, so that a radix
// sort moves eight bytes a draw and needs only three passes.
type entry uint64

const (
	digitBits = 11
	keyDigits = 3
	keyBits   = digitBits * keyDigits
	indexBits = 64 - keyBits
)

func (e entry) index() int { return int(e & (1<<indexBits - 1)) }
func (e entry) key() entry { return e >> indexBits }
func (e entry) digit(place int) entry {
	return e >> (uint(indexBits+place*digitBits) & 63) & (1<<digitBits - 1)
}

// A ranking sorts draws once, and derives their quantiles and normal scores.
type ranking struct {
	order  []entry   // the draws from lowest to highest
	sorted []float64 // their values

	spare     []entry
	distances []float64
	scores    []float64 // scores[k] is the normal score of rank 1 + k/2, up to the middle rank
}

// orderedBits maps floats to integers in the same order.
func orderedBits(value float64) uint64 {
	raw := math.Float64bits(value)
	return raw ^ (uint64(int64(raw)>>63) | 1<<63)
}

// sort orders the draws, unless one of them is not finite.
func (r *ranking) sort(draws []float64) bool {
	low, high := uint64(math.MaxUint64), uint64(0)
	for _, draw := range draws {
		low, high = min(low, orderedBits(draw)), max(high, orderedBits(draw))
	}
	if low < orderedBits(-math.MaxFloat64) || high > orderedBits(math.MaxFloat64) {
		return false
	}
	r.order, r.spare, r.sorted = resize(r.order, len(draws)), resize(r.spare, len(draws)), resize(r.sorted, len(draws))
	dropped := uint(max(bits.Len64(high-low)-keyBits, 0)) & 63
	for i, draw := range draws {
		r.order[i] = entry((orderedBits(draw)-low)>>dropped<<indexBits) | entry(i)
	}
	r.sortByKey()
	for k, e := range r.order {
		r.sorted[k] = draws[e.index()]
	}
	r.settleEqualKeys(draws)
	return true
}

func (r *ranking) sortByKey() {
	var counts [keyDigits][1 << digitBits]uint32
	for _, e := range r.order {
		counts[0][e.digit(0)]++
		counts[1][e.digit(1)]++
		counts[2][e.digit(2)]++
	}
	for place := range counts {
		next, start := &counts[place], uint32(0)
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		from, to := r.order, r.spare
		for _, e := range from {
			digit := e.digit(place)
			to[next[digit]] = e
			next[digit]++
		}
		r.order, r.spare = to, from
	}
}

// settleEqualKeys sorts the few runs of draws that the coarse keys left out of order.
func (r *ranking) settleEqualKeys(draws []float64) {
	order, sorted := r.order, r.sorted
	for k := 1; k < len(sorted); k++ {
		if sorted[k-1] <= sorted[k] {
			continue
		}
		key, from, to := order[k].key(), k, k
		for from > 0 && order[from-1].key() == key {
			from--
		}
		for to < len(order) && order[to].key() == key {
			to++
		}
		slices.SortFunc(order[from:to], func(a, b entry) int { return cmp.Compare(draws[a.index()], draws[b.index()]) })
		for i := from; i < to; i++ {
			sorted[i] = draws[order[i].index()]
		}
		k = to
	}
}

func (r *ranking) quantile(p float64) float64 {
	below, above, fraction := quantileRanks(p, len(r.sorted))
	return interpolate(r.sorted[below], r.sorted[above], fraction)
}

func (r *ranking) median() float64 { return r.quantile(0.5) }

// normalScores ranks the first len(out) draws among themselves, and writes
// their normal scores.
func (r *ranking) normalScores(out []float64) {
	if len(out) == len(r.order) {
		r.writeScores(out, r.order, r.sorted)
		return
	}
	r.distances = resize(r.distances, len(r.sorted))
	copy(r.distances, r.sorted)
	copy(r.spare, r.order)
	r.writeScores(out, r.spare, r.distances)
}

// foldedScores is normalScores for the distances from the median. These rise
// along both sides of the sorted draws, so a merge sorts them.
func (r *ranking) foldedScores(out []float64) {
	r.distances = resize(r.distances, len(r.sorted))
	order, sorted, merged, distances := r.order, r.sorted, r.spare, r.distances
	median := r.median()
	// The merge runs inwards from both ends, so neither side can run out.
	left, right := 0, len(sorted)-1
	for k := right; k >= 0; k-- {
		takeLeft := indicator(median-sorted[left] > sorted[right]-median)
		farthest := right + (left-right)&-takeLeft
		merged[k], distances[k] = order[farthest], math.Abs(sorted[farthest]-median)
		left, right = left+takeLeft, right-1+takeLeft
	}
	r.writeScores(out, merged, distances)
}

// writeScores gives tied values the score of their average rank. It first
// removes from order and sorted the draws that out has no place for.
func (r *ranking) writeScores(out []float64, order []entry, sorted []float64) {
	count := len(out)
	if len(order) > count {
		kept := 0
		for k, e := range order {
			order[kept], sorted[kept] = e, sorted[k]
			kept += indicator(e.index() < count)
		}
	}
	scores := r.scoreTable(count)
	for first := 0; first < count; {
		last := first
		for last+1 < count && sorted[last+1] == sorted[first] {
			last++
		}
		var score float64
		if k := first + last; k < count {
			score = scores[k]
		} else {
			score = -scores[2*(count-1)-k]
		}
		for ; first <= last; first++ {
			out[order[first].index()] = score
		}
	}
}

// scoreTable returns Blom's scores, which depend on the count alone.
func (r *ranking) scoreTable(count int) []float64 {
	if len(r.scores) != count {
		r.scores = resize(r.scores, count)
		for k := range r.scores {
			rank := 1 + float64(k)/2
			r.scores[k] = mathext.NormalQuantile((rank - 3.0/8) / (float64(count) + 1.0/4))
		}
	}
	return r.scores
}
