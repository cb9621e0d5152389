package cli

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/mote/mote/backtest"
	"github.com/mote/mote/fit"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/lang"
)

type backtestCommand struct {
	modelFlags
	dataFlags
	First  count      `placeholder:"N" group:"Length" help:"The rows before the first forecast, or a panel's times. By default half of them."`
	Steps  count      `default:"1" placeholder:"H" group:"Length" help:"The number of rows ahead of each origin (1)."`
	Draws  count      `placeholder:"N" group:"Length" help:"Simulate at least this many futures from each origin (4096)."`
	Method fit.Method `enum:"${fitMethods}" default:"auto" placeholder:"NAME" group:"Method" help:"That of the fits: one of ${enum}."`
	essFlags
	runFlags
	folderFlags
	// A backtest has no checkpoints, but mote resume gives every command this flag.
	CheckpointEvery whole `hidden:"" incidental:""`
}

func (*backtestCommand) Help() string {
	return `It forecasts from row N, N + 1 and so on. Neither the parameters nor the states have seen a later row.

Examples:

	mote backtest nile.mote nile.csv --first 50 --steps 3`
}

func (c *backtestCommand) Run(e *env) error {
	p, err := load(c.modelFlags, c.dataFlags)
	if err != nil {
		return err
	}
	model, err := p.compile(lang.Auto)
	if err != nil {
		return err
	}
	options := backtest.Options{First: int(c.First), Steps: int(c.Steps), Draws: int(c.Draws), Times: p.table.Times}
	options.Fit = fit.Options{Method: c.Method, Sampling: fit.Sampling{ESS: float64(c.ESS), Threads: int(c.Threads)}}
	if err := backtest.Check(model, options); err != nil {
		return usagef("%s cannot be backtested: %w", c.Model, err)
	}
	e.progress.starts("backtest")
	return e.produce(p, c.seedFlags, outputFlags{lastingFlags: lastingFlags{folderFlags: c.folderFlags}}, func(o *output) (*result, error) {
		options.Fit.Seed, options.Fit.Progress = o.seed, o.progress.tell
		tested, err := backtest.Run(e.ctx, model, options)
		if err != nil {
			return nil, err
		}
		return o.backtestResult(tested, model.Rows(), options), nil
	})
}

func (o *output) backtestResult(tested *backtest.Result, rows []int, options backtest.Options) *result {
	r := &result{origins: tested.Origins, summary: runfolder.Summary{
		Method: "backtest", Horizon: options.Steps, Draws: tested.Origins[0].Draws, Particles: tested.Particles, Converged: tested.Unconverged == nil,
		Ahead: runfolder.Ahead{Origins: len(tested.Origins), Refits: tested.Fits},
	}}
	unit, how := "row", "The parameters were fitted up to %s, and weighted by each later row as it came."
	if o.problem.model.Group != "" {
		unit, how = "time", "The panel was fitted up to %s, counting those at which any group has a row."
	}
	r.heading = fmt.Sprintf("Backtest of %s from %s, %ss %d to %d.\n%d futures from each", phrase.Count(options.Steps, "step"),
		phrase.Count(len(tested.Origins), "origin"), unit, tested.Origins[0].Times, tested.Origins[len(tested.Origins)-1].Times, r.summary.Draws)
	if tested.Fits != nil {
		r.note(fmt.Sprintf(how, numbered(unit, tested.Fits)))
	}
	if tested.Unconverged != nil {
		r.warn(fmt.Sprintf("The fit up to %s did not converge, so the scores cannot be trusted. Try a later --first.", numbered(unit, tested.Unconverged)))
	}
	if tested.Rough != nil {
		r.warn(fmt.Sprintf("Few draws could explain %s, so the scores there and just after are rough.", numbered(unit, tested.Rough)))
	}
	for _, s := range tested.Scores {
		r.summary.Scores.Add(s.Name, runfolder.Scores{
			CRPS: s.CRPS, CRPSSE: s.CRPSSE, LogScore: s.LogScore, LogScoreSE: s.LogScoreSE, Covered: s.Covered, Count: s.Count,
		})
		switch {
		case slices.Max(s.Rough) == 0:
		case slices.ContainsFunc(s.LogScore, math.IsNaN):
			r.note(fmt.Sprintf("Some mean log scores of %s are left out, as too few futures come near the actual values: raise --draws.", s.Name))
		default:
			r.note(fmt.Sprintf("The mean log scores of %s may be a little low: at each horizon, up to %d of their terms rest on few futures.",
				s.Name, slices.Max(s.Rough)))
		}
	}
	r.show = func(w io.Writer) { showBacktest(w, r.summary.Scores) }
	r.files = []file{{runfolder.BacktestFile, func(w io.Writer) error { return runfolder.WriteBacktest(w, o.problem.times, rows, tested.Origins) }}}
	return r
}

// numbered names the first few, as in "rows 3 and 7".
func numbered(noun string, numbers []int) string {
	var words []string
	for _, number := range numbers {
		words = append(words, strconv.Itoa(number))
	}
	if len(numbers) > 1 {
		noun += "s"
	}
	return noun + " " + phrase.FirstOf(words, 8)
}

func showBacktest(w io.Writer, all runfolder.Named[runfolder.Scores]) {
	rows := [][]string{{"column", "horizon", "forecasts", "crps", "se", "log_score", "se", "coverage_90"}}
	for k, s := range all.Values {
		for _, step := range shownTimes(len(s.CRPS), len(all.Values)) {
			rows = append(rows, []string{
				all.Names[k], strconv.Itoa(step + 1), strconv.Itoa(s.Count[step]), fourDigits(s.CRPS[step]), fourDigits(s.CRPSSE[step]),
				decimals(s.LogScore[step], 3), decimals(s.LogScoreSE[step], 3), decimals(s.Covered[step], 2),
			})
		}
	}
	showTable(w, rows)
}
