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
	observation         int
	given               []float64
	differences, totals []float64
	selector            diagnose.Selector
	rng                 *random.Stream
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
				Scores: Scores{Name: name}, observation: k, given: given, differences: make([]float64, draws), totals: make([]float64, draws),
				rng: random.NewLanes(1, random.Key{Seed: options.Seed, Purpose: purpose.Forecast, Chain: uint64(1 + k)}),
			})
		}
	}
	return scorers, nil
}

func (s *scorer) add(f ssm.Future, step int, draws []float64) {
	nan := math.NaN()
	actual, score, logScore, size, covered, pit := s.given[step], nan, nan, nan, nan, nan
	if scored, ok := f.(ssm.ScoredFuture); ok && !math.IsNaN(actual) {
		var logDensities []float64
		actual, logDensities = scored.Score(s.observation)
		logScore, size = logMean(logDensities)
	}
	floats.ScaleTo(s.differences, -1, draws)
	floats.AddConst(actual, s.differences)
	s.selector.Extend(&s.Difference, s.differences, nil)
	if floats.HasNaN(s.differences) {
		s.selector.Extend(&s.Cumulative, s.differences, nil)
	} else {
		floats.Add(s.totals, s.differences)
		s.selector.Extend(&s.Cumulative, s.totals, nil)
		_, pit = s.selector.Predict(actual, draws, s.rng.Uniform())
		if q := s.selector.WeightedInterval(draws, nil); q[0] <= actual && actual <= q[2] {
			covered = 1
		} else {
			covered = 0
		}
		score = crps(s.differences)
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

// crps is E|D| - E|D - D'| / 2 (Gneiting and Raftery, 2007), over the draws of the error D and their distinct pairs. It sorts them.
func crps(differences []float64) float64 {
	slices.Sort(differences)
	n, size, spread := float64(len(differences)), 0., 0.
	for i, d := range differences {
		size, spread = size+math.Abs(d), spread+float64((float64(2*i+1)-n)*d)
	}
	return size/n - spread/(n*max(n-1, 1))
}
