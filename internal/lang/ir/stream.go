package ir

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
)

// ArrangeRow is Arrange for one row of a stream, counted from 0, which follows one
// at the time last. The values are those of the Given columns and then, if the model
// is Timed, the time. It appends a value for each of the Columns to full.
func (m *Model) ArrangeRow(full, values []float64, row int, last float64) (_ []float64, time float64, err error) {
	if m.Timed() {
		time = values[len(values)-1]
		if !kernel.IsFinite(time) || row > 0 && time <= last && m.Ordered() {
			return nil, 0, unorderedTime(row, time)
		}
	}
	for k, column := range m.Columns {
		value, scored := math.NaN(), row >= m.ConditionOn
		switch column.Origin {
		case Given:
			if scored || !column.Observed {
				value = values[k]
			}
		case Row:
			if scored {
				value = 0
			}
		case Unscored:
			if !scored {
				value = values[column.Of]
			}
		case Time:
			value = time
		case Gap:
			value = time - last
		case Month, Weekday, Yearday:
			value = column.Origin.ofDate(time)
		}
		full = append(full, value)
	}
	return full, time, nil
}
