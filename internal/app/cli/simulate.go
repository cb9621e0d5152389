package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/simulate"
	"github.com/mote/mote/summary"
)

type simulateCommand struct {
	modelFlags
	paramsFlags
	covariateFlags
	Groups     count `placeholder:"G" group:"Model and data" help:"Without --covariates, the number of a panel's groups."`
	Steps      count `placeholder:"T" group:"Length" help:"The number of rows, in each group of a panel. By default the rows of --covariates."`
	Replicates count `placeholder:"R" group:"Length" help:"Write this many data sets, with columns for the replicate and its parameters."`
	shardFlags
	serialFlags
}

func (*simulateCommand) Help() string {
	return `Parameters that are not set are drawn from their priors, so --replicates gives a prior predictive check.
With --params and the folder of a fit they come from its draws. The rows are by default those of the fit or the estimate.

Examples:

	mote simulate nile.mote --steps 100 --set sx=38 --set sy=123 > simulated.csv
	mote simulate nile.mote --steps 100 --replicates 50 > prior.csv`
}

func (c *simulateCommand) Run(e *env) error {
	run, err := c.readParams(e)
	if err != nil {
		return err
	}
	p, err := c.loadModel(scoringFlags{})
	if err != nil {
		return err
	}
	if err := c.layOutRows(e, p, run); err != nil {
		return err
	}
	var fitted *finishedRun
	if run != nil && run.manifest.Command == "fit" {
		fitted = run
	}
	// An estimate leaves out the parameters that only priors read. Their draws would seem to have made the data.
	idle := c.Params != "" && fitted == nil && !p.readsUnknowns()
	model, err := p.compile(lang.Bootstrap)
	if err != nil {
		return err
	}
	seed := c.seed()
	from, to, err := c.Shard.replicates(c.seedFlags, c.Replicates)
	if err != nil {
		return err
	}
	simulator, source, err := newSimulator(model, fitted, seed)
	if err != nil {
		return err
	}
	e.note(p.notes()...)
	if c.Seed == nil {
		e.note(fmt.Sprintf("the seed is %d", seed))
	}
	e.progress.starts("simulate")
	tell := summary.Progress(e.progress.tell)
	if e.stdout.shares != nil { // the line would land among the rows
		e.progress.hide()
		tell = nil
	}
	w := table.NewWriter(e.stdout)
	for replicate := from; replicate < to; replicate++ {
		tell.Tell("data sets", replicate-from, to-from)
		drawn, err := simulator.Draw(replicate)
		if err := cmp.Or(e.ctx.Err(), err); err != nil {
			return cmp.Or(w.Flush(), locate(err, p.times))
		}
		drawn.Parameters = slices.DeleteFunc(drawn.Parameters, func(p simulate.Parameter) bool { return idle && !p.ByGroup })
		if err := (simulation{p, drawn}).write(w, replicate, c.Replicates != 0); err != nil {
			return err
		}
		for _, parameter := range drawn.Parameters {
			if c.Replicates == 0 && !parameter.ByGroup {
				e.note(fmt.Sprintf("%s = %v was drawn from its %s", parameter.Name, parameter.Values[0], source))
			}
		}
	}
	if err := w.Flush(); err != nil || fitted == nil || fitted.outcome.Converged {
		return err
	}
	e.warn(fitted.unconverged("predictive data")...)
	return errNotConverged
}

// readParams returns the run of --params, if it is one. The draws of a fit stand in for the priors, and other values are set.
func (c *simulateCommand) readParams(e *env) (*finishedRun, error) {
	commands := []string{"fit", "mle", "profile"}
	manifest, err := runfolder.ReadManifest(c.Params)
	if c.Params == "" || err != nil || !slices.Contains(commands, manifest.Command) {
		return nil, c.setParams(e, &c.modelFlags)
	}
	run, err := openRun(c.Params, "a simulation", commands...)
	if err != nil {
		return nil, err
	}
	if manifest.Command != "fit" {
		return run, c.setParams(e, &c.modelFlags)
	}
	c.Set = append(notOverridden(manifest.Values("set"), c.Set), c.Set...)
	return run, nil
}

// layOutRows takes the rows, times, groups and covariates of a run, unless the flags give any.
func (c *simulateCommand) layOutRows(e *env, p *problem, run *finishedRun) error {
	if run == nil || e.refuse("", readingFlags("steps", "groups", "spacing", "covariates")...) != nil {
		return p.loadCovariates(c.covariateFlags, int(c.Steps), int(c.Groups))
	}
	p.copies, p.simulated = &run.copies, true
	return p.loadData(run.read.Data, run.read.dataOptions)
}

// newSimulator also names what the parameters are drawn from.
func newSimulator(model *lang.Model, fitted *finishedRun, seed uint64) (_ *simulate.Simulator, source string, err error) {
	if fitted == nil {
		return simulate.New(model, seed), "prior", nil
	}
	var names []string
	for _, unknown := range model.Unknowns() {
		names = append(names, unknown.Shown())
	}
	posterior, err := fitted.parameters(names)
	if err != nil {
		return nil, "", err
	}
	simulator, err := simulate.NewPredictive(model, posterior, seed)
	return simulator, "posterior", usage(err)
}

// A simulation is a data set that is to be written so that it can be read back as data.
type simulation struct {
	*problem
	drawn *simulate.DataSet
}

// keepsTimes says whether the rows are labelled by their times, in place of t.
func (s simulation) keepsTimes() bool {
	return s.model.Timed() || s.model.Group != "" && s.times.Labels != nil
}

// header returns the names that go before the others: the replicate, the group and the time.
func (s simulation) header(labelled bool, others []string) (names []string) {
	if labelled {
		names = append(names, "replicate")
	}
	if s.model.Group != "" {
		names = append(names, s.model.Group)
	}
	if name := s.times.Name; s.keepsTimes() && !slices.Contains(others, name) {
		return append(names, name)
	}
	return append(names, "t")
}

// write writes the rows of the data set, with each group's own parameters.
// If labelled, they also hold its number and the shared parameters.
func (s simulation) write(w *table.Writer, replicate int, labelled bool) error {
	columns := slices.Concat(s.drawn.Observations, s.drawn.States, s.drawn.Covariates)
	parameters := slices.DeleteFunc(slices.Clone(s.drawn.Parameters), func(p simulate.Parameter) bool { return !labelled && !p.ByGroup })
	var names []string
	for _, column := range columns {
		names = append(names, column.Name)
	}
	for _, parameter := range parameters {
		names = append(names, parameter.Name)
	}
	if replicate == 0 {
		w.Header(slices.Concat(s.header(labelled, names), names)...)
	}
	timed := s.keepsTimes()
	for g, group := range s.data.Series() {
		for t := group.From; t < group.To; t++ {
			if s.data.Between(t) {
				continue
			}
			if labelled {
				w.Int(replicate + 1)
			}
			if s.model.Group != "" {
				w.Text(group.Name)
			}
			if timed {
				w.Text(s.times.Labels[t])
			} else {
				w.Int(t - group.From + 1)
			}
			for _, column := range columns {
				w.Float(column.Values[t])
			}
			for _, parameter := range parameters {
				w.Float(parameter.Values[min(g, len(parameter.Values)-1)])
			}
			if err := w.EndRow(); err != nil {
				return err
			}
		}
	}
	return nil
}
