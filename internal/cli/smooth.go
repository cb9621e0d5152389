package cli

import (
	"fmt"
	"slices"

	"github.com/mote/mote/smooth"
)

type smoothCommand struct {
	modelFlags
	dataFlags
	Method string `enum:"auto,csmc" default:"auto" placeholder:"NAME" group:"Method" help:"One of ${enum}."`
	ruleFlags
	particleFlags
	thresholdFlags
	chainFlags
	runFlags
	outputFlags
}

func (*smoothCommand) Help() string {
	return `With no flags it chooses the rule, the particles and the warm-up, and samples until it has converged.

Examples:

	mote smooth nile.mote nile.csv --set sx=38 --set sy=123
	mote smooth model.mote data.csv --rule bs --particles 16 --draws 1000 --out run --paths`
}

func (c *smoothCommand) Run(e *env) error {
	p, err := load(c.modelFlags, c.dataFlags)
	if err != nil {
		return err
	}
	if len(p.model.States) == 0 {
		return usagef("%s has no states to smooth; mote fit estimates the parameters of a static model", c.Model)
	}
	if err := p.requireFixed("smooth"); err != nil {
		return err
	}
	return e.produce(p, c.seedFlags, c.outputFlags, c.conditionalSMC)
}

func (c *smoothCommand) conditionalSMC(o *output) (*result, error) {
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
	options := smooth.Options{Particles: int(c.Particles), Rule: c.Rule, Resampling: c.Resampling}
	if options.Sampling, err = c.sampling(c.runFlags, o); err != nil {
		return nil, err
	}
	if options.Paths, err = o.pathSink(nil); err != nil {
		return nil, err
	}
	smoothed, err := smooth.Run(o.env.ctx, model, options)
	if smoothed == nil {
		return nil, err
	}
	sweep := smoothed.Sweep
	heading := fmt.Sprintf("Smoothed by conditional SMC: rule %v, %d particles, %v resampling, %v proposal.", sweep.Rule, sweep.Particles, sweep.Resampling, model.Proposal())
	r := o.chainResult("csmc", heading, &smoothed.Posterior, options.Sampling)
	describeSweep(&r.summary, sweep, model)
	r.note(slices.Concat(densityNotes(model), proposalNotes(c.Proposal, model), smoothed.Reasons)...)
	return r, nil
}
