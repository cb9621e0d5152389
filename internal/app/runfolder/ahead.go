package runfolder

import (
	"io"
	"math"
	"slices"

	"github.com/mote/mote/backtest"
	"github.com/mote/mote/compare"
	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/summary"
)

// Ahead is the part of a Summary that only a forecast or a backtest has.
type Ahead struct {
	Reports   Named[forecast.Report] `json:"reports,omitzero"`
	Quantiles *Quantiles             `json:"quantiles,omitempty"`
	// Scores are those of a forecast with actual values, as are the Difference from them and its running total.
	Scores     Named[Scores]         `json:"scores,omitzero"`
	Difference Named[summary.Series] `json:"difference,omitzero"`
	Cumulative Named[summary.Series] `json:"cumulative_difference,omitzero"`
	// Origins counts a backtest's forecasts, and Refits lists the rows after which it fitted the model.
	Origins int   `json:"origins,omitempty"`
	Refits  []int `json:"refits,omitempty"`
}

// Scores are a column's figures at each step ahead: a forecast's own, or a backtest's means.
type Scores struct {
	Actual     summary.Numbers `json:"actual,omitempty"`
	CRPS       summary.Numbers `json:"crps"`
	CRPSSE     summary.Numbers `json:"crps_se,omitempty"`
	LogScore   summary.Numbers `json:"log_score"`
	LogScoreSE summary.Numbers `json:"log_score_se,omitempty"`
	Covered    summary.Numbers `json:"coverage_90"`
	PIT        summary.Numbers `json:"pit,omitempty"`
	Count      []int           `json:"count,omitempty"`
}

// ScoresOf leaves out the log scores that rest on too few draws.
func ScoresOf(s forecast.Scores) Scores {
	scores := Scores{Actual: s.Actual, CRPS: s.CRPS, Covered: s.Covered, PIT: s.PIT}
	for step, score := range s.LogScore {
		if s.LogScoreESS[step] < forecast.FewestForLogScore {
			score = math.NaN()
		}
		scores.LogScore = append(scores.LogScore, score)
	}
	return scores
}

// Figures returns those of a forecast's own scores.
func (s Scores) Figures() []Figure {
	return []Figure{{"actual", s.Actual}, {"crps", s.CRPS}, {"log_score", s.LogScore}, {"coverage_90", s.Covered}, {"pit", s.PIT}}
}

// Quantiles holds each variable's, by probability and then by step.
type Quantiles struct {
	Probabilities []float64                `json:"probabilities"`
	Values        Named[[]summary.Numbers] `json:"values"`
}

// A figureWriter writes a long table: a row for each time of each named thing.
type figureWriter struct {
	*table.Writer
	times  Times
	headed bool
}

// row writes element k of the figures at step t. The first row has the header above it.
func (w *figureWriter) row(t int, kind, name string, figures []Figure, k int) {
	if !w.headed {
		names := []string{kind}
		for _, figure := range figures {
			names = append(names, figure.Name)
		}
		w.Header(w.times.Header(names...)...)
		w.headed = true
	}
	w.times.Write(w.Writer, t)
	w.Text(name)
	for _, figure := range figures {
		w.Float(figure.Values[k])
	}
	_ = w.EndRow() // Flush returns any error
}

// WriteQuantiles writes quantiles.csv.
func WriteQuantiles(out io.Writer, times Times, q *Quantiles) error {
	w := figureWriter{Writer: table.NewWriter(out), times: times}
	for k, name := range q.Values.Names {
		for p, values := range q.Values.Values[k] {
			for t := range values {
				w.row(t, "name", name, []Figure{{"probability", q.Probabilities[p:]}, {"value", values[t:]}}, 0)
			}
		}
	}
	return w.Flush()
}

// WriteScores writes scores.csv.
func WriteScores(out io.Writer, times Times, all Named[Scores]) error {
	w := figureWriter{Writer: table.NewWriter(out), times: times}
	for k, scores := range all.Values {
		for t := range scores.CRPS {
			w.row(t, "column", all.Names[k], scores.Figures(), t)
		}
	}
	return w.Flush()
}

// WriteMissing writes missing.csv.
func WriteMissing(out io.Writer, times Times, all Named[Cells]) error {
	w := figureWriter{Writer: table.NewWriter(out), times: times}
	for k, cells := range all.Values {
		figures := []Figure{{"mean", cells.Mean}, {"sd", cells.SD}, {"q05", cells.Q05}, {"q50", cells.Q50}, {"q95", cells.Q95}}
		for f := range figures {
			if figures[f].Values == nil { // a method without quantiles
				figures[f].Values = slices.Repeat([]float64{math.NaN()}, len(cells.T))
			}
		}
		for cell, t := range cells.T {
			w.row(t-1, "column", all.Names[k], figures, cell)
		}
	}
	return w.Flush()
}

// WriteBacktest writes backtest.csv, given the step of each row of the data.
func WriteBacktest(out io.Writer, times Times, rows []int, origins []backtest.Origin) error {
	w := figureWriter{Writer: table.NewWriter(out), times: times}
	for _, origin := range origins {
		var from, horizons summary.Numbers
		for step := range origin.Scores[0].CRPS {
			from, horizons = append(from, float64(origin.Rows)), append(horizons, float64(step+1))
		}
		for k, name := range origin.ObservationNames {
			figures := slices.Concat([]Figure{{"origin", from}, {"horizon", horizons}},
				Figures(origin.Observations[k], nil), ScoresOf(origin.Scores[k]).Figures())
			for step := range horizons {
				w.row(rows[origin.Earlier+origin.Rows+step], "column", name, figures, step)
			}
		}
	}
	return w.Flush()
}

// WritePointwise writes pointwise.csv, given the step of each row of the data. There may be no leftOut densities.
func WritePointwise(out io.Writer, times Times, rows []int, predictive, leftOut compare.Densities) error {
	w := table.NewWriter(out)
	w.Header(times.Header("log_predictive", "predictive_k", "log_loo", "loo_k")...)
	for row, t := range rows {
		times.Write(w, t)
		for _, values := range [...][]float64{predictive.Log, predictive.K, leftOut.Log, leftOut.K} {
			if values == nil || math.IsInf(values[row], 0) {
				w.Float(math.NaN())
			} else {
				w.Float(values[row])
			}
		}
		_ = w.EndRow() // Flush returns any error
	}
	return w.Flush()
}
