package pairchain

import (
	"fmt"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/ssm"
)

// At returns the chain at the particles of one lane of a finished forward pass.
// It describes the backward pass from the reference. The pass must have had
// multinomial resampling and no pair potential, or have sampled the reference's parent.
func At[S any](forward *csmc.Forward[S], lane int, rule csmc.Rule) (*Chain, error) {
	reader, err := NewReader(forward)
	if err != nil {
		return nil, err
	}
	if forward.Reference.Len() == 0 || lane < 0 || lane >= forward.Lanes {
		return nil, fmt.Errorf("the chain of index pairs needs a finished forward pass and one of its %d lanes", forward.Lanes)
	}
	steps, n := len(forward.States), float64(forward.Particles)
	const twoMatrices = 2 * 8
	if err := resources.Holds(twoMatrices*float64(steps)*n*n, "the chain of index pairs"); err != nil {
		return nil, err
	}
	backward := make([][][]float64, steps-1)
	for t := range backward {
		backward[t] = cloned(reader.Backward(t)[lane])
	}
	if err := forward.Err(lane); err != nil {
		return nil, err
	}
	w := make([]float64, forward.Particles)
	forward.Weights(w, steps-1, lane)
	return New(rule, w, backward)
}

// A Reader gives the backward probabilities of a forward pass, for a Recursion.
type Reader[S any] struct {
	forward  *csmc.Forward[S]
	path     ssm.States[S]
	column   []float64
	matrices [][][]float64
}

// NewReader returns an error if the index pairs of this kind of pass are not
// the Markov chain that the package describes.
func NewReader[S any](forward *csmc.Forward[S]) (*Reader[S], error) {
	if err := forward.CheckPairChain(); err != nil {
		return nil, fmt.Errorf("the exact chain of index pairs does not apply: %w", err)
	}
	r := &Reader[S]{forward: forward, path: forward.NewPath(), column: make([]float64, forward.Particles*forward.Lanes)}
	for range forward.Lanes {
		r.matrices = append(r.matrices, newMatrix(forward.Particles))
	}
	return r, nil
}

// Backward returns B_t(i | j) at [lane][j][i], which lasts until the next call.
// Afterwards the forward pass's Err tells which lanes have failed.
func (r *Reader[S]) Backward(t int) [][][]float64 {
	for j := range r.forward.Particles {
		// After CheckPairChain, the only errors are those that Err repeats.
		_ = r.forward.BackwardProbabilities(r.column, t, j, r.path)
		for lane, matrix := range r.matrices {
			for i := range matrix[j] {
				matrix[j][i] = r.column[i*len(r.matrices)+lane]
			}
		}
	}
	return r.matrices
}
