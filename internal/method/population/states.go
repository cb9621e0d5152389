package population

import (
	"context"
	"encoding/gob"
	"errors"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/method/population/likelihood"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
)

// drawStates finds the states given all the data. A path for every state particle
// would not fit in memory, so a few chains go on from the final population, with
// its proposal, and keep a path each.
func (s *sampler[S]) drawStates() (*chains.Result, error) {
	// The chains start in the posterior. Warm-up is for their first estimates to be replaced.
	const warmup, choices = 50, 256
	s.fitProposals()
	starts := make([]int, choices)
	s.filter.Draw(starts, random.NewLanes(1, random.Key{Seed: s.options.Seed, Purpose: purpose.PopulationStarts}))
	for i := range s.particles {
		s.particles[i].carried = likelihood.Carried[S]{}
	}
	maker, err := s.choosePathMaker(starts)
	if err != nil {
		return nil, err
	}
	options := s.options.Options
	if options.Checkpoint = nil; !s.endsInChains() {
		options.Draws = 0
	}
	return chains.Run(s.ctx, chains.Method{
		Parameters: s.shown.names, States: s.States, Steps: s.Model.Steps(), Warmup: warmup,
		Bytes: func(int) float64 { return maker.Bytes },
		New: func(int, int) (chains.Sampler, error) {
			filter, err := maker.New()
			if err != nil {
				return nil, err
			}
			return s.newTracer(filter, starts), nil
		},
	}, options)
}

// A tracer is the chains.Sampler of one group of those chains.
type tracer[S any] struct {
	walkers[S]
	// The chains start at some of the particles that starts names.
	particles []particle[S]
	starts    []int
	filter    marginal.Target
	paths     [][]float64
}

func (s *sampler[S]) newTracer(filter marginal.Target, starts []int) *tracer[S] {
	w := newWorker[S](s.Model.Prior(lanes), traced[S]{filter})
	return &tracer[S]{particles: s.particles, starts: starts, filter: filter, walkers: walkers[S]{
		worker: w, at: groupOf(newParticles[S](lanes, w.prior.Dimension()), 0, 1),
		target: &target{ends: []int{0, s.Model.Steps()}, at: 1, beta: 1}, moves: &s.moves,
	}}
}

// traced is the likelihood of all rows, from a filter that keeps the path of what is kept.
type traced[S any] struct{ marginal.Target }

func (t traced[S]) Evaluate(ctx context.Context, out []float64, request likelihood.Request[S]) error {
	clear(out[:lanes])
	return t.Target.Evaluate(ctx, out[lanes:], request.Values, request.Key)
}

func (t traced[S]) Keep(_ *likelihood.Carried[S], lane int) { t.Accept(lane) }

func (t *tracer[S]) Start(ctx context.Context, key random.Key) error {
	const mostTries = 1000 // an estimate may be zero
	t.begin(key, new(tally))
	var started [lanes]bool
	for try, waiting := 0, lanes; waiting > 0; try++ {
		if try == mostTries {
			return errors.New("no filter found a path at the final parameters")
		}
		for _, p := range t.candidates {
			copy(p.free, t.particles[t.starts[int(t.rng.Uniform()*float64(len(t.starts)))]].free)
		}
		if err := t.evaluate(ctx, t.candidates, t.target, false); err != nil {
			return err
		}
		for lane, p := range t.candidates {
			if !started[lane] && possible(p.logLikelihoods[1]) {
				t.at[lane].copyFrom(p)
				t.filter.Accept(lane)
				t.propose(lane, t.moves.proposals[lane%2])
				started[lane], waiting = true, waiting-1
			}
		}
	}
	return nil
}

func (t *tracer[S]) Warm(ctx context.Context, key random.Key) error {
	t.begin(key, t.tally)
	for turn := range t.moves.spacing {
		if err := t.move(ctx, int(key.Block)*t.moves.spacing+turn); err != nil {
			return err
		}
	}
	return nil
}

func (t *tracer[S]) Draw(ctx context.Context, key random.Key) error {
	if err := t.Warm(ctx, key); err != nil {
		return err
	}
	t.constrain(t.at)
	t.prior.Report(t.reported, t.values)
	key.Part++
	t.paths = t.filter.Paths(t.values, key)
	return nil
}

func (t *tracer[S]) Parameters() []float64 { return t.reported }
func (t *tracer[S]) Path() [][]float64     { return t.paths }

// Save and Load fail: the chains mean nothing without the population before them.
func (*tracer[S]) Save(int, *gob.Encoder) error { return errors.ErrUnsupported }
func (*tracer[S]) Load(int, *gob.Decoder) error { return errors.ErrUnsupported }
