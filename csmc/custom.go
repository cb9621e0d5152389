package csmc

import (
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/random"
)

// rows is the workspace for drawing from the user's kernels, one chain at a time.
type rows struct{ p, q, row []float64 }

func newRows(particles int) *rows {
	return &rows{make([]float64, particles), make([]float64, particles), make([]float64, particles)}
}

// move draws from a kernel that is reversible for each chain's weights.
func (r *rows) move(kernel func(p []float64, from int, row []float64), weights *resample.Weights, out, from []int, rng *random.Stream) error {
	lanes := len(out)
	for lane, u := range rng.Uniforms(lanes) {
		weights.Probabilities(r.p, lane)
		row := func(from int, row []float64) { kernel(r.p, from, row) }
		to, err := r.balancedDraw(row, row, r.p, r.p, from[lane]/lanes, u)
		if err != nil {
			return err
		}
		out[lane] = to*lanes + lane
	}
	return nil
}

// balancedDraw draws to from forth(from, ·), and checks that
// p[from] forth(from, to) = q[to] back(to, from), which is what keeps the sweep exact.
func (r *rows) balancedDraw(forth, back func(from int, row []float64), p, q []float64, from int, u float64) (to int, err error) {
	forth(from, r.row)
	if err := checkRow(from, r.row); err != nil {
		return 0, err
	}
	sum := 0.
	for k, probability := range r.row {
		if probability > 0 && sum <= u {
			to = k
		}
		sum += probability
	}
	chance := r.row[to]
	back(to, r.row)
	return to, checkFlows(p, q, from, to, chance, r.row[from])
}

// customStep draws the slots at time t from the rows of the user's rule.
func (b *Backward[S]) customStep(t int, rng *random.Stream) error {
	f, lanes := b.forward, b.forward.Lanes
	chosen, from := row(b.Slots, t, lanes), row(f.Slots, t, lanes)
	if f.frames[t].last {
		return b.rows.move(b.custom.Final, f.weights, chosen, from, rng)
	}
	f.join(t+1, &f.Reference, b.referenceLogs, b.referenceWeights)
	f.join(t+1, &b.out, f.joinedLogs, f.joined)
	for lane, u := range rng.Uniforms(lanes) {
		next := (t+1)*lanes + lane
		pair := Pair{Time: t, Reference: f.Slots[next] / lanes, Output: b.Slots[next] / lanes, P: b.rows.p, Q: b.rows.q}
		b.referenceWeights.Probabilities(pair.P, lane)
		f.joined.Probabilities(pair.Q, lane)
		forth := func(from int, row []float64) { b.custom.Step(pair, from, row) }
		back := func(from int, row []float64) { b.custom.Step(pair.Swapped(), from, row) }
		to, err := b.rows.balancedDraw(forth, back, pair.P, pair.Q, from[lane]/lanes, u)
		if err != nil {
			return err
		}
		chosen[lane] = to*lanes + lane
	}
	return nil
}
