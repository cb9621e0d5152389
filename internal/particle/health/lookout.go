package health

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/particle/propagate"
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
	Watch
	filter       *smc.Filter[S]
	model        ssm.Predictor[S]
	parents      ssm.States[S]
	width, steps int
	positions    []int
	rng          *random.Stream
}

// A Watch is all that a Lookout remembers.
type Watch struct {
	// Its Sighting has only the long runs as lost.
	Sighting
	Seed  uint64
	Names []string
	// Each column has a sum, which has been above 0 since some time.
	Sums  []float64
	Since []int
	// Rows counts the times with an observation. Usual is a moving mean of their log-likelihoods.
	Rows          int
	Usual         float64
	Observed, Due bool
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
	const draws = 1024
	predictor, ok := model.Batch(1).(ssm.Predictor[S])
	if !ok {
		return &Lookout[S]{}
	}
	names, width := predictor.Observed(), model.Shape().Width()
	return &Lookout[S]{
		filter: filter, model: predictor, parents: ssm.NewStates[S](width, draws), width: width, steps: model.Steps(),
		positions: kernel.Aligned[int](draws), rng: random.New(seed),
		Watch: Watch{Seed: seed, Names: names, Sums: make([]float64, len(names)), Since: make([]int, len(names))},
	}
}

// Look is called before each step. To cost little, it predicts only one row in several, and those that follow a surprise.
func (l *Lookout[S]) Look() {
	const every, surprise = 8, 2
	if l.model == nil || l.Lost > 0 {
		return
	}
	t := l.filter.Time()
	if l.Observed {
		increment := l.filter.Report(0).LogIncrement
		l.Rows++
		l.Due = l.Due || l.Rows%every == 1 || increment < l.Usual-surprise
		l.Usual += (increment - l.Usual) / float64(min(l.Rows, every))
	}
	l.Observed = false
	for column := range l.Names {
		l.Observed = l.Observed || !math.IsNaN(l.model.Observation(t, column))
	}
	if !l.Observed || !l.Due {
		return
	}
	l.rng.Reset(random.Key{Seed: l.Seed, Purpose: purpose.Lookout, Block: uint64(t)})
	if l.filter.Draw(l.positions, l.rng) == nil {
		l.test(t)
	}
}

// short is the sum of a short run.
const short = 4

// AtEnd returns the Sighting if the data end here.
func (w *Watch) AtEnd() Sighting {
	column := slices.IndexFunc(w.Sums, func(sum float64) bool { return sum > short })
	if w.Lost > 0 || column < 0 {
		return w.Sighting
	}
	return Sighting{Lost: w.Since[column], Column: w.Names[column], Strayed: true}
}

// Resume takes over from a saved Watch, unless that is of other columns or of none.
func (w *Watch) Resume(saved Watch) {
	if slices.Equal(saved.Names, w.Names) && len(saved.Sums) == len(w.Sums) && len(saved.Since) == len(w.Since) {
		*w = saved
	}
}

func (l *Lookout[S]) test(t int) {
	// A row adds to the sum if its two-sided tail probability is below exp(-allowance).
	// A model that is right passes the limit in about one series of exp(allowance + caution).
	const allowance, caution, fewestRows = 4, 6, 100
	rows := l.steps
	if rows == ssm.Endless {
		rows = max(t, fewestRows)
	}
	limit := caution + kernel.Log(float64(rows)*float64(len(l.Names)))
	gather := propagate.NewGather[S]()
	for column := range l.width {
		gather(nil, l.parents.Column(column), l.filter.States().Column(column), l.positions)
	}
	l.Due = false
	for column, draws := range l.model.Predict(t, l.parents, l.rng) {
		if y := l.model.Observation(t, column); !math.IsNaN(y) {
			if l.Sums[column] == 0 {
				l.Since[column] = t + 1
			}
			l.Sums[column] = max(l.Sums[column]-kernel.Log(tailProbability(y, draws))-allowance, 0)
		}
		l.Due = l.Due || l.Sums[column] > 0
		l.Strayed = l.Strayed || l.Sums[column] > short
		if l.Sums[column] > limit {
			l.Lost, l.Column = l.Since[column], l.Names[column]
		}
	}
}

// tailProbability is two-sided. A draw that is equal to y, or is not a number, counts on both sides.
func tailProbability(y float64, draws []float64) float64 {
	below, above := 0, 0
	for _, draw := range draws { // with no else, there is no branch to mispredict
		if draw < y {
			below++
		}
		if draw > y {
			above++
		}
	}
	return 2 * float64(len(draws)+1-max(below, above)) / float64(len(draws)+1)
}
