package fit

import (
	"context"
	"errors"

	"github.com/mote/mote/ssm"
)

// PGibbs is particle Gibbs: sweeps of conditional SMC between parameter updates.
const PGibbs Method = "pgibbs"

func planGibbs[S any](model ssm.Bayesian[S], _ Options) (Choice, error) {
	if _, ok := model.Batch(1).(ssm.PathDensity[S]); !ok {
		return Choice{}, errors.New("the model has no transition density")
	}
	return Choice{Reasons: []string{"The method is pgibbs (particle Gibbs), as the model has a transition density."}}, nil
}

func runGibbs[S any](context.Context, ssm.Bayesian[S], Options, *Result) error {
	return errors.ErrUnsupported
}
