// Package exact is the contract between models whose states can be integrated
// out without particles, and the methods that gain by it. The recursions are in
// the folders kalman, finite and plain, and package collapsed runs them.
package exact

import (
	"errors"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// Lanes is the number of filters that a Recursion runs side by side, each with
// parameters of its own. All tables here have rows of that many values.
const Lanes = kernel.Width

// Solvable is a model that can look for an exact filter of itself.
type Solvable interface {
	// Exact returns the filter, or says where the model falls short.
	Exact() (*Solver, error)
}

// Of returns a model's exact filter, or says why it has none.
func Of[S any](model ssm.Model[S]) (*Solver, error) {
	if solvable, ok := model.(Solvable); ok {
		return solvable.Exact()
	}
	return nil, errors.New("exact filters are found only for models in the language")
}

// Has reports whether a model has an exact filter.
func Has[S any](model ssm.Model[S]) bool {
	_, err := Of(model)
	return err == nil
}

// A Solver is a model's exact filter. It is shared between goroutines.
type Solver struct {
	Model ssm.Model[float64]
	// Name and Reason complete "It uses NAME, as REASON."
	Name, Reason string
	// Kept is the number of rows that a Recursion keeps for each time of the Past.
	Kept int
	// New returns a recursion that reads the parameters and data of a batch of
	// Model, which has Lanes lanes.
	New func(batch ssm.Batch[float64]) Recursion
}

// Memory says how much a Recursion must be able to tell.
type Memory int

const (
	// Likelihood is the quickest.
	Likelihood Memory = iota
	// Present allows Filtered.
	Present
	// Past allows Smoothed and DrawPaths too.
	Past
)

// A Recursion is an exact filter that advances one time at a time.
type Recursion interface {
	// Remember sets the memory of the runs that follow.
	Remember(Memory)
	// Step takes in time t, and adds each lane's log p(y_t | y_0..t-1) to
	// logLikelihood. That is NaN where the model is not valid. Time 0 starts afresh.
	Step(t int, logLikelihood []float64)
	// Carried returns all that the next Step needs of the earlier ones. Its lanes
	// may be copied to and from recursions of the same Memory, at the same time.
	Carried() []float64

	// Filtered returns a lane's law at time t, which was the last Step's.
	Filtered(t, lane int) Law
	// Smoothed visits the first lane's law at each time given all the data, from
	// the last time to the first. A Law lasts until the next is asked for.
	Smoothed(visit func(t int, law Law))
	// DrawPaths draws each lane's path given all the data.
	DrawPaths(path ssm.States[float64], rng *random.Stream)
}

// A Saver is a Recursion that needs more than Carried to go on bit for bit.
type Saver interface {
	Save() [][]float64
	Restore(saved [][]float64)
}

// A Law is the distribution of one time's variables.
type Law interface {
	// Normal describes one of the Measurer's variables, if that is known to be normal.
	Normal(variable int) (mean, sd float64, ok bool)
	// Particles returns the law's atoms or, if it is continuous, that many draws.
	Particles(count int, rng *random.Stream) Cloud
}

// A Cloud is particles beside their parents, as ssm.Measurer takes them.
type Cloud struct {
	States, Parents ssm.States[float64]
	// Weights is nil for independent draws.
	Weights []float64
}

// Coefficients returns a table of the numbers that define time t, at the present
// parameters. The table lasts until the next call.
type Coefficients func(t int) []float64

// Rows returns a table of that many rows.
func Rows(count int) []float64 { return kernel.Aligned[float64](max(count, 1) * Lanes) }

// A History holds a table for each time if the Past is kept, or else one for all.
type History struct {
	values []float64
	stride int
}

// Remember makes room for that many times of that many rows, as memory needs.
func (h *History) Remember(memory Memory, times, rows int) {
	h.stride = rows * Lanes
	if memory != Past {
		h.stride, times = 0, 1
	}
	if len(h.values) < max(times*rows, 1)*Lanes {
		h.values = Rows(times*rows + 1)
	}
}

// Repeat makes the table of time t a copy of the one before.
func (h *History) Repeat(t int) { copy(h.At(t)[:h.stride], h.At(t-1)) }

// At returns the table of time t, and what follows it.
func (h *History) At(t int) []float64 { return h.values[t*h.stride:] }
