package cli

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"github.com/mote/mote/forecast"
	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/summary"
)

// forecastResult lays the forecasts of the series end to end. Quantiles beyond those that were asked for are the report's fans.
func (o *output) forecastResult(series []*forecasting, results []*forecast.Result, asked int) *result {
	times, all := o.timesAhead(series), joinForecasts(series, results)
	r := &result{times: &times, summary: runfolder.Summary{
		Method: "forecast", Draws: all.Draws, Labels: times.Labels,
		States:       namedSeries{Names: all.StateNames, Values: all.States},
		Observations: namedSeries{Names: all.ObservationNames, Values: all.Observations},
	}}
	s := &r.summary
	for _, f := range series {
		s.Horizon = max(s.Horizon, f.options.Steps)
	}
	writeSeries := func(name string, series namedSeries) {
		r.files = append(r.files, file{name, func(w io.Writer) error { return runfolder.WriteSeries(w, times, "column", series, nil) }})
	}
	writeSeries(runfolder.ObservationsFile, s.Observations)
	for _, report := range all.Reports {
		s.Reports.Add(report.Name, report)
	}
	names, shown := slices.Concat(all.StateNames, all.ObservationNames), o.variablesAhead(all)
	r.fans = map[string][]summary.Numbers{}
	for k, quantiles := range all.Quantiles {
		r.fans[names[k]] = quantiles[asked:]
	}
	if asked > 0 {
		s.Quantiles = &runfolder.Quantiles{Probabilities: series[0].options.Quantiles[:asked]}
		for _, k := range shown {
			s.Quantiles.Values.Add(names[k], all.Quantiles[k][:asked])
		}
		r.files = append(r.files, file{runfolder.QuantilesFile, func(w io.Writer) error { return runfolder.WriteQuantiles(w, times, s.Quantiles) }})
	}
	if all.Paths != nil {
		r.files = append(r.files, file{runfolder.DrawsFile, func(w io.Writer) error { return writeFutures(w, times, all, shown) }})
	}
	if r.addScores(all.Scores); all.Scores != nil {
		r.files = append(r.files, file{runfolder.ScoresFile, func(w io.Writer) error { return runfolder.WriteScores(w, times, s.Scores) }})
		writeSeries(runfolder.DifferenceFile, s.Difference)
		writeSeries(runfolder.CumulativeFile, s.Cumulative)
	}
	for role, input := range map[string]inputFile{"covariates": series[0].futureFile, "actual": series[0].actualFile} {
		if input.name != "" {
			r.files = append(r.files, file{runfolder.InputPrefix + role + filepath.Ext(input.name), writing(input.content)})
		}
	}
	if !s.Reports.IsZero() || s.Quantiles != nil || !s.Scores.IsZero() {
		r.show = func(w io.Writer) { showAhead(w, times, s.Ahead) }
	}
	return r
}

func (o *output) timesAhead(series []*forecasting) runfolder.Times {
	past := o.problem.times
	times, steps := runfolder.Times{First: series[0].table.Steps, GroupName: past.GroupName}, 0
	for _, f := range series {
		if past.Groups != nil {
			times.Groups = append(times.Groups, ir.Group{Name: f.group, From: steps, To: steps + f.options.Steps})
			times.Firsts = append(times.Firsts, f.table.Steps)
		}
		times.Labels, steps = append(times.Labels, f.labels...), steps+f.options.Steps
	}
	if times.Name = past.Name; past.Labels == nil || len(times.Labels) != steps {
		times.Name, times.Labels = "", nil
	}
	return times
}

// variablesAhead returns the places, among the states and then the observations, of those that are written.
func (o *output) variablesAhead(all *forecast.Result) (places []int) {
	for k, name := range ir.WithoutIndicators(all.StateNames) {
		if o.keeps(name) {
			places = append(places, k)
		}
	}
	for k := range all.ObservationNames {
		places = append(places, len(all.StateNames)+k)
	}
	return places
}

// joinForecasts extends the first result by the others.
func joinForecasts(series []*forecasting, results []*forecast.Result) *forecast.Result {
	for g, result := range results {
		for k := range result.Reports {
			if series[g].model.Group != "" {
				result.Reports[k].Name = ir.OwnName(result.Reports[k].Name, series[g].group)
			}
		}
	}
	all := results[0]
	for _, next := range results[1:] {
		for k := range all.States {
			joinSeries(&all.States[k], next.States[k])
		}
		for k := range all.Observations {
			joinSeries(&all.Observations[k], next.Observations[k])
		}
		for k := range all.Quantiles {
			for p := range all.Quantiles[k] {
				join(&all.Quantiles[k][p], next.Quantiles[k][p])
			}
		}
		for k := range all.Paths {
			join(&all.Paths[k], next.Paths[k])
		}
		for k := range all.Scores {
			s, more := &all.Scores[k], next.Scores[k]
			join(&s.Actual, more.Actual)
			join(&s.CRPS, more.CRPS)
			join(&s.LogScore, more.LogScore)
			join(&s.LogScoreESS, more.LogScoreESS)
			join(&s.Covered, more.Covered)
			join(&s.PIT, more.PIT)
			joinSeries(&s.Difference, more.Difference)
			joinSeries(&s.Cumulative, more.Cumulative)
		}
		join(&all.Reports, next.Reports)
	}
	return all
}

