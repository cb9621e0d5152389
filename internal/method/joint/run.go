package joint

import (
	"context"
	"fmt"

	"github.com/mote/mote/internal/mcmc/chains"
	"github.com/mote/mote/internal/mcmc/move"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

// A Result is a posterior, whose verdict counts divergences too.
type Result struct {
	summary.Posterior
	// Reasons say how the chains moved.
	Reasons          []string
	Warnings, Advice []summary.Warning
	// Invalid counts the proposals at which the model was not valid.
	Invalid int
}

// Run samples as chains.Run does.
func (d *Design) Run(ctx context.Context, options sampling.Options) (*Result, error) {
	drawn, err := chains.Run(ctx, d.Method(), options)
	if drawn == nil {
		return nil, err
	}
	tally := move.TallyOf(drawn)
	result := &Result{Posterior: drawn.Posterior, Reasons: []string{d.describe(tally)}, Invalid: tally.Invalid}
	result.Warnings = append(tally.Warnings(), d.Survey.Warnings()...)
	if problem := move.Diverged(tally.Divergent, tally.Proposed); problem != nil {
		result.fault(*problem, summary.DivergentTrajectories)
	}
	if d.pathModes.unweighed != nil {
		result.fault(*d.pathModes.unweighed, summary.ManyOutliers)
	}
	if d.pathModes.count > 0 {
		result.Reasons = append(result.Reasons, fmt.Sprintf("A search found %s from the heaviest mode of the path that may matter, "+
			"such as a jump in place of an outlier. The chains hopped along them.", phrase.Count(d.pathModes.count, "detour")))
	}
	if d.folded {
		result.Verdict.Fail(summary.Problem{Figure: summary.PathModes, Value: 1})
	}
	return result, err
}

func (r *Result) fault(problem summary.Problem, advice summary.Kind) {
	r.Verdict.Fail(problem)
	r.Advice = append(r.Advice, summary.Warning{Kind: advice})
}

func (d *Design) describe(tally move.Tally) string {
	if d.Switches && d.Parameters == 0 {
		return "Each draw is one sweep."
	}
	moved, how := "The parameters and the whitened states", "by Metropolis-Hastings"
	if d.Innovations == 0 {
		moved = "The parameters"
	} else if d.Parameters == 0 {
		moved = "The whitened states"
	}
	if d.Steps > 0 {
		how = fmt.Sprintf("by Hamiltonian Monte Carlo with about %s", phrase.Count(int(d.Steps+0.5), "leapfrog step"))
	}
	return fmt.Sprintf("%s moved together %s, and %.0f%% of proposals were accepted.", moved, how, 100*tally.Acceptance())
}
