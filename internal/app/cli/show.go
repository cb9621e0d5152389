package cli

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/summary"
)

// showTable prints rows with their columns aligned to the right.
func showTable(w io.Writer, rows [][]string) {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, row := range rows {
		fmt.Fprintln(aligned, strings.Join(row, "\t")+"\t")
	}
	_ = aligned.Flush() // the caller's writer keeps any error
}

func showParameters(w io.Writer, parameters runfolder.Named[summary.Quantity], panel bool) {
	if parameters.IsZero() {
		return
	}
	const mostOfPanel = 60
	rows, all := parameterTable(parameters), len(parameters.Names)
	fmt.Fprintln(w)
	if !panel || all <= mostOfPanel {
		showTable(w, rows)
		return
	}
	showTable(w, rows[:1+mostOfPanel])
	fmt.Fprintf(w, "These are the first %d of %d: --json and --out DIR give them all.\n", mostOfPanel, all)
}

func parameterTable(parameters runfolder.Named[summary.Quantity]) [][]string {
	rows := [][]string{{"parameter", "mean", "sd", "q05", "q50", "q95", "mcse", "ess_bulk", "ess_tail", "rhat"}}
	for k, q := range parameters.Values {
		row := []string{phrase.Printable(parameters.Names[k])}
		for _, value := range []summary.Number{q.Mean, q.SD, q.Q05, q.Q50, q.Q95, q.MCSE} {
			row = append(row, number(float64(value), float64(q.SD)))
		}
		rows = append(rows, append(row, decimals(float64(q.ESSBulk), 0), decimals(float64(q.ESSTail), 0), decimals(float64(q.RHat), 3)))
	}
	return rows
}

// mostStatesShown and shownTimes keep a result to a screen or two.
const mostStatesShown = 12

// shownTimes returns evenly spaced times, with the first and the last.
func shownTimes(steps, states int) (times []int) {
	rows := min(steps, max(20/max(states, 1), 5))
	for row := range rows {
		times = append(times, row*(steps-1)/max(rows-1, 1))
	}
	return times
}

type namedSeries = runfolder.Named[summary.Series]

// showSeries prints a table for each of a kind of series, and reports whether it left rows out.
func showSeries(w io.Writer, times runfolder.Times, kind string, all namedSeries, updateRate []float64) (abridged bool) {
	states := all.Values
	for k, series := range states[:min(len(states), mostStatesShown)] {
		shown, figures := shownTimes(len(series.Mean), len(states)), runfolder.Figures(series, updateRate)
		abridged = len(shown) < len(series.Mean) || len(states) > mostStatesShown
		names, scale := []string{kind}, typicalSD(series.SD, shown)
		for _, figure := range figures {
			names = append(names, figure.Name)
		}
		rows := [][]string{times.Header(names...)}
		for k, name := range rows[0] {
			rows[0][k] = phrase.Printable(name)
		}
		for _, t := range shown {
			row := times.Cells(t)
			for k, cell := range row {
				row[k] = phrase.Printable(cell)
			}
			row = append(row, all.Names[k])
			for _, figure := range figures {
				row = append(row, stateFigure(figure.Name, figure.Values[t], scale))
			}
			rows = append(rows, row)
		}
		fmt.Fprintln(w)
		showTable(w, rows)
	}
	return abridged
}

func stateFigure(name string, value, scale float64) string {
	if places, fixed := map[string]int{"ess": 0, "rhat": 3, "update_rate": 2}[name]; fixed {
		return decimals(value, places)
	}
	return number(value, scale)
}

// typicalSD returns the lower quartile of the sds at those times, or 0 if none is positive.
func typicalSD(sds []float64, times []int) float64 {
	var positive []float64
	for _, t := range times {
		if sds[t] > 0 {
			positive = append(positive, sds[t])
		}
	}
	if positive == nil {
		return 0
	}
	slices.Sort(positive)
	return positive[len(positive)/4]
}

// number writes a value to the decimal place that shows three digits of scale.
func number(value, scale float64) string {
	place := math.Floor(math.Log10(scale)) - 2
	switch {
	case math.IsNaN(value):
		return "-"
	case math.IsNaN(place) || math.IsInf(place, 0):
		return strconv.FormatFloat(value, 'g', 10, 64)
	case place < -8 || math.Abs(value) >= 1e12:
		digits := math.Floor(math.Log10(math.Abs(value))) - place + 1
		return strconv.FormatFloat(value, 'g', int(min(max(digits, 2), 16)), 64)
	}
	return decimals(value, int(max(-place, 0)))
}

func decimals(value float64, places int) string {
	if math.IsNaN(value) {
		return "-"
	}
	return strconv.FormatFloat(value, 'f', places, 64)
}

// sentence gives a clause that begins with an ASCII letter its capital and full stop.
func sentence(clause string) string { return strings.ToUpper(clause[:1]) + clause[1:] + "." }
