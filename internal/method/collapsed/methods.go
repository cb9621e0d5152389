package collapsed

import (
	"context"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

func method(solver *exact.Solver) chains.Method {
	return chains.Method{
		States: solver.Model.Batch(1).(ssm.Measurer[float64]).Names(), Steps: solver.Model.Steps(),
		Bytes: func(int) float64 { return Bytes(solver) },
	}
}

// FindModes searches the posterior of the parameters, from any starting values too.
func FindModes(ctx context.Context, solver *exact.Solver, prior ssm.Prior, init map[string]float64, seed uint64) (survey *modes.Survey, err error) {
	filter, key := NewFilter(solver, modes.Lanes), random.Key{Seed: seed, Purpose: purpose.Pilot}
	posterior := marginal.NewPosterior(prior, filter, modes.Lanes)
	problem := modes.Problem{Prior: prior, Density: posterior.Evaluate}
	if len(init) > 0 {
		found, err := initial.Find(ctx, initial.Problem{Prior: prior, Likelihood: filter, Init: init}, modes.Lanes, key)
		if err != nil {
			return nil, err
		}
		problem.Starts = found.Free
	}
	err = posterior.Iterate(ctx, key, func(*random.Stream) { survey = modes.Find(ctx, problem, seed) })
	return survey, err
}

// Metropolis returns the method that moves the parameters by their exact
// likelihood, and draws a path given them for each iteration.
func Metropolis(solver *exact.Solver, prior func(lanes int) ssm.Prior, init map[string]float64, chainCount int, survey *modes.Survey) chains.Method {
	m, d := method(solver), prior(1).Dimension()
	// Drawing and recording a path costs as much as a proposal or two.
	steps := 2 + (d+1)/3
	m.Parameters, m.Warmup = prior(1).Names(), move.MetropolisWarmup(d, chainCount)/steps
	m.New = func(lanes, warmup int) (chains.Sampler, error) {
		posterior := marginal.NewPosterior(prior(lanes), NewFilter(solver, lanes), lanes)
		metropolis := move.NewMetropolis(posterior.State, move.MetropolisOptions{Repeats: steps, Jumps: true})
		metropolis.Schedule(warmup)
		return &marginal.Sampler{Posterior: posterior, Move: metropolis, Survey: survey, Search: func() (initial.Problem, error) {
			return initial.Problem{Prior: prior(initial.Lanes), Likelihood: NewFilter(solver, initial.Lanes), Init: init}, nil
		}}, nil
	}
	return m
}

// Independent returns the method whose iterations are independent paths of a
// model that has no unknown parameters.
func Independent(solver *exact.Solver) chains.Method {
	m := method(solver)
	m.New = func(lanes, _ int) (chains.Sampler, error) {
		s := &independent{filter: NewFilter(solver, lanes)}
		s.filter.pass(exact.Past)
		return s, nil
	}
	return m
}

// independent is a chains.Sampler whose iterations share nothing.
type independent struct {
	chains.Unsaved
	filter *Filter
	path   [][]float64
}

func (s *independent) Draw(_ context.Context, key random.Key) error {
	s.path = s.filter.draw(key)
	return nil
}

func (s *independent) Path() [][]float64                     { return s.path }
func (*independent) Start(context.Context, random.Key) error { return nil }
func (*independent) Warm(context.Context, random.Key) error  { return nil }
func (*independent) Parameters() []float64                   { return nil }
