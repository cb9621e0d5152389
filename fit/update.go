package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/method/reuse"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Updated is the Method of a result that [Update] found from an earlier one.
const Updated Method = "update"

// An Earlier is a fit of the same model, with the same priors, to other data.
type Earlier struct {
	Model ssm.Bayesian[float64]
	*Result
}

// Update is Run for a model whose data have grown or been revised, and is judged by the same rule. It reweighs the
// earlier Joint draws, if enough of them then count. Otherwise its chains start from those draws and take their
// proposals from them. Where neither would be quicker and safe, it is Run. Reasons say which.
func Update(ctx context.Context, model ssm.Bayesian[float64], earlier Earlier, options Options) (*Result, error) {
	defended := defend(ctx, model, &options)
	_, choice, err := choose(defended, options)
	if err != nil {
		return nil, err
	}
	options.Progress.Tell(summary.Starting, 0, 0)
	cause := updatable(model, earlier.Result, options)
	if cause == nil {
		result, err := update(ctx, model, earlier, choice.Method, options)
		if poor, ok := errors.AsType[poorStart](err); ok && ctx.Err() == nil {
			cause = poor
		} else {
			return result, cmp.Or(ctx.Err(), err)
		}
	}
	result, err := Run(ctx, model, options)
	if result != nil {
		result.Reasons = slices.Insert(result.Reasons, 0, fmt.Sprintf("The model was fitted afresh, as %v.", cause))
	}
	return result, err
}

// A poorStart says why the earlier draws are of no use.
type poorStart struct{ error }

func update(ctx context.Context, model ssm.Bayesian[float64], earlier Earlier, plain Method, options Options) (_ *Result, err error) {
	if options.Sampling, err = options.Completed(); err != nil {
		return nil, err
	}
	options.FinalTimes, options.Reports, options.Checkpoint = ssm.LastTimes(model, options.FinalTimes...), ssm.ReportsOf(model), nil
	result := &Result{Choice: Choice{Method: Updated}, ObservationsUsed: ssm.ObservationsUsed(model)}
	if err = reweigh(ctx, model, earlier, options, result); err == nil && result.Draws == 0 {
		if plain == Joint { // whose own moves are better than a mixture's
			return nil, poorStart{errors.New("too few of the earlier draws would count after reweighing")}
		}
		err = restart(ctx, model, earlier.Result, options, result)
	}
	if result.Draws == 0 {
		return nil, err
	}
	return result, conclude(ctx, model, options, result, err)
}

// reweigh leaves the result as it is, unless it converges.
func reweigh(ctx context.Context, model ssm.Bayesian[float64], earlier Earlier, options Options, result *Result) error {
	if options.Draws > 0 || options.Paths != nil { // whose number it cannot choose, and which it could not take back
		return nil
	}
	revision := reuse.Revision{
		Before: earlier.Model, After: model, Draws: earlier.Joint, Chains: earlier.Chains,
		Tables: func(draws []summary.Draw) [][]float64 { return tablesOf(model, draws) },
	}
	drawn, weights, err := revision.Reweigh(ctx, options.Sampling)
	if drawn != nil {
		result.Posterior = drawn.Posterior
		result.Reasons = []string{fmt.Sprintf("The earlier draws were reweighed, which was %.0f%% efficient, and given new paths.",
			100*weights.Size/float64(weights.Count))}
	}
	return err
}

func restart(ctx context.Context, model ssm.Bayesian[float64], earlier *Result, options Options, result *Result) error {
	sampler, weights, err := carryOver(ctx, model, earlier, options)
	if err != nil {
		return poorStart{err}
	}
	method, err := sampler.Chains()
	if err != nil {
		return err
	}
	drawn, err := chains.Run(ctx, method, options.Sampling)
	if drawn != nil {
		result.Posterior, result.Particles = drawn.Posterior, sampler.Filters.Particles
		result.Reasons = []string{fmt.Sprintf("Metropolis-Hastings took its starts and its proposals from the earlier posterior. "+
			"As an importance sampler of the new one, that was %.0f%% efficient.", 100*weights.Size/float64(weights.Count))}
	}
	return err
}

// carryOver returns a sampler that is close to the new posterior, or else says why there is none.
func carryOver(ctx context.Context, model ssm.Bayesian[float64], earlier *Result, options Options) (*reuse.Sampler, importance.Summary, error) {
	var weights importance.Summary
	sampler, err := reuseDraws(ctx, model, earlier, options)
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
	byFilters := earlier.Method == PMMH || earlier.Method == SMC2 || earlier.Method == Updated
	switch {
	case options.Shard.Count > 0 || options.Resume != nil:
		return errors.New("an update cannot be split into shards or resumed")
	case options.Evidence:
		return errors.New("the evidence was asked for")
	case options.defence != nil:
		return errors.New("it has a rare event, which the filters of an update would not try")
	case len(names) == 0:
		return errors.New("it has no unknown parameters")
	case !earlier.Verdict.Converged || len(earlier.Joint) == 0:
		return errors.New("the earlier run had not converged")
	case len(earlier.ParameterNames) < len(names) || !slices.Equal(earlier.ParameterNames[:len(names)], names):
		return errors.New("its parameters are not the earlier run's")
	case ssm.ObservationsUsed(model) > 2*earlier.ObservationsUsed:
		return errors.New("its observations have more than doubled, which may favour a mode that the earlier draws never saw")
	case !exact.Has(model) && !byFilters:
		return fmt.Errorf("it has no exact filter, and an update by particle filters would be slower than the method %s", earlier.Method)
	}
	return nil
}
