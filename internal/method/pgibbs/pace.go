package pgibbs

import (
	"math"
	"slices"
)

// perIteration divides a count from the part of the last round that was judged.
func (p *pilot[S]) perIteration(count float64) float64 { return count / float64(p.watched-p.watched/2) }

// work returns what the updates cost in an iteration, in particles. It is counted, not timed.
func (p *pilot[S]) work() (work float64) {
	for _, u := range p.updates {
		work += p.perIteration(u.Cost * float64(u.evaluations))
	}
	return work
}

// paces returns each parameter's mean squared move in an iteration, and the
// autocorrelation time of a diffusion at that pace.
func (p *pilot[S]) paces() (moves, times []float64) {
	moves = make([]float64, p.prior.Dimension())
	for _, u := range p.updates {
		for i, row := range u.Parameters {
			moves[row] += p.move(u, i)
		}
	}
	for row, move := range moves {
		within, between := p.variances(row)
		times = append(times, 4*(within+between)/max(move, math.SmallestNonzeroFloat64))
	}
	return moves, times
}

func longest(times []float64) float64 { return slices.Max(append(times, 0)) }

// move returns the mean squared move that an update gives one of its parameters.
func (p *pilot[S]) move(u *update[S], i int) float64 { return p.perIteration(u.jumps[i]) / pilotLanes }

// judgeUpdates drops each update whose share of every slow parameter's movement
// is well below its share of the work. It also notes those that move all their
// parameters about as far as independent draws would.
func (p *pilot[S]) judgeUpdates() {
	const slack, quick, independentMove = 0.5, 5, 2
	d := p.design
	total := float64(d.Sweep.Particles+overhead) + p.work()
	moves, times := p.paces()
	slowest := longest(times)
	d.dropped, d.unhindered = map[int]bool{}, map[int]bool{}
	for k, u := range p.updates {
		pays, unhindered, work := u.Essential, true, p.perIteration(u.fullCost*float64(u.evaluations))
		for i, row := range u.Parameters {
			// A quick parameter matters only if it would be slow without this update.
			share := p.move(u, i) / moves[row]
			pays = pays || !(share < slack*work/total || quick*times[row] < (1-share)*slowest)
			within, between := p.variances(row)
			unhindered = unhindered && p.move(u, i) > independentMove*(within+between)
		}
		d.dropped[k], d.unhindered[k] = !pays, unhindered
	}
}
