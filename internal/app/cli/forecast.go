package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/data"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/app/report"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
)

type forecastCommand struct {
	Folder string `arg:"" name:"run" help:"The folder that fit, smooth or filter wrote with --out."`
	covariateFlags
	Set       []string `placeholder:"NAME=VALUE" sep:"none" group:"Model and data" help:"A scenario: give a parameter or a constant this value in the future alone. Repeatable."`
	Report    []string `placeholder:"'NAME = FORMULA'" sep:"none" group:"Model and data" help:"A function of the steps ahead, as in 'total = sum(y)' or 'high = max(y) > 1200'. Repeatable."`
	Actual    string   `placeholder:"FILE" group:"Model and data" help:"What was then observed, for scores and differences. It may hold the covariates too."`
	Steps     count    `placeholder:"H" group:"Length" help:"The number of time steps ahead. By default the rows of --covariates or --actual."`
	Draws     count    `placeholder:"N" group:"Length" help:"Simulate at least this many futures (40000)."`
	Quantiles []string `placeholder:"P,P" group:"Output" help:"Give the quantiles at these probabilities too, as in 0.025,0.975."`
	Paths     bool     `group:"Output" help:"Write every future to draws.csv."`
	keepFlags
	runFlags
	folderFlags
}

func (*forecastCommand) Help() string {
	return `It simulates onwards from the run's joint draws of the parameters and the last states.

Examples:

	mote fit nile.mote nile.csv --out run
	mote forecast run --steps 10
	mote forecast run --steps 10 --set sx=10 --report 'total = sum(y)'
	mote forecast run --covariates future.csv --out ahead`
}

func (c *forecastCommand) readArrays() error { return (&modelFlags{Set: c.Set}).readArrays() }

// A forecasting is a finished run, read back, with what is known of the times after one of its series.
type forecasting struct {
	*problem
	// group names the series, in a panel.
	group      string
	covariates []string
	options    forecast.Options
	// read are the flags by which the run's data were read.
	read dataFlags
	// labels name the times ahead, if anything does.
	labels []string
	*futureFiles
}

// futureFiles are read once, for all the series.
type futureFiles struct {
	futureFile, actualFile inputFile
	future, actual         *data.Table
	// whole is the data of all the series, like which they are read.
	whole *data.Table
}

func (c *forecastCommand) Run(e *env) error {
	if runfolder.SameFile(c.Folder, c.Out) {
		return usagef("--out would replace the run that the forecast starts from; name another folder")
	}
	run, err := openRun(c.Folder, "a forecast", "fit", "smooth", "filter")
	if err != nil {
		return err
	}
	var reports strings.Builder
	for _, report := range c.Report {
		if strings.ContainsAny(report, "\r\n") {
			return usagef("--report takes one line, as in 'total = sum(y)'")
		}
		fmt.Fprintf(&reports, "\nreport %s\n", report)
	}
	run.forecast = true
	p, err := run.load(c.Set, reports.String())
	if err != nil {
		return err
	}
	if len(p.model.States)+len(p.model.Intermediates)+len(p.model.OfData()) == 0 {
		return usagef("the model in %s has no states and no observe line, so there is nothing to forecast", c.Folder)
	}
	e.measureRegimes(p.model)
	model, err := p.compile(lang.Bootstrap)
	if err != nil {
		return err
	}
	series, err := c.readSeries(e, run, p, model)
	if err != nil {
		return usage(err)
	}
	out := outputFlags{lastingFlags: lastingFlags{folderFlags: c.folderFlags}, keepFlags: c.keepFlags}
	return e.produce(p, c.seedFlags, out, func(o *output) (*result, error) { return c.forecast(o, run, model, series) })
}

