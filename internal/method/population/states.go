package population

import (
	"cmp"
	"context"
	"encoding/gob"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/particle/resample"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
)

// drawStates finds the states given all the data. A path for every state particle
// would not fit in memory, so a few chains go on from the final population, with
// its proposal, and keep a path each.
func (s *sampler[S]) drawStates() (*chains.Result, error) {
	// The chains start in the posterior. Warm-up is for their first estimates to be replaced.
	const warmup, choices = 50, 256
	weights, logs := resample.New(len(s.particles), 1), bylane.Table(len(s.particles), 1)
	copy(logs, s.logWeights)
	weights.Set(logs)
	s.fitProposals(weights.Values())
	starts := make([]int, choices)
	weights.Resample(resample.Multinomial, starts, random.NewLanes(1, random.Key{Seed: s.options.Seed, Purpose: purpose.PopulationStarts}))
	maker, err := s.choosePathMaker(starts)
	if err != nil {
		return nil, err
	}
	options := s.options.Options
	if !s.endsInChains() {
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
			posterior := marginal.NewPosterior(s.Model.Prior(lanes), filter, lanes)
			return &pathChains[S]{posterior, filter, move.NewStudent(posterior.State, &s.moves.mix), s, starts}, nil
		},
	}, options)
}

// pathChains is the chains.Sampler of one group of those chains.
type pathChains[S any] struct {
	*marginal.Posterior
	filter     marginal.Filter
	mover      *move.Student
	population *sampler[S]
	// starts names the particles that a chain may start at.
	starts []int
}

func (c *pathChains[S]) Start(ctx context.Context, key random.Key) error {
	return c.StartFrom(ctx, key, func(lane int, u float64) {
		bylane.Set(c.State.Current.X, lane, lanes, c.population.particles[c.starts[int(u*float64(len(c.starts)))]].free)
		c.mover.Use(lane, c.population.moves.proposals[lane%2])
	})
}

func (c *pathChains[S]) moves(rng *random.Stream) {
	for range c.population.moves.spacing {
		c.mover.Move(rng)
	}
	if survey := c.population.survey; survey.Several() {
		move.NewJumps(c.State, survey.Mixture).Move(rng)
		c.useProposals()
	}
}

func (c *pathChains[S]) useProposals() {
	for lane := range lanes {
		c.mover.Use(lane, c.population.moves.proposals[lane%2])
	}
}

func (c *pathChains[S]) Warm(ctx context.Context, key random.Key) error {
	return c.Iterate(ctx, key, c.moves)
}
func (c *pathChains[S]) Draw(ctx context.Context, key random.Key) error {
	return c.Record(ctx, key, c.moves)
}

// saved includes the paths of a filter that keeps them.
func (c *pathChains[S]) saved() move.Savers {
	if paths, ok := c.filter.(chains.Saver); ok {
		return move.Savers{c.State, paths}
	}
	return move.Savers{c.State}
}

func (c *pathChains[S]) Save(group int, to *gob.Encoder) error {
	return cmp.Or(c.saved().Save(group, to), to.Encode(c.mover.Turn))
}

func (c *pathChains[S]) Load(group int, from *gob.Decoder) error {
	err := cmp.Or(c.saved().Load(group, from), from.Decode(&c.mover.Turn))
	c.Placed()
	c.useProposals()
	return err
}