func join[S ~[]E, E any](to *S, more S) { *to = append(*to, more...) }

func joinSeries(s *summary.Series, more summary.Series) {
	join(&s.Mean, more.Mean)
	join(&s.SD, more.SD)
	join(&s.Q05, more.Q05)
	join(&s.Q50, more.Q50)
	join(&s.Q95, more.Q95)
}

func (r *result) addScores(all []forecast.Scores) {
	for _, scores := range all {
		r.summary.Scores.Add(scores.Name, runfolder.ScoresOf(scores))
		r.summary.Difference.Add(scores.Name, scores.Difference)
		r.summary.Cumulative.Add(scores.Name, scores.Cumulative)
		if slices.ContainsFunc(scores.LogScoreESS, func(size float64) bool { return size < forecast.FewestForLogScore }) {
			r.note(fmt.Sprintf("Some log scores of %s are left out, as too few futures come near the actual value: raise --draws.", scores.Name))
		}
	}
}

// writeFutures writes draws.csv: a row for each future, with its reports and then some variables.
func writeFutures(out io.Writer, times runfolder.Times, all *forecast.Result, variables []int) error {
	var reports, names []string
	var columns [][]float64
	for _, report := range all.Reports {
		reports, columns = append(reports, report.Name), append(columns, report.Draws)
	}
	for _, k := range variables {
		names, columns = append(names, slices.Concat(all.StateNames, all.ObservationNames)[k]), append(columns, all.Paths[k]...)
	}
	w, values := times.NewDrawWriter(out, reports, names, firstSteps(len(all.Paths[0]))), make([]float64, len(columns))
	for draw := range all.Draws {
		for k, column := range columns {
			values[k] = column[draw]
		}
		if err := w.Write(summary.Draw{Iteration: draw, States: values}); err != nil {
			return err
		}
	}
	return w.Flush()
}

// showAhead prints what a forecast has besides its states and observations.
func showAhead(w io.Writer, times runfolder.Times, ahead runfolder.Ahead) {
	var tables [][][]string
	add := func(kind, name string, figures []runfolder.Figure) {
		format := func(_ string, value float64) string { return fourDigits(value) }
		tables = append(tables, figureTable(times, shownTimes(len(figures[0].Values), 2), kind, name, figures, format))
	}
	if q := ahead.Quantiles; q != nil {
		for _, k := range ofSeries.choose(q.Values.Names, nil) {
			var figures []runfolder.Figure
			for p, probability := range q.Probabilities {
				figures = append(figures, runfolder.Figure{Name: fmt.Sprintf("%.6g%%", 100*probability), Values: q.Values.Values[k][p]})
			}
			add("quantiles", q.Values.Names[k], figures)
		}
	}
	for _, k := range ofSeries.choose(ahead.Scores.Names, nil) {
		total := ahead.Cumulative.Values[k]
		figures := append(ahead.Scores.Values[k].Figures(), runfolder.Figure{Name: "difference", Values: ahead.Difference.Values[k].Mean},
			runfolder.Figure{Name: "total", Values: total.Mean}, runfolder.Figure{Name: "q05", Values: total.Q05}, runfolder.Figure{Name: "q95", Values: total.Q95})
		add("column", ahead.Scores.Names[k], figures)
	}
	if !ahead.Reports.IsZero() {
		rows := [][]string{{"report", "mean", "sd", "q05", "q50", "q95"}}
		for _, k := range ofParameters.choose(ahead.Reports.Names, nil) {
			r := ahead.Reports.Values[k]
			rows = append(rows, scaledRow(r.Name, r.SD, r.Mean, r.SD, r.Q05, r.Q50, r.Q95))
		}
		tables = append(tables, rows)
	}
	for k, rows := range tables {
		if k > 0 {
			fmt.Fprintln(w)
		}
		showTable(w, rows)
	}
}

// fourDigits leaves a whole number as it is.
func fourDigits(value float64) string {
	if value == math.Round(value) {
		return number(value, 0)
	}
	return number(value, math.Abs(value)/10)
}
