package resample

import (
	"math"

	"github.com/mote/mote/internal/kernel"
)

// A single chain's particles lie across eight lanes. One draw picks a lane by
// its total, then a particle within it: the order does not affect the law.

func (w *Weights) setSingle(logs []float64) bool {
	logs = logs[:len(w.table.Values)]
	for k := w.Particles; k < len(logs); k++ {
		logs[k] = math.Inf(-1)
	}
	w.table.ExponentiateJointly(logs)
	return !math.IsNaN(runningSums(&w.laneEnds, w.table.Sum))
}

func runningSums(ends *[kernel.Width]float64, sums []float64) (total float64) {
	for lane, sum := range (*[kernel.Width]float64)(sums) {
		total += sum
		ends[lane] = total
	}
	return total
}

// pick returns the particle at quantile u, or -1 if the weights underflow.
func (w *Weights) pick(ends *[kernel.Width]float64, u float64) int {
	point, lane := u*ends[kernel.Width-1], 0
	for _, end := range ends[:kernel.Width-1] {
		lane += oneIf(end <= point)
	}
	if lane > 0 {
		point -= ends[lane-1]
	}
	values, last := w.table.Values, -1
	for k := lane; k < len(values); k += kernel.Width {
		if point -= values[k]; point < 0 {
			return k
		}
		if values[k] > 0 {
			last = k
		}
	}
	return last // rounding has carried the point past the lane's end
}

func (w *Weights) forceSingle(from int, propose, accept float64) int {
	// The others are summed afresh: subtracting loses them where from dominates.
	values, lane := w.table.Values, from%kernel.Width
	own, sums := values[from], [kernel.Width]float64(w.table.Sum)
	values[from], sums[lane] = 0, 0
	for k := lane; k < len(values); k += kernel.Width {
		sums[lane] += values[k]
	}
	var ends [kernel.Width]float64
	rest := runningSums(&ends, sums[:])
	proposal := w.pick(&ends, propose)
	values[from] = own
	if proposal >= 0 && accept*(rest+(own-values[proposal])) < rest {
		return proposal
	}
	return from
}

// oneIf compiles to no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
