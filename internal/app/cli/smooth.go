package cli

import (
	"fmt"
	"slices"

	"github.com/mote/mote/lang"
	"github.com/mote/mote/smooth"
)

type smoothCommand struct {
	modelFlags
	paramsFlags
	dataFlags
	Method smooth.Method `enum:"auto,csmc,joint,ffbs,exact" default:"auto" placeholder:"NAME" group:"Method" help:"One of ${enum}."`
	ruleFlags
	particleFlags
	thresholdFlags
	chainFlags
	runFlags
	outputFlags
}

func (*smoothCommand) Help() string {
	return `With no flags it is exact where the model allows. Elsewhere it chooses the method, tunes it,
and samples until it has converged.

Examples:

	mote smooth nile.mote nile.csv --set sx=38 --set sy=123
	mote smooth model.mote data.csv --rule bs --particles 16 --draws 1000 --out run --paths`
}

func (c *smoothCommand) Run(e *env) error {
	if err := c.setParams(e, &c.modelFlags); err != nil {
		return err
	}
	p, err := loadFixed(c.modelFlags, c.dataFlags)
	if err != nil {
		return err
	}
	if len(p.model.States) == 0 {
		return usagef("%s has no states to smooth; mote fit estimates the parameters of a static model", c.Model)
	}
	if err := p.requireFixed("smooth"); err != nil {
		return err
	}
	e.measureRegimes(p.model)
	return e.produce(p, c.seedFlags, c.outputFlags, c.smooth)
}

func (c *smoothCommand) smooth(o *output) (*result, error) {
	if c.Method == smooth.FFBS {
		return c.ffbs(o)
	}
	if c.ESSThreshold != nil && *c.ESSThreshold != 1 {
		return nil, usagef("--ess-threshold does not apply to conditional SMC, which resamples at every step")
	}
	if err := c.checkConditional(); err != nil {
		return nil, err
	}
	model, err := o.problem.compile(c.Proposal)
	if err != nil {
		return nil, err
	}
	if err := checkRule(c.Rule, model); err != nil {
		return nil, err
	}
	options := smooth.Options{Method: c.Method, Particles: int(c.Particles), Resampling: c.Resampling}
	if c.Rule != 0 {
		options.Rule = c.Rule
	}
	if c.ESSThreshold != nil && c.Method == smooth.Auto {
		options.Method = smooth.CSMC
	}
	options.Sampling, err = c.sampling(c.runFlags, o, model.Reports().Names)
	if err != nil {
		return nil, err
	}
	o.progress.starts(string(smooth.MethodFor(model, options)))
	smoothed, err := smooth.Run(o.env.ctx, model, options)
	if smoothed == nil {
		return nil, err
	}
	if smoothed.Method == smooth.Exact {
		return o.exactSmoothResult(smoothed, options.Sampling), nil
	}
	if smoothed.Method == smooth.Joint {
		return o.jointSmoothResult(smoothed, options.Sampling), nil
	}
	sweep, proposal := smoothed.Sweep, proposalOf(model, smoothed.Steered)
	heading := fmt.Sprintf("Smoothed by conditional SMC: rule %v, %d particles, %v resampling, %v proposal.",
		sweep.Rule, sweep.Particles, sweep.Resampling, proposal)
	r := o.chainResult("csmc", heading, &smoothed.Posterior, options.Sampling)
	describeSweep(&r.summary, sweep, proposal)
	r.note(slices.Concat(densityNotes(model), proposalNotes(c.Proposal, model), o.located(smoothed.Reasons))...)
	return r, nil
}

func (o *output) jointSmoothResult(smoothed *smooth.Result, options smooth.Sampling) *result {
	r := o.chainResult(string(smooth.Joint), "Smoothed by the states' joint density.", &smoothed.Posterior, options)
	r.warn(o.worded(smoothed.Warnings)...)
	r.note(smoothed.Reasons...)
	return r
}

func planSmooth(p *problem, model *lang.Model) (plan, error) {
	if len(p.model.States) == 0 {
		return plan{}, nil
	}
	if planned, ok := planExact("smooth", p, model); ok {
		return planned, nil
	}
	planned, err := smooth.Plan(model, smooth.Options{})
	if err != nil {
		return plan{}, err
	}
	if planned.Method == smooth.Joint {
		return plan{"smooth", string(smooth.Joint), slices.Concat(planned.Reasons, gridNotes(model), p.fixingNotes())}, nil
	}
	return plan{
		"smooth", fmt.Sprintf("conditional SMC with the rule %v and the %v proposal",
			planned.Sweep.Rule, proposalOf(model, planned.Steered)),
		slices.Concat(densityNotes(model), proposalNotes(lang.Auto, model), planned.Reasons, p.fixingNotes()),
	}, nil
}
