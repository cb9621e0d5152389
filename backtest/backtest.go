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
	"github.com/mote/mote/internal/rolling"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/lang"
)

// DefaultDraws is the least number of futures from each origin, unless Options say.
const DefaultDraws = 4096

// Options configure Run. Only First and Steps have no default.
type Options struct {
	// First is the number of rows at the first origin, and Steps the number of rows ahead of each.
	First, Steps int
	Draws        int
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
	*forecast.Result
}

// Check says why a backtest with these options cannot be made.
func Check(model *lang.Model, options Options) error {
	if err := rolling.Check(model, options.First); err != nil {
		return err
	}
	origins, columns := len(model.Rows())-options.First, len(model.IR().OfData())
	if options.Steps < 1 || options.Steps > origins {
		return fmt.Errorf("the steps ahead are %d; they must be from 1 to the %d rows after the first origin", options.Steps, origins)
	}
	if model.IR().HasTerms() {
		return model.IR().CheckSimulable()
	}
	const bytesPerForecast = 400
	return resources.Holds(bytesPerForecast*float64(origins)*float64(options.Steps)*float64(columns),
		fmt.Sprintf("a backtest of %d steps from %d origins", options.Steps, origins))
}

// Run forecasts from every origin. A fit that does not converge is not an error: look at Unconverged.
func Run(ctx context.Context, model *lang.Model, options Options) (*Result, error) {
	if err := Check(model, options); err != nil {
		return nil, err
	}
	options.Draws = cmp.Or(options.Draws, DefaultDraws)
	b := &backtest{Options: options, model: model, steps: model.Rows()}
	followed, err := rolling.Run(ctx, model, rolling.Options{
		First: options.First, Fit: options.Fit,
		Visit: func(rows int, start func(draws int) forecast.Start) error {
			b.origins, b.waiting = append(b.origins, Origin{Rows: rows}), append(b.waiting, start(options.Draws))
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
	for column := range model.IR().OfData() {
		r.Scores = append(r.Scores, r.average(column, options.Steps))
	}
	return r, nil
}

type backtest struct {
	Options
	model *lang.Model
	// steps has the step of each row.
	steps   []int
	origins []Origin
	// waiting holds the starts of the last origins, which share the threads.
	waiting []forecast.Start
}

func (b *backtest) forecastWaiting(ctx context.Context) error {
	origins, starts := b.origins[len(b.origins)-len(b.waiting):], b.waiting
	b.waiting = nil
	return parallel.Each(b.Fit.Threads, len(origins), func(_, k int) (err error) {
		rows := origins[k].Rows
		ahead := b.steps[rows:min(rows+b.Steps, len(b.steps))]
		options := forecast.Options{Steps: len(ahead), Draws: b.Draws, Seed: b.Fit.Seed + uint64(rows)<<32, Actual: map[string][]float64{}}
		for _, observation := range b.model.IR().OfData() {
			name := b.model.IR().Columns[observation.Column].Name
			for _, t := range ahead {
				options.Actual[name] = append(options.Actual[name], b.model.Data().Columns[observation.Column][t])
			}
		}
		if origins[k].Result, err = forecast.Run(ctx, b.model.After(b.steps[rows-1]+1), starts[k], options); err != nil {
			return fmt.Errorf("from the origin at row %d, %w", rows, err)
		}
		return nil
	})
}

// useFilters takes the only column's log scores one step ahead from the filters, which integrate the states out.
func (r *Result) useFilters(logPredictive []float64) {
	for k, origin := range r.Origins {
		if scores := origin.Scores[0]; !math.IsNaN(scores.CRPS[0]) {
			scores.LogScore[0], scores.LogScoreESS[0] = logPredictive[k], math.Inf(1)
		}
	}
}
