package resample

import "github.com/mote/mote/random"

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
	if scheme == Multinomial && w.Lanes == 1 { // the shortest way, for sweeps of few particles
		w.line.tree.multinomial(ancestors, w.table.Values, rng.Uniforms(len(ancestors)))
		return
	}
	w.Invert(scheme, ancestors, w.uniformsFor(scheme, len(ancestors), rng))
}

func (w *Weights) uniformsFor(scheme Scheme, children int, rng *random.Stream) []float64 {
	if scheme == Systematic {
		return rng.Uniforms(w.Lanes)
	}
	return rng.Uniforms(children)
}

// Invert is Resample with given uniforms: one row under Systematic, else one
// value for each ancestor.
func (w *Weights) Invert(scheme Scheme, ancestors []int, u []float64) {
	switch {
	case w.Lanes == 1 && scheme != Residual:
		w.line.invert(scheme, ancestors, w.Values(), w.Sum(0), u)
	case w.Particles <= searchLimit && scheme != Residual:
		w.table.Search(ancestors, u, scheme != Multinomial)
	default:
		w.EachChain(ancestors, func(lane int, weights []float64, chosen []int) {
			w.line.invert(scheme, chosen, weights, w.Sum(lane), laneOf(&w.line.uniforms, u, lane, w.Lanes))
		})
	}
}

func (l *line) invert(scheme Scheme, out []int, weights []float64, sum float64, u []float64) {
	switch scheme {
	case Multinomial:
		l.tree.multinomial(out, weights, u)
	case Stratified:
		l.stratified(out, weights, sum, u)
	case Systematic:
		l.systematic(out, weights, sum, u[0])
	case Residual:
		l.residual(out, weights, sum, u)
	}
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
