package forecast

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/method/bank"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/summary"
)

// A Panel is a model with a group statement, and what is to be forecast of it. A single series
// counts as one group, which serves where the run has no draws of its last states.
type Panel struct {
	// Model is as it was run. Scenario, if set, is the same with other settings, which hold for the future alone.
	Model, Scenario *lang.Model
	// Start needs no states, and no draws if the model has no unknown parameters.
	Start Start
	// Groups has the options of each group, all with one Seed and one number of Draws.
	Groups  []Options
	Threads int
}

// RunPanel returns the forecast of each group. Given the parameters the groups are independent, so each one's last states come from
// filters at some hundreds of the start's draws. Draw k has the same parameters in every group, so that their Paths can be added up.
func RunPanel(ctx context.Context, panel Panel) ([]*Result, error) {
	past := panel.Model.Series()
	ahead := past
	if panel.Scenario != nil {
		ahead = panel.Scenario.Series()
	}
	if len(panel.Groups) != len(past) || len(ahead) != len(past) {
		return nil, fmt.Errorf("the model has %d groups, the scenario %d and the options %d", len(past), len(ahead), len(panel.Groups))
	}
	members, err := panel.members()
	if err != nil {
		return nil, err
	}
	results := make([]*Result, len(past))
	return results, parallel.Each(panel.Threads, len(past), func(_, g int) error {
		options := panel.Groups[g]
		options.Seed, options.Progress = random.NewLanes(1, random.Key{Seed: options.Seed, Chain: uint64(g)}).Uint64(), nil
		start, err := filtered(ctx, past[g], past[g].Own(members), options)
		if err == nil {
			results[g], err = Run(ctx, ahead[g].Model, start, options)
		}
		if group := panel.Model.IR().Group; err != nil && group != "" {
			return fmt.Errorf("in the %s %q, %w", group, past[g].Name, err)
		}
		return err
	})
}

// members returns the draws of the parameters at which the filters run, in the order of the model's prior.
func (p Panel) members() ([]summary.Draw, error) {
	size := bank.Size(p.Model)
	members, names := make([]summary.Draw, size), p.Model.Prior(1).Names()
	if len(names) == 0 {
		return members, nil
	}
	places, ok := placesIn(p.Start.Parameters, names)
	short := func(d summary.Draw) bool { return len(d.Parameters) != len(p.Start.Parameters) }
	if !ok || len(p.Start.Draws) == 0 || slices.ContainsFunc(p.Start.Draws, short) {
		return nil, errors.New("the start does not hold draws of all the model's parameters")
	}
	for k, draw := range bank.Choose(p.Start.Draws, size, p.Groups[0].Seed) {
		for _, place := range places {
			members[k].Parameters = append(members[k].Parameters, draw.Parameters[place])
		}
	}
	return members, nil
}

// filtered returns the start of one series, with equally many draws of its last states for each member.
func filtered(ctx context.Context, series compile.Series, members []summary.Draw, options Options) (start Start, err error) {
	needs, err := series.FutureNeeds()
	if err != nil {
		return start, err
	}
	shares := slices.Repeat([]float64{1 / float64(len(members))}, len(members))
	filters, err := bank.Through(ctx, series.Model, bank.Options{Tables: series.Tables(members), Seed: options.Seed, Threads: 1}, shares)
	if errors.Is(err, bank.ErrLost) {
		err = fmt.Errorf("%w; end the series with rows whose observations are missing, and read the run's results there", err)
	}
	if err != nil {
		return start, err
	}
	const drawsOfStates = 8192
	return Start{needs.Parameters, needs.States, needs.Times, filters.Draw(members, shares, drawsOfStates)}, nil
}
