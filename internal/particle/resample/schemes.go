package resample

import (
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// A Scheme gives particle i an average of N W_i children. None ever gives a
// child to a particle of weight zero.
type Scheme int

const (
	Multinomial Scheme = iota + 1
	Stratified
	Systematic
	Residual
)

// The most particles for which searching all lanes at once beats taking them one
// by one: for points in strata, which one lane needs no search for, and for any.
const searchLimit, multinomialSearchLimit = 64, 2048

// Resample draws whole rows of ancestors: a row for each particle or, under
// Multinomial, any number.
func (w *Weights) Resample(scheme Scheme, ancestors []int, rng *random.Stream) {
	w.Invert(scheme, ancestors, w.uniforms(scheme, ancestors, rng))
}

func (w *Weights) uniforms(scheme Scheme, ancestors []int, rng *random.Stream) []float64 {
	if scheme == Systematic {
		return rng.Uniforms(w.Lanes)
	}
	return rng.Uniforms(len(ancestors))
}

// A LaneSet has a bit for each of some chains.
type LaneSet uint32

// AllLanes holds every chain.
const AllLanes = ^LaneSet(0)

// ResampleSome is Resample for some of several chains; the others' ancestors may be
// left as they were. Every chain draws its uniforms, so that none depends on its neighbours.
func (w *Weights) ResampleSome(some LaneSet, scheme Scheme, ancestors []int, rng *random.Stream) {
	// From this many particles, even most of the lanes one by one are as quick as a search of all.
	const leastApart = 32
	switch u := w.uniforms(scheme, ancestors, rng); {
	case some == 0:
	case w.Particles < leastApart:
		w.Invert(scheme, ancestors, u)
	default:
		w.invertEach(some, scheme, ancestors, u)
	}
}

// Invert is Resample with given uniforms: one row under Systematic, else one
// value for each ancestor.
func (w *Weights) Invert(scheme Scheme, ancestors []int, u []float64) {
	switch {
	case w.Lanes == 1 && scheme == Multinomial:
		w.laid().multinomial(w.table.Tape, ancestors, u)
	case w.Lanes == 1 && scheme != Residual:
		w.line.inStrata(ancestors, w.Values(), w.Sum(0), u)
	case w.Lanes > 1 && w.Recordable(scheme):
		w.table.Search(ancestors, u, scheme != Multinomial)
	default:
		w.invertEach(AllLanes, scheme, ancestors, u)
	}
}

// Recordable reports whether Set and Invert make only kernel calls, which a tape can record.
func (w *Weights) Recordable(scheme Scheme) bool {
	switch {
	case w.Lanes == 1:
		return scheme == Multinomial && w.Particles <= mostLaidAtOnce
	case scheme == Multinomial:
		return w.Particles <= multinomialSearchLimit
	}
	return scheme != Residual && w.Particles <= searchLimit
}

func (w *Weights) invertEach(some LaneSet, scheme Scheme, ancestors []int, u []float64) {
	l := &w.line
	w.EachChain(some, ancestors, func(lane int, weights []float64, chosen []int) {
		u, sum := laneOf(&l.uniforms, u, lane, w.Lanes), w.Sum(lane)
		weights = weights[:kernel.Padded(len(weights))]
		switch scheme {
		case Multinomial:
			l.lay(weights, sum)
			l.multinomial(nil, chosen, u)
		case Residual:
			l.residual(chosen, weights, sum, u)
		default:
			l.inStrata(chosen, weights, sum, u)
		}
	})
	w.unlaid = true
}

// EachChain fills some chains' ancestors, one by one. choose gets a copy of one chain's
// Values, and writes particle numbers.
func (w *Weights) EachChain(some LaneSet, ancestors []int, choose func(lane int, weights []float64, chosen []int)) {
	chosen := grown(&w.line.ancestors, len(ancestors)/w.Lanes)
	for lane := range w.Lanes {
		if some&(1<<lane) == 0 {
			continue
		}
		choose(lane, laneOf(&w.line.weights, w.Values(), lane, w.Lanes), chosen)
		for j, particle := range chosen {
			ancestors[j*w.Lanes+lane] = particle*w.Lanes + lane
		}
	}
}

func laneOf(buffer *[]float64, table []float64, lane, lanes int) []float64 {
	values := grown(buffer, len(table)/lanes)
	for i := range values {
		values[i] = table[i*lanes+lane]
	}
	return values
}
