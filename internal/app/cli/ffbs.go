package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/smooth"
)

func (c *smoothCommand) ffbs(o *output) (*result, error) {
	if err := cmp.Or(c.check(2), o.env.refuse("to ffbs, which runs no Markov chain", "rule", "warmup", "max-draws", "shard")); err != nil {
		return nil, err
	}
	if c.Chains == 1 {
		return nil, usagef("--chains is 1; ffbs needs at least two replicates, as it judges its error from their disagreement")
	}
	model, err := o.problem.compile(c.Proposal)
	if err != nil {
		return nil, err
	}
	options := smooth.Options{Method: smooth.FFBS, Particles: int(c.Particles), Resampling: c.Resampling, Trigger: c.trigger()}
	options.Sampling, err = c.sampling(c.runFlags, o, model.Reports().Names)
	if err != nil {
		return nil, err
	}
	o.progress.starts(string(smooth.FFBS))
	smoothed, err := smooth.Run(o.env.ctx, model, options)
	if err != nil {
		return nil, err
	}
	r := o.chainResult(string(smooth.FFBS), "", &smoothed.Posterior, options.Sampling)
	s := &r.summary
	s.Warmup, s.Warnings, s.ESSThreshold = nil, o.worded(smoothed.Warnings), new(options.Trigger.Fraction())
	s.Particles, s.Resampling = smoothed.Sweep.Particles, smoothed.Sweep.Resampling.String()
	s.Proposal = proposalOf(model, smoothed.Steered).String()
	r.heading = fmt.Sprintf("Smoothed by forward filtering and backward sampling: %d particles, %s resampling, %s proposal.\n"+
		"%d replicates of %s",
		s.Particles, s.Resampling, s.Proposal, s.Chains, phrase.Count(s.Draws, "path"))
	if !smoothed.Verdict.Converged {
		r.warn(o.verdict(smoothed.Verdict) + " Use more --particles, or --method csmc, which needs far fewer.")
	}
	r.note(slices.Concat(densityNotes(model), proposalNotes(c.Proposal, model), smoothed.Reasons)...)
	return r, nil
}
