package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/lang"
)

// A MismatchError says that two runs scored different observations, so that their densities are of different things.
type MismatchError struct {
	Names [2]string
	Used  [2]int
	// ConditionOn, if it is not 0, is a number of first rows of each series outside which they agree.
	ConditionOn int
}

func (e *MismatchError) Error() string {
	if e.Used[0] == e.Used[1] {
		return fmt.Sprintf("%s and %s each scored %d observations, but not the same ones", e.Names[0], e.Names[1], e.Used[0])
	}
	return fmt.Sprintf("%s scored %d observations and %s scored %d", e.Names[0], e.Used[0], e.Names[1], e.Used[1])
}

// scoredCells returns each observed column by row, with NaN where it is not scored or is among the first rows of its series.
func scoredCells(model *lang.Model, skipped int) (columns [][]float64) {
	columns = make([][]float64, len(model.IR().Counted()))
	for _, series := range model.Series() {
		rows := series.Rows()
		for k, observation := range series.IR().Counted() {
			for row, t := range rows {
				value := math.NaN()
				if observation.At(t) != nil && row >= skipped {
					value = series.Data().Columns[observation.Column][t]
				}
				columns[k] = append(columns[k], value)
			}
		}
	}
	return columns
}

// scoredRows says which rows have a scored observation.
func scoredRows(model *lang.Model) []bool {
	scored := make([]bool, len(model.Rows()))
	for _, column := range scoredCells(model, 0) {
		for row, value := range column {
			scored[row] = scored[row] || !math.IsNaN(value)
		}
	}
	return scored
}

// sameCells goes by the values, as two models may name and order their columns differently.
func sameCells(a, b *lang.Model, skipped int) bool {
	sorted := func(model *lang.Model) [][]float64 {
		return slices.SortedFunc(slices.Values(scoredCells(model, skipped)), slices.Compare[[]float64])
	}
	return slices.EqualFunc(sorted(a), sorted(b), func(x, y []float64) bool { return slices.Compare(x, y) == 0 })
}

func checkScored(runs []Run) error {
	unscored := 0
	for _, run := range runs {
		unscored = max(unscored, run.Model.IR().ConditionOn, run.Model.IR().Tally(run.Model.Data()).DroppedRows)
	}
	first := runs[0]
	for _, other := range runs[1:] {
		if sameCells(first.Model, other.Model, 0) {
			continue
		}
		mismatch := &MismatchError{
			Names: [2]string{first.Name, other.Name}, Used: [2]int{first.Model.ObservationsUsed(), other.Model.ObservationsUsed()},
		}
		if sameCells(first.Model, other.Model, unscored) {
			mismatch.ConditionOn = unscored
		}
		return mismatch
	}
	return nil
}

// countsDiscrete returns the number of observed columns whose law gives probabilities, and not densities.
func countsDiscrete(model *lang.Model) (count int) {
	for _, observation := range model.IR().OfData() {
		if s := cmp.Or(observation.Later, observation.At(0)); s != nil && s.Law.Family.Discrete {
			count++
		}
	}
	return count
}
