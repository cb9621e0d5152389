package filtering

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// finalDraws is the number of draws taken from the last population.
const finalDraws = 4000

// drawFinal draws from a finished filter by weight, so that the draws need none.
func drawFinal[S any](ctx context.Context, model ssm.Model[S], filter *smc.Filter[S], options Options) ([]summary.Draw, error) {
	measurer, err := ssm.MeasurerOf(model.Shape(), filter.Batch())
	if err != nil {
		return nil, err
	}
	rng := random.NewLanes(1, random.Key{Seed: options.Seed, Purpose: purpose.FilterDraws})
	positions := ssm.NewStates[int](1, finalDraws).Column(0)
	if err := filter.Draw(positions, rng); err != nil {
		return nil, err
	}
	// Neighbouring particles are often siblings, and draws may come in their order.
	rand.New(rng).Shuffle(len(positions), func(i, j int) { positions[i], positions[j] = positions[j], positions[i] })
	draws, columns := make([]summary.Draw, len(positions)), filter.Measure(measurer)
	for k, position := range positions {
		draws[k] = summary.Draw{Iteration: k, States: propagate.FinalStates(model, columns, filter.States(), position)}
	}
	if options.Paths == nil {
		return draws, nil
	}
	path := ssm.NewStates[S](model.Shape().Columns, model.Steps())
	var values []float64
	for k := range positions {
		options.Progress.Tell("tracing paths", k, len(positions))
		if err := cmp.Or(ctx.Err(), filter.TraceBack(path, positions[k:k+1])); err != nil {
			return nil, err
		}
		values = values[:0]
		for _, column := range measurer.MeasurePath(path) {
			values = append(values, column...)
		}
		if err := options.Paths(summary.Draw{Iteration: k, States: values}); err != nil {
			return nil, err
		}
	}
	return draws, nil
}
