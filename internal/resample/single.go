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
	ok := w.table.ExponentiateJointly(logs)
	runningSums(&w.laneEnds, w.table.Sum)
	return ok
}

// runningSums is unrolled, as it runs at every step. It returns the total.
func runningSums(ends *[kernel.Width]float64, values []float64) float64 {
	v := (*[kernel.Width]float64)(values)
	ends[0] = v[0]
	ends[1] = ends[0] + v[1]
	ends[2] = ends[1] + v[2]
	ends[3] = ends[2] + v[3]
	ends[4] = ends[3] + v[4]
	ends[5] = ends[4] + v[5]
	ends[6] = ends[5] + v[6]
	ends[7] = ends[6] + v[7]
	return ends[7]
}

// pick returns the particle at quantile u, or -1 if the weights underflow.
func (w *Weights) pick(ends *[kernel.Width]float64, u float64) int {
	point := u * ends[kernel.Width-1]
	lane := 4 * oneIf(ends[3] <= point)
	lane += 2 * oneIf(ends[lane&4+1] <= point)
	lane += oneIf(ends[lane&6] <= point)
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
