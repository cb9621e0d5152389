package data

import (
	"math"
	"slices"
	"strings"
	"time"
)

const secondsPerDay = 86400

type timeKind uint8

const (
	plainNumbers    timeKind = iota
	prefixedNumbers          // "Day 3"
	writtenDates
	serialDays // as spreadsheets count them
)

// reading is one way to turn a column's cells into ticks: seconds since 1970
// for dates, otherwise the numbers themselves.
type reading struct {
	kind     timeKind
	calendar calendar
	mark     byte
	prefix   string
	from1904 bool // of serial days
	// name describes a reading that a note should mention.
	name string
	// rival says that the reading is as likely as the one before it, so that
	// the two must agree. Otherwise it is only tried if that one fails.
	rival bool
	// numbered says that it numbers the weeks or other periods of a year. Of such
	// readings the one that leaves no gap is meant.
	numbered bool
}

func (r reading) isDates() bool { return r.kind >= writtenDates }

func (r reading) parse(text string) (float64, bool) {
	switch r.kind {
	case writtenDates:
		var s stamp
		return s.parse(r.spelledOut(text), r.calendar)
	case prefixedNumbers:
		var found bool
		if text, found = strings.CutPrefix(text, r.prefix); !found {
			return 0, false
		}
	}
	n, ok := parseNumber(text)
	if r.kind == serialDays {
		return math.Round((n.value - serialOf1970(r.from1904)) * secondsPerDay), ok && 61 <= n.value && n.value < 3e6
	}
	return n.under(r.mark), ok && (n.doubtful || n.mark == 0 || n.mark == r.mark) && math.Abs(n.value) < 1e300
}

// spelledOut restores the zero that October loses in the number 1990.10.
func (r reading) spelledOut(text string) string {
	if len(text) == 6 && text[4] == '.' && r.calendar.part == monthRole {
		return text + "0"
	}
	return text
}

// time is a tick as Table.Times has it.
func (r reading) time(tick float64) float64 {
	if r.isDates() {
		return tick / secondsPerDay
	}
	return tick
}

// distinctTicks returns the times among some labels, in order, or nil unless most are times.
func (r reading) distinctTicks(labels []string) (ticks []float64) {
	for _, label := range labels {
		if tick, ok := r.parse(label); ok {
			ticks = append(ticks, tick)
		}
	}
	if 2*len(ticks) <= len(labels) {
		return nil
	}
	slices.Sort(ticks)
	return slices.Compact(ticks)
}

// The names of the readings that a request can choose among.
var (
	dateOrders    = map[DateOrder]string{DayFirst: "day/month/year", MonthFirst: "month/day/year", YearFirst: "year/month/day"}
	weekCalendars = map[WeekCalendar]string{ISOWeeks: "ISO weeks", CDCWeeks: "epidemiological weeks"}
)

// isChosenBy says whether the reading is the one that a request names.
func (r reading) isChosenBy(dates DateOrder, weeks WeekCalendar) bool {
	return r.name != "" && (r.name == dateOrders[dates] || r.name == weekCalendars[weeks])
}

// settled keeps the readings that the request names or, failing that, those of the file that it is Like.
func settled(readings []reading, request *Request) []reading {
	for _, keeps := range []func(reading) bool{
		func(r reading) bool { return r.isChosenBy(request.Dates, request.Weeks) },
		func(r reading) bool {
			return slices.ContainsFunc(request.Like.plans(), func(p *schedule) bool { return p.kind == r.kind && p.name == r.name })
		},
	} {
		if slices.ContainsFunc(readings, keeps) {
			return slices.DeleteFunc(readings, func(r reading) bool { return !keeps(r) })
		}
	}
	return readings
}

