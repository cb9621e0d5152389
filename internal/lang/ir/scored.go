package ir

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/sys/phrase"
)

// A Tally counts the cells of the observed columns that have a value.
type Tally struct {
	// Scored is the number that have a term in the likelihood.
	Scored int
	// Dropped is the number that have none, as their observe line does not hold so
	// early. The last of them lies in row DroppedRows of its series, counted from 1.
	Dropped, DroppedRows int
}

// Tally counts the observations in data, which Arrange has made.
func (m *Model) Tally(data *Data) (tally Tally) {
	for _, g := range data.Series() {
		for _, o := range m.Of(g.Name).Counted() {
			for t, value := range within(data.Columns[o.Column], g) {
				tally.Add(o.At(t), value, data.rowOf(g.From+t)-data.rowOf(g.From))
			}
		}
	}
	return tally
}

// Add counts the cell of a row, from 0, for which the statement holds; that may be nil.
func (t *Tally) Add(s *Statement, value float64, row int) {
	switch {
	case math.IsNaN(value):
	case s != nil:
		t.Scored++
	default:
		t.Dropped++
		t.DroppedRows = max(t.DroppedRows, row+1)
	}
}

// checkConditioning refuses to leave nothing to score.
func (m *Model) checkConditioning(rows *Data) error {
	if m.ConditionOn == 0 || slices.ContainsFunc(rows.Series(), func(g Group) bool { return g.To-g.From > m.ConditionOn }) {
		return nil
	}
	return fmt.Errorf("conditioning on the first %s leaves none to score", phrase.Count(m.ConditionOn, "row"))
}

// splitUnscored moves the cells of the rows that are conditioned on to the Unscored columns.
func (m *Model) splitUnscored(data *Data) {
	if m.ConditionOn == 0 {
		return
	}
	for k, column := range slices.Backward(m.Columns) {
		switch {
		case column.Origin == Unscored:
			data.Columns[k] = m.cells(data, column.Of, false)
		case column.Observed && data.Columns[k] != nil:
			data.Columns[k] = m.cells(data, k, true)
		}
	}
}

// cells returns a column with only the scored rows, or only the others.
func (m *Model) cells(data *Data, column int, scored bool) []float64 {
	kept := blank(data.Steps)
	for _, g := range data.Series() {
		for t, value := range within(data.Columns[column], g) {
			if row := data.rowOf(g.From+t) - data.rowOf(g.From); row >= m.ConditionOn == scored {
				kept[g.From+t] = value
			}
		}
	}
	return kept
}

func blank(steps int) []float64 { return slices.Repeat([]float64{math.NaN()}, steps) }
