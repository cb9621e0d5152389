package backtest

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mote/mote/forecast"
	"github.com/mote/mote/summary"
)

// Scores are the means, over the origins, of one column's [forecast.Scores] at each step ahead. Their standard
// errors allow for the overlap of forecasts from neighbouring origins, and for what a panel's groups share at one time.
type Scores struct {
	Name   string
	CRPS   summary.Numbers
	CRPSSE summary.Numbers
	// LogScore is NaN where the model gives no density, or more than a twentieth of the scores are Rough.
	LogScore   summary.Numbers
	LogScoreSE summary.Numbers
	Covered    summary.Numbers
	// Count is the number of forecasts that had an actual value. Rough is the number whose log score rests on few draws.
	Count []int
	Rough []int
}

func (r *Result) average(column, steps int) Scores {
	s := Scores{Name: r.Origins[0].ObservationNames[column]}
	for step := range steps {
		var crps, logScores, covered []float64
		var times []int
		rough := 0
		for _, origin := range r.Origins {
			if one := origin.Scores[column]; step < len(one.CRPS) && !math.IsNaN(one.CRPS[step]) {
				crps, logScores, covered = append(crps, one.CRPS[step]), append(logScores, one.LogScore[step]), append(covered, one.Covered[step])
				if times = append(times, origin.Times); one.LogScoreESS[step] < forecast.FewestForLogScore {
					rough++
				}
			}
		}
		const mostRough = 0.05
		if float64(rough) > mostRough*float64(len(crps)) {
			logScores = nil
		}
		s.CRPS, s.CRPSSE = append(s.CRPS, stat.Mean(crps, nil)), append(s.CRPSSE, standardError(byTime(crps, times), step))
		s.LogScore, s.LogScoreSE = append(s.LogScore, stat.Mean(logScores, nil)), append(s.LogScoreSE, standardError(byTime(logScores, times), step))
		s.Covered, s.Count, s.Rough = append(s.Covered, stat.Mean(covered, nil)), append(s.Count, len(crps)), append(s.Rough, rough)
	}
	return s
}

// byTime returns a value for each run of equal times: the sum of its deviations, scaled so that their mean has the error of the values' own.
func byTime(values []float64, times []int) (sums []float64) {
	mean := stat.Mean(values, nil)
	for k, value := range values {
		if k == 0 || times[k] != times[k-1] {
			sums = append(sums, 0)
		}
		sums[len(sums)-1] += value - mean
	}
	floats.Scale(float64(len(sums))/float64(len(values)), sums)
	return sums
}

// standardError is that of the mean of values which are correlated up to some lag (Diebold and Mariano, 1995).
// It is never below that of independent values.
func standardError(values []float64, lags int) float64 {
	if len(values) < 2*(lags+1) {
		return math.NaN()
	}
	mean, n, overlap := stat.Mean(values, nil), float64(len(values)), 0.
	for lag := 1; lag <= lags; lag++ {
		for i, value := range values[lag:] {
			overlap += float64(2 * (value - mean) * (values[i] - mean) / n)
		}
	}
	return math.Sqrt((stat.Variance(values, nil) + max(overlap, 0)) / n)
}
