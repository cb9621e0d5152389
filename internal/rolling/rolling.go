// Package rolling follows the posterior as the rows come in one by one, so that nothing in it has seen a later row.
//
// It fits the first rows, and runs a filter onwards at each of some draws. Their predictive densities are the
// importance weights that lead to the next row's posterior. When those grow too uneven it fits again (Bürkner,
// Gabry and Vehtari, 2020), which happens about each time that the rows have grown by a fixed factor.
// A particle filter begins at its draw's own last states, so it need not find them again from the first row.
package rolling

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/fit"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/method/bank"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Options configure Run.
type Options struct {
	// First is the number of rows at the first origin.
	First int
	// Fit makes each fit. Its Seed, Threads and Progress serve the whole.
	Fit fit.Options
	// Visit, if set, is shown each origin. It may ask for a start, of at least that many draws.
	Visit func(rows int, start func(draws int) forecast.Start) error
}

// A Result tells how the rows after the first origin were predicted. Rows are counted from 1.
type Result struct {
	// LogPredictive is each one's log density given those before it.
	LogPredictive []float64
	// Fits lists the origins at which the model was fitted, and Unconverged those of them where that did not converge.
	Fits, Unconverged []int
	// Rough lists the rows that were so surprising that their density, or the filters' law after them, rests on few draws.
	Rough []int
	// Particles is 0 if the filters are exact.
	Particles int
}

// Check says why a model cannot be followed from that many rows.
func Check(model *lang.Model, first int) error {
	rows, conditioned := len(model.Rows()), model.IR().ConditionOn
	switch {
	case model.Groups() != nil:
		return errors.New("the groups of a panel have no one order of rows to predict in")
	case first < 1 || first >= rows:
		return fmt.Errorf("the first origin is row %d; it must be from 1 to %d, as the data have %d rows", first, rows-1, rows)
	case first <= conditioned:
		return fmt.Errorf("the first origin is row %d, but the first %d rows are only conditioned on", first, conditioned)
	}
	return nil
}

type follower struct {
	Options
	Result
	model *lang.Model
	// steps has the step of each row.
	steps      []int
	parameters []string
	unknown    bool
	members    []summary.Draw
	filters    *bank.Bank
	logWeights []float64
}

// Run follows the model from the first origin to its last row.
func Run(ctx context.Context, model *lang.Model, options Options) (*Result, error) {
	if err := Check(model, options.First); err != nil {
		return nil, err
	}
	f := &follower{Options: options, model: model, steps: model.Rows(), parameters: model.Prior(1).Names()}
	f.unknown = len(model.Unknowns()) > 0
	tell := f.Fit.Progress
	f.Fit.Progress = nil
	for rows := f.First; rows < len(f.steps); rows++ {
		tell.Tell("origins", rows-f.First, len(f.steps)-f.First)
		if f.filters == nil || f.unknown && f.uneven() {
			if err := f.startAt(ctx, rows); err != nil {
				return nil, err
			}
		}
		if err := f.predict(ctx, rows); err != nil {
			return nil, err
		}
	}
	return &f.Result, nil
}

func (f *follower) uneven() bool {
	const leastShare = 0.25
	weights := importance.Summarise(f.logWeights)
	// The tail of nearly even weights is all noise.
	share := weights.Size / float64(weights.Count)
	return share < leastShare || share < 2*leastShare && !weights.Reliable()
}

// startAt gives the filters draws from the posterior of the first rows, and takes them through those.
func (f *follower) startAt(ctx context.Context, rows int) (err error) {
	end := f.steps[rows-1] + 1
	f.members = make([]summary.Draw, bank.Size(f.model))
	if f.unknown {
		if f.members, err = f.fit(ctx, rows); err != nil {
			return fmt.Errorf("in the fit of the first %d rows: %w", rows, err)
		}
	}
	options := bank.Options{Tables: f.model.Tables(f.members), Seed: f.Fit.Seed + uint64(rows)<<32, Threads: f.Fit.Threads}
	if f.unknown && !exact.Has(f.model) {
		options.From, options.Starts = end, f.members
	}
	if options.Particles, err = bank.Tune(ctx, f.model, options); err != nil {
		return err
	}
	f.Particles = max(f.Particles, options.Particles)
	if f.filters, err = bank.New(f.model, options); err != nil {
		return err
	}
	if f.logWeights, err = f.filters.Advance(ctx, end); err != nil {
		return err
	}
	f.level()
	return nil
}

// level makes the weights of the filters that have not failed equal.
func (f *follower) level() {
	for k, logWeight := range f.logWeights {
		if logWeight > math.Inf(-1) {
			f.logWeights[k] = 0
		}
	}
}

func (f *follower) fit(ctx context.Context, rows int) ([]summary.Draw, error) {
	head, err := f.model.Head(f.steps[rows-1] + 1)
	if err != nil {
		return nil, err
	}
	options := f.Fit
	options.Seed, options.FinalTimes = options.Seed+uint64(rows)<<32, nil
	fitted, err := fit.Run(ctx, head, options)
	if err != nil {
		return nil, err
	}
	if f.Fits = append(f.Fits, rows); !fitted.Verdict.Converged {
		f.Unconverged = append(f.Unconverged, rows)
	}
	const members = 1024
	draws := bank.Choose(fitted.Joint, members, options.Seed)
	for k := range draws {
		draws[k].Parameters = draws[k].Parameters[:len(f.parameters)] // without the reports
	}
	return draws, nil
}

// predict visits the origin after that many rows, and takes in the next.
func (f *follower) predict(ctx context.Context, rows int) error {
	shares, before := importance.Normalise(f.logWeights)
	if math.IsInf(before, -1) {
		return fmt.Errorf("no filter can explain the data up to row %d: %w", rows, ssm.ErrZeroWeights)
	}
	if f.filters.Thin(shares) {
		f.rough(rows)
	}
	if f.Visit != nil {
		if err := f.Visit(rows, func(draws int) forecast.Start { return f.start(rows, shares, draws) }); err != nil {
			return err
		}
	}
	if !f.unknown { // the filters are replicates, whose weights would only gather noise
		f.level()
		_, before = importance.Normalise(f.logWeights)
	}
	increments, err := f.filters.Advance(ctx, f.steps[rows]+1)
	if err != nil {
		return err
	}
	floats.Add(f.logWeights, increments)
	shares, after := importance.Normalise(f.logWeights)
	f.LogPredictive = append(f.LogPredictive, after-before)
	if size := 1 / floats.Dot(shares, shares); size < min(forecast.FewestForLogScore, float64(len(shares))/2) {
		f.rough(rows + 1)
	}
	return nil
}

func (f *follower) rough(row int) {
	if len(f.Rough) == 0 || f.Rough[len(f.Rough)-1] != row {
		f.Rough = append(f.Rough, row)
	}
}

func (f *follower) start(rows int, shares []float64, draws int) forecast.Start {
	start := forecast.Start{Parameters: f.parameters, Draws: f.filters.Draw(f.members, shares, draws)}
	for _, state := range f.model.IR().States {
		start.States = append(start.States, state.Name)
	}
	end := f.steps[rows-1] + 1
	for t := max(end-f.model.Shape().Reach(), 0); t < end; t++ {
		start.Times = append(start.Times, t)
	}
	return start
}
