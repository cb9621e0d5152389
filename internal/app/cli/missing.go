package cli

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
)

// imputed returns the observed columns whose missing cells are unknowns of the model.
func (p *problem) imputed() (columns []int) {
	for _, column := range p.model.Columns {
		if column.Origin == ir.Missing {
			columns = append(columns, column.Of)
		}
	}
	return columns
}

func (p *problem) missingNotes() []string {
	var columns, states []string
	for _, k := range p.imputed() {
		name := p.model.Columns[k].Name
		columns, states = append(columns, name), append(states, ir.ReplicateName(name))
	}
	if columns == nil {
		return nil
	}
	return []string{fmt.Sprintf("lines read missing values of %s, which are integrated out; %s is a draw of each, and elsewhere of a replicate",
		phrase.List(columns), phrase.List(states))}
}

// describeMissing picks the missing cells out of the smoothed states that stand in for them.
func (p *problem) describeMissing(s *runfolder.Summary) {
	for _, k := range p.imputed() {
		name := p.model.Columns[k].Name
		state := slices.Index(s.States.Names, ir.ReplicateName(name))
		if state < 0 {
			continue
		}
		var cells runfolder.Cells
		series := s.States.Values[state]
		for t, mean := range series.Mean {
			row := t
			if p.data.Rows != nil {
				row = p.data.Rows[t]
			}
			if !p.data.Between(t) && math.IsNaN(p.table.Columns[k][row]) && !math.IsNaN(mean) {
				cells.T, cells.Mean, cells.SD = append(cells.T, t+1), append(cells.Mean, mean), append(cells.SD, series.SD[t])
			}
		}
		if cells.T != nil {
			s.Missing.Names, s.Missing.Values = append(s.Missing.Names, name), append(s.Missing.Values, cells)
		}
	}
}

func showMissing(w io.Writer, times runfolder.Times, missing runfolder.Named[runfolder.Cells]) {
	const most = 20
	rows, all := [][]string{times.Header("missing", "mean", "sd")}, 0
	for k, cells := range missing.Values {
		all += len(cells.T)
		for j, t := range cells.T[:min(len(cells.T), most+1-len(rows))] {
			rows = append(rows, append(times.Cells(t-1), missing.Names[k], number(cells.Mean[j], cells.SD[j]), number(cells.SD[j], cells.SD[j])))
		}
	}
	if all == 0 {
		return
	}
	for _, row := range rows {
		for k, cell := range row {
			row[k] = phrase.Printable(cell)
		}
	}
	fmt.Fprintln(w)
	showTable(w, rows)
	if all > most {
		fmt.Fprintf(w, "These are the first %d of %d: --json and --out DIR give them all.\n", most, all)
	}
}
