package fit

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/evidence"
	"github.com/mote/mote/internal/mcmc/modes"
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
	case name == PGibbs:
		return errors.New("it gives no evidence")
	}
	return nil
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
