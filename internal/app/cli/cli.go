// Package cli is the mote command. Each subcommand has a file, and a field in
// commands. They share their flags (flags.go), the loading of a model with its
// data (load.go), and the emitting of a result (emit.go).
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/app/arguments"
	"github.com/mote/mote/internal/simd/kernel"
)

type commands struct {
	Fit fitCommand `cmd:"" help:"Find the posterior of the parameters and the states."`

	Smooth smoothCommand `cmd:"" help:"Find the states given all the data, at fixed parameters."`

	Filter filterCommand `cmd:"" help:"Find the states given the data so far, and the log-likelihood."`

	MLE mleCommand `cmd:"" name:"mle" help:"Find the maximum likelihood estimate."`

	Profile profileCommand `cmd:"" help:"Find a parameter's profile likelihood and its 95% interval."`

	Forecast forecastCommand `cmd:"" help:"Predict the states and observations after a finished run."`

	Backtest backtestCommand `cmd:"" help:"Score the forecasts that a model would have made from each row of its data."`

	Compare compareCommand `cmd:"" help:"Rank finished runs by their evidence and their predictions."`

	Update updateCommand `cmd:"" help:"Fit a longer file of data, starting from a finished fit."`

	Simulate simulateCommand `cmd:"" help:"Write a data set drawn from a model, as CSV."`

	Rules rulesCommand `cmd:"" help:"Compare selection rules and numbers of particles on a model."`

	Resume resumeCommand `cmd:"" help:"Continue a run that was stopped, or extend a finished one."`

	Merge mergeCommand `cmd:"" help:"Join the shards of a run."`

	Check checkCommand `cmd:"" help:"Say what was understood, and which method would be used."`

	Example exampleCommand `cmd:"" help:"Write an example model and its data."`
}

const description = `Sequential Monte Carlo for state-space models: write a model in a few lines, and hand over a CSV file.

Examples:

	mote example nile
	mote check nile.mote nile.csv
	mote fit nile.mote nile.csv --out run
	mote forecast run --steps 10
	mote smooth nile.mote nile.csv --set sx=38 --set sy=123
	mote filter nile.mote nile.csv --set sx=38 --set sy=123 --replicates 20

Exit status: 0 done, 1 the run failed, 2 bad usage, model or data, 3 finished but not converged.`

// An env is what a subcommand's Run is given of the world.
type env struct {
	ctx            context.Context
	stdin          io.Reader
	stdout, stderr *textWriter
	progress       *progress
	parsed         *arguments.Line
	// replay is nil unless the command is being run again, by resume or merge.
	replay *replay
	// earlier is nil unless the command is a fit that updates it.
	earlier *fit.Earlier
}

// Main runs the command, and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	e := &env{stdin: stdin, stdout: &textWriter{to: stdout}, stderr: &textWriter{to: stderr}}
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(e.stderr, "mote: internal error: %v\nThis is a fault in mote %s. "+
				"Please report it, with the model, the command and these lines:\n%s", cause, version(), debug.Stack())
			status = statusFailed
		}
	}()
	e.progress = newProgress(stderr, time.Now)
	e.stderr.shares = e.progress
	if sameDestination(stdout, stderr) {
		e.stdout.shares = e.progress
	}
	defer e.progress.run()()
	ctx, release := e.progress.onInterrupt()
	defer release()
	e.ctx = ctx
	if len(args) == 0 {
		e.stdout = e.stderr
		return max(e.finish(e.run([]string{"--help"})), statusUsage)
	}
	return e.finish(e.run(args))
}

// A command is a field of commands.
type command interface{ Run(*env) error }

func (e *env) run(args []string) error {
	tier, err := kernel.Current()
	if err != nil {
		return usage(err)
	}
	parsed, err := arguments.Parse(&commands{}, args, map[string]string{"fitMethods": fitMethods()})
	switch {
	case errors.Is(err, arguments.ErrHelp):
		parsed.WriteHelp(e.stdout, "mote", description)
		return nil
	case errors.Is(err, arguments.ErrVersion):
		fmt.Fprintf(e.stdout, "mote %s (%s/%s, CPU tier %v)\n", version(), runtime.GOOS, runtime.GOARCH, tier)
		return nil
	case err != nil:
		return usagef("%w\nRun \"%s --help\" for usage.", err, strings.TrimSpace("mote "+parsed.Command.Name))
	}
	inner := *e
	inner.parsed = parsed
	if err := e.replay.supply(parsed); err != nil {
		return err
	}
	if flags, ok := commandOf(parsed).(interface{ readArrays() error }); ok {
		if err := flags.readArrays(); err != nil {
			return err
		}
	}
	e.progress.begin(parsed.Command.Name)
	return commandOf(parsed).Run(&inner)
}

func commandOf(parsed *arguments.Line) command {
	return parsed.Command.Value.Addr().Interface().(command)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
