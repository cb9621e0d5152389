package chains

import (
	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/summary"
)

// A Result describes the draws of a run, or of its shard.
type Result struct {
	// Draws and Warmup count the iterations of each chain. FirstChain is 0 but in a shard.
	Chains, FirstChain, Draws, Warmup int
	Verdict                           summary.Verdict

	ParameterNames []string
	Parameters     []summary.Quantity
	// ParameterDraws holds every draw, by parameter and then by chain.
	ParameterDraws [][][]float64

	StateNames []string
	States     []summary.Series
	// UpdateRate is the share of the draws that renewed the path at each time.
	// It is nil for a method that does not count them.
	UpdateRate []float64

	// Joint holds some thousands of evenly spaced draws of the parameters with
	// the states at FinalTimes.
	Joint      []summary.Draw
	FinalTimes []int

	samplers []Sampler
}

// Samplers returns a result's samplers in the order of their chains, for the
// figures that a method keeps itself.
func Samplers(result *Result) []Sampler { return result.samplers }

// Judge applies the convergence rule to a result's Parameters and States.
func Judge(result *Result, ess float64) summary.Verdict {
	var parameters, states []summary.Mixing
	for k, quantity := range result.Parameters {
		parameters = append(parameters, quantity.Mixing(result.ParameterNames[k]))
	}
	for k, series := range result.States {
		states = append(states, series.Mixing(result.StateNames[k]))
	}
	return summary.Judge(ess, parameters, states)
}

func (r *runner) result() *Result {
	result := &Result{
		Chains: r.chains(), FirstChain: r.units[0].first, Draws: r.Drawn, Warmup: r.warmup,
		ParameterNames: r.method.Parameters, StateNames: r.method.States,
		UpdateRate: r.updateRate(), Joint: r.joint(), FinalTimes: r.options.FinalTimes,
	}
	result.Parameters = eachParameter(r, func(w *diagnose.Workspace, _ string, draws [][]float64) summary.Quantity {
		return w.Summarize(draws)
	})
	for p := range r.method.Parameters {
		result.ParameterDraws = append(result.ParameterDraws, r.parameterDraws(p))
	}
	if len(r.method.States) > 0 {
		result.States = diagnose.Combine(r.trackers(), r.chains(), len(r.method.States))
	}
	result.Verdict = Judge(result, r.options.ESS)
	for _, u := range r.units {
		result.samplers = append(result.samplers, u.sampler)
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

// eachParameter describes the parameters' draws, on all threads.
func eachParameter[T any](r *runner, describe func(w *diagnose.Workspace, name string, draws [][]float64) T) []T {
	names := r.method.Parameters
	described := make([]T, len(names))
	workspaces := make([]diagnose.Workspace, min(parallel.Threads(r.options.Threads), len(names)))
	_ = parallel.Each(len(workspaces), len(names), func(worker, p int) error {
		described[p] = describe(&workspaces[worker], names[p], r.parameterDraws(p))
		return nil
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
					Parameters: record.appendParameters(nil, iteration), States: record.Final[row*width:][:width:width],
				})
			}
		}
	}
	return draws
}
