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
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/summary"
)

// showTable prints rows with their columns aligned to the right. A cell may hold any text.
func showTable(w io.Writer, rows [][]string) {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(aligned, phrase.Printable(cell), "\t")
		}
		fmt.Fprintln(aligned)
	}
	_ = aligned.Flush() // the caller's writer keeps any error
}

func showParameters(w io.Writer, parameters runfolder.Named[summary.Quantity], isHelper func(name string) bool) {
	if parameters.IsZero() {
		return
	}
	all, chosen := parameterTable(parameters), ofParameters.choose(parameters.Names, isHelper)
	rows := [][]string{all[0]}
	for _, k := range chosen {
		rows = append(rows, all[1+k])
	}
	fmt.Fprintln(w)
	showTable(w, rows)
	if len(chosen) < len(parameters.Names) {
		fmt.Fprintf(w, "Not shown: %s. --json and --out DIR give them all.\n", describeLeftOut(parameters.Names, chosen))
	}
}

func parameterTable(parameters runfolder.Named[summary.Quantity]) [][]string {
	rows := [][]string{{"parameter", "mean", "sd", "q05", "q50", "q95", "mcse", "ess_bulk", "ess_tail", "rhat"}}
	for k, q := range parameters.Values {
		row := scaledRow(parameters.Names[k], q.SD, q.Mean, q.SD, q.Q05, q.Q50, q.Q95, q.MCSE)
		rows = append(rows, append(row, decimals(float64(q.ESSBulk), 0), decimals(float64(q.ESSTail), 0), decimals(float64(q.RHat), 3)))
	}
	return rows
}

// scaledRow is a name, and values to the decimal place that suits a scale.
func scaledRow(name string, scale summary.Number, values ...summary.Number) []string {
	row := []string{name}
	for _, value := range values {
		row = append(row, number(float64(value), float64(scale)))
	}
	return row
}

// shownTimes returns evenly spaced times, with the first and the last.
func shownTimes(steps, states int) (times []int) {
	rows := min(steps, max(20/max(states, 1), 5))
	for row := range rows {
		times = append(times, row*(steps-1)/max(rows-1, 1))
	}
	return times
}

type namedSeries = runfolder.Named[summary.Series]

// A seriesTables is the terminal's tables of one kind of series.
type seriesTables struct {
	kind string
	namedSeries
	// The rest is for states alone.
	regimes    map[string][]runfolder.Figure
	updateRate []float64
	isHelper   func(name string) bool
}

// show prints a table for each series that it chooses, and reports whether it left anything out.
func (s seriesTables) show(w io.Writer, times runfolder.Times) (abridged bool) {
	chosen := ofSeries.choose(s.Names, s.isHelper)
	for _, k := range chosen {
		steps := len(s.Values[k].Mean)
		shown := shownTimes(steps, len(chosen))
		abridged = len(shown) < steps
		fmt.Fprintln(w)
		showTable(w, s.table(k, times, shown))
	}
	if len(chosen) < len(s.Names) {
		fmt.Fprintf(w, "\nNot shown: %s.\n", describeLeftOut(s.Names, chosen))
	}
	return abridged || len(chosen) < len(s.Names)
}

// table gives a regime its probabilities in place of its mean, sd and quantiles.
func (s seriesTables) table(k int, times runfolder.Times, shown []int) [][]string {
	series, name := s.Values[k], s.Names[k]
	var figures []runfolder.Figure
	scale := typicalSD(series.SD, shown)
	for _, figure := range s.regimes[name] {
		figures, scale = append(figures, runfolder.Figure{Name: "P(" + figure.Name + ")", Values: figure.Values}), 0.5
		series = summary.Series{ESS: series.ESS, RHat: series.RHat}
	}
	figures = append(figures, runfolder.Figures(series, s.updateRate)...)
	return figureTable(times, shown, s.kind, name, figures, func(figure string, value float64) string {
		if places, fixed := map[string]int{"ess": 0, "rhat": 3, "update_rate": 2}[figure]; fixed {
			return decimals(value, places)
		}
		return number(value, scale)
	})
}

// figureTable has a row for each of the shown times of one variable.
func figureTable(
	times runfolder.Times, shown []int, kind, name string, figures []runfolder.Figure, format func(figure string, value float64) string,
) [][]string {
	header := []string{kind}
	for _, figure := range figures {
		header = append(header, figure.Name)
	}
	rows := [][]string{times.Header(header...)}
	for _, t := range shown {
		row := append(times.Cells(t), name)
		for _, figure := range figures {
			row = append(row, format(figure.Name, figure.Values[t]))
		}
		rows = append(rows, row)
	}
	return rows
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
	case !kernel.IsFinite(place):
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
