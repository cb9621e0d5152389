// Package collapsed runs a model's exact filter: for its likelihood, for summaries
// of its states, for independent paths, and within Metropolis-Hastings.
package collapsed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
)

// Find returns a model's exact filter, unless particles were asked for.
func Find[S any](model ssm.Model[S], particles bool) (*exact.Solver, error) {
	if particles {
		return nil, errors.New("the other options ask for particles")
	}
	return exact.Of(model)
}

// Choose returns the solver that a method calls for, or nil for particles. The
// method is "exact", one of the others, or else "auto" or empty.
func Choose[S any, M ~string](model ssm.Model[S], particles bool, method M, others ...M) (*exact.Solver, error) {
	if slices.Contains(others, method) {
		return nil, nil
	}
	if method != "" && method != "auto" && method != "exact" {
		return nil, fmt.Errorf("there is no method %q", method)
	}
	solver, err := Find(model, particles)
	if err != nil && method == "exact" {
		return nil, &ssm.MethodError{Method: "exact", Cause: err}
	}
	return solver, nil
}

// Reason says that a solver is used, and why.
func Reason(solver *exact.Solver) string {
	return fmt.Sprintf("The method is exact, with no particles: it uses %s, as %s.", solver.Name, solver.Reason)
}

// A Filter is an exact.Recursion with its batch, for 1 or exact.Lanes chains. A
// single chain runs in every lane. It is a marginal.Filter and an initial.Likelihood.
type Filter struct {
	exact.Recursion
	Batch    ssm.Batch[float64]
	model    ssm.Model[float64]
	measurer ssm.Measurer[float64]
	names    []string
	lanes    int
	// values and logLikelihood have exact.Lanes lanes.
	values, logLikelihood []float64
	rng                   *random.Stream
	// These are made on first use.
	path   *ssm.States[float64]
	single [][]float64
}

// NewFilter returns a filter whose parameters have no values yet.
func NewFilter(solver *exact.Solver, lanes int) *Filter {
	batch := solver.Model.Batch(exact.Lanes)
	measurer := batch.(ssm.Measurer[float64])
	return &Filter{
		Recursion: solver.New(batch), Batch: batch, model: solver.Model, measurer: measurer, names: measurer.Names(), lanes: lanes,
		logLikelihood: exact.Rows(1), rng: random.NewLanes(exact.Lanes, random.Key{}),
	}
}

// Bytes returns about how much memory a filter takes to draw paths.
func Bytes(solver *exact.Solver) float64 {
	return 8 * exact.Lanes * float64(solver.Model.Steps()) * float64(solver.Kept+solver.Model.Shape().Columns)
}

// SetParameters implements ssm.Parametric.
func (f *Filter) SetParameters(values []float64) {
	f.values = f.values[:0]
	for _, value := range values {
		for range exact.Lanes / f.lanes {
			f.values = append(f.values, value)
		}
	}
	f.Batch.(ssm.Parametric).SetParameters(f.values)
}

func (f *Filter) pass(memory exact.Memory) {
	f.Remember(memory)
	clear(f.logLikelihood)
	f.AddRows(context.Background(), f.logLikelihood, 0, f.model.Steps())
}

// AddRows takes in the times from to to-1, and adds to each lane's log-likelihood. It stops early if ctx is cancelled.
func (f *Filter) AddRows(ctx context.Context, sums []float64, from, to int) {
	for t := from; t < to && (t%64 != 63 || ctx.Err() == nil); t++ {
		f.Step(t, sums)
	}
}

// Evaluate implements initial.Likelihood.
func (f *Filter) Evaluate(ctx context.Context, out, values []float64, _ random.Key) error {
	f.SetParameters(values)
	if density, ok := f.Batch.(ssm.PathDensity[float64]); ok && f.model.Shape().Columns == 0 {
		density.LogDensity(f.logLikelihood, f.paths()) // the same, but across time
	} else {
		f.Remember(exact.Likelihood)
		clear(f.logLikelihood)
		f.AddRows(ctx, f.logLikelihood, 0, f.model.Steps())
	}
	copy(out, f.logLikelihood)
	return ctx.Err()
}

// Err implements initial.Likelihood. The first time at which the lane fails is
// exact; the statement to blame is what a small particle filter finds there.
func (f *Filter) Err(lane int) error {
	failure, logs := &ssm.Failure{Cause: ssm.ErrNotANumber}, exact.Rows(1)
	for f.Remember(exact.Likelihood); failure.Time < f.model.Steps()-1; failure.Time++ {
		f.Step(failure.Time, logs)
		if !kernel.IsFinite(logs[lane]) {
			break
		}
	}
	if math.IsInf(f.logLikelihood[lane], -1) {
		failure.Cause = ssm.ErrZeroWeights
	}
	if f.model.Shape().Noiseless != nil {
		return noiselessFailure{failure}
	}
	const particles = 256
	filter, err := smc.NewFilter(ssm.WithBatch(f.model, f.Batch), smc.Options{Particles: particles, Lanes: exact.Lanes})
	for err == nil && filter.Time() <= failure.Time {
		err = cmp.Or(filter.Step(), filter.Err(lane))
	}
	if filter != nil {
		if found, ok := errors.AsType[*ssm.Failure](filter.Err(lane)); ok && found.Time == failure.Time {
			return found
		}
	}
	return failure
}

// A noiselessFailure is that of a model which no particle filter can run.
type noiselessFailure struct{ *ssm.Failure }

func (f noiselessFailure) Unwrap() error { return f.Failure }

func (f noiselessFailure) Error() string {
	if f.Cause == ssm.ErrZeroWeights {
		return fmt.Sprintf("at time step %d, an observation with no noise contradicts the value that the model and the earlier data fix",
			f.Time+1)
	}
	return fmt.Sprintf("at time step %d, an sd is negative or a value is not a number", f.Time+1)
}

// Accept implements marginal.Filter. Paths are drawn afresh, so there is nothing to keep.
func (*Filter) Accept(int) {}

// Paths implements marginal.Filter.
func (f *Filter) Paths(values []float64, key random.Key) [][]float64 {
	if len(f.names) == 0 {
		return nil
	}
	f.SetParameters(values)
	f.pass(exact.Past)
	return f.draw(key)
}

func (f *Filter) paths() ssm.States[float64] {
	if f.path == nil {
		f.path = new(ssm.NewStates[float64](f.model.Shape().Columns, f.model.Steps()*exact.Lanes))
	}
	return *f.path
}

// draw returns measured paths, after a pass that kept the past.
func (f *Filter) draw(key random.Key) [][]float64 {
	f.rng.Reset(key)
	f.DrawPaths(f.paths(), f.rng)
	columns := f.measurer.MeasurePath(f.paths())
	if f.lanes > 1 {
		return columns
	}
	for c, column := range columns {
		if c == len(f.single) {
			f.single = append(f.single, ssm.NewStates[float64](1, f.model.Steps()).Column(0))
		}
		for t := range f.single[c] {
			f.single[c][t] = column[t*exact.Lanes]
		}
	}
	return f.single
}
