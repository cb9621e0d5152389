package ir

import (
	"slices"
	"strings"

	"github.com/mote/mote/internal/lang/source"
)

// A Column is a covariate or an observation. Those that the data must give come
// first, and then those that Arrange works out.
type Column struct {
	Name string
	// Spellings are other headers that may stand for Name, as y2 does for y[2].
	Spellings []string
	Span      source.Span
	Observed  bool
	// Interpolated marks a covariate that is linear between its times.
	Interpolated bool
	// Origin says where the values come from, and Of from which other column.
	Origin Origin
	Of     int
}

// An Origin says where a column's values come from.
type Origin uint8

const (
	// Given is a column of the data.
	Given Origin = iota
	// Time is the step's time, and Gap the time since the step before.
	Time
	Gap
	// Month, Weekday and Yearday are those of the step's date, from 1. The week begins on Monday.
	Month
	Weekday
	Yearday
	// Carry is 0 in the step after a row of the file, and 1 in the others.
	// CarryToReport is 0 only after a row in which another column has a value.
	Carry
	CarryToReport
	// Midway is a covariate's value half way from the step before.
	Midway
	// Missing is 1 where an observed column has no value, and else 0.
	Missing
	// Row is what target[t] observes: 0 at each row of the file, and missing between them.
	Row
	// Unscored holds the cells of an observed column in the rows that are
	// conditioned on. They are missing from that column, and all others from this.
	Unscored
)

// Given returns the Columns that the data must give, which come first.
func (m *Model) Given() []Column {
	return slices.DeleteFunc(slices.Clone(m.Columns), func(c Column) bool { return c.Origin != Given })
}

// Has reports whether some column has one of the origins.
func (m *Model) Has(origins ...Origin) bool {
	return slices.ContainsFunc(m.Columns, func(c Column) bool { return slices.Contains(origins, c.Origin) })
}

// Uneven reports whether the model allows for the time between rows.
func (m *Model) Uneven() bool { return m.Step > 0 || m.Has(Time, Gap) }

// Ordered reports whether the model needs rows whose times rise.
func (m *Model) Ordered() bool {
	return m.Uneven() || m.Start != nil || slices.ContainsFunc(m.Columns, func(c Column) bool { return c.Interpolated })
}

// Dated reports whether the model takes the times for dates, as days since 1970.
func (m *Model) Dated() bool {
	return m.Has(Month, Weekday, Yearday) || m.Start != nil && m.Start.IsDate
}

// Timed reports whether the model needs the times of the rows.
func (m *Model) Timed() bool { return m.Ordered() || m.Dated() }

// Accumulates reports whether the model has an accumulator.
func (m *Model) Accumulates() bool { return m.Has(Carry, CarryToReport) }

// Imputes reports whether an observed column has a state that stands in for its missing cells.
func (m *Model) Imputes(column int) bool {
	return slices.ContainsFunc(m.Columns, func(c Column) bool { return c.Origin == Missing && c.Of == column })
}

// ReplicateName names that state: y.rep for y, and y.rep[2] for y[2].
func ReplicateName(column string) string {
	if base, index, indexed := strings.Cut(column, "["); indexed {
		return base + ".rep[" + index
	}
	return column + ".rep"
}

// Derive returns the number of the column that has that origin in another, and adds it if it is new.
func (m *Model) Derive(origin Origin, of int) int {
	if k := slices.IndexFunc(m.Columns, func(c Column) bool { return c.Origin == origin && c.Of == of }); k >= 0 {
		return k
	}
	m.Columns = append(m.Columns, Column{Name: m.Columns[of].Name, Span: m.Columns[of].Span, Origin: origin, Of: of})
	return len(m.Columns) - 1
}
