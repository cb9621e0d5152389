package pgibbs

import (
	"github.com/mote/mote/internal/mcmc/adapt"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/random"
)

// A walk is several steps of adaptive Metropolis, for a block with no gradient.
type walk struct {
	*target
	*adapt.Walk
	repeats   int
	logRatios []float64
}

func newWalk(t *target) *walk {
	// A walk needs about three steps for each dimension to forget its start. It
	// gets them if they cost no more than a few particles.
	const budget = 6
	d := len(t.Parameters)
	return &walk{target: t, repeats: max(int(min(budget/t.fullCost, float64(4*d+2))), d, 2), logRatios: bylane.Table(1, t.lanes)}
}

func (w *walk) schedule(warmup int) {
	w.Walk = adapt.NewWalk(adapt.Options{Dimension: len(w.Parameters), Lanes: w.lanes, Steps: warmup * w.repeats})
}

func (w *walk) guess(deviations []float64) { w.Guess(deviations) }

func (w *walk) move(rng *random.Stream, warming int) {
	for range w.repeats {
		w.Propose(w.proposed.at, w.current.at, rng)
		w.evaluate()
		clear(w.logRatios)
		w.decide(w.logRatios, rng)
		if warming != afterWarmup {
			w.Learn(w.current.at, w.logRatios)
			continue
		}
		for lane := range w.lanes {
			w.count(lane)
		}
	}
}
