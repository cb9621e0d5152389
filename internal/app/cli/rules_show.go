package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/mote/mote/rules"
	"github.com/mote/mote/summary"
)

func showRules(w io.Writer, compared *rules.Result) {
	baseline, failures := compared.Rules[compared.Baseline], len(compared.Warnings) > 0
	rows := [][]string{{"particles", "rule", "update_rate", "se", "ratio", "se", "esjd", "se", "ratio", "se"}}
	if failures {
		rows[0] = append(rows[0], "failed")
	}
	// One scale aligns the column, and shows four digits of its smallest figure.
	scale := float64(slices.MinFunc(compared.Rows, func(a, b rules.Row) int { return cmp.Compare(a.ESJD, b.ESJD) }).ESJD) / 10
	for _, r := range compared.Rows {
		row := []string{strconv.Itoa(r.Particles), r.Rule, decimals(float64(r.UpdateRate), 4), decimals(float64(r.UpdateRateSE), 4)}
		ratio := func(value, se summary.Number) []string {
			if r.Rule == baseline {
				return []string{"", ""}
			}
			return []string{decimals(float64(value), 4), decimals(float64(se), 4)}
		}
		jumps := []string{number(float64(r.ESJD), scale), number(float64(r.ESJDSE), scale)}
		row = slices.Concat(row, ratio(r.UpdateRateRatio, r.UpdateRateRatioSE), jumps, ratio(r.ESJDRatio, r.ESJDRatioSE))
		if failures {
			row = append(row, strconv.Itoa(r.Failed))
		}
		rows = append(rows, row)
	}
	showTable(w, rows)
	fmt.Fprintf(w, "\nFigures are averages over time, and higher is better. Ratios are to %s with the same particles.\n", baseline)
}

// showRuleTimings prints a row for each number of particles, and a column for each rule.
func showRuleTimings(w io.Writer, compared *rules.Result) {
	rows := [][]string{append([]string{"particles"}, compared.Rules...)}
	byPace := func(a, b rules.Row) int { return cmp.Compare(a.ESJDPerSecond(), b.ESJDPerSecond()) }
	scale := slices.MinFunc(compared.Rows, byPace).ESJDPerSecond()
	for group := range slices.Chunk(compared.Rows, len(compared.Rules)) {
		row := []string{strconv.Itoa(group[0].Particles)}
		for _, r := range group {
			row = append(row, number(r.ESJDPerSecond(), scale))
		}
		rows = append(rows, row)
	}
	fmt.Fprintln(w, "\nESJD per CPU second, which varies from run to run and between machines:")
	showTable(w, rows)
	if best := slices.MaxFunc(compared.Rows, byPace); len(compared.Rows) > 1 && best.ESJD > 0 {
		fmt.Fprintf(w, "The highest is %s with %d particles; differences of a few percent are noise.\n", best.Rule, best.Particles)
	}
}
