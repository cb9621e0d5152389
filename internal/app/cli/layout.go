package cli

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mote/mote/internal/app/runfolder"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/internal/table"
)

// tableRows returns the file's rows, before they are arranged as steps.
func (p *problem) tableRows() *ir.Data {
	rows := &ir.Data{Steps: p.table.Steps, Columns: p.table.Columns, Place: p.table.Place, Times: p.table.Times}
	for _, group := range p.table.Groups {
		rows.Groups = append(rows.Groups, ir.Group(group))
	}
	return rows
}

// arrange gives the problem the model's steps for some rows, and their labels.
func (p *problem) arrange(rows *ir.Data) (err error) {
	if p.data, err = p.model.Arrange(rows); err != nil {
		return usage(err)
	}
	p.times = runfolder.Times{GroupName: p.model.Group}
	for _, group := range p.data.Groups {
		p.times.Groups = append(p.times.Groups, table.Group(group))
	}
	if p.table != nil && (p.model.Timed() || !p.labelsRepeatT()) {
		p.times.Name, p.times.Labels = p.table.LabelName, p.table.Labels
	}
	if p.model.Timed() && (p.table == nil || p.data.Rows != nil) {
		p.labelSteps()
	}
	return nil
}

func (p *problem) labelsRepeatT() bool {
	for _, group := range p.data.Series() {
		for t := group.From; t < min(group.To, len(p.table.Labels)); t++ {
			if p.table.Labels[t] != strconv.Itoa(t-group.From+1) || p.table.LabelName != "t" {
				return false
			}
		}
	}
	return true
}

// labelSteps keeps the labels of the file's rows, and writes those of the steps between.
func (p *problem) labelSteps() {
	labels := make([]string, p.data.Steps)
	for t, time := range p.data.Times {
		if p.table == nil || p.data.Between(t) {
			labels[t] = p.table.Label(time)
		} else {
			labels[t] = p.table.Labels[p.data.Rows[t]]
		}
	}
	if p.times.Labels = labels; p.table == nil {
		p.times.Name = "time"
	}
}

// stepNotes say what the model's step makes of the file's rows.
func (p *problem) stepNotes() (notes []string) {
	if p.model.Step == 0 || p.data == nil {
		return nil
	}
	note := fmt.Sprintf("with a step of at most %v, the %s are %s of the model", p.model.Step, phrase.Count(p.table.Steps, "row"), phrase.Count(p.data.Steps, "step"))
	if !p.model.Accumulates() {
		return []string{note}
	}
	notes = append(notes, note+"; t = 1 is "+phrase.Printable(p.times.Describe(0))+", where the first report's count begins")
	var gaps []float64
	for _, group := range p.tableRows().Series() {
		for row := group.From + 1; row < group.To; row++ {
			gaps = append(gaps, p.table.Times[row]-p.table.Times[row-1])
		}
	}
	const unevenness = 1.5
	if shortest, longest := slices.Min(gaps), slices.Max(gaps); longest > unevenness*shortest {
		notes = append(notes, fmt.Sprintf("each report counts everything since the row before, which is from %.6g to %.6g units of time; if a report was lost, give it a row with NA", shortest, longest))
	}
	return notes
}

func describeLayout(m *ir.Model) (lines []string) {
	if m.Group != "" {
		lines = append(lines, fmt.Sprintf("A panel: each %s is a series of its own.", m.Group))
	}
	switch {
	case m.Step > 0:
		lines = append(lines, fmt.Sprintf("The time between rows is divided into equal steps of at most %v.", m.Step))
	case m.Timed():
		lines = append(lines, "Each row is one step, at its own time.")
	}
	if m.Accumulates() {
		lines = append(lines, "Accumulators start again from 0 after each row.")
	}
	return lines
}

func describeGroups(groups []table.Group) string {
	var lengths []int
	for _, group := range groups {
		lengths = append(lengths, group.To-group.From)
	}
	return fmt.Sprintf(", in %s of %d to %d", phrase.Count(len(groups), "group"), slices.Min(lengths), slices.Max(lengths))
}
