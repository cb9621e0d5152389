package csmc

import (
	"github.com/mote/mote/internal/resample"
	"github.com/mote/mote/random"
)

// A Kernel is a Markov kernel on particle indices that is reversible for the
// probabilities it is given: p[i] K(i, k) = p[k] K(k, i). For a Kernel of
// the user's own, the sampler checks that on made-up weights and at every move.
type Kernel interface {
	// Row writes K(from, ·).
	Row(p []float64, from int, row []float64)
}

// A Move is one of the built-in kernels, which run on the vector path.
type Move int

const (
	// Keep stays where it is.
	Keep Move = iota + 1
	// Sample draws from p, wherever it is.
	Sample
	// Force proposes another index k in proportion to p[k], and accepts with
	// probability min(1, (S - p[from]) / (S - p[k])), where S is the sum of p.
	// It stays less often than Sample does. p need not add up to 1.
	Force
)

// Row implements Kernel.
func (m Move) Row(p []float64, from int, row []float64) {
	switch m {
	case Keep:
		clear(row)
		row[from] = 1
	case Sample:
		copy(row, p)
	case Force:
		forcedRow(p, from, row)
	}
}

// forcedRow allows row to be p.
func forcedRow(p []float64, from int, row []float64) {
	// Summed, not subtracted from the whole, which loses it where from dominates.
	own, rest := p[from], 0.
	for k, weight := range p {
		if k != from {
			rest += weight
		}
	}
	if rest == 0 {
		Keep.Row(p, from, row)
		return
	}
	refused := 0.
	for k, weight := range p {
		if k != from {
			surplus := max(own-weight, 0) // (S - p[k]) - (S - p[from]), where positive
			row[k] = weight / (rest + surplus)
			refused += weight / rest * (surplus / (rest + surplus))
		}
	}
	row[from] = refused
}

// apply moves every chain from its position in from.
func (m Move) apply(weights *resample.Weights, out, from []int, rng *random.Stream) {
	switch m {
	case Keep:
		copy(out, from)
	case Sample:
		weights.Draw(out, rng.Uniforms(len(out)))
	case Force:
		weights.Force(out, from, rng.Uniforms(2*len(out)))
	}
}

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
