package runfolder

import (
	"fmt"
	"io"
	"slices"

	"github.com/mote/mote/internal/app/plot"
	"github.com/mote/mote/internal/table"
	"github.com/mote/mote/rules"
	"github.com/mote/mote/summary"
)

// The files of a comparison of rules.
const (
	RulesFile       = "rules.csv"
	RulesByTimeFile = "rules-by-time.csv"
	RulesPlotFile   = "rules.svg"
	TimingFile      = "timing.csv"
)

func ruleColumns(others ...string) []string { return append([]string{"particles", "rule"}, others...) }

func figureColumns() []string {
	return ruleColumns("update_rate", "update_rate_se", "update_rate_ratio", "update_rate_ratio_se",
		"esjd", "esjd_se", "esjd_ratio", "esjd_ratio_se")
}

func writeRule(w *table.Writer, row rules.Row, values ...summary.Number) {
	w.Int(row.Particles)
	w.Text(row.Rule)
	for _, value := range values {
		w.Float(float64(value))
	}
}

func writeFigures(w *table.Writer, row rules.Row, f rules.Figures) {
	writeRule(w, row, f.UpdateRate, f.UpdateRateSE, f.UpdateRateRatio, f.UpdateRateRatioSE, f.ESJD, f.ESJDSE, f.ESJDRatio, f.ESJDRatioSE)
}

// WriteRules writes rules.csv: the averages over time.
func WriteRules(out io.Writer, compared *rules.Result) error {
	w := table.NewWriter(out)
	w.Header(append(figureColumns(), "replicates", "failed")...)
	for _, row := range compared.Rows {
		writeFigures(w, row, row.Figures)
		w.Int(row.Replicates)
		w.Int(row.Failed)
		_ = w.EndRow()
	}
	return w.Flush()
}

// WriteRulesByTime writes rules-by-time.csv.
func WriteRulesByTime(out io.Writer, times Times, compared *rules.Result) error {
	w := table.NewWriter(out)
	w.Header(times.Header(figureColumns()...)...)
	for _, row := range compared.Rows {
		for t, figures := range row.Times {
			times.Write(w, t)
			writeFigures(w, row, figures)
			_ = w.EndRow()
		}
	}
	return w.Flush()
}

// WriteRuleTimings writes timing.csv, the one file that a seed does not reproduce.
func WriteRuleTimings(out io.Writer, compared *rules.Result) error {
	w := table.NewWriter(out)
	w.Header(ruleColumns("cpu_seconds_per_sweep", "esjd_per_cpu_second")...)
	for _, row := range compared.Rows {
		writeRule(w, row, summary.Number(row.SweepSeconds), summary.Number(row.ESJDPerSecond()))
		_ = w.EndRow()
	}
	return w.Flush()
}

// WriteRulesPlot writes rules.svg: for each number of particles, the rules'
// update rates and squared jumps over time.
func WriteRulesPlot(out io.Writer, compared *rules.Result) error {
	figure := plot.Figure{Description: "The update rate and the expected squared jump of each rule at each time"}
	var times []float64
	for t := range compared.Steps {
		times = append(times, float64(t+1))
	}
	for group := range slices.Chunk(compared.Rows, len(compared.Rules)) {
		panel := func(name string, include []float64, of func(rules.Figures) summary.Number) plot.Panel {
			p := plot.Panel{Title: fmt.Sprintf("%s, %d particles", name, group[0].Particles)}
			p.X.Whole, p.Y.Include = true, include
			if len(figure.Rows) == len(compared.Particles)-1 {
				p.X.Label = "time step"
			}
			for _, row := range group {
				line := plot.Line{Name: row.Rule, X: times}
				for _, figures := range row.Times {
					line.Y = append(line.Y, float64(of(figures)))
				}
				p.Lines = append(p.Lines, line)
			}
			return p
		}
		figure.Rows = append(figure.Rows, []plot.Panel{
			panel("Update rate", []float64{0, 1}, func(f rules.Figures) summary.Number { return f.UpdateRate }),
			panel("Expected squared jump", []float64{0}, func(f rules.Figures) summary.Number { return f.ESJD }),
		})
	}
	_, err := out.Write(figure.SVG())
	return err
}
