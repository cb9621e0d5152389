package cli

import (
	"fmt"
	"io"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/smooth"
	"github.com/mote/mote/summary"
)

func showExactLikelihood(logLikelihood float64) func(io.Writer) {
	return func(w io.Writer) { fmt.Fprintf(w, "Log-likelihood: %.3f (exact).\n", logLikelihood) }
}

func (o *output) exactSmoothResult(smoothed *smooth.Result, options smooth.Sampling) *result {
	r := o.chainResult(string(smooth.Exact), "", &smoothed.Posterior, options)
	r.heading, r.show = "Smoothed exactly", showExactLikelihood(smoothed.LogLikelihood)
	if smoothed.Draws > 0 {
		r.heading += fmt.Sprintf(", with %s of %s", phrase.Count(smoothed.Chains, "chain"),
			phrase.Count(smoothed.Draws, "independent path"))
	}
	r.summary.Warmup, r.summary.Verdict, r.summary.LogLikelihood = nil, nil, new(summary.Number(smoothed.LogLikelihood))
	r.note(smoothed.Reasons...)
	return r
}

func (o *output) exactFilterResult(filtered *filtering.Result) *result {
	r := o.filterResult(filtered)
	r.heading, r.show = "Filtered exactly", showExactLikelihood(filtered.LogLikelihood)
	r.summary = runfolder.Summary{
		Method: string(filtering.Exact), Converged: true, LogLikelihood: r.summary.LogLikelihood, States: r.summary.States,
		ByGroup: r.summary.ByGroup,
	}
	for k := range filtered.States {
		filtered.States[k].ESS = nil
	}
	r.note(filtered.Reasons...)
	return r
}

// planExact is a command's plan, if the model has an exact filter.
func planExact(command string, p *problem, model *lang.Model) (plan, bool) {
	solver, err := exact.Of(model)
	if err != nil {
		return plan{}, false
	}
	return plan{command, "exact", append([]string{collapsed.Reason(solver)}, p.fixingNotes()...)}, true
}
