package cli

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/mle"
	"github.com/mote/mote/summary"
)

type filterCommand struct {
	modelFlags
	paramsFlags
	dataFlags
	Method filtering.Method `enum:"auto,particle,exact" default:"auto" placeholder:"NAME" group:"Method" help:"One of ${enum}."`
	particleFlags
	thresholdFlags
	essFlags
	Replicates count `placeholder:"R" group:"Length" help:"Run this many filters, for the log-likelihood's standard error."`
	PIT        bool  `name:"pit" group:"Output" help:"Check each observation against its one-step prediction, as --out does."`
	runFlags
	outputFlags
}

func (*filterCommand) Help() string {
	return `With no flags it is exact where the model allows. Elsewhere it uses 10000 particles,
or more if their effective number falls below 1000 at some time or the likelihood is imprecise.
With - as the data, it answers each row of standard input as it arrives.

Examples:

	mote filter nile.mote nile.csv --set sx=38 --set sy=123
	mote filter model.mote data.csv --particles 1000 --replicates 100 --out run
	tail -n +1 -f live.csv | mote filter model.mote - --pit`
}

func (c *filterCommand) Run(e *env) error {
	if err := c.setParams(e, &c.modelFlags); err != nil {
		return err
	}
	if err := c.check(1); err != nil {
		return err
	}
	if c.Replicates > filtering.MaxReplicates {
		return usagef("--replicates is %d; the most is %d", c.Replicates, filtering.MaxReplicates)
	}
	if c.Data == streamName {
		e.progress.hide() // each row is answered as it arrives
		return c.stream(e)
	}
	p, err := loadFixed(c.modelFlags, c.dataFlags)
	if err != nil {
		return err
	}
	if err := p.requireFixed("filter"); err != nil {
		return err
	}
	e.measureRegimes(p.model)
	return e.produce(p, c.seedFlags, c.outputFlags, c.filter)
}

func (c *filterCommand) filter(o *output) (*result, error) {
	model, err := o.problem.compile(c.Proposal)
	if err != nil {
		return nil, err
	}
	options, err := c.options(o, model)
	if err != nil {
		return nil, err
	}
	method := filtering.Particle
	if filtering.IsExact(model, options) {
		method = filtering.Exact
	}
	o.progress.starts(string(method) + " filter")
	filtered, err := filtering.Run(o.env.ctx, model, options)
	if err != nil {
		return nil, err
	}
	if filtered.Method == filtering.Exact {
		return o.withPredictions(o.exactFilterResult(filtered), filtered.Predictions), nil
	}
	r := o.filterResult(filtered)
	s := &r.summary
	s.Proposal, s.ESSThreshold = model.Proposal().String(), new(options.Trigger.Fraction())
	if filtered.Mixed {
		s.Proposal = "mixture Kalman"
	}
	r.heading = fmt.Sprintf("Filtered with %s: %s resampling at an ESS below %g of them, %s proposal",
		phrase.Count(s.Particles, "particle"), s.Resampling, *s.ESSThreshold, s.Proposal)
	if r.note(filtered.Reasons...); !filtered.Mixed {
		r.note(proposalNotes(c.Proposal, model)...)
	}
	return o.withPredictions(r, filtered.Predictions), nil
}

// withPredictions adds the one-step predictive checks, if there are any.
func (o *output) withPredictions(r *result, columns []filtering.Predictions) *result {
	if len(columns) == 0 {
		return r
	}
	r.predictions = columns
	judged, showRest := &r.summary.Calibration, r.show
	for _, column := range columns {
		judged.Add(column.Name, column.Calibration())
	}
	r.show = func(w io.Writer) {
		showRest(w)
		for k, name := range judged.Names[:min(len(columns), ofSeries.most)] {
			fmt.Fprintf(w, "One-step predictions of %s: %v.\n", name, judged.Values[k])
		}
	}
	r.files = append(r.files, file{runfolder.PredictionsFile, func(w io.Writer) error {
		return runfolder.WritePredictions(w, o.problem.times, columns)
	}})
	return r
}

// methodOptions returns the options that a stream has too.
func (c *filterCommand) methodOptions(seed uint64) filtering.Options {
	return filtering.Options{
		Seed: seed, Method: c.Method, Particles: int(c.Particles), ESS: float64(c.ESS), Resampling: c.Resampling, Trigger: c.trigger(),
		Replicates: int(c.Replicates), Threads: int(c.Threads), Predict: c.PIT || c.Out != "",
	}
}

