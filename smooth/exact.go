package smooth

import (
	"context"
	"math"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// findSolver returns nil if the method is not to be Exact.
func findSolver[S any](model ssm.Model[S], o Options) (*exact.Solver, error) {
	return collapsed.Choose(model, o.asksForParticles(), o.Method, CSMC, Joint)
}

// IsExact says whether Run would use the method Exact.
func IsExact[S any](model ssm.Model[S], options Options) bool {
	solver, _ := findSolver(model, options)
	return solver != nil
}

func runExact(ctx context.Context, solver *exact.Solver, options Options) (*Result, error) {
	settings := collapsed.Options{Smooth: true, Seed: options.Seed, ESS: options.ESS, Progress: options.Progress}
	described, err := collapsed.Describe(ctx, solver, settings)
	if err != nil {
		return nil, err
	}
	posterior := &Posterior{StateNames: described.Names, Joint: described.Final, FinalTimes: ssm.LastTimes(solver.Model)}
	if sampling := options.Sampling; sampling.Draws > 0 || sampling.Paths != nil || len(sampling.Reports.Names) > 0 {
		if sampling.Draws == 0 {
			sampling.Draws = int(math.Ceil(min(sampling.ESS, float64(sampling.MaxDraws)) / float64(sampling.Chains)))
		}
		sampling.Warmup, sampling.Quantiles, sampling.Interim = nil, false, nil
		var drawn *chains.Result
		drawn, err = chains.Run(ctx, collapsed.Independent(solver), sampling)
		if drawn == nil {
			return nil, err
		}
		posterior = &drawn.Posterior
	}
	nothing := summary.Number(math.NaN())
	posterior.States, posterior.Verdict = described.States, summary.Verdict{Converged: true, MinESS: nothing, MaxRHat: nothing}
	return &Result{
		Posterior: *posterior, Method: Exact, LogLikelihood: described.LogLikelihood,
		Reasons: append([]string{collapsed.Reason(solver)}, described.Notes...),
	}, err
}
