package compare

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/method/bank"
	"github.com/mote/mote/internal/method/collapsed"
	"github.com/mote/mote/internal/sys/parallel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/random"
	"github.com/mote/mote/summary"
	"github.com/mote/mote/vec"
)

// pointwiseDraws is the number of draws that are weighed for each row.
const pointwiseDraws = 1024

// Sampling configures what is found of one run.
type Sampling struct {
	Seed    uint64
	Threads int
	// Quick spares LeaveOneOut a further pass of its filters for each row whose weights cannot be trusted.
	Quick bool
}

// Densities hold a log predictive density for each row of the data. It is NaN where the row has no scored observation,
// or where the importance weights that give it cannot be trusted, as their Pareto shape K is too large.
type Densities struct{ Log, K []float64 }

func newDensities(rows int) Densities {
	return Densities{slices.Repeat([]float64{math.NaN()}, rows), slices.Repeat([]float64{math.NaN()}, rows)}
}

var errNoDraws = errors.New("the posterior has no joint draws")

// chooseDraws returns those that are to be weighed, if the model allows it.
func chooseDraws(model *lang.Model, posterior *summary.Posterior, seed uint64) ([]summary.Draw, error) {
	if !exact.Has(model) {
		return nil, errors.New("the model has no exact filter")
	}
	draws := make([]summary.Draw, pointwiseDraws)
	if model.Prior(1).Dimension() > 0 {
		if posterior == nil || len(posterior.Joint) == 0 {
			return nil, errNoDraws
		}
		draws = bank.Choose(posterior.Joint, pointwiseDraws, seed)
	}
	return draws, resources.Holds(8*pointwiseDraws*float64(len(model.Rows())), fmt.Sprintf("the densities of %d rows", len(model.Rows())))
}

// Predictive gives each row's density given the rows before it, for a model with an exact filter. It needs no further
// fit: the draws are weighed back to each earlier posterior, for as far as that is sound, which is seldom to the first rows.
func Predictive(ctx context.Context, model *lang.Model, posterior *summary.Posterior, options Sampling) (Densities, error) {
	draws, err := chooseDraws(model, posterior, options.Seed)
	if err != nil {
		return Densities{}, err
	}
	ends := model.Rows()
	for row := range ends {
		ends[row]++
	}
	increments, err := bank.Increments(ctx, model, bank.Options{Tables: model.Tables(draws), Threads: options.Threads}, ends...)
	if err != nil {
		return Densities{}, err
	}
	d, scored, logWeights, later := newDensities(len(increments)), scoredRows(model), make([]float64, pointwiseDraws), 0.
	for row, increment := range slices.Backward(increments) {
		floats.Sub(logWeights, increment)
		weights := importance.Summarise(logWeights)
		const fewest = pointwiseDraws / 8
		if d.K[row] = weights.Tail; !weights.Trusted() || weights.Size < fewest {
			break
		}
		if scored[row] {
			d.Log[row] = later - weights.LogMean
		}
		later = weights.LogMean
	}
	return d, nil
}

// LeaveOneOut gives each row's density given all the others, by Pareto-smoothed importance sampling (Vehtari, Gelman and
// Gabry, 2017). The model must have an exact filter, and rows that are independent given its states and parameters.
func LeaveOneOut(ctx context.Context, model *lang.Model, posterior *summary.Posterior, options Sampling) (Densities, error) {
	draws, err := chooseDraws(model, posterior, options.Seed)
	if err != nil {
		return Densities{}, err
	}
	if !model.RowsAreSeparable() {
		return Densities{}, errors.New("the model reads its own observations, so a row cannot be left out by itself")
	}
	rng := random.NewLanes(exact.Lanes, random.Key{Seed: options.Seed, Purpose: purpose.Pointwise})
	var d Densities
	scored, spare := scoredRows(model), mostRefiltered
	for _, series := range model.Series() {
		tables := series.Tables(series.Own(draws))
		rows, err := densitiesGivenPaths(ctx, series, tables, rng)
		if err != nil {
			return Densities{}, err
		}
		own := newDensities(len(rows))
		_ = parallel.Each(options.Threads, len(rows), func(_, row int) error { // which cannot fail
			if scored[len(d.Log)+row] {
				own.leaveOut(row, rows[row])
			}
			return nil
		})
		var unsound []int
		for row, log := range own.Log {
			if scored[len(d.Log)+row] && math.IsNaN(log) {
				unsound = append(unsound, row)
			}
		}
		if spare -= len(unsound) * series.Steps(); spare >= 0 && unsound != nil && !options.Quick && series.Shape().Columns > 0 {
			if err := own.refilter(ctx, series, bank.Options{Tables: tables, Threads: options.Threads}, unsound); err != nil {
				return Densities{}, err
			}
		}
		d.Log, d.K = append(d.Log, own.Log...), append(d.K, own.K...)
	}
	return d, nil
}

// leaveOut takes a row's log density given each draw. The row gets a density only if their weights can be trusted.
func (d Densities) leaveOut(row int, logs []float64) {
	if floats.HasNaN(logs) || math.IsInf(floats.Min(logs), -1) {
		return
	}
	logWeights := floats.ScaleTo(make([]float64, len(logs)), -1, logs)
	weights := importance.Summarise(logWeights)
	if d.K[row] = weights.Tail; !weights.Trusted() {
		return
	}
	if d.Log[row] = -weights.LogMean; weights.Tail != 0 { // or else there is no tail to smooth
		shares := importance.Smoothed(logWeights)
		vec.Log(shares, shares)
		_, d.Log[row] = importance.Normalise(floats.AddTo(shares, shares, logs))
	}
}

// mostRefiltered bounds the steps that refilter takes.
const mostRefiltered = 50_000

// refilter serves rows that tell too much of their states for paths to be weighed. It integrates the
// states out, as the ratio of the likelihoods with and without a row, so that only the parameters are weighed.
func (d Densities) refilter(ctx context.Context, series compile.Series, filters bank.Options, rows []int) error {
	with, err := bank.Increments(ctx, series.Model, filters, series.Steps())
	if err != nil {
		return err
	}
	steps := series.Rows()
	for _, row := range rows {
		rest, err := series.Without(steps[row])
		if err != nil {
			return err
		}
		without, err := bank.Increments(ctx, rest, filters, series.Steps())
		if err != nil {
			return err
		}
		d.leaveOut(row, floats.SubTo(without[0], with[0], without[0]))
	}
	return nil
}

// densitiesGivenPaths returns each row's log density given each draw, and a path that is drawn for it.
func densitiesGivenPaths(ctx context.Context, series compile.Series, tables [][]float64, rng *random.Stream) ([][]float64, error) {
	drawer, err := collapsed.NewPathDrawer(series.Model)
	if err != nil {
		return nil, err
	}
	steps, densities := series.Rows(), compile.RowDensities(drawer.Batch)
	rows := make([][]float64, len(steps))
	for row := range rows {
		rows[row] = make([]float64, 0, len(tables)*exact.Lanes)
	}
	for _, table := range tables {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		logs := densities(drawer.Draw(table, rng))
		for row, t := range steps {
			rows[row] = append(rows[row], logs[t*exact.Lanes:][:exact.Lanes]...)
		}
	}
	return rows, nil
}