// dateReadings lists the readings of a column that starts with a written date.
func dateReadings(name, first string, request *Request) []reading {
	all := calendars()
	readings := []reading{{kind: writtenDates, calendar: all[0]}}
	if (mentions(name, "week") || request.Weeks != "") && !mentions(name, "month") {
		readings[0].calendar.part = weekRole
	} else if mentions(name, "quarter") {
		readings[0].calendar.part = quarterRole
	}
	var s stamp
	if s.parse(first, readings[0].calendar); !s.has(yearRole) || s.has(dayRole) {
		readings[0].calendar = all[0]
		s.parse(first, all[0])
	}
	switch {
	case s.has(weekRole):
		return weekReadings(!strings.Contains(first, "W"))
	case s.has(dayRole) && s.has(monthRole) && s.index[yearRole] > s.index[dayRole]:
		readings[0].name = dateOrders[DayFirst]
		return append(readings,
			reading{kind: writtenDates, calendar: all[1], name: dateOrders[MonthFirst], rival: true},
			reading{kind: writtenDates, calendar: all[2], name: dateOrders[YearFirst], rival: true})
	}
	return readings
}

// weekReadings are ISO weeks and epidemiological ones, which differ in the
// years that have a week 53. They are no rivals where the notation is ISO's own.
func weekReadings(rivals bool) []reading {
	iso := reading{kind: writtenDates, calendar: calendar{part: weekRole, weekStart: time.Monday}, numbered: true}
	cdc := iso
	iso.name, cdc.name, cdc.calendar.weekStart, cdc.rival = weekCalendars[ISOWeeks], weekCalendars[CDCWeeks], time.Sunday, rivals
	return []reading{iso, cdc}
}

// numberReadings lists the readings of a column that starts with a number. It
// may be a date in disguise, whose gaps would otherwise seem to be absent rows.
func numberReadings(name, first string, h *header) []reading {
	var readings []reading
	packed := func(part role, name string) reading {
		return reading{kind: writtenDates, calendar: calendar{part: part}, name: name}
	}
	n, _ := parseNumber(first)
	startsWithYear := len(first) > 4 && "1600" <= first[:4] && first[:4] < "2200"
	switch dotted := startsWithYear && first[4] == '.'; {
	case startsWithYear && len(first) == 8 && n.mark == 0:
		if days := packed(monthRole, "year, month and day"); days.reads(first) {
			return []reading{days}
		}
	case dotted && !h.request.Uneven:
		readings = append(readings, packed(monthRole, "year.month"), packed(quarterRole, "year.quarter"))
	case startsWithYear && len(first) == 6 && n.mark == 0:
		if !mentions(name, "week") {
			readings = append(readings, packed(monthRole, "year and month"))
		}
		readings = append(readings, weekReadings(true)...)
	case startsWithYear && len(first) == 5 && n.mark == 0 && !mentions(name, "date"):
		readings = append(readings, packed(quarterRole, "year and quarter"))
	case mentions(name, "date", "datum", "fecha", "datetime") && 10_000 <= n.value && n.value < 80_000:
		readings = append(readings, reading{kind: serialDays, from1904: h.from1904, name: "a spreadsheet's serial dates"})
	}
	marks := []reading{{mark: '.'}, {mark: ','}}
	if h.separator == ';' {
		slices.Reverse(marks)
	}
	return append(append(readings, marks...), packed(monthRole, "month.year"))
}

func (r reading) reads(text string) bool {
	_, ok := r.parse(text)
	return ok
}

// tellsYear is false for a time of day or a duration.
func (r reading) tellsYear(text string) bool {
	var s stamp
	s.parse(r.spelledOut(text), r.calendar)
	return s.has(yearRole)
}

// readingsOf lists the ways to read a time column, given its first cell.
func readingsOf(name, first string, h *header) []reading {
	if isNumber(first) {
		return numberReadings(name, first, h)
	}
	if readings := dateReadings(name, first, h.request); slices.ContainsFunc(readings, func(r reading) bool { return r.reads(first) }) {
		return readings
	}
	prefix := strings.TrimRight(first, "0123456789")
	if prefix != first && !strings.ContainsAny(prefix, "0123456789") && len(words(prefix)) == 1 && !isWord(first) {
		return []reading{{kind: prefixedNumbers, prefix: prefix, mark: '.'}}
	}
	return []reading{{kind: writtenDates, calendar: calendars()[0]}}
}
