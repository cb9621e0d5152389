package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/mote/mote/csmc"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/rules"
	"github.com/mote/mote/smc"
)

type rulesCommand struct {
	modelFlags
	covariateFlags
	Rule       []csmc.Builtin `placeholder:"RULE" group:"Method" help:"Any of at, fm-at, bs, fm-bs, m-bs and cm-bs. By default the last four, or what the model allows."`
	Particles  []count        `placeholder:"N" group:"Method" help:"The numbers of particles (2,4,8,16,32,64; with --exact 2,4,8,16)."`
	Resampling smc.Resampling `placeholder:"SCHEME" group:"Method" help:"multinomial (the default), stratified or systematic."`
	Proposal   lang.Proposal  `placeholder:"KIND" group:"Method" help:"auto, bootstrap or optimal."`
	Exact      bool           `group:"Method" help:"Average over all backward passes exactly, instead of drawing one. For cm-bs the cost grows as N^4."`
	Steps      count          `placeholder:"T" group:"Length" help:"The number of time steps. By default the rows of --covariates."`
	Replicates count          `placeholder:"R" group:"Length" help:"The number of data sets (10000; with --exact 400)."`
	runFlags
	lastingFlags
}

func (*rulesCommand) Help() string {
	return `Each replicate simulates a data set, runs one forward pass of conditional SMC from the true states,
and applies every rule to the same particles. The figures are how often the path moves (the update rate)
and how far (ESJD, the expected squared jump). Parameters that are not set are drawn from their priors.

Examples:

	mote rules nile.mote --steps 100 --set sx=38 --set sy=123
	mote rules model.mote --steps 200 --particles 2,4,8 --rule bs,cm-bs --exact --out run`
}

func (c *rulesCommand) Run(e *env) error {
	p, err := c.loadModel(scoringFlags{})
	if err != nil {
		return err
	}
	if p.model.Group != "" {
		return usagef("mote rules compares rules on one series, and %s is a panel: leave out its group line", c.Model)
	}
	if err := p.loadCovariates(c.covariateFlags, int(c.Steps), 0); err != nil {
		return err
	}
	model, err := p.compile(c.Proposal)
	if err != nil {
		return err
	}
	var compared *rules.Result
	err = e.produce(p, c.seedFlags, outputFlags{lastingFlags: c.lastingFlags}, func(o *output) (*result, error) {
		experiment, err := c.experiment(o, model)
		if err != nil {
			return nil, err
		}
		o.progress.starts("rules")
		sums, err := o.ruleSums(experiment, c.Replicates)
		if err != nil || o.Shard.Count > 0 {
			return &result{summary: runfolder.Summary{Method: "rules"}}, err
		}
		compared, err = sums.Result()
		if err != nil {
			return nil, err
		}
		r := o.rulesResult(compared, model)
		r.note(slices.Concat(densityNotes(model), experiment.Reasons, proposalNotes(c.Proposal, model), priorNotes(p))...)
		return r, nil
	})
	// Timings stay off standard output, which depends only on the seed and the options.
	if err == nil && compared != nil && !c.Exact {
		showRuleTimings(e.stderr, compared)
	}
	return err
}

func (c *rulesCommand) experiment(o *output, model *lang.Model) (*rules.Experiment, error) {
	options := rules.Options{
		Replicates: int(c.Replicates), Resampling: c.Resampling, Exact: c.Exact, ByTime: o.folder != nil,
		Seed: o.seed, Threads: int(c.Threads), Progress: o.tellBatches,
	}
	for _, particles := range c.Particles {
		options.Particles = append(options.Particles, int(particles))
	}
	for _, rule := range c.Rule {
		if err := checkRule(rule, model); err != nil {
			return nil, err
		}
		options.Rules = append(options.Rules, rule)
	}
	if slices.Equal(c.Rule, []csmc.Builtin{0}) { // --rule auto
		options.Rules = nil
	}
	if cause := model.NoDensity(); cause != nil && c.Exact {
		return nil, usagef("--exact needs a transition density.\n%w", cause)
	}
	experiment, err := rules.New(model, options)
	return experiment, usage(err)
}

func priorNotes(p *problem) []string {
	if unknowns := p.unknowns(); len(unknowns) > 0 {
		return []string{fmt.Sprintf("Each replicate draws %s from the prior. Use --set for the values that suit your data.",
			phrase.List(unknowns))}
	}
	return nil
}

func (o *output) rulesResult(compared *rules.Result, model *lang.Model) *result {
	parent, parentText, passes := "keep", "kept", "one backward pass drawn for each rule"
	if compared.AncestorSampling {
		parent, parentText = "sample", "sampled"
	}
	if compared.Exact {
		passes = "backward passes averaged exactly"
	}
	r := &result{
		summary: runfolder.Summary{
			Method: "rules", Replicates: compared.Replicates, Parent: parent, Resampling: compared.Resampling.String(),
			Proposal: model.Proposal().String(), Converged: true, Warnings: o.worded(compared.Warnings),
			Exact: compared.Exact, Baseline: compared.Rules[compared.Baseline], Rules: compared.Rows,
		},
		heading: fmt.Sprintf("Compared rules of conditional SMC: %v resampling, %v proposal, the reference's parent %s.\n%s of %s, %s",
			compared.Resampling, model.Proposal(), parentText, phrase.Count(compared.Replicates, "replicate"),
			phrase.Count(compared.Steps, "step"), passes),
		show: func(w io.Writer) { showRules(w, compared) },
		files: []file{
			{runfolder.RulesFile, func(w io.Writer) error { return runfolder.WriteRules(w, compared) }},
			{runfolder.RulesByTimeFile, func(w io.Writer) error { return runfolder.WriteRulesByTime(w, o.problem.times, compared) }},
			{runfolder.RulesPlotFile, func(w io.Writer) error { return runfolder.WriteRulesPlot(w, compared) }},
		},
	}
	if !compared.Exact {
		r.files = append(r.files, file{runfolder.TimingFile, func(w io.Writer) error { return runfolder.WriteRuleTimings(w, compared) }})
	}
	return r
}
