package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/summary"
)

type forecastCommand struct {
	Folder string `arg:"" name:"run" help:"The folder that fit, smooth or filter wrote with --out."`
	covariateFlags
	Steps count `placeholder:"H" group:"Length" help:"The number of time steps ahead. By default the rows of --covariates."`
	Draws count `placeholder:"N" group:"Length" help:"Simulate at least this many futures (40000)."`
	serialFlags
	folderFlags
}

func (*forecastCommand) Help() string {
	return `It simulates onwards from the run's joint draws of the parameters and the last states.

Examples:

	mote fit nile.mote nile.csv --out run
	mote forecast run --steps 10
	mote forecast run --covariates future.csv --out ahead`
}

// A forecasting is a finished run, read back, with what is known of the times after it.
type forecasting struct {
	*problem
	compiled   *lang.Model
	start      forecast.Start
	covariates []string
	converged  bool
	options    forecast.Options
	// read are the flags by which the run's data were read.
	read dataFlags
	// labels name the times ahead, if anything does.
	labels     []string
	futureFile inputFile
}

func (c *forecastCommand) Run(e *env) error {
	f, err := c.readRun(e)
	if err != nil {
		return usage(err)
	}
	if err := c.readFuture(e, f); err != nil {
		return usage(err)
	}
	out := outputFlags{lastingFlags: lastingFlags{folderFlags: c.folderFlags}}
	return e.produce(f.problem, c.seedFlags, out, func(o *output) (*result, error) { return c.forecast(o, f) })
}

func (c *forecastCommand) readRun(e *env) (*forecasting, error) {
	manifest, err := runfolder.ReadManifest(c.Folder)
	if err != nil {
		return nil, fmt.Errorf("%w\nA forecast starts from a folder that fit, smooth or filter wrote with --out", err)
	}
	if !slices.Contains([]string{"fit", "smooth", "filter"}, manifest.Command) {
		return nil, fmt.Errorf("%s holds the results of mote %s; a forecast starts from those of fit, smooth or filter",
			c.Folder, manifest.Command)
	}
	if runfolder.SameFile(c.Folder, c.Out) {
		return nil, fmt.Errorf("--out would replace the run that the forecast starts from; name another folder")
	}
	outcome, err := runfolder.ReadOutcome(c.Folder)
	if err != nil {
		return nil, err
	}
	if manifest.Value("shard") != "" {
		return nil, fmt.Errorf("%s is a shard; a forecast starts from the folder that mote merge writes", c.Folder)
	}
	f := &forecasting{converged: outcome.Converged}
	copies, err := manifest.ReadInputs(c.Folder)
	if err != nil {
		return nil, err
	}
	model := modelFlags{Model: filepath.Join(c.Folder, manifest.Model), Set: manifest.Values("set"), copies: &copies}
	f.read, err = recordedData(manifest, c.Folder)
	if err != nil {
		return nil, err
	}
	f.problem, err = load(model, f.read)
	if err != nil {
		return nil, err
	}
	e.measureRegimes(f.model)
	f.compiled, err = f.compile(lang.Bootstrap)
	if err != nil {
		return nil, err
	}
	needs, err := f.compiled.FutureNeeds()
	if err != nil {
		return nil, err
	}
	f.covariates = needs.Covariates
	f.start = forecast.Start{Parameters: needs.Parameters, States: needs.States, Times: needs.Times}
	f.start.Draws, err = runfolder.ReadFinal(c.Folder, needs.Parameters, needs.States, needs.Times)
	return f, err
}

func (c *forecastCommand) forecast(o *output, f *forecasting) (*result, error) {
	f.options.Seed, f.options.Progress = o.seed, o.progress.tell
	o.progress.starts("forecast")
	ahead, err := forecast.Run(o.env.ctx, f.compiled, f.start, f.options)
	if err != nil {
		whole := f.times
		whole.Labels = slices.Concat(whole.Labels, f.labels)
		return nil, locate(err, whole)
	}
	times := runfolder.Times{First: f.table.Steps}
	if past := f.times; past.Labels != nil {
		times.Name, times.Labels = past.Name, f.labels
	}
	observations := runfolder.Named[summary.Series]{Names: ahead.ObservationNames, Values: ahead.Observations}
	r := &result{
		summary: runfolder.Summary{
			Method: "forecast", Draws: ahead.Draws, Converged: f.converged, Horizon: f.options.Steps, Labels: times.Labels,
			States: runfolder.Named[summary.Series]{Names: ahead.StateNames, Values: ahead.States}, Observations: observations,
		},
		times: &times, origin: c.Folder,
		heading: fmt.Sprintf("Forecast of %s after the %d in %s.\n%d futures from %s of the run",
			phrase.Count(f.options.Steps, "step"), f.table.Steps, c.Folder, ahead.Draws, phrase.Count(len(f.start.Draws), "draw")),
		files: []file{{runfolder.ObservationsFile, func(w io.Writer) error {
			return runfolder.WriteSeries(w, times, "column", observations, nil)
		}}},
	}
	if f.futureFile.name != "" {
		name := runfolder.InputPrefix + "covariates" + filepath.Ext(f.futureFile.name)
		r.files = append(r.files, file{name, writing(f.futureFile.content)})
	}
	if !f.converged {
		r.warn("The run in " + c.Folder + " did not converge, so its forecast cannot be trusted either.")
	}
	return r, nil
}
