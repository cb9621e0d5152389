package csmc

import (
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/simd/kernel"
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
func (m Move) apply(tape *kernel.Tape, weights *resample.Weights, out, from []int, rng *random.Stream) {
	switch m {
	case Keep:
		kernel.Copy(tape, out, from)
	case Sample:
		weights.Draw(out, weights.Uniforms(len(out), rng))
	case Force:
		weights.Force(out, from, weights.Uniforms(2*len(out), rng))
	}
}
