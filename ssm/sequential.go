package ssm

import (
	"encoding"
	"slices"

	"github.com/mote/mote/random"
)

// A LookAheader is a Batch that can guess how well each particle's children
// will do. A filter is then auxiliary: it resamples by weight times guess, and
// divides the children's weights by the guess. Its weights remain those of the
// filtering law, and its likelihood stays unbiased however poor the guess.
// Conditional SMC does not ask.
type LookAheader[S any] interface {
	// LooksAhead says whether to call LookAhead.
	LooksAhead() bool
	// LookAhead writes, for each particle of time t-1, about the logarithm of
	// its children's mean potential. That must be finite.
	LookAhead(t int, previous States[S], out []float64)
}

// A Predictor is a Batch that can draw a time's observations without looking
// at them, which is what predictive checks need. Package filtering gives it one lane.
type Predictor[S any] interface {
	// Observed names the columns of observations. There may be none.
	Observed() []string
	// Observation returns a column's value at time t, or NaN if it is missing.
	Observation(t, column int) float64
	// Predict draws a state from the model's own transition for each parent, and
	// then observations, which last until the next call. At time 0 only the
	// number of parents counts.
	Predict(t int, parents States[S], rng *random.Stream) [][]float64
}

// Endless is the Steps of a model whose data keep arriving.
const Endless = 1 << 53

// A Feeder is a Model that is given its data one row at a time, each before the
// step that reads it. It serves one filter. What it marshals is all that it
// needs of the rows so far.
type Feeder interface {
	// Columns names the values of a row.
	Columns() []string
	// Feed takes the next row, in which NaN is a missing value. A row that it
	// refuses changes nothing.
	Feed(row []float64) error
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// LastTimes returns the times whose states a forecast starts from, in order and with any others that are given.
func LastTimes[S any](model Model[S], others ...int) []int {
	times := slices.DeleteFunc(slices.Clone(others), func(t int) bool { return t < 0 || t >= model.Steps() })
	for t := max(model.Steps()-model.Shape().Reach(), 0); t < model.Steps(); t++ {
		times = append(times, t)
	}
	slices.Sort(times)
	return slices.Compact(times)
}
