package forecast

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/mcmc/importance"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// FewestForLogScore is the LogScoreESS under which a log score is likely to be too low.
const FewestForLogScore = 10

// Scores compare the forecast of one column with its actual values. Each figure is NaN at a step that has none.
type Scores struct {
	Name   string
	Actual summary.Numbers
	// CRPS is the continuous ranked probability score, in the column's units. Lower is better.
	CRPS summary.Numbers
	// LogScore is the log predictive density. Higher is better. It is a mean of densities over the draws, of
	// which LogScoreESS count, and NaN where the model gives none.
	LogScore    summary.Numbers
	LogScoreESS summary.Numbers
	// Covered is 1 where the value lies between the 5% and 95% quantiles, and else 0.
	Covered summary.Numbers
	// PIT is the chance of a lower value, with ties split at random.
	PIT summary.Numbers
	// Difference is the actual value less the forecast, and Cumulative its running total over the steps that have one.
	Difference summary.Series
	Cumulative summary.Series
}

type scorer struct {
	Scores
	observation   int
	given, totals []float64
	selector      diagnose.Selector
	rng           *random.Stream
}

func newScorers(observed []string, options Options, draws int) (scorers []*scorer, err error) {
	for _, name := range slices.Sorted(maps.Keys(options.Actual)) {
		if !slices.Contains(observed, name) {
			return nil, fmt.Errorf("there are actual values of %s, but the model observes %q", name, observed)
		}
	}
	for k, name := range observed {
		if given, ok := options.Actual[name]; ok {
			scorers = append(scorers, &scorer{
				Scores: Scores{Name: name}, observation: k, given: given, totals: make([]float64, draws),
				rng: random.NewLanes(1, random.Key{Seed: options.Seed, Purpose: purpose.Forecast, Chain: uint64(1 + k)}),
			})
		}
	}
	return scorers, nil
}

// add scores the draws of a step, which the forecast's series describes.
func (s *scorer) add(f ssm.Future, step int, draws []float64, forecast summary.Series) {
	nan := math.NaN()
	actual, score, logScore, size, covered, pit := s.given[step], nan, nan, nan, nan, nan
	if scored, ok := f.(ssm.ScoredFuture); ok && !math.IsNaN(actual) {
		var logDensities []float64
		actual, logDensities = scored.Score(s.observation)
		logScore, size = logMean(logDensities)
	}
	d := &s.Difference
	d.Mean, d.SD = append(d.Mean, actual-forecast.Mean[step]), append(d.SD, forecast.SD[step])
	d.Q05, d.Q50, d.Q95 = append(d.Q05, actual-forecast.Q95[step]), append(d.Q50, actual-forecast.Q50[step]), append(d.Q95, actual-forecast.Q05[step])
	if math.IsNaN(d.Mean[step]) {
		d.SD[step] = nan
		s.selector.Extend(&s.Cumulative, []float64{nan}, nil)
	} else {
		floats.Sub(s.totals, draws)
		floats.AddConst(actual, s.totals)
		s.selector.Extend(&s.Cumulative, s.totals, nil)
		score, pit, covered = crps(actual, s.selector.Sorted(draws)), diagnose.PIT(actual, draws, s.rng.Uniform()), 0
		if forecast.Q05[step] <= actual && actual <= forecast.Q95[step] {
			covered = 1
		}
	}
	s.Actual, s.CRPS, s.Covered, s.PIT = append(s.Actual, actual), append(s.CRPS, score), append(s.Covered, covered), append(s.PIT, pit)
	s.LogScore, s.LogScoreESS = append(s.LogScore, logScore), append(s.LogScoreESS, size)
}

// logMean returns the log of the mean of some densities, and their effective number.
func logMean(logDensities []float64) (logMean, size float64) {
	if floats.HasNaN(logDensities) {
		return math.NaN(), math.NaN()
	}
	shares, logSum := importance.Normalise(logDensities)
	if math.IsInf(logSum, 0) {
		return logSum, 0
	}
	return logSum - kernel.Log(float64(len(shares))), 1 / floats.Dot(shares, shares)
}

// crps is E|X - actual| - E|X - X'| / 2 (Gneiting and Raftery, 2007), over draws X in rising order and their distinct pairs.
func crps(actual float64, sorted []float64) float64 {
	n, size, spread := float64(len(sorted)), 0., 0.
	for i, draw := range sorted {
		size, spread = size+math.Abs(draw-actual), spread+float64((float64(2*i+1)-n)*(draw-actual))
	}
	return size/n - spread/(n*max(n-1, 1))
}
