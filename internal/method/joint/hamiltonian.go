package joint

import (
	"encoding/gob"
	"math"
	"slices"

	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/random"
)

// mostDense is the number of parameters that get a dense metric.
const mostDense = 100

// dense returns how many do. The groups of a panel owe each other little, so theirs get one only if they are few.
func (g *group) dense() int {
	if g.Parameters > mostDense/4 {
		return min(g.Shared, mostDense)
	}
	return g.Parameters
}

// A hamiltonian moves all of a group's coordinates by HMC.
type hamiltonian struct {
	*move.HMC
	group *group
}

func newHamiltonian(g *group) *hamiltonian {
	h := &hamiltonian{group: g}
	state := move.NewState(h, len(g.x)/Lanes, Lanes, true)
	state.Current.X, state.Current.LogDensity = g.x, g.logDensity
	h.HMC = move.NewHMC(state, move.HMCOptions{Dense: g.dense(), Overhead: 1, Acceptance: acceptances[0]})
	return h
}

// Evaluate, Accept and Explain make it its own move.Target.
func (h *hamiltonian) Evaluate(x, logDensity, gradient []float64) {
	h.group.density.Evaluate(x, logDensity, gradient)
}
func (h *hamiltonian) Accept(lane int)         { copyLane(h.group.path, h.group.density.Path(), lane) }
func (h *hamiltonian) Explain(lane int) string { return h.group.explain(h.Current.X, lane) + " nearby" }

// Warm and Draw take turns with a sweep of any regimes, or a draw of any precisions.
func (h *hamiltonian) Warm(rng *random.Stream) {
	h.sweep(rng)
	h.HMC.Warm(rng)
}

func (h *hamiltonian) Draw(rng *random.Stream) {
	h.sweep(rng)
	h.HMC.Draw(rng)
}

func (h *hamiltonian) sweep(rng *random.Stream) {
	if h.group.Switches {
		h.group.sweep(rng)
		h.refresh()
	} else if h.group.timetable != nil {
		h.group.condition(rng)
		h.refresh()
	}
}

func (h *hamiltonian) refresh()              { h.group.place(h.Current.Gradient) }
func (h *hamiltonian) Tallies() []move.Tally { return h.State.Tallies }

func (h *hamiltonian) Save(group int, to *gob.Encoder) error {
	return move.Savers{h.State, h.HMC}.Save(group, to)
}

func (h *hamiltonian) Load(group int, from *gob.Decoder) error {
	return move.Savers{h.State, h.HMC}.Load(group, from)
}

// acceptances are aimed at in turn, for as long as trajectories diverge.
var acceptances = []float64{0.82, 0.92, 0.97}

// tuneHamiltonian warms the chains up until they have stopped climbing, and then settles the
// metric, the step size and the trajectory length. It returns the tally of its last trial.
func (p *pilot) tuneHamiltonian() (mover, move.Tally) {
	const firstLength, longest, lastLength = 32, 512, 48
	h := newHamiltonian(p.group)
	copy(p.innovations(), p.next().Normals(p.Innovations*Lanes))
	p.recover(h)
	deviations := make([]float64, len(p.x))
	for k, spread := range p.spread {
		deviations[k] = min(spread, 1)
	}
	h.Guess(deviations)
	calm := false
	for length := firstLength; !calm && length <= longest && p.ctx.Err() == nil; length *= 2 {
		h.Schedule(length)
		for _, share := range []int{4, 4, 2} {
			calm = p.window(h, length/share, false)
		}
	}
	if p.Parameters > 0 {
		p.explore(true)
		p.recover(h)
	}
	var tally move.Tally
	for k, acceptance := range acceptances {
		// A dense metric takes more iterations to learn, the more parameters it has.
		length := lastLength + p.dense()
		h.Aim(acceptance)
		h.Schedule(length)
		p.window(h, length/2, k == 0)
		for done := length / 2; done < length && p.ctx.Err() == nil; done++ {
			h.Warm(p.next())
		}
		tally = p.settleLength(h)
		if float64(tally.Divergent) <= move.MostDivergent/2*float64(tally.Proposed) {
			break
		}
	}
	return h, tally
}

// window makes some iterations of warm-up, and then rescues the chains that are lost and
// refits the approximation, and perhaps the bends. It reports whether all chains had stopped climbing.
func (p *pilot) window(h *hamiltonian, length int, bends bool) (calm bool) {
	early, late := make([]float64, Lanes), make([]float64, Lanes)
	var effects regression
	var draws cloud
	for k := 0; k < length && p.ctx.Err() == nil; k++ {
		h.Warm(p.next())
		for lane, logDensity := range p.logDensity {
			if k < length/2 {
				early[lane] += logDensity / float64(length/2)
			} else {
				late[lane] += logDensity / float64(length-length/2)
			}
		}
		if 4*k >= length {
			p.observe(p.path)
			p.observeEffects(&effects, h.Current.Gradient)
			if bends {
				draws.add(p.x, h.Current.Gradient, p.Shared)
			}
		}
	}
	kept := p.rescue(late)
	p.refitEffects(&effects, kept)
	if bends && p.survey == nil && !p.timetable.movesParameters() && p.ctx.Err() == nil { // those hold the modes in the coordinates that they had
		p.bend(&draws, kept)
	}
	if p.refit(kept) {
		p.density.Whiten(p.x, p.path)
	}
	p.recover(h)
	return len(kept) == Lanes && median(late)-median(early) < 1+p.sd()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// settleLength lengthens the trajectories until they suit what moves slowest. The move's own
// tuner can follow only one direction among the innovations, and learns that slowly.
//
// An oscillator that turns through an angle a has the autocorrelation cos(a), and gives
// the most effective draws for the work at a little over a quarter turn.
func (p *pilot) settleLength(h *hamiltonian) (tally move.Tally) {
	const iterations, mostTrials, bestAngle, mostGrowth, close = 24, 4, 1.6, 2.5, 1.3
	measure := func() (renewal, yield float64) {
		renewal = p.trial(h, iterations)
		tally = move.Total(h.Tallies()...)
		return renewal, renewal / (2 - renewal) / (h.Cost() + 1)
	}
	factor, growth, lastYield := 1., 1., 0.
	for k := range mostTrials {
		// A chain that lingers in a tail is no oscillator, and there length does not repay its work.
		renewal, yield := measure()
		if yield < lastYield {
			h.Lengthen(1 / factor)
			growth /= factor
			break
		}
		lastYield, factor = yield, min(bestAngle/math.Acos(max(1-renewal/tally.Acceptance(), 0)), mostGrowth)
		if !(factor > 1) || k == mostTrials-1 || p.Switches { // no length would help where the regimes hold the chains back
			break
		}
		h.Lengthen(factor)
		if growth *= factor; factor < close {
			break
		}
	}
	// What seemed slow may have been chains that were still on their way in, so the first length has another trial.
	if growth >= mostGrowth {
		long := tally
		h.Lengthen(1 / growth)
		if _, yield := measure(); yield < close*lastYield {
			h.Lengthen(growth)
			tally = long
		}
	}
	clear(h.Tallies())
	return tally
}
