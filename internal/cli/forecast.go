package cli

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/runfolder"
	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

type forecastCommand struct {
	Folder string `arg:"" name:"run" help:"The folder that fit, smooth or filter wrote with --out."`
	covariateFlags
	Steps count `placeholder:"H" group:"Length" help:"The number of time steps ahead. By default the rows of --covariates."`
	Draws count `placeholder:"N" group:"Length" help:"Simulate at least this many futures (40000)."`
	runFlags
	jsonFlags
	Out      string `placeholder:"DIR" group:"Output" incidental:"" help:"Write the forecast to this folder."`
	Force    bool   `group:"Output" incidental:"" help:"Replace the forecast that is in that folder."`
	NoReport bool   `group:"Output" incidental:"" help:"Leave report.html out of the folder."`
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
	compiled  *compile.Model
	start     forecast.Start
	converged bool
	options   forecast.Options
	// labels name the times ahead, if anything does.
	labels         []string
	covariatesFile inputFile
}

func (c *forecastCommand) Run(e *env) error {
	f, flags, err := c.readRun()
	if err != nil {
		return usage(err)
	}
	if err := c.readFuture(e, f, flags); err != nil {
		return usage(err)
	}
	out := outputFlags{jsonFlags: c.jsonFlags, Out: c.Out, Force: c.Force, NoReport: c.NoReport}
	return e.produce(f.problem, c.seedFlags, out, func(o *output) (*result, error) { return c.forecast(o, f) })
}

// readRun also returns the flags by which the run's data were read.
func (c *forecastCommand) readRun() (f *forecasting, columns columnFlags, err error) {
	manifest, err := runfolder.ReadManifest(c.Folder)
	if err != nil {
		return nil, columns, fmt.Errorf("%w\nA forecast starts from a folder that fit, smooth or filter wrote with --out", err)
	}
	if !slices.Contains([]string{"fit", "smooth", "filter"}, manifest.Command) {
		return nil, columns, fmt.Errorf("%s holds the results of mote %s; a forecast starts from those of fit, smooth or filter", c.Folder, manifest.Command)
	}
	if sameFile(c.Folder, c.Out) {
		return nil, columns, fmt.Errorf("--out would replace the run that the forecast starts from; name another folder")
	}
	f = &forecasting{}
	if f.converged, err = runfolder.ReadConverged(c.Folder); err != nil {
		return nil, columns, err
	}
	columns = columnFlags{Column: recorded(manifest, "column"), Time: strings.Join(recorded(manifest, "time"), "")}
	model := modelFlags{Model: filepath.Join(c.Folder, manifest.Model), Set: recorded(manifest, "set")}
	if f.problem, err = load(model, dataFlags{Data: filepath.Join(c.Folder, manifest.Data), columnFlags: columns}); err != nil {
		return nil, columns, err
	}
	if f.model.Group != "" {
		return nil, columns, forecast.ErrPanel
	}
	if f.compiled, err = f.compile(compile.Bootstrap); err != nil {
		return nil, columns, err
	}
	s := &f.start
	if s.States, s.Times = f.compiled.Batch(1).(ssm.Measurer[float64]).Names(), ssm.LastTimes(f.compiled); len(f.model.States) == 0 {
		s.States = nil
	}
	if len(f.model.Parameters) > 0 {
		s.Parameters = f.compiled.Prior(1).Names()
	}
	s.Draws, err = runfolder.ReadFinal(c.Folder, s.Parameters, s.States, s.Times)
	return f, columns, err
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return first != nil && second != nil && os.SameFile(first, second)
}

// recorded returns the values that a run was given for a flag.
func recorded(manifest runfolder.Manifest, flag string) (values []string) {
	for _, word := range manifest.Flags {
		if value, found := strings.CutPrefix(word, "--"+flag+"="); found {
			values = append(values, value)
		}
	}
	return values
}

