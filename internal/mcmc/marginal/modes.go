package marginal

import (
	"context"

	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// FindModes searches the parameters by small particle filters, from any hints too. It returns nil if they have one peak, and on
// any failure, which the sampler meets too and explains better.
func FindModes[S any](ctx context.Context, model ssm.Bayesian[S], init map[string]float64, hints [][]float64, seed uint64) (survey *modes.Survey) {
	const rounds = 4 // as the search climbs too
	problem, err := initial.ByFilter(model, init)
	if err != nil {
		return nil
	}
	key := random.Key{Seed: seed, Purpose: purpose.ModeFilters}
	problem.MostRounds = rounds
	found, err := initial.Find(ctx, problem, modes.Lanes, key)
	if err != nil {
		return nil
	}
	posterior := NewPosterior(problem.Prior, pathless{problem.Likelihood}, modes.Lanes)
	copy(posterior.State.Current.X, found.Free)
	posterior.Placed()
	err = posterior.Iterate(ctx, key, func(*random.Stream) {
		search := modes.Problem{Prior: problem.Prior, Density: posterior.Evaluate, Starts: found.Free}
		survey = modes.FindNoisy(ctx, search, hints, problem.Likelihood.(initial.Refiner).Refine, seed)
	})
	if err != nil {
		return nil
	}
	return survey
}

// pathless is the Filter of a search, which has no chains.
type pathless struct{ initial.Likelihood }

func (pathless) Accept(int)                              {}
func (pathless) Paths([]float64, random.Key) [][]float64 { return nil }