// readSeries settles what lies ahead of each series.
func (c *forecastCommand) readSeries(e *env, run *finishedRun, p *problem, model *lang.Model) (all []*forecasting, err error) {
	options := forecast.Options{Steps: int(c.Steps), Draws: int(c.Draws), Paths: c.Paths}
	for _, word := range c.Quantiles {
		probability, err := finiteNumber(word)
		if err != nil || !(probability > 0 && probability < 1) {
			return nil, fmt.Errorf("--quantiles takes probabilities between 0 and 1, as in 0.025,0.975, and has %q", word)
		}
		options.Quantiles = append(options.Quantiles, probability)
	}
	if c.Out != "" && !c.NoReport {
		options.Quantiles = append(options.Quantiles, report.FanEdges()...)
	}
	if !slices.Contains([]string{"", "dmy", "mdy", "ymd"}, c.Dates) || !slices.Contains([]string{"", "iso", "cdc"}, c.Weeks) {
		return nil, errors.New("--dates takes dmy, mdy or ymd, and --weeks takes iso or cdc")
	}
	p.table.Settle(data.DateOrder(c.Dates), data.WeekCalendar(c.Weeks))
	files := &futureFiles{whole: p.table}
	for _, series := range model.Series() {
		needs, err := series.FutureNeeds()
		if err != nil {
			return nil, err
		}
		part := *p
		part.table, part.data = p.table.Series(series.Name), series.Data()
		f := &forecasting{problem: &part, group: series.Name, covariates: needs.Covariates, options: options, read: run.read, futureFiles: files}
		if err := c.readAhead(e, f); err != nil && model.Groups() != nil {
			return nil, fmt.Errorf("for the %s %q: %w", p.model.Group, series.Name, err)
		} else if err != nil {
			return nil, err
		}
		all = append(all, f)
	}
	return all, nil
}

func (c *forecastCommand) forecast(o *output, run *finishedRun, model *lang.Model, series []*forecasting) (*result, error) {
	o.progress.starts("forecast")
	simulate := c.ofSeries
	if model.Groups() != nil || run.imputed {
		simulate = c.ofPanel
	}
	results, draws, err := simulate(o, run, model, series)
	if err != nil {
		return nil, err
	}
	r := o.forecastResult(series, results, len(c.Quantiles))
	r.origin, r.summary.Converged = c.Folder, run.outcome.Converged
	after := fmt.Sprintf("the %d", o.problem.table.Steps)
	if model.Groups() != nil {
		after = fmt.Sprintf("each of the %d groups", len(series))
	}
	r.heading = fmt.Sprintf("Forecast of %s after %s in %s.\n%d futures from %s of the run",
		phrase.Count(r.summary.Horizon, "step"), after, c.Folder, r.summary.Draws, phrase.Count(draws, "draw"))
	if c.Set != nil {
		r.note("In this scenario the future has " + phrase.Printable(phrase.List(c.Set)) + ".")
	}
	if o.problem.model.HasTerms() {
		r.warn("The steps ahead leave out the terms of target[t], which give no way to draw.")
	}
	r.warn(slices.Concat(run.unconverged("forecast"), o.problem.scenarioWarnings(c.Set))...)
	return r, nil
}

// ofSeries returns the one result, and the number of the run's draws.
func (c *forecastCommand) ofSeries(o *output, run *finishedRun, model *lang.Model, series []*forecasting) ([]*forecast.Result, int, error) {
	needs, err := model.FutureNeeds()
	if err != nil {
		return nil, 0, err
	}
	f, start := series[0], forecast.Start{Parameters: needs.Parameters, States: needs.States, Times: needs.Times}
	if start.Draws, err = runfolder.ReadFinal(run.folder, needs.Parameters, needs.States, needs.Times); err != nil {
		return nil, 0, usage(err)
	}
	f.options.Seed, f.options.Progress = o.seed, o.progress.tell
	ahead, err := forecast.Run(o.env.ctx, model, start, f.options)
	if err != nil {
		whole := f.times
		whole.Labels = slices.Concat(whole.Labels, f.labels)
		return nil, 0, locate(err, whole)
	}
	return []*forecast.Result{ahead}, len(start.Draws), nil
}

// ofPanel takes the last states from filters.
func (c *forecastCommand) ofPanel(o *output, run *finishedRun, scenario *lang.Model, series []*forecasting) ([]*forecast.Result, int, error) {
	model, posterior, err := run.posterior()
	if err != nil {
		return nil, 0, err
	}
	panel := forecast.Panel{Model: model, Scenario: scenario, Start: forecast.AfterSampling(posterior), Threads: int(c.Threads)}
	for _, f := range series {
		f.options.Seed = o.seed
		panel.Groups = append(panel.Groups, f.options)
	}
	results, err := forecast.RunPanel(o.env.ctx, panel)
	return results, len(posterior.Joint), err
}
