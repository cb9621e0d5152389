package report

import (
	"slices"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/lang/ir"
)

// rowSteps are the steps that are rows of the data, in order. A model with a
// step of its own has others between them, at which nothing is observed.
type rowSteps []int

func (r Run) rowSteps() (rows rowSteps) {
	for t := range r.Data.Steps {
		if !r.Data.Between(t) {
			rows = append(rows, t)
		}
	}
	return rows
}

// onRows returns the run's data, times and predictions without the steps between rows.
func (r Run) onRows(p prediction) (Run, prediction) {
	if r.Data.Rows == nil {
		return r, p
	}
	rows := r.rowSteps()
	data := &ir.Data{Steps: len(rows)}
	for _, column := range r.Data.Columns {
		data.Columns = append(data.Columns, pick(column, rows))
	}
	var groups []ir.Group
	for _, g := range r.Times.Groups {
		groups = append(groups, ir.Group{Name: g.Name, From: rows.before(g.From), To: rows.before(g.To)})
	}
	r.Data, r.Times.Groups = data, groups
	r.Times.Labels, r.Times.Days = pick(r.Times.Labels, rows), pick(r.Times.Days, rows)
	picked := prediction{steps: rows.before(p.steps), filters: p.filters, observed: p.observed}
	for _, c := range p.columns {
		picked.columns = append(picked.columns, filtering.Predictions{
			Name: c.Name, Q05: pick(c.Q05, rows), Q50: pick(c.Q50, rows), Q95: pick(c.Q95, rows), PIT: pick(c.PIT, rows),
		})
	}
	return r, picked
}

// before counts the rows before a step.
func (rows rowSteps) before(step int) int {
	count, _ := slices.BinarySearch(rows, step)
	return count
}

// pick returns the values at the rows, as far as there are values.
func pick[T any](values []T, rows rowSteps) (picked []T) {
	for _, t := range rows[:rows.before(len(values))] {
		picked = append(picked, values[t])
	}
	return picked
}