// readFuture settles the steps, their labels and their covariates.
func (c *forecastCommand) readFuture(e *env, f *forecasting, run columnFlags) error {
	needed := f.compiled.FutureCovariates()
	f.options = forecast.Options{Steps: int(c.Steps), Draws: int(c.Draws), Covariates: map[string][]float64{}}
	switch {
	case c.Steps > table.MaxRows:
		return fmt.Errorf("--steps is %d, and the limit is %d", c.Steps, table.MaxRows)
	case c.Groups != 0 || c.Spacing != 0 && (!f.model.Timed() || c.Covariates != ""):
		return e.refuse("to this forecast", "groups", "spacing")
	case len(needed) > 0 && c.Covariates == "":
		return fmt.Errorf("the model reads the covariate %s: give its future values with --covariates FILE", needed[0].Name)
	case f.model.Timed() && c.Covariates != "": // the file gives the times
	case len(needed) == 0 && c.Steps == 0:
		return fmt.Errorf("say how many time steps ahead with --steps")
	case len(needed) == 0 && f.model.Timed():
		return cmp.Or(e.refuse("without --covariates", "column", "time"), f.spaceEvenly(c.Spacing))
	case len(needed) == 0:
		f.labels, _ = f.table.Later(f.options.Steps)
		return e.refuse("here: the model reads no covariate after its data", "covariates", "column", "time")
	}
	// The run's own headers hold unless they are given anew.
	flags, future := c.columnFlags, &problem{model: f.model}
	for _, column := range needed {
		names := func(word string) bool { return strings.TrimSpace(strings.Split(word, "=")[0]) == column.Name }
		if k := slices.IndexFunc(run.Column, names); k >= 0 && !slices.ContainsFunc(flags.Column, names) {
			flags.Column = append(flags.Column, run.Column[k])
		}
	}
	if err := future.readTable(c.Covariates, flags, needed); err != nil {
		return err
	}
	e.note(future.notes()...)
	f.covariatesFile = future.dataFile
	first, err := f.align(future.table, c.Covariates)
	if err != nil {
		return err
	}
	rows := future.table.Steps - first
	if c.Steps == 0 {
		f.options.Steps = rows
	}
	if rows < max(f.options.Steps, 1) {
		return fmt.Errorf("%s has %s after the data, too few for %s", c.Covariates, plural(rows, "row"), plural(max(f.options.Steps, 1), "step"))
	}
	for k, column := range needed {
		values := future.table.Columns[k][first:][:f.options.Steps]
		if row := slices.IndexFunc(values, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }); row >= 0 {
			return fmt.Errorf("%s: the value is missing or infinite, and the forecast needs it", future.table.Place(first+row, k))
		}
		f.options.Covariates[column.Name] = values
	}
	if f.model.Timed() {
		f.labels, f.options.Times = future.table.Labels[first:][:f.options.Steps], future.table.Times[first:][:f.options.Steps]
	} else if f.labels, _ = f.table.Later(f.options.Steps); f.labels == nil && future.table.Labels != nil && f.table.Labels != nil {
		f.labels = future.table.Labels[first:][:f.options.Steps]
	}
	return nil
}

// spaceEvenly gives the rows ahead their times: that far apart or, if that is 0, like the data's.
func (f *forecasting) spaceEvenly(spacing float64) error {
	past, options := f.table, &f.options
	if spacing == 0 {
		if f.labels, options.Times = past.Later(options.Steps); f.labels == nil {
			return fmt.Errorf("the data's times are uneven: give those ahead with --spacing D, or in --covariates FILE")
		}
		return nil
	}
	if err := checkSpacing(spacing); err != nil {
		return err
	}
	for row := range options.Steps {
		time := past.Times[past.Steps-1] + float64(float64(row+1)*spacing)
		f.labels, options.Times = append(f.labels, past.Label(time)), append(options.Times, time)
	}
	return nil
}

// align returns the first row of the covariates that lies after the data. Where
// both have times, a file that also holds the past is not mistaken for the future.
func (f *forecasting) align(future *table.Table, name string) (first int, err error) {
	past := f.table
	if past.Times == nil || future.Times == nil || len(f.model.States) == 0 && !f.model.Timed() {
		return 0, nil
	}
	last, lastLabel := past.Times[past.Steps-1], printable(past.Labels[past.Steps-1])
	const advice = "--time none takes the rows as they stand"
	if first = slices.IndexFunc(future.Times, func(time float64) bool { return time > last }); first < 0 {
		return 0, fmt.Errorf("%s has no time after %s, where the data end; %s", name, lastLabel, advice)
	}
	if f.model.Timed() {
		return first, nil
	}
	labels, times := past.Later(future.Steps - first)
	for k, time := range times {
		if step := times[0] - last; math.Abs(future.Times[first+k]-time) > step/2 && (f.options.Steps == 0 || k < f.options.Steps) {
			return 0, fmt.Errorf("%s: the time is %s, but step %d after %s is %s; %s",
				future.Place(first+k, 0), printable(future.Labels[first+k]), k+1, lastLabel, printable(labels[k]), advice)
		}
	}
	return first, nil
}

func (c *forecastCommand) forecast(o *output, f *forecasting) (*result, error) {
	f.options.Seed, f.options.Progress = o.seed, o.progress.tell
	ahead, err := forecast.Run(o.env.ctx, f.compiled, f.start, f.options)
	if err != nil {
		return nil, err
	}
	times := runfolder.Times{First: f.table.Steps}
	if past := f.times(); past.Labels != nil {
		times.Name, times.Labels = past.Name, f.labels
	}
	observations := runfolder.Named[summary.Series]{Names: ahead.ObservationNames, Values: ahead.Observations}
	r := &result{
		summary: runfolder.Summary{
			Method: "forecast", Draws: ahead.Draws, Converged: f.converged, Horizon: f.options.Steps, Labels: times.Labels,
			States: runfolder.Named[summary.Series]{Names: ahead.StateNames, Values: ahead.States}, Observations: observations,
		},
		times: &times, origin: c.Folder,
		heading: fmt.Sprintf("Forecast of %s after the %d in %s.\n%d futures from %s of the run", plural(f.options.Steps, "step"), f.table.Steps, c.Folder, ahead.Draws, plural(len(f.start.Draws), "draw")),
		files:   []file{{runfolder.ObservationsFile, func(w io.Writer) error { return runfolder.WriteSeries(w, times, "column", observations, nil) }}},
	}
	if f.covariatesFile.name != "" {
		r.files = append(r.files, copyOf(f.covariatesFile, runfolder.InputPrefix+"covariates"+filepath.Ext(f.covariatesFile.name)))
	}
	if !f.converged {
		r.warn("The run in " + c.Folder + " did not converge, so its forecast cannot be trusted either.")
	}
	return r, nil
}
