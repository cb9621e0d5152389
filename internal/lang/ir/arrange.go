package ir

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// MaxSteps bounds the steps that a model's own step may make of the rows.
const MaxSteps = 20_000_000

// stepsIn returns the number of equal steps that the model makes of a gap.
func (m *Model) stepsIn(gap float64) float64 {
	if m.Step == 0 {
		return 1
	}
	// Times that were rounded, such as twelfths of a year, gain no step by it.
	const slack = 0.02
	return max(math.Ceil(gap/m.Step-slack), 1)
}

// Arrange turns the rows of a file into the model's steps. The rows hold the
// Given columns, of which one that is to be simulated may be nil; Times if the
// model is Timed; and Groups if it is a panel.
func (m *Model) Arrange(rows *Data) (*Data, error) {
	if err := m.checkConditioning(rows); err != nil {
		return nil, err
	}
	if !m.Timed() {
		data := m.padded(rows)
		m.splitUnscored(data)
		return data, nil
	}
	starts, err := m.starts(rows)
	if err != nil {
		return nil, err
	}
	a := arrangement{Model: m, rows: rows}
	for g, group := range rows.Series() {
		from := len(a.steps.Times)
		a.add(group.From, starts[g], 1) // no statement reads the first gap
		a.addRows(group, starts[g])
		if rows.Groups != nil {
			a.steps.Groups = append(a.steps.Groups, Group{group.Name, from, len(a.steps.Times)})
		}
	}
	data := a.finish()
	m.splitUnscored(data)
	return data, nil
}

// padded returns the rows of a model that is not Timed, with its further columns empty.
func (m *Model) padded(rows *Data) *Data {
	data := *rows
	data.Times, data.Columns = nil, slices.Clone(rows.Columns)
	for range m.Columns[len(rows.Columns):] {
		data.Columns = append(data.Columns, blank(rows.Steps))
	}
	return &data
}

// Continue is Arrange for rows that follow the steps of past.
func (m *Model) Continue(past, rows *Data) (*Data, error) {
	if !m.Timed() {
		return m.padded(rows), nil
	}
	if len(rows.Times) != rows.Steps {
		return nil, fmt.Errorf("the model needs the time of each of the %d rows ahead, and has %d", rows.Steps, len(rows.Times))
	}
	last := past.Times[past.Steps-1]
	if _, err := m.starts(&Data{Steps: rows.Steps + 1, Times: slices.Concat([]float64{last}, rows.Times)}); err != nil {
		return nil, fmt.Errorf("from the data's last row on, %w", err)
	}
	a := arrangement{Model: m, rows: rows}
	a.addRows(Group{To: rows.Steps}, last)
	return a.finish(), nil
}

// starts returns the time of each series' first step, once it has checked the times.
func (m *Model) starts(rows *Data) (starts []float64, err error) {
	times, series, steps := rows.Times, rows.Series(), 0.
	for _, g := range series {
		for row := g.From; row < g.To; row++ {
			if !finite(times[row]) || row > g.From && times[row] <= times[row-1] {
				return nil, unorderedTime(row, times[row])
			}
			if row > g.From {
				steps += m.stepsIn(times[row] - times[row-1])
			}
		}
		start := times[g.From]
		if m.LeadIn {
			window, err := firstWindow(times, g, series)
			if err != nil {
				return nil, err
			}
			start, steps = start-window, steps+m.stepsIn(window)
		}
		starts, steps = append(starts, start), steps+1
	}
	if steps > MaxSteps {
		return nil, fmt.Errorf("a step of %v makes %.10g steps of these times, beyond the limit of %d; it is in their units, which are days for dates", m.Step, steps, MaxSteps)
	}
	return starts, nil
}

// firstWindow returns how long a series' first report took: as long as its
// second or, if it has none, as that of the first series that has one.
func firstWindow(times []float64, g Group, series []Group) (float64, error) {
	if g.To-g.From < 2 {
		k := slices.IndexFunc(series, func(other Group) bool { return other.To-other.From > 1 })
		if k < 0 {
			return 0, errors.New("the model accumulates, so it needs two rows to tell how long the first report took")
		}
		g = series[k]
	}
	return times[g.From+1] - times[g.From], nil
}

type arrangement struct {
	*Model
	rows  *Data
	steps Data
	gaps  []float64
}

func (a *arrangement) add(row int, time, gap float64) {
	a.steps.Rows, a.steps.Times, a.gaps = append(a.steps.Rows, row), append(a.steps.Times, time), append(a.gaps, gap)
}

// addRows adds the steps from the time start to each of the group's rows.
func (a *arrangement) addRows(g Group, start float64) {
	for row := g.From; row < g.To; row++ {
		end := a.rows.Times[row]
		if end == start {
			continue
		}
		count := a.stepsIn(end - start)
		gap := (end - start) / count
		for left := count - 1; left >= 0; left-- {
			a.add(row, end-float64(left*gap), gap)
		}
		start = end
	}
}

func (a *arrangement) finish() *Data {
	d := &a.steps
	d.Steps, d.Place = len(d.Times), a.rows.Place
	for k, column := range a.Columns {
		d.Columns = append(d.Columns, a.column(k, column))
	}
	if rows := d.Rows; d.Steps == a.rows.Steps {
		d.Rows = nil
	} else if d.Place != nil {
		d.Place = func(t, column int) string {
			if d.Between(t) && a.Columns[column].Observed {
				return a.rows.Place(rows[t], column) + ", at a step before this row"
			}
			return a.rows.Place(rows[t], column)
		}
	}
	return d
}

// column holds a row's covariate over the steps that lead up to it.
func (a *arrangement) column(k int, column Column) []float64 {
	d := &a.steps
	switch {
	case column.Origin == Time:
		return d.Times
	case column.Origin == Gap:
		return a.gaps
	case column.Origin == Unscored:
		return blank(d.Steps)
	case column.Origin == Given && d.Steps == a.rows.Steps:
		return a.rows.Columns[k]
	}
	values := make([]float64, d.Steps)
	for t, row := range d.Rows {
		switch {
		case column.Origin == Carry:
			if t > 0 && d.Between(t-1) {
				values[t] = 1
			}
		case column.Observed && (d.Between(t) || a.rows.Columns[k] == nil):
			values[t] = math.NaN()
		default:
			values[t] = a.rows.Columns[k][row]
		}
	}
	return values
}
