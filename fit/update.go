package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/method/bank"
	"github.com/mote/mote/internal/method/reuse"
	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Updated is the Method of a result that [Update] found from an earlier one.
const Updated Method = "update"

// Update is Run for a model whose data have grown or been revised since an earlier result. Its chains start
// from the earlier Joint draws and take their proposals from them, but target the new posterior exactly,
// and are judged by the same rule. Where that would not be quicker, or not safe, it is Run, and Reasons say why.
func Update(ctx context.Context, model ssm.Bayesian[float64], earlier *Result, options Options) (*Result, error) {
	settings, err := options.Completed()
	if err != nil {
		return nil, err
	}
	if _, err := Plan(model, options); err != nil {
		return nil, err
	}
	options.Progress.Tell(summary.Starting, 0, 0)
	sampler, weights, cause := carryOver(ctx, model, earlier, options)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if cause != nil {
		result, err := Run(ctx, model, options)
		if result != nil {
			result.Reasons = slices.Insert(result.Reasons, 0, fmt.Sprintf("The model was fitted afresh, as %v.", cause))
		}
		return result, err
	}
	method, err := sampler.Chains()
	if err != nil {
		return nil, err
	}
	options.Sampling = settings
	options.FinalTimes, options.Reports, options.Checkpoint = ssm.LastTimes(model, options.FinalTimes...), ssm.ReportsOf(model), nil
	drawn, err := chains.Run(ctx, method, options.Sampling)
	if drawn == nil {
		return nil, err
	}
	result := &Result{Posterior: drawn.Posterior, ObservationsUsed: ssm.ObservationsUsed(model)}
	result.Method, result.Particles = Updated, sampler.Filters.Particles
	result.Reasons = []string{fmt.Sprintf("The chains took their starts and their proposals from the earlier posterior. "+
		"As an importance sampler of the new one, that was %.0f%% efficient.", 100*weights.Size/float64(weights.Count))}
	if !result.Verdict.Converged {
		result.Advice = advice(options, result)
	}
	return result, err
}

// carryOver returns a sampler that is close to the new posterior, or else says why there is none.
func carryOver(ctx context.Context, model ssm.Bayesian[float64], earlier *Result, options Options) (*reuse.Sampler, importance.Summary, error) {
	var weights importance.Summary
	if err := updatable(model, earlier, options); err != nil {
		return nil, weights, err
	}
	const draws = 2048
	sampler, err := reuse.New(ctx, model, tablesOf(model, bank.Choose(earlier.Joint, min(draws, len(earlier.Joint)), options.Seed)), options.Seed, options.Threads)
	// Noise in a filter's estimate costs any sampler about as much as the least share allows for.
	enough := 0.4
	if err == nil && sampler.Filters.Particles > 0 {
		enough /= 3
	}
	for round := 0; err == nil; round++ {
		const mostRounds = 3
		if weights, err = sampler.Weigh(ctx); err != nil {
			break
		}
		share := weights.Size / float64(weights.Count)
		if share >= enough || round == mostRounds-1 && share >= enough/2 && weights.Reliable() {
			return sampler, weights, nil
		}
		if round == mostRounds-1 || share < enough/8 || sampler.Refit(ctx) != nil {
			err = errors.New("the earlier draws make poor proposals for the new posterior")
		}
	}
	return nil, weights, err
}

func updatable(model ssm.Bayesian[float64], earlier *Result, options Options) error {
	names := model.Prior(1).Names()
	_, noSolver := exact.Of(model)
	byFilters := earlier.Method == PMMH || earlier.Method == SMC2 || earlier.Method == Updated
	switch {
	case options.Shard.Count > 0 || options.Resume != nil:
		return errors.New("an update cannot be split into shards or resumed")
	case len(names) == 0:
		return errors.New("it has no unknown parameters")
	case !earlier.Verdict.Converged || len(earlier.Joint) == 0:
		return errors.New("the earlier run had not converged")
	case len(earlier.ParameterNames) < len(names) || !slices.Equal(earlier.ParameterNames[:len(names)], names):
		return errors.New("its parameters are not the earlier run's")
	case ssm.ObservationsUsed(model) > 2*earlier.ObservationsUsed:
		return errors.New("its observations have more than doubled, which may favour a mode that the earlier draws never saw")
	case noSolver != nil && !byFilters:
		return fmt.Errorf("an update would need particle filters, which are slower than the method %s", earlier.Method)
	}
	return nil
}

// tablesOf returns what SetParameters takes for each exact.Lanes of the draws.
func tablesOf(model ssm.Bayesian[float64], draws []summary.Draw) (tables [][]float64) {
	if compiled, ok := model.(interface {
		Tables([]summary.Draw) [][]float64
	}); ok {
		return compiled.Tables(draws)
	}
	d := model.Prior(1).Dimension()
	for from := 0; from < len(draws); from += exact.Lanes {
		table := bylane.Table(d, exact.Lanes)
		for lane := range exact.Lanes {
			bylane.Set(table, lane, exact.Lanes, draws[(from+lane)%len(draws)].Parameters[:d])
		}
		tables = append(tables, table)
	}
	return tables
}
