package ir

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
)

// fill gives the steps that were laid out a value of each column.
func (a *arrangement) fill() error {
	d := &a.steps
	curves := make([][]curve, len(a.Columns))
	for k, column := range a.Columns {
		if column.Origin == Given && !column.Observed {
			var err error
			curves[k], err = a.curves(k)
			if err != nil {
				return err
			}
		}
		d.Columns = append(d.Columns, a.column(k, curves))
	}
	d.Covariates, d.Offsets = a.rows.Covariates, a.rows.Offsets
	rows, columns := a.rows, a.Columns
	if rows.Place == nil {
		return nil
	}
	d.Place = func(t, k int) string {
		switch {
		case curves[k] != nil:
			return curves[k][d.seriesOf(t)].place(d.Times[t], k)
		case d.Between(t) && columns[k].Observed:
			return rows.Place(d.rowOf(t), k) + ", at a step before this row"
		}
		return rows.Place(d.rowOf(t), k)
	}
	return nil
}

// column returns a column's value at each step. The earlier columns have theirs.
func (a *arrangement) column(k int, curves [][]curve) []float64 {
	d, column := &a.steps, a.Columns[k]
	switch column.Origin {
	case Given:
		if curves[k] != nil {
			return a.sample(curves[k], func(t int) float64 { return d.Times[t] })
		}
		return a.held(k)
	case Midway:
		if curves[column.Of] != nil {
			return a.sample(curves[column.Of], func(t int) float64 { return d.Times[t] - a.gaps[t]/2 })
		}
		return d.Columns[column.Of]
	case Time:
		return d.Times
	case Gap:
		return a.gaps
	case Month, Weekday, Yearday:
		return a.tabulate(func(t int) float64 { return column.Origin.ofDate(d.Times[t] + a.offset(t)) })
	case Carry:
		return a.tabulate(func(t int) float64 { return indicator(t > 0 && d.Between(t-1)) })
	case CarryToReport:
		reported := a.reports(column.Of)
		return a.tabulate(func(t int) float64 { return indicator(!reported(t - 1)) })
	case Row:
		return a.tabulate(func(t int) float64 {
			if d.Between(t) {
				return math.NaN()
			}
			return 0
		})
	case Missing:
		return make([]float64, d.Steps) // what lies ahead is drawn, and so not missing
	}
	return blank(d.Steps) // for splitUnscored
}

func (a *arrangement) tabulate(value func(t int) float64) []float64 {
	values := make([]float64, a.steps.Steps)
	for t := range values {
		values[t] = value(t)
	}
	return values
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// held spreads a column of the rows over the steps. A covariate holds over those
// that lead up to its row, and an observation is missing there.
func (a *arrangement) held(k int) []float64 {
	d, cells := &a.steps, a.rows.Columns[k]
	if d.Rows == nil {
		return cells
	}
	return a.tabulate(func(t int) float64 {
		if cells == nil || a.Columns[k].Observed && d.Between(t) {
			return math.NaN()
		}
		return cells[d.Rows[t]]
	})
}

// offset returns that of a step's row. A forecast keeps the last of the data.
func (a *arrangement) offset(t int) float64 {
	switch {
	case a.rows.Offsets != nil:
		return a.rows.Offsets[a.steps.rowOf(t)]
	case a.past != nil && a.past.Offsets != nil:
		return a.past.Offsets[len(a.past.Offsets)-1]
	}
	return 0
}

// reports returns a test of whether a column is reported at a step, which may be -1.
// One that has no values is being simulated, at every row. In a forecast it goes on
// at the fewest rows that lay between two of its reports.
func (a *arrangement) reports(column int) func(t int) bool {
	d, cells := &a.steps, a.rows.Columns[column]
	if slices.ContainsFunc(cells, kernel.IsFinite) {
		return func(t int) bool {
			if t < 0 {
				return a.past == nil || kernel.IsFinite(a.past.Columns[column][a.past.Steps-1])
			}
			return !d.Between(t) && kernel.IsFinite(cells[d.rowOf(t)])
		}
	}
	period, since := 1, 0
	if a.past != nil {
		period, since = a.past.rhythm(column)
	}
	return func(t int) bool {
		if t < 0 {
			return since == 0
		}
		// One that is overdue comes with the first row.
		return !d.Between(t) && (min(since, period-1)+d.rowOf(t)+1)%period == 0
	}
}

// rhythm returns the fewest rows from one of a column's values to the next, and the rows since its last.
func (d *Data) rhythm(column int) (period, since int) {
	last := -1
	for t, value := range d.Columns[column] {
		if d.Between(t) || !kernel.IsFinite(value) {
			continue
		}
		if gap := d.rowOf(t) - last; last >= 0 && (period == 0 || gap < period) {
			period = gap
		}
		last = d.rowOf(t)
	}
	if last < 0 {
		return 1, 0
	}
	if period == 0 {
		period = last + 1
	}
	return period, d.rowOf(d.Steps-1) - last
}