func (c *filterCommand) options(o *output, model *lang.Model) (options filtering.Options, err error) {
	options = c.methodOptions(o.seed)
	options.Progress = o.progress.tell
	options.Schedule, err = o.filterSchedule(c.Replicates)
	if err != nil {
		return options, err
	}
	if o.folder != nil {
		options.Lineages, options.Final, options.Quantiles = true, true, func(int) bool { return true }
	} else if !o.JSON {
		shown := shownTimes(o.problem.data.Steps, len(o.problem.model.States)+len(o.problem.model.Intermediates))
		options.Quantiles = func(t int) bool { return slices.Contains(shown, t) }
	}
	options.Paths, err = o.pathSink(nil)
	if err == nil && o.Paths && !filtering.IsExact(model, options) {
		options.Ancestors, err = o.ancestorSink()
	}
	return options, err
}

// ancestorSink streams a row for each particle of each time that resampled.
func (o *output) ancestorSink() (func(t int, parents []int) error, error) {
	out, err := o.folder.Open(runfolder.AncestorsFile)
	if err != nil {
		return nil, err
	}
	w := table.NewWriter(out)
	w.Header("t", "particle", "ancestor")
	o.streamed = append(o.streamed, w.Flush)
	return func(t int, parents []int) (err error) {
		for particle, parent := range parents {
			w.Int(t + 1)
			w.Int(particle + 1)
			w.Int(parent + 1)
			err = w.EndRow()
		}
		return err
	}, nil
}

func (o *output) filterResult(filtered *filtering.Result) *result {
	r := &result{
		summary: runfolder.Summary{
			Method: "filter", Particles: filtered.Particles, Resampling: filtered.Resampling.String(),
			Converged: !filtered.Collapsed, Warnings: o.worded(filtered.Warnings),
			LogLikelihood: new(summary.Number(filtered.LogLikelihood)),
			States:        runfolder.Named[summary.Series]{Names: filtered.StateNames, Values: filtered.States},
		},
		show:  func(w io.Writer) { showLikelihood(w, filtered) },
		files: o.drawFiles(drawTable{states: filtered.StateNames, times: filtered.FinalTimes, draws: slices.Values(filtered.Final)}, nil),
	}
	for _, group := range o.problem.data.Groups {
		share := mle.Likelihood{SE: summary.Number(math.NaN())}
		for _, step := range filtered.Steps[group.From:group.To] {
			share.Log += summary.Number(step.LogIncrement)
		}
		r.summary.ByGroup.Add(group.Name, share)
	}
	ess := make(summary.Numbers, len(filtered.Steps))
	for t, step := range filtered.Steps {
		ess[t] = step.ESS
	}
	for k := range filtered.States {
		filtered.States[k].ESS = ess
	}
	r.files = append(r.files, file{runfolder.StepsFile, func(w io.Writer) error {
		return runfolder.WriteSteps(w, o.problem.times, filtered.Steps, filtered.DistinctAncestors)
	}})
	r.summary.LogLikelihoodSE = new(summary.Number(filtered.Error))
	if s := &r.summary; len(filtered.Replicates) > 1 {
		s.Replicates = len(filtered.Replicates)
		s.LogLikelihoodSE, s.LogLikelihoodSD = new(summary.Number(filtered.SE)), new(summary.Number(filtered.SD))
		r.note("The log-likelihood is the log of the replicates' mean likelihood. The states are the first replicate's.")
		r.files = append(r.files, file{runfolder.ReplicatesFile, func(w io.Writer) error {
			return runfolder.WriteReplicates(w, filtered.Replicates)
		}})
	}
	return r
}

func showLikelihood(w io.Writer, l *filtering.Result) {
	if len(l.Replicates) == 1 {
		fmt.Fprintf(w, "Log-likelihood: %.3f, with an error of about %.2g.\n", l.LogLikelihood, l.Error)
		return
	}
	fmt.Fprintf(w, "Log-likelihood: %.3f, standard error %.2g, from %d replicates with an sd of %.2g.\n",
		l.LogLikelihood, l.SE, len(l.Replicates), l.SD)
}

func planFilter(p *problem, model *lang.Model) (plan, error) {
	if planned, ok := planExact("filter", p, model); ok {
		return planned, nil
	}
	if reasons := filtering.Plan(model, filtering.Options{}); reasons != nil {
		return plan{"filter", "a mixture Kalman filter", slices.Concat(reasons, p.fixingNotes())}, nil
	}
	return plan{"filter", fmt.Sprintf("a particle filter with the %v proposal", model.Proposal()), slices.Concat(gridNotes(model), p.fixingNotes())}, nil
}
