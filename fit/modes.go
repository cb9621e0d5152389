package fit

import (
	"context"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/marginal"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/method/joint"
	"github.com/mote/mote/internal/method/maximum"
	"github.com/mote/mote/ssm"
)

// findModes serves the methods that run particles. It searches Laplace's approximation where there is one,
// and else the estimates of filters, unless those are dear, or the parameters many and no hint calls for that.
func findModes[S any](ctx context.Context, model ssm.Bayesian[S], options Options) *modes.Survey {
	const mostCost, mostParameters = 1000, 12
	survey, settled := joint.FindModes(ctx, model, joint.Options{Options: Sampling{Seed: options.Seed}, Init: options.Init})
	if settled {
		return survey
	}
	filtered := model
	if mixture := exact.MixtureOf(model); mixture != nil { // which needs few particles, however long the series
		filtered = withPrior[S]{mixture, model}
	} else if maximum.Cost(model) >= mostCost {
		return nil
	}
	if d := model.Prior(1).Dimension(); d == 0 || d > mostParameters && !survey.Separate() {
		return nil
	}
	return marginal.FindModes(ctx, filtered, options.Init, survey.Peaks(), options.Seed)
}

// withPrior gives a model the prior of another.
type withPrior[S any] struct {
	ssm.Model[S]
	other ssm.Bayesian[S]
}

func (m withPrior[S]) Prior(lanes int) ssm.Prior { return m.other.Prior(lanes) }
