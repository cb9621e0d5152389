package csmc

import (
	"errors"
	"fmt"

	"github.com/mote/mote/internal/simd/kernel"
)

// LogRelativeDensity returns the joint density of one chain's Record, for a
// reference drawn from the target. It is the logarithm of
//
//	Z-hat * W_T[b_T] * prod_t A_t(a_t[b_{t+1}], b_t),
//
// where A_t is the Parent kernel for B_t(· | b_{t+1}). To get the density of
// positions, ancestors and slots, multiply by that of an ordinary filter's
// positions and ancestors, and divide by the normalising constant Z.
func (f *Forward[S]) LogRelativeDensity(lane int) (float64, error) {
	if f.setting.pinned() {
		return 0, errors.New("the joint density holds only with UniformSlots")
	}
	if f.Reference.Len() == 0 {
		return 0, errors.New("the joint density needs a finished forward pass")
	}
	last, lanes := len(f.States)-1, f.Lanes
	logN := kernel.Log(float64(f.Particles))
	// The sum of the last potentials cancels between Z-hat and W_T.
	total := f.LogWeights.Column(last)[f.Slots[last*lanes+lane]] - logN
	rows := newRows(f.Particles)
	for t := range last {
		f.shown.Set(f.LogWeights.Column(t))
		total += f.shown.LogSum(lane) - logN
		if f.setting.Parent != Keep {
			f.join(t+1, &f.Reference, f.joinedLogs, f.shown)
			f.shown.Probabilities(rows.p, lane)
		}
		parent := f.Ancestors.Column(t + 1)[f.Slots[(t+1)*lanes+lane]]
		f.setting.Parent.Row(rows.p, parent/lanes, rows.row)
		total += kernel.Log(rows.row[f.Slots[t*lanes+lane]/lanes])
	}
	return total, f.Err(lane)
}

// CheckPairChain returns nil if, given the particles' positions, the slots of
// the reference and of any admissible rule's output are a Markov chain that
// BackwardProbabilities describes.
func (f *Forward[S]) CheckPairChain() error {
	switch {
	case !f.setting.density:
		return ErrNoDensity
	case f.setting.lags:
		return errors.New("in a model with lags, a backward step depends on more than the next pair of particles")
	case !f.setting.referenceIsBackwardSample():
		return fmt.Errorf("after a pair potential or %v resampling, the reference's parent must be sampled: %w", f.setting.Resampling, ErrBiased)
	}
	return nil
}
