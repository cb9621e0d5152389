// Package backtest judges a model by the forecasts that it would have made from each row of its
// data. Neither the parameters nor the states of a forecast have seen a row after its origin.
package backtest

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/rolling"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/lang"
)

// DefaultDraws is the least number of futures from each origin, unless Options say.
const DefaultDraws = 4096

// Options configure Run. Only Steps has no default.
type Options struct {
	// First is the number of rows at the first origin, by default half of them, and Steps the number of rows ahead of each.
	First, Steps int
	Draws        int
	// Times is for a panel, and gives each row its time on a clock that the groups share. First then counts
	// those times. Without it, the first rows of all groups are at one time, and so are the second.
	Times []float64
	// Fit makes the fits of the first rows. Its Seed, Threads and Progress serve the whole backtest.
	Fit fit.Options
}

// A Result holds every forecast, and their mean scores. Rows are counted from 1.
type Result struct {
	Origins []Origin
	// Scores has an element for each observed column.
	Scores []Scores
	// Fits lists the origins at which the model was fitted, and Unconverged those of them where that did not converge.
	Fits, Unconverged []int
	// Rough lists the rows that were so surprising that the forecasts from them, or their own log scores, rest on few draws.
	Rough []int
	// Particles is the size of each filter, or 0 if they are exact.
	Particles int
}

// An Origin is the forecast after some Rows, as far as the data reach. It has each observed column, and no states.
type Origin struct {
	Rows int
	// In a panel each group has its own, after the Earlier rows of other groups. Times counts the times
	// up to the origin, as Fits and Unconverged then do. In a single series it is Rows.
	Earlier, Times int
	*forecast.Result
}

// Check says why a backtest with these options cannot be made.
func Check(model *lang.Model, options Options) error { return prepare(model, &options) }

// prepare checks the options, and fills in their defaults.
func prepare(model *lang.Model, options *Options) error {
	options.Draws = cmp.Or(options.Draws, DefaultDraws)
	times, err := options.chooseFirst(model)
	if err != nil {
		return err
	}
	origins, columns := times-options.First, len(model.IR().OfData())
	if options.Steps < 1 || options.Steps > origins {
		return fmt.Errorf("the steps ahead are %d; they must be from 1 to the %d rows after the first origin", options.Steps, origins)
	}
	if model.IR().HasTerms() {
		return model.IR().CheckSimulable()
	}
	const bytesPerForecast = 400
	return resources.Holds(bytesPerForecast*float64(min(origins*len(model.Series()), len(model.Rows())))*float64(options.Steps)*float64(columns),
		fmt.Sprintf("a backtest of %d steps from %d origins", options.Steps, origins))
}

// chooseFirst returns the number of rows or, in a panel, of their times, among which the first origin must be.
func (o *Options) chooseFirst(model *lang.Model) (int, error) {
	if model.Groups() == nil {
		o.First = cmp.Or(o.First, len(model.Rows())/2)
		return len(model.Rows()), rolling.Check(model, o.First)
	}
	_, times, err := membersOf(model, o.Times)
	if o.First = cmp.Or(o.First, len(times)/2); err == nil && (o.First < 1 || o.First >= len(times)) {
		err = fmt.Errorf("the first origin is after %d times; it must be from 1 to %d, as the data have %d", o.First, len(times)-1, len(times))
	}
	return len(times), err
}

// Run forecasts from every origin. A fit that does not converge is not an error: look at Unconverged.
func Run(ctx context.Context, model *lang.Model, options Options) (*Result, error) {
	if err := prepare(model, &options); err != nil {
		return nil, err
	}
	run := runSeries
	if model.Groups() != nil {
		run = runPanel
	}
	r, err := run(ctx, model, options)
	for column := 0; err == nil && column < len(model.IR().OfData()); column++ {
		r.Scores = append(r.Scores, r.average(column, options.Steps))
	}
	return r, err
}

func runSeries(ctx context.Context, model *lang.Model, options Options) (*Result, error) {
	b := &backtest{Options: options, series: model.Series()[0].Model, steps: model.Rows()}
	followed, err := rolling.Run(ctx, model, rolling.Options{
		First: options.First, Fit: options.Fit,
		Visit: func(rows int, start func(draws int) forecast.Start) error {
			b.origins, b.waiting = append(b.origins, Origin{Rows: rows, Times: rows}), append(b.waiting, start(options.Draws))
			if len(b.waiting) < 2*parallel.Threads(options.Fit.Threads) && rows+1 < len(b.steps) {
				return nil
			}
			return b.forecastWaiting(ctx)
		},
	})
	if err != nil {
		return nil, err
	}
	r := &Result{Origins: b.origins, Fits: followed.Fits, Unconverged: followed.Unconverged, Rough: followed.Rough, Particles: followed.Particles}
	if len(model.IR().Observations) == 1 {
		r.useFilters(followed.LogPredictive)
	}
	return r, nil
}

type backtest struct {
	Options
	series *compile.Model
	// steps has the step of each row.
	steps   []int
	origins []Origin
	// waiting holds the starts of the last origins, which share the threads.
	waiting []forecast.Start
}

func (b *backtest) forecastWaiting(ctx context.Context) error {
	origins, starts := b.origins[len(b.origins)-len(b.waiting):], b.waiting
	b.waiting = nil
	return parallel.Each(b.Fit.Threads, len(origins), func(_, k int) error {
		return origins[k].forecast(ctx, b.series, b.steps, starts[k], b.Options)
	})
}

// forecast gives the origin its Result, in a series whose rows are at those steps.
func (o *Origin) forecast(ctx context.Context, series *compile.Model, steps []int, start forecast.Start, all Options) (err error) {
	ahead := steps[o.Rows:min(o.Rows+all.Steps, len(steps))]
	options := forecast.Options{Steps: len(ahead), Draws: all.Draws, Seed: all.Fit.Seed + uint64(o.Earlier+o.Rows)<<32, Actual: map[string][]float64{}}
	for _, observation := range series.IR().OfData() {
		name := series.IR().Columns[observation.Column].Name
		for _, t := range ahead {
			options.Actual[name] = append(options.Actual[name], series.Data().Columns[observation.Column][t])
		}
	}
	if o.Result, err = forecast.Run(ctx, series.After(steps[o.Rows-1]+1), start, options); err != nil {
		return fmt.Errorf("from the origin at row %d, %w", o.Rows, err)
	}
	return nil
}

// useFilters takes the only column's log scores one step ahead from the filters, which integrate the states out.
func (r *Result) useFilters(logPredictive []float64) {
	for k, origin := range r.Origins {
		if scores := origin.Scores[0]; !math.IsNaN(scores.CRPS[0]) {
			scores.LogScore[0], scores.LogScoreESS[0] = logPredictive[k], math.Inf(1)
		}
	}
}
