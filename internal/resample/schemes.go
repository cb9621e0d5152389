package resample

import (
	"github.com/mote/mote/internal/kernel"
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

// searchLimit is the most particles for which comparing every point with every
// weight, in all lanes at once, beats taking the lanes one by one.
const searchLimit = 64

// Resample draws whole rows of ancestors: a row for each particle or, under
// Multinomial, any number.
func (w *Weights) Resample(scheme Scheme, ancestors []int, rng *random.Stream) {
	count := len(ancestors)
	if scheme == Systematic {
		count = w.Lanes
	}
	w.Invert(scheme, ancestors, rng.Uniforms(count))
}

// Invert is Resample with given uniforms: one row under Systematic, else one
// value for each ancestor.
func (w *Weights) Invert(scheme Scheme, ancestors []int, u []float64) {
	switch {
	case w.Lanes == 1 && scheme == Multinomial:
		w.laid().multinomial(ancestors, u)
	case w.Lanes == 1 && scheme != Residual:
		w.line.inStrata(ancestors, w.Values(), w.Sum(0), u)
	case w.Particles <= searchLimit && scheme != Residual:
		w.table.Search(ancestors, u, scheme != Multinomial)
	default:
		w.invertEach(scheme, ancestors, u)
	}
}

func (w *Weights) invertEach(scheme Scheme, ancestors []int, u []float64) {
	l := &w.line
	w.EachChain(ancestors, func(lane int, weights []float64, chosen []int) {
		u, sum := laneOf(&l.uniforms, u, lane, w.Lanes), w.Sum(lane)
		weights = weights[:kernel.Padded(len(weights))]
		switch scheme {
		case Multinomial:
			l.lay(weights, sum)
			l.multinomial(chosen, u)
		case Residual:
			l.residual(chosen, weights, sum, u)
		default:
			l.inStrata(chosen, weights, sum, u)
		}
	})
	w.unlaid = true
}

// EachChain fills ancestors chain by chain. choose gets a copy of one chain's
// Values, and writes particle numbers.
func (w *Weights) EachChain(ancestors []int, choose func(lane int, weights []float64, chosen []int)) {
	chosen := grown(&w.line.ancestors, len(ancestors)/w.Lanes)
	for lane := range w.Lanes {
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
