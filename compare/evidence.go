package compare

import (
	"context"
	"errors"
	"math"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/mcmc/evidence"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/method/bank"
	"github.com/mote/mote/internal/method/reuse"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Evidence estimates a model's marginal likelihood from its posterior, by importance sampling from a mixture that
// is fitted to the joint draws. It misses any mode that they missed, and is an error if its weights cannot be trusted.
func Evidence(ctx context.Context, model *lang.Model, posterior *summary.Posterior, options Sampling) (*fit.Evidence, error) {
	if model.Prior(1).Dimension() == 0 {
		return likelihood(ctx, model, options)
	}
	if ssm.IsTilted(model.Prior(1)) {
		return nil, errors.New("a term of target += leaves its prior without a known total")
	}
	if posterior == nil || len(posterior.Joint) == 0 {
		return nil, errNoDraws
	}
	tables := model.Tables(bank.Choose(posterior.Joint, len(posterior.Joint), options.Seed))
	sampler, err := reuse.New(ctx, model, tables, options.Seed, options.Threads)
	if err != nil {
		return nil, err
	}
	weights, err := sampler.Evidence(ctx, summary.DefaultESS)
	if err != nil {
		return nil, err
	}
	valid := evidence.ValidShare(ctx, model, func() [][]float64 { return tables }, options.Seed)
	return &fit.Evidence{Log: summary.Number(weights.LogMean - valid.Log), SE: summary.Number(math.Hypot(weights.SE, valid.SE))}, ctx.Err()
}

// likelihood is the evidence of a model with no unknown parameters.
func likelihood(ctx context.Context, model *lang.Model, options Sampling) (_ *fit.Evidence, err error) {
	const replicates = 256
	settings := bank.Options{Tables: model.Tables(make([]summary.Draw, replicates)), Seed: options.Seed, Threads: options.Threads}
	if settings.Particles, err = bank.TuneLikelihood(ctx, model, settings); err != nil {
		return nil, err
	}
	logs, err := bank.Increments(ctx, model, settings, model.Steps())
	if err != nil {
		return nil, err
	}
	weights := importance.Summarise(logs[0])
	if weights.Size < replicates/16 || math.IsInf(weights.LogMean, 0) {
		return nil, errors.New("its filters disagree too much about the likelihood")
	}
	return &fit.Evidence{Log: summary.Number(weights.LogMean), SE: summary.Number(weights.SE)}, nil
}
