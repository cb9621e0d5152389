package fit

import (
	"context"
	"math"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/mcmc/modes"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// checkUnexplored fails a verdict that rests on draws which kept out of some of the posterior, as no R-hat shows.
func checkUnexplored[S any](ctx context.Context, model ssm.Bayesian[S], options Options, result *Result) {
	prior := model.Prior(initial.Lanes)
	// A search for modes, or a population, has tried the other values of a whole number.
	searched := result.Steps != nil || result.Method == Exact && prior.Dimension() <= modes.MostParameters
	for k, name := range result.ParameterNames {
		value, extreme := float64(result.Parameters[k].Mean), reachesEdge(result.ParameterDraws[k])
		unmoved := result.Parameters[k].Constant && !searched
		if !extreme && !unmoved || !isOwn(model, name) {
			continue
		}
		if extreme {
			result.fault(summary.Problem{Name: name, Figure: summary.Extreme}, summary.Warning{Kind: summary.VaguePrior, Name: name})
		} else if hasRival(ctx, model, options.Seed, name, value) {
			result.fault(summary.Problem{Name: name, Figure: summary.Unmoved}, summary.Warning{Kind: summary.UnmovedParameter, Name: name})
		}
		if !result.Verdict.Converged {
			return
		}
	}
	if name, found := untriedState(model, result, result.Particles*result.Draws*result.Chains); found {
		result.fault(summary.Problem{Name: name, Figure: summary.Unmoved}, summary.Warning{Kind: summary.UnmovedState, Name: name})
	}
}

// checkBounded fails the verdict if a scale has shrunk until floating point stopped it, which gives a posterior that has
// no total a false mode. Its square is then about to underflow, or what it scales is known to the last digits.
func checkBounded[S any](model ssm.Bayesian[S], result *Result) {
	const tiny, underflow, rounding = 1e-12, 1e-150, 1e-13
	floor := underflow
	widen := func(mean, sd float64) {
		if sd > 0 && sd < rounding*math.Abs(mean) {
			floor = max(floor, min(10*rounding*math.Abs(mean), tiny))
		}
	}
	for _, q := range result.Parameters {
		widen(float64(q.Mean), float64(q.SD))
	}
	for _, state := range result.States {
		for t, mean := range state.Mean {
			widen(mean, state.SD[t])
		}
	}
	for k, q := range result.Parameters {
		if name := result.ParameterNames[k]; q.Q05 > 0 && float64(q.Q95) < floor && isOwn(model, name) {
			result.Advice = nil // whatever else went wrong follows from this
			result.fault(summary.Problem{Name: name, Figure: summary.Unbounded}, summary.Warning{Kind: summary.ExactFit, Name: name})
			return
		}
	}
}

// isOwn tells a parameter from a function of the parameters.
func isOwn[S any](model ssm.Bayesian[S], name string) bool {
	_, own := initial.Rows(model.Prior(initial.Lanes))[name]
	return own
}

// reachesEdge reports whether a share of the draws lie where their squares are about to leave floating point.
func reachesEdge(chains [][]float64) bool {
	const edge, share = 1e150, 0.001
	count, extreme := 0.0, 0.0
	for _, chain := range chains {
		for _, draw := range chain {
			if count++; draw > edge || draw > 0 && draw < 1/edge {
				extreme++
			}
		}
	}
	return extreme > share*count
}

// hasRival searches the other parameters at a whole number's value and at those beside it, and reports
// whether one of those may have some mass.
func hasRival[S any](ctx context.Context, model ssm.Bayesian[S], seed uint64, name string, value float64) bool {
	const negligible = 10
	if value != math.Floor(value) {
		return true
	}
	logMass := func(value float64) float64 {
		problem, err := initial.ByFilter(model, map[string]float64{name: value})
		if solver, inexact := exact.Of(model); inexact == nil {
			problem.Likelihood, err = collapsed.NewFilter(solver, initial.Lanes), nil
		}
		if err != nil {
			return math.NaN()
		}
		found, err := initial.Find(ctx, problem, initial.Lanes, random.Key{Seed: seed, Purpose: purpose.Modes})
		if err != nil {
			return math.Inf(-1)
		}
		return found.LogMass
	}
	rival := max(logMass(value-1), logMass(value+1))
	return !math.IsInf(rival, -1) && !(rival < logMass(value)-negligible)
}
