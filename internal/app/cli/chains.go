package cli

import (
	"fmt"
	"io"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/sampling"
	"github.com/mote/mote/summary"
)

// chainResult describes the run of any MCMC method. The caller begins the
// heading, and adds what is particular to the method.
func (o *output) chainResult(method, heading string, posterior *summary.Posterior, options sampling.Options) *result {
	interrupted, verdict := o.env.ctx.Err() != nil, posterior.Verdict
	r := &result{
		summary: runfolder.Summary{
			Method: method, Chains: posterior.Chains, Draws: posterior.Draws, Warmup: &posterior.Warmup,
			Converged: verdict.Converged && !interrupted, Verdict: &verdict, UpdateRate: posterior.UpdateRate,
			Parameters: runfolder.Named[summary.Quantity]{Names: posterior.ParameterNames, Values: posterior.Parameters},
			States:     runfolder.Named[summary.Series]{Names: posterior.StateNames, Values: posterior.States},
		},
		heading: fmt.Sprintf("%s\n%s of %s after %d of warm-up",
			heading, phrase.Count(posterior.Chains, "chain"), phrase.Count(posterior.Draws, "draw"), posterior.Warmup),
		show:  func(w io.Writer) { fmt.Fprintln(w, o.verdict(verdict)) },
		files: o.drawFiles(o.finalDraws(posterior), parameterDraws(posterior)), posterior: posterior,
	}
	switch {
	case interrupted:
		r.warn("The run was interrupted; these are the draws so far.")
	case verdict.Converged:
	case options.Draws > 0:
		r.warn(o.verdict(verdict) + " Raise --draws, or leave it out to run until converged.")
	default:
		r.warn(o.verdict(verdict) + fmt.Sprintf(" The run stopped at %d draws in all: raise --max-draws, or try more --particles.",
			posterior.Chains*posterior.Draws))
	}
	return r
}

// proposalOf returns the proposal that a sampler used.
func proposalOf(model *lang.Model, steered bool) lang.Proposal {
	if steered {
		return lang.Steered
	}
	return model.Proposal()
}

// describeSweep records the choices of conditional SMC.
func describeSweep(s *runfolder.Summary, sweep csmc.Options, proposal lang.Proposal) {
	s.Particles, s.Rule, s.Resampling, s.Proposal = sweep.Particles, fmt.Sprint(sweep.Rule), sweep.Resampling.String(), proposal.String()
	s.Parent = map[csmc.Kernel]string{csmc.Keep: "keep", csmc.Sample: "sample", csmc.Force: "forced"}[sweep.Parent]
	s.Origin = map[csmc.Origin]string{csmc.FromReference: "reference", csmc.FromAncestor: "ancestor"}[sweep.Origin]
}

// checkRule refuses a rule that the model cannot run, and shows the line to blame.
func checkRule(rule csmc.Builtin, model *lang.Model) error {
	if cause := model.NoDensity(); cause != nil && rule != 0 && rule.NeedsDensity() {
		return usagef("--rule %v needs a transition density.\n%w\nUse --rule fm-at or at, or leave the rule out.", rule, cause)
	}
	return nil
}

// densityNotes say why the model has no transition density.
func densityNotes(model *lang.Model) []string {
	if cause := model.NoDensity(); cause != nil {
		return []string{fmt.Sprintf("%s:%d:%d: %s.", cause.Name, cause.Line, cause.Column, cause.Message)}
	}
	return nil
}

// proposalNotes say why a proposal was chosen.
func proposalNotes(asked lang.Proposal, model *lang.Model) []string {
	if asked == lang.Auto && model.Proposal() == lang.Optimal {
		return []string{"The proposal is the locally optimal one, as a normal state is observed linearly with normal noise."}
	}
	return nil
}
