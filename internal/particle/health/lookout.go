package health

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// A Lookout notices when a filter has lost the data. Under heavy tails, particles that are all
// far from the observations have nearly equal weights, so their ESS is high. But row after row
// then lies in the far tail of its prediction, which Page's cumulative sum detects.
type Lookout[S any] struct {
	Sighting
	filter       *smc.Filter[S]
	model        ssm.Predictor[S]
	names        []string
	parents      ssm.States[S]
	width, steps int
	positions    []int
	rng          *random.Stream

	// Each column has a sum, which has been above 0 since some time.
	sums  []float64
	since []int
	limit float64
	// rows counts the times with an observation. usual is a moving mean of their log-likelihoods.
	rows          int
	usual         float64
	observed, due bool
}

// A Sighting tells of such runs of rows.
type Sighting struct {
	// Lost is the time, from 1, at which a long one was first seen, or a short one that the data end with. It is 0 if there was none.
	Lost   int
	Column string
	// Strayed says that there was a short one at least.
	Strayed bool
}

// NewLookout follows a filter of one lane, which has yet to step. It sees nothing unless the model's Batch is an ssm.Predictor.
func NewLookout[S any](model ssm.Model[S], filter *smc.Filter[S], seed uint64) *Lookout[S] {
	// A model that is right passes the limit in about one series of exp(allowance + caution).
	const draws, caution = 1024, 6
	predictor, ok := model.Batch(1).(ssm.Predictor[S])
	if !ok {
		return &Lookout[S]{}
	}
	names, width := predictor.Observed(), model.Shape().Width()
	return &Lookout[S]{
		filter: filter, model: predictor, names: names, parents: ssm.NewStates[S](width, draws), width: width, steps: model.Steps(),
		positions: kernel.Aligned[int](draws), rng: random.NewLanes(1, random.Key{Seed: seed, Purpose: purpose.Lookout}),
		sums: make([]float64, len(names)), since: make([]int, len(names)),
		limit: caution + kernel.Log(float64(model.Steps())*float64(len(names))),
	}
}

// Look is called before each step. To cost little, it predicts only one row in several, and those that follow a surprise.
func (l *Lookout[S]) Look() {
	const every, surprise = 8, 2
	if l.model == nil || l.Lost > 0 {
		return
	}
	t := l.filter.Time()
	if l.observed {
		increment := l.filter.Report(0).LogIncrement
		l.rows++
		l.due = l.due || l.rows%every == 1 || increment < l.usual-surprise
		l.usual += (increment - l.usual) / float64(min(l.rows, every))
	}
	l.observed = false
	for column := range l.names {
		l.observed = l.observed || !math.IsNaN(l.model.Observation(t, column))
	}
	if l.observed && l.due && l.filter.Draw(l.positions, l.rng) == nil {
		l.test(t)
	}
}

func (l *Lookout[S]) test(t int) {
	// A row adds to the sum if its two-sided tail probability is below exp(-allowance).
	const allowance, short = 4, 4
	for k, position := range l.positions {
		l.parents.Copy(k, l.filter.States(), position, l.width)
	}
	l.due = false
	for column, draws := range l.model.Predict(t, l.parents, l.rng) {
		if y := l.model.Observation(t, column); !math.IsNaN(y) {
			if l.sums[column] == 0 {
				l.since[column] = t + 1
			}
			l.sums[column] = max(l.sums[column]-kernel.Log(tailProbability(y, draws))-allowance, 0)
		}
		l.due = l.due || l.sums[column] > 0
		l.Strayed = l.Strayed || l.sums[column] > short
		if l.sums[column] > l.limit || l.sums[column] > short && l.isLast(t, column) {
			l.Lost, l.Column = l.since[column], l.names[column]
		}
	}
}

// isLast reports whether a column has no value after time t.
func (l *Lookout[S]) isLast(t, column int) bool {
	for t++; t < l.steps && math.IsNaN(l.model.Observation(t, column)); t++ {
	}
	return t == l.steps
}

// tailProbability is two-sided. A draw that is equal to y, or is not a number, counts on both sides.
func tailProbability(y float64, draws []float64) float64 {
	below, above := 0, 0
	for _, draw := range draws {
		if draw < y {
			below++
		} else if draw > y {
			above++
		}
	}
	return 2 * float64(len(draws)+1-max(below, above)) / float64(len(draws)+1)
}
