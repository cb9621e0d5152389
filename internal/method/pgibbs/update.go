package pgibbs

import (
	"math"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// An update moves one block of parameters, and the path with them.
type update[S any] struct {
	*target
	conditional ssm.Conditional[S]
	proposal    proposal
	// jumps sums each parameter's squared moves in warm-up.
	jumps []float64
}

// A proposal is a kind of Metropolis step, with what it has learnt.
type proposal interface {
	// schedule begins a warm-up of that many iterations.
	schedule(warmup int)
	// guess is given rough standard deviations, or zeros, while the target is held.
	guess(deviations []float64)
	// move changes the target's current point. It is given the number of the
	// iteration within warm-up, or afterWarmup.
	move(rng *random.Stream, warming int)
	chains.Saver
}

// A target is a held conditional, with each chain's place in it.
type target struct {
	ssm.Block
	lanes int
	// fullCost is the Cost of the block with those like it in a panel's other
	// groups. Effort that went by its own share would grow with their number.
	fullCost          float64
	density           func(block, logDensity, gradient []float64)
	current, proposed point
	thresholds        []float64
	// evaluations counts the calls of density.
	evaluations int
	// free is all of the parameters, as they were held.
	free  []float64
	tally *tally
}

// A point's tables have a row for each of a block's parameters.
type point struct{ at, logDensity, gradient []float64 }

func newPoint(block ssm.Block, lanes int) point {
	p := point{at: bylane.Table(len(block.Parameters), lanes), logDensity: bylane.Table(1, lanes)}
	if block.Smooth {
		p.gradient = bylane.Table(len(block.Parameters), lanes)
	}
	return p
}

func (s *sampler[S]) newUpdate(conditional ssm.Conditional[S], reflects bool) *update[S] {
	block := conditional.Block()
	t := &target{
		Block: block, fullCost: block.Cost, lanes: s.lanes, density: conditional.Evaluate, free: s.free, tally: &s.tally,
		current: newPoint(block, s.lanes), proposed: newPoint(block, s.lanes), thresholds: bylane.Table(1, s.lanes),
	}
	if block.OneOfMany {
		t.fullCost *= float64(s.design.series)
	}
	u := &update[S]{target: t, conditional: conditional, jumps: make([]float64, len(block.Parameters))}
	if block.Smooth {
		u.proposal = newHamiltonian(t, s.design.prior, reflects && !block.OneOfMany)
	} else {
		u.proposal = newWalk(t)
	}
	return u
}

func (u *update[S]) hold(path ssm.States[S], free []float64) {
	gather(u.current.at, free, u.Parameters, u.lanes)
	u.conditional.Hold(path, free, u.current.logDensity, u.current.gradient)
	u.evaluations++
}

func (u *update[S]) run(path ssm.States[S], free []float64, rng *random.Stream, warming int) {
	u.hold(path, free)
	u.proposal.move(rng, warming)
	u.conditional.Rebuild(path, free, u.current.at)
	for k := 0; warming != afterWarmup && k < len(u.current.at); k++ {
		jump := u.current.at[k] - free[u.Parameters[k/u.lanes]*u.lanes+k%u.lanes]
		u.jumps[k/u.lanes] += float64(jump * jump)
	}
	scatter(free, u.current.at, u.Parameters, u.lanes)
}

// evaluate completes the proposed point.
func (t *target) evaluate() {
	t.density(t.proposed.at, t.proposed.logDensity, t.proposed.gradient)
	t.evaluations++
}

// decide accepts or rejects each chain's proposal. It is given the part of the
// log ratio that is not the density's, and leaves the whole there.
func (t *target) decide(logRatios []float64, rng *random.Stream) {
	kernel.Map(kernel.OpLog, t.thresholds, rng.Uniforms(t.lanes))
	for lane, threshold := range t.thresholds {
		proposed := t.proposed.logDensity[lane]
		if logRatios[lane] += proposed - t.current.logDensity[lane]; math.IsInf(proposed, 1) {
			logRatios[lane] = math.NaN()
		}
		if !(threshold < logRatios[lane]) {
			continue
		}
		t.current.logDensity[lane] = proposed
		bylane.Copy(t.current.at, t.proposed.at, lane, t.lanes)
		bylane.Copy(t.current.gradient, t.proposed.gradient, lane, t.lanes)
	}
}

func gather(block, all []float64, rows []int, lanes int) {
	for i, row := range rows {
		copy(block[i*lanes:][:lanes], all[row*lanes:])
	}
}

func scatter(all, block []float64, rows []int, lanes int) {
	for i, row := range rows {
		copy(all[row*lanes:][:lanes], block[i*lanes:])
	}
}

func rowsOf(all []float64, rows []int, lanes int) []float64 {
	block := bylane.Table(len(rows), lanes)
	gather(block, all, rows, lanes)
	return block
}
