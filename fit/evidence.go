package fit

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/evidence"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/method/bank"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// refuseEvidence says why a method cannot give the evidence, if that is asked for.
func refuseEvidence[S any](name Method, model ssm.Bayesian[S], options Options) error {
	switch {
	case !options.Evidence:
		return nil
	case ssm.IsTilted(model.Prior(1)):
		return errors.New("a term of target += leaves the prior unnormalised, so there is no evidence")
	case name == PGibbs && !canBeWeighed(model):
		return errors.New("it gives the evidence only of a single series with unknown parameters, whose states are plain numbers")
	}
	return nil
}

// canBeWeighed reports whether weighDraws takes the model.
func canBeWeighed[S any](model ssm.Bayesian[S]) bool {
	_, plain := any(model).(ssm.Bayesian[float64])
	return plain && !isPanel(model) && model.Prior(1).Dimension() > 0
}

// weighDraws is findEvidence for chains that never see the likelihood. Filters find it at draws from a mixture,
// which is fitted to the result's. That takes bounded work, and fails the verdict where it is not enough.
func weighDraws[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result) error {
	if !options.Evidence || options.Shard.Count > 1 {
		return nil
	}
	options.Progress.Tell(summary.Weighing, 0, 0)
	sampler, doubt := reuseDraws(ctx, any(model).(ssm.Bayesian[float64]), result, options)
	var weights importance.Summary
	if doubt == nil {
		sampler.Filters.Particles = max(sampler.Filters.Particles, options.fewestParticles())
		weights, doubt = sampler.Evidence(ctx, options.ESS)
		if name, found := untriedState(model, result, sampler.Filters.Particles*weights.Count); found {
			doubt = fmt.Errorf("its filters hardly tried some values of %s", name)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if doubt != nil {
		result.fault(summary.Problem{Figure: summary.NoEvidence, Name: doubt.Error()}, summary.Warning{Kind: summary.UnfilteredEvidence})
		return nil
	}
	result.Evidence = &Evidence{summary.Number(weights.LogMean), summary.Number(weights.SE)}
	filters := "exact filters"
	if particles := sampler.Filters.Particles; particles > 0 {
		filters = fmt.Sprintf("filters of %d particles", particles)
	}
	result.Reasons = append(result.Reasons, fmt.Sprintf("The log evidence is from importance sampling with %d %s, "+
		"which also gave the same posterior as the chains.", weights.Count, filters))
	return nil
}

// cutPrior makes the evidence that of the prior whose posterior was drawn: one that is cut to where the model is valid.
func cutPrior[S any](ctx context.Context, model ssm.Bayesian[S], seed uint64, result *Result) {
	const checked = 256
	valid := evidence.ValidShare(ctx, model, func() [][]float64 {
		return tablesOf(model, bank.Choose(result.Joint, min(checked, len(result.Joint)), seed))
	}, seed)
	if valid.Log == 0 {
		return
	}
	e := result.Evidence
	e.Log, e.SE = e.Log-summary.Number(valid.Log), summary.Number(math.Hypot(float64(e.SE), valid.SE))
	for k := range result.Steps {
		step := &result.Steps[k]
		if step.LogEvidence, step.SE = step.LogEvidence-valid.Log, math.Hypot(step.SE, valid.SE); k == 0 {
			step.LogIncrement -= valid.Log
		}
	}
	result.Reasons = append(result.Reasons, fmt.Sprintf("The model is valid on only %.3g%% of the prior. The evidence is for the prior cut to that part, "+
		"which adds %.3f to its logarithm.", 100*math.Exp(valid.Log), -valid.Log))
	if !(valid.SE <= evidence.MostSE) {
		result.fault(summary.Problem{Figure: summary.EvidenceError, Value: e.SE, Limit: evidence.MostSE}, summary.Warning{Kind: summary.ImpossibleData})
	}
}

// findEvidence follows a run of chains, if the evidence is asked for. A shard leaves it to the whole run.
func findEvidence(ctx context.Context, method chains.Method, survey *modes.Survey, options Options, result *Result) error {
	if !options.Evidence || options.Shard.Count > 1 {
		return nil
	}
	found, err := evidence.OfChains(ctx, method, survey, options.Sampling)
	if err != nil {
		return err
	}
	result.setEvidence(found)
	if problem, advice, faulty := found.Fault(); faulty {
		result.fault(problem, advice)
	}
	return nil
}

func (r *Result) setEvidence(found evidence.Confirmed) {
	r.Evidence = &Evidence{summary.Number(found.Log), summary.Number(found.SE)}
	if first, second := found.First, found.Second; !math.IsNaN(found.Log) {
		r.Reasons = append(r.Reasons, fmt.Sprintf("The log evidence pools two estimates: %.3f ± %.3f from %s, and %.3f ± %.3f from %s.",
			first.Log, first.SE, first.Method, second.Log, second.SE, second.Method))
	}
}

// fault fails the verdict for a cause that the draws' mixing does not show.
func (r *Result) fault(problem summary.Problem, advice summary.Warning) {
	r.Verdict.Fail(problem)
	r.Advice = append(r.Advice, advice)
}
