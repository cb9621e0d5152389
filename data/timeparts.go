package data

import (
	"slices"
	"strings"
)

// This file joins a time that is written in several columns.

// namedParts are the columns after the first that the request names. They refine
// a year down to its day, and then a day by its hour, minute and second.
func (b *body) namedParts() (parts []timePart) {
	fields := b.timeFields[1:]
	if len(fields) > 0 && !isDate(cellAt(b.sample, b.timeFields[0])) {
		parts, fields = append(parts, timePart{field: fields[0], before: b.periodMark(fields[0])}), fields[1:]
		if parts[0].before == "" {
			parts[0].before = "-"
		}
	}
	if c := (timeColumn{field: b.timeFields[0], more: parts}); len(fields) > 0 && !hasDay(c.label(b.sample)) {
		parts, fields = append(parts, timePart{field: fields[0], before: "-"}), fields[1:]
	}
	for k, field := range fields {
		part := timePart{field: field, before: ":"}
		if k == 0 {
			part.before = " "
		}
		if len(fields) == 1 && !isClock(cellAt(b.sample, field)) {
			part.suffix = ":00"
		}
		parts = append(parts, part)
	}
	return parts
}

func hasDay(label string) bool {
	var s stamp
	s.parse(label, calendars()[0])
	return s.has(dayRole)
}

// periodMark joins a year to the column after it, by what its header says that it counts. It is "" if that says nothing.
func (b *body) periodMark(field int) string {
	header := b.headers[field]
	switch name := fold(header); {
	case !isNumber(cellAt(b.sample, field)), mentions(header, "month", "mon", "mo", "mm", "m"):
		return "-"
	case strings.Contains(name, "week") || mentions(header, "w", "wk", "ww"):
		return " week "
	case mentions(header, "quarter", "qtr", "q"):
		return "-Q"
	case strings.Contains(name, "day") || mentions(header, "d", "doy"):
		return dayOfYear
	}
	return ""
}

// numbersUnknownPeriods says whether the request names a year and a column that may count its months, quarters or weeks.
func (b *body) numbersUnknownPeriods() bool {
	return len(b.timeFields) == 2 && isYear(cellAt(b.sample, b.timeFields[0])) && b.periodMark(b.timeFields[1]) == ""
}

func periodReadings() []reading {
	readings := append([]reading{
		{kind: writtenDates, calendar: calendar{part: monthRole}, name: "months"},
		{kind: writtenDates, calendar: calendar{part: quarterRole}, name: "quarters"},
	}, weekReadings(true)...)
	for i := range readings {
		readings[i].rival, readings[i].numbered = true, true
	}
	return readings
}

// fieldNamed is the first column with one of the names, or -1.
func (b *body) fieldNamed(names ...string) int {
	return slices.IndexFunc(b.headers, func(header string) bool {
		return slices.Contains(names, fold(header)) && (b.groupField < 0 || header != b.headers[b.groupField])
	})
}

// clockPart is a column with the time of day, if there is one.
func (b *body) clockPart() []timePart {
	field := b.fieldNamed("time", "hour", "zeit", "uhrzeit")
	switch {
	case field < 0:
	case isClock(cellAt(b.sample, field)):
		return []timePart{{field: field, before: " "}}
	case fold(b.headers[field]) == "hour":
		return []timePart{{field: field, before: " ", suffix: ":00"}}
	}
	return nil
}

// withClock joins a column of dates to one with the time of day.
func (b *body) withClock(date *timeColumn) []*timeColumn {
	return b.ifDate(&timeColumn{field: date.field, more: b.clockPart()})
}

// fromParts joins a year to its month and day, its quarter or its week.
func (b *body) fromParts() []*timeColumn {
	c := &timeColumn{field: b.fieldNamed("year", "yr", "jahr")}
	month, day := b.fieldNamed("month", "mon", "mo", "monat"), b.fieldNamed("day", "tag")
	quarter, week := b.fieldNamed("quarter", "qtr"), b.fieldNamed("week", "epiweek", "woche")
	if c.field < 0 && !b.request.FirstRelease { // beside a year of any other name, mm may be rainfall
		c.field, month, day = b.fieldNamed("yyyy"), b.fieldNamed("mm"), b.fieldNamed("dd")
	}
	switch {
	case c.field < 0:
		return nil
	case month >= 0 && day >= 0:
		c.more = append([]timePart{{field: month, before: "-"}, {field: day, before: "-"}}, b.clockPart()...)
	case week >= 0:
		c.more = []timePart{{field: week, before: " week "}}
	case month >= 0:
		c.more = []timePart{{field: month, before: "-"}}
	case quarter >= 0:
		c.more = []timePart{{field: quarter, before: "-Q"}}
	}
	return b.ifDate(c)
}

func (b *body) ifDate(c *timeColumn) []*timeColumn {
	if len(c.more) == 0 || !isDate(c.label(b.sample)) {
		return nil
	}
	return []*timeColumn{c}
}
