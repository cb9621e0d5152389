package fit

import (
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/particle/health"
	"github.com/mote/mote/ssm"
)

// defend returns a model whose filters try its rare events, if it has any. Conditional SMC would
// drop such a particle before later rows could speak for it, so that method is then passed over.
func defend[S any](ctx context.Context, model ssm.Bayesian[S], options *Options) ssm.Bayesian[S] {
	if options.Method == PGibbs || options.Rule != nil || hasExactFilter(model, *options) {
		return model
	}
	defended, defence := health.Defended(ctx, model)
	options.defence = defence
	return defended.(ssm.Bayesian[S])
}

// fewestParticles returns enough for one filter in ten to keep an event at any one time, within reason.
// The noise of the likelihood asks for fewer as long as none has.
func (o Options) fewestParticles() int {
	const share, most = 0.1, 2048
	if o.defence == nil {
		return 0
	}
	return int(min(share/o.defence.Chance, most))
}

// untriedState finds a discrete state that leaves a value so rarely that, at any one time, few of that
// many particles ever did. The data may call for such an event, and the draws not show it.
func untriedState[S any](model ssm.Bayesian[S], result *Result, particles int) (name string, found bool) {
	const fewestTries = 100
	if particles == 0 {
		return "", false
	}
	median := func(parameter string) float64 {
		if k := slices.Index(result.ParameterNames, parameter); k >= 0 {
			return float64(result.Parameters[k].Q50)
		}
		return math.NaN()
	}
	event := health.EventsOf(model)(result.States, median)
	return event.Name, event.Name != "" && float64(particles)*event.Chance < fewestTries
}
