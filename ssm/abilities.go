package ssm

import (
	"errors"
	"fmt"

	"github.com/mote/mote/random"
)

// A Measurer is a Batch that names the numbers which summaries show of its
// states. Its results have a column for each name, laid out like the input,
// and last until the next call. NaN means that a value does not exist.
type Measurer[S any] interface {
	Names() []string
	// Measure describes a filter's particles at time t. Their parents are in
	// previous, at ancestors or, if that is nil, at their own positions.
	Measure(t int, states, previous States[S], ancestors []int) [][]float64
	// MeasurePath describes whole paths.
	MeasurePath(path States[S]) [][]float64
}

// MeasurerOf returns batch if it is a Measurer. Otherwise the states must be
// float64 columns, which are shown as they are: x, or x[1], x[2] and so on.
func MeasurerOf[S any](shape Shape, batch Batch[S]) (Measurer[S], error) {
	measurer, ok := batch.(Measurer[S])
	if !ok {
		measurer, ok = any(make(plainColumns, shape.Columns)).(Measurer[S])
	}
	if !ok || len(measurer.Names()) == 0 && shape.Columns > 0 {
		return nil, errors.New("the model's states are not plain numbers, and it names no variables to summarise")
	}
	return measurer, nil
}

type plainColumns [][]float64

func (p plainColumns) Names() []string {
	if len(p) == 1 {
		return []string{"x"}
	}
	names := make([]string, len(p))
	for c := range names {
		names[c] = fmt.Sprintf("x[%d]", c+1)
	}
	return names
}

func (p plainColumns) Measure(_ int, states, _ States[float64], _ []int) [][]float64 {
	return p.MeasurePath(states)
}

func (p plainColumns) MeasurePath(path States[float64]) [][]float64 {
	for c := range p {
		p[c] = path.Column(c)
	}
	return p
}

// A Parametric is a Batch in which each chain has parameters of its own.
type Parametric interface {
	// SetParameters copies values, which has a row of lanes for each parameter.
	SetParameters(values []float64)
}

// A Simulator is a Batch that can make up its own data.
type Simulator[S any] interface {
	// Simulate draws for each chain any parameters from their priors, then
	// states into path, and observations, which replace that chain's data.
	// The path is thus an exact draw from the chain's new target. If only some
	// chains' draws went wrong, the error is a *SimulationFailure.
	Simulate(path States[S], rng *random.Stream) error
}

// A SimulationFailure spoils some chains' simulations, and leaves the others valid.
type SimulationFailure struct {
	// Failed has an element for each lane, and Cause explains one that failed.
	Failed []bool
	Cause  error
}

func (f *SimulationFailure) Error() string { return f.Cause.Error() }
func (f *SimulationFailure) Unwrap() error { return f.Cause }

// A Steerable is a Model that can look at all its data, and steer its particles
// towards where later observations will want them. Without that, conditional
// SMC hardly moves the times that lead up to a surprising observation.
type Steerable[S any] interface {
	// Steered returns a model with the same posterior and likelihood at all
	// parameters, and the same abilities, which runs best near the given ones.
	// A filter on it does not give the filtering laws. It may be nil.
	Steered(parameters []float64) Model[S]
}
