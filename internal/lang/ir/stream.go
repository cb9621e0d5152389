package ir

import (
	"fmt"
	"math"
)

// ArrangeRow is Arrange for one row of a stream, counted from 0, which follows one
// at the time last. The values are those of the Given columns and then, if the model
// is Timed, the time. It appends a value for each of the Columns to full.
func (m *Model) ArrangeRow(full, values []float64, row int, last float64) (_ []float64, time float64, err error) {
	if m.Timed() {
		time = values[len(values)-1]
		if !finite(time) || row > 0 && time <= last {
			return nil, 0, unorderedTime(row, time)
		}
	}
	for k, column := range m.Columns {
		value, scored := math.NaN(), row >= m.ConditionOn
		switch {
		case column.Origin == Given && (scored || !column.Observed):
			value = values[k]
		case column.Origin == Unscored && !scored:
			value = values[column.Of]
		case column.Origin == Time:
			value = time
		case column.Origin == Gap:
			value = time - last
		}
		full = append(full, value)
	}
	return full, time, nil
}

func finite(x float64) bool { return x-x == 0 }

func unorderedTime(row int, time float64) error {
	return fmt.Errorf("the times must be finite and rise, but that of row %d is %v", row+1, time)
}
