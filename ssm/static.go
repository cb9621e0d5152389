package ssm

import (
	"errors"

	"github.com/mote/mote/random"
)

// Static is a Bayesian model with no states: each row is one observation.
type Static struct {
	Parameters []Parameter
	Rows       int
	// LogLikelihood returns the log density of a row, counted from 0, given the
	// earlier rows and the parameters' values in their order. It may be called
	// from several goroutines at once. NaN says that the values are not valid.
	LogLikelihood func(row int, values []float64) float64
}

// Steps implements Model.
func (m Static) Steps() int { return m.Rows }

// Shape implements Model: there are no columns.
func (m Static) Shape() Shape { return Shape{} }

// Prior implements Bayesian.
func (m Static) Prior(lanes int) Prior { return Independent(m.Parameters, lanes) }

// Batch implements Model.
func (m Static) Batch(lanes int) Batch[float64] {
	b := &staticBatch{model: m}
	for range lanes {
		b.values = append(b.values, make([]float64, len(m.Parameters)))
	}
	return b
}

// Validate implements Validator.
func (m Static) Validate() error {
	if m.LogLikelihood == nil {
		return errors.New("a Static model needs LogLikelihood")
	}
	return checkParameters(m.Parameters)
}

type staticBatch struct {
	model Static
	// values holds each chain's parameters.
	values [][]float64
}

func (b *staticBatch) SetParameters(values []float64) {
	for k, value := range values {
		b.values[k%len(b.values)][k/len(b.values)] = value
	}
}

func (b *staticBatch) Move(*Step[float64], *random.Stream) {}

func (b *staticBatch) Weigh(step *Step[float64], logPotentials []float64) {
	for k := range logPotentials {
		logPotentials[k] = b.model.LogLikelihood(step.Time, b.values[k&(len(b.values)-1)])
	}
}

func (b *staticBatch) AddRows(sums []float64, from, to int) {
	for lane, values := range b.values {
		for row := from; row < to; row++ {
			sums[lane] += b.model.LogLikelihood(row, values)
		}
	}
}

func (b *staticBatch) LogDensity(out []float64, _ States[float64]) {
	clear(out)
	b.AddRows(out, 0, b.model.Rows)
}

// A RowAdder is a Batch of a model with no states that can take many rows at once.
type RowAdder interface {
	// AddRows adds to each chain's sum the log potentials of times from to to-1.
	AddRows(sums []float64, from, to int)
}
