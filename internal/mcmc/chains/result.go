package chains

import (
	"context"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/summary"
)

// A Result is a posterior with its samplers, in the order of their chains, for the
// figures that a method keeps itself.
type Result struct {
	summary.Posterior
	Samplers []Sampler
}

func (r *runner) result() *Result {
	result := &Result{Posterior: summary.Posterior{
		Chains: r.chains(), FirstChain: r.units[0].first, Draws: r.Drawn, Warmup: r.warmup, Stalled: r.stalled,
		ParameterNames: r.method.Parameters, StateNames: r.method.States,
		UpdateRate: r.updateRate(), Joint: r.joint(), FinalTimes: r.options.FinalTimes,
	}}
	result.Parameters = eachParameter(context.Background(), r, func(w *diagnose.Workspace, _ string, draws [][]float64) summary.Quantity {
		return w.Summarize(draws)
	})
	for p := range r.method.Parameters {
		result.ParameterDraws = append(result.ParameterDraws, r.parameterDraws(p))
	}
	if len(r.method.States) > 0 {
		result.States = diagnose.Combine(r.trackers(), r.chains(), len(r.method.States))
	}
	result.Verdict = result.Judge(r.options.ESS)
	for _, problem := range summary.Judge(r.options.ESS, nil, r.unseen()).Problems {
		result.Verdict.Fail(problem)
	}
	for _, u := range r.units {
		result.Samplers = append(result.Samplers, u.sampler)
	}
	return result
}

func (r *runner) chains() int {
	last := r.units[len(r.units)-1]
	return last.first + last.chains - r.units[0].first
}

func (r *runner) trackers() (trackers []*diagnose.Tracker) {
	for _, u := range r.units {
		trackers = append(trackers, u.tracker)
	}
	return trackers
}

func (r *runner) parameterDraws(parameter int) (draws [][]float64) {
	for _, u := range r.units {
		for _, record := range u.records {
			draws = append(draws, record.Parameters[parameter])
		}
	}
	return draws
}

// eachParameter describes the parameters' draws, on all threads, until ctx is cancelled.
func eachParameter[T any](ctx context.Context, r *runner, describe func(*diagnose.Workspace, string, [][]float64) T) []T {
	names := r.method.Parameters
	described := make([]T, len(names))
	workspaces := make([]diagnose.Workspace, min(parallel.Threads(r.options.Threads), len(names)))
	_ = parallel.Each(len(workspaces), len(names), func(worker, p int) error {
		described[p] = describe(&workspaces[worker], names[p], r.parameterDraws(p))
		return ctx.Err()
	})
	return described
}

func (r *runner) updateRate() []float64 {
	if r.units[0].counter == nil {
		return nil
	}
	rates, draws := make([]float64, r.method.Steps), r.Drawn*r.chains()
	for t := range rates {
		updates := draws
		for _, u := range r.units {
			for _, stays := range u.stays[t*u.lanes:][:u.chains] {
				updates -= stays
			}
		}
		rates[t] = float64(updates) / float64(draws)
	}
	return rates
}

func (r *runner) joint() (draws []summary.Draw) {
	spacing, width := r.finalSpacing(r.Drawn), r.finalWidth()
	for _, u := range r.units {
		for lane, record := range u.records {
			for row := range r.Drawn / spacing {
				iteration := (row+1)*spacing - 1
				draws = append(draws, summary.Draw{
					Chain: u.first + lane, Iteration: iteration,
					Parameters: appendParameters(nil, record, iteration), States: record.Final[row*width:][:width:width],
				})
			}
		}
	}
	return draws
}
