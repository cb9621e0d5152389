package diagnose

import "github.com/mote/mote/summary"

// NewSeries returns room for the means and sds of that many states and times, and perhaps their quantiles.
func NewSeries(states, times int, quantiles bool) []summary.Series {
	series := make([]summary.Series, states)
	column := func() summary.Numbers { return make(summary.Numbers, times) }
	for k := range series {
		series[k] = summary.Series{Mean: column(), SD: column()}
		if quantiles {
			series[k].Q05, series[k].Q50, series[k].Q95 = column(), column(), column()
		}
	}
	return series
}

// Extend gives a series one more time, which it describes by values whose weights may be nil.
func (s *Selector) Extend(series *summary.Series, values, weights []float64) {
	Extend(series, values, weights, s.WeightedInterval(values, weights))
}

// Extend is [Selector.Extend] for values whose quantiles are known.
func Extend(series *summary.Series, values, weights []float64, q Interval) {
	mean, sd := MeanAndSD(values, weights, q[1])
	series.Mean, series.SD = append(series.Mean, mean), append(series.SD, sd)
	series.Q05, series.Q50, series.Q95 = append(series.Q05, q[0]), append(series.Q50, q[1]), append(series.Q95, q[2])
}
