package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/mcmc/initial"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/mle"
	"github.com/mote/mote/sampling"
)

type fitCommand struct {
	modelFlags
	dataFlags
	Method   fit.Method `enum:"${fitMethods}" default:"auto" placeholder:"NAME" group:"Method" help:"One of ${enum}."`
	Evidence bool       `group:"Method" help:"Also find the log evidence, for comparing models."`
	Init     []string   `placeholder:"NAME=VALUE" sep:"none" group:"Method" help:"Start every chain with this value of a parameter. Repeatable."`
	ruleFlags
	particleFlags
	thresholdFlags
	chainFlags
	runFlags
	outputFlags
}

func (*fitCommand) Help() string {
	return `With no flags it chooses the method, tunes it, and samples until it has converged.

Examples:

	mote fit nile.mote nile.csv
	mote fit nile.mote nile.csv --set sy=123 --ess 4000 --out run`
}

// fitMethods lists the values of --method.
func fitMethods() string {
	var names []string
	for _, method := range fit.Methods() {
		names = append(names, string(method))
	}
	return strings.Join(names, ",")
}

func (c *fitCommand) Run(e *env) error {
	p, err := load(c.modelFlags, c.dataFlags)
	if err != nil {
		return err
	}
	if len(p.unknowns()) == 0 && len(p.model.States) == 0 {
		return usagef("%s has no unknown parameters and no states, so there is nothing to fit; mote filter gives its log-likelihood",
			c.Model)
	}
	e.measureRegimes(p.model)
	model, err := p.compile(c.Proposal)
	if err != nil {
		return err
	}
	options, method, err := c.options(model)
	if err != nil {
		return err
	}
	if method.MovesPopulations() && c.Shard.Count > max(int(c.Chains), 1) {
		return usagef("%d shards of %s need --chains of %[1]d or more, the number of independent populations in all", c.Shard.Count, method)
	}
	e.progress.starts(string(method))
	return e.produce(p, c.seedFlags, c.outputFlags, func(o *output) (*result, error) { return c.fit(o, model, method, options) })
}

// options returns all but the Sampling, and the method that takes them.
func (c *fitCommand) options(model *lang.Model) (options fit.Options, _ fit.Method, err error) {
	options = fit.Options{Method: c.Method, Evidence: c.Evidence, Particles: int(c.Particles), Resampling: c.Resampling, Trigger: c.trigger()}
	options.Chains, options.Warmup = int(c.Chains), (*int)(c.Warmup) // they bear on the method
	if c.Rule != 0 {
		options.Rule = c.Rule
	}
	options.Init, err = assignments("init", c.Init, finiteNumber)
	if err != nil {
		return options, "", err
	}
	if err := cmp.Or(c.check(1), checkRule(c.Rule, model), usage(initial.CheckInit(model.Prior(initial.Lanes), options.Init))); err != nil {
		return options, "", err
	}
	choice, err := fit.Plan(model, options)
	if cause := model.NoDensity(); err != nil && cause != nil {
		err = fmt.Errorf("%w\n%w", err, cause)
	}
	return options, choice.Method, usage(err)
}

func (c *fitCommand) fit(o *output, model *lang.Model, method fit.Method, options fit.Options) (_ *result, err error) {
	o.populations = method.MovesPopulations()
	options.Sampling, err = c.sampling(c.runFlags, o, slices.Concat(model.Prior(1).Names(), model.Reports().Names))
	if err != nil {
		return nil, err
	}
	options.Expect = func(left time.Duration) {
		if left > time.Minute && options.Resume == nil {
			o.env.note(fmt.Sprintf("this fit should take roughly %v. A lower --ess shortens it, and with --out it can be resumed", left.Round(time.Minute)))
		}
	}
	if options.Resume == nil || len(options.Resume.Groups) == 0 || o.populations {
		options.Chains = int(c.Chains) // the default is the method's
	}
	fitted, err := o.env.fit(model, options)
	if errors.Is(err, sampling.ErrShardDone) {
		return &result{summary: runfolder.Summary{Method: string(method)}}, nil
	}
	if fitted == nil {
		return nil, err
	}
	heading := "Fitted by " + describeChoice(fitted.Choice, model) + "."
	if fitted.Method == fit.Exact {
		heading = "Fitted by MCMC on the exact likelihood."
	}
	if fitted.Method == fit.Updated {
		heading = "Updated from an earlier fit."
	}
	r := o.chainResult(string(fitted.Method), heading, &fitted.Posterior, options.Sampling)
	o.addPointwise(r, model, &fitted.Posterior, options.Threads)
	r.summary.ByGroup = runfolder.Named[mle.Likelihood]{Names: fitted.Groups, Values: fitted.ByGroup}
	if fitted.Evidence != nil {
		o.addEvidence(r, fitted, heading)
	}
	if o.env.ctx.Err() == nil && fitted.Advice != nil {
		r.summary.Warnings = slices.Concat([]string{o.verdict(fitted.Verdict)}, o.worded(fitted.Advice))
	}
	r.warn(o.worded(fitted.Warnings)...)
	r.note(slices.Concat(densityNotes(model), o.located(fitted.Reasons))...)
	if s := &r.summary; fitted.Rule != nil {
		describeSweep(s, csmc.Options{
			Particles: fitted.Particles, Rule: fitted.Rule, Resampling: fitted.Resampling, Parent: fitted.Parent, Origin: fitted.Origin,
		}, proposalOf(model, fitted.Steered))
	} else if fitted.Resampling != 0 {
		s.Particles, s.Resampling, s.Proposal = fitted.Particles, fitted.Resampling.String(), proposalOf(model, fitted.Steered).String()
	}
	if fitted.Resampling != 0 {
		r.note(proposalNotes(c.Proposal, model)...)
	}
	return r, nil
}

// describeChoice names a method, with the settings that apply to it.
func describeChoice(choice fit.Choice, model *lang.Model) string {
	var settings []string
	if choice.Rule != nil {
		settings = append(settings, fmt.Sprint("rule ", choice.Rule))
	}
	if choice.Particles != 0 {
		settings = append(settings, phrase.Count(choice.Particles, "particle"))
	}
	if choice.Resampling != 0 {
		settings = append(settings, fmt.Sprintf("%v resampling, %v proposal", choice.Resampling, proposalOf(model, choice.Steered)))
	}
	if settings == nil {
		return string(choice.Method)
	}
	return fmt.Sprintf("%s (%s)", choice.Method, strings.Join(settings, ", "))
}

func planFit(p *problem, model *lang.Model) (plan, error) {
	if len(p.unknowns()) == 0 {
		return plan{}, nil
	}
	choice, err := fit.Plan(model, fit.Options{})
	if err != nil {
		return plan{"fit", "none", []string{sentence(err.Error())}}, nil
	}
	return plan{"fit", describeChoice(choice, model), slices.Concat(densityNotes(model), choice.Reasons)}, nil
}
