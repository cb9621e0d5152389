package resample

import (
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// ResampleGiven draws the reference's slot b and all ancestors a, given the
// reference's parent c, with probability r(a) [a_b = c] / (N W_c), where r is
// the scheme's ordinary law. The scheme is not Residual.
//
// Resampling as usual and overwriting a slot would be biased for all but
// unsorted multinomial draws, and so would drawing only N - 1 ancestors.
func (w *Weights) ResampleGiven(scheme Scheme, ancestors, slots, parents []int, rng *random.Stream) {
	if scheme == Multinomial {
		w.UniformSlots(slots, rng)
		w.Resample(Multinomial, ancestors, rng)
	} else {
		offsets := w.Uniforms(w.Lanes, rng)
		w.placeWithin(parents, slots, offsets)
		if scheme == Stratified {
			// The reference's own stratum is overwritten below; the others are independent of it.
			offsets = w.Uniforms(len(ancestors), rng)
		}
		w.Invert(scheme, ancestors, offsets)
	}
	// Set outright, as the parent's share of the line may have underflowed.
	kernel.Scatter(w.table.Tape, ancestors, parents, slots)
}

// placeWithin takes each chain's point V at fraction u of the parent's
// interval (N F_{c-1}, N F_c). The slot is V's whole part, and u becomes the rest.
func (w *Weights) placeWithin(parents, slots []int, u []float64) {
	if w.Lanes > 1 {
		w.table.Place(slots, parents, u)
		return
	}
	start, length := w.laid().span(parents[0])
	point := (float64(start) + float64(u[0]*float64(length))) / float64(w.line.length()) * float64(w.Particles)
	slots[0] = min(int(point), w.Particles-1)
	u[0] = min(point-float64(slots[0]), 1-0x1p-53)
}

// UniformSlots draws a particle for each chain, whatever the weights.
func (w *Weights) UniformSlots(slots []int, rng *random.Stream) {
	for lane, u := range rng.Uniforms(w.Lanes) {
		slots[lane] = int(u*float64(w.Particles))*w.Lanes + lane
	}
}
