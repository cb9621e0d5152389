package table

import (
	"iter"
	"math"
	"slices"
	"time"
)

// spacing is the pattern in a series' times.
type spacing uint8

const (
	regular     spacing = iota // but for absent rows
	workingDays                // some days of the week never occur
	workingHours
	uneven
)

// gap is a run of absent rows, before the given row.
type gap struct{ row, absent int }

// grid is what the times say about absent rows.
type grid struct {
	spacing spacing
	monthly bool // steps are counted in calendar months
	gaps    []gap
	absent  int
}

// jitter is how far from a whole number of steps a time may lie. It allows for
// rounded fractions of years, and for weekly data that avoid a holiday.
const jitter = 0.2

// timeline is the rising ticks of one or more series.
type timeline struct {
	ticks  []float64
	series []Group
	dates  bool
	// open says that more rows may follow, so that weekdays alone prove nothing.
	open bool
}

// steps gives each row that has one before it in its series, and the distance between them.
func (l timeline) steps() iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for _, s := range l.series {
			for row := s.From + 1; row < s.To; row++ {
				if !yield(row, l.ticks[row]-l.ticks[row-1]) {
					return
				}
			}
		}
	}
}

func (l timeline) grid() grid {
	var g grid
	if g.monthly = l.dates && l.isMonthly(); g.monthly {
		l.ticks, l.dates = slices.Clone(l.ticks), false
		for row, tick := range l.ticks {
			l.ticks[row] = float64(monthNumber(utc(tick)))
		}
	}
	unit, isRegular := l.unit(), true
	rowsWith := map[int]int{}
	single := 0
	for row, distance := range l.steps() {
		steps := math.Round(distance / unit)
		isRegular = isRegular && math.Abs(distance/unit-steps) <= jitter
		if steps == 1 {
			single++
		} else if isRegular {
			absent := int(min(steps-1, 1e9))
			g.gaps = append(g.gaps, gap{row, absent})
			g.absent += absent
			rowsWith[absent]++
		}
	}
	for _, rows := range rowsWith {
		isRegular = isRegular && rows <= single
	}
	switch {
	case isRegular && g.absent == 0:
		return g
	case !g.monthly && l.skipsDaysOfWeek(unit):
		return grid{spacing: workingDays}
	case !isRegular:
		return grid{spacing: uneven}
	case l.dates && unit < secondsPerDay/2 && l.skipsNights(unit):
		return grid{spacing: workingHours}
	}
	return g
}

// unit is the usual distance between rows with none absent: the mean of those
// near the shortest.
func (l timeline) unit() float64 {
	shortest := math.Inf(1)
	for _, distance := range l.steps() {
		shortest = min(shortest, distance)
	}
	sum, count := 0.0, 0.0
	for _, distance := range l.steps() {
		if distance <= 1.6*shortest {
			sum += distance
			count++
		}
	}
	return sum / count
}

func monthNumber(t time.Time) int { return 12*t.Year() + int(t.Month()) }

// isMonthly says whether rows fall in different months, on about the same day.
func (l timeline) isMonthly() bool {
	earliest, latest := 31, 1
	for row := range l.steps() {
		before, t := utc(l.ticks[row-1]), utc(l.ticks[row])
		earliest, latest = min(earliest, before.Day(), t.Day()), max(latest, before.Day(), t.Day())
		if monthNumber(before) == monthNumber(t) || latest-earliest > 6 {
			return false
		}
	}
	// Every fourth week stays near one day of the month for a while.
	for _, distance := range l.steps() {
		if math.Mod(distance, 28*secondsPerDay) != 0 {
			return true
		}
	}
	return earliest == latest || earliest >= 28
}

// skipsDaysOfWeek tells trading days from daily data with absent rows.
func (l timeline) skipsDaysOfWeek(unit float64) bool {
	day := 1.0
	if l.dates {
		day = secondsPerDay
	} else if unit > secondsPerDay/2 {
		day = secondsPerDay // Unix times
	}
	if math.Abs(unit/day-1) > jitter {
		return false
	}
	var rowsOn [7]int // from Thursday, as 1970 began
	for _, tick := range l.ticks {
		rowsOn[weekday(math.Floor(tick/day))]++
	}
	const saturday, sunday = 2, 3
	if l.dates && rowsOn[saturday]+rowsOn[sunday] == 0 {
		return l.open || l.spansWeekend()
	}
	// Other weeks, and days that are only numbered, need more evidence.
	busiest := slices.Max(rowsOn[:])
	closed := func(day int) bool { return busiest >= 4 && 10*rowsOn[day%7] <= busiest }
	for day := range rowsOn {
		if closed(day) && (l.dates || closed(day+1)) {
			return true
		}
	}
	return false
}

func weekday(day float64) int { return int(math.Mod(day, 7)+7) % 7 }

func (l timeline) spansWeekend() bool {
	for row, distance := range l.steps() {
		sinceMonday := (weekday(math.Floor(l.ticks[row-1]/secondsPerDay)) + 3) % 7
		if float64(sinceMonday)+distance/secondsPerDay > 5 {
			return true
		}
	}
	return false
}

// skipsNights says whether rows stop every night, as a market's do.
func (l timeline) skipsNights(unit float64) bool {
	nights := 0
	for row, distance := range l.steps() {
		if math.Floor(l.ticks[row-1]/secondsPerDay) != math.Floor(l.ticks[row]/secondsPerDay) {
			if distance < max(2*unit, 6*3600) {
				return false
			}
			nights++
		}
	}
	return nights >= 2 || nights == 1 && l.open
}

// tickBetween is the time of the nth of the absent rows between two ticks.
func (g grid) tickBetween(before, after float64, nth, absent int) float64 {
	if !g.monthly {
		return before + (after-before)*float64(nth)/float64(absent+1)
	}
	first, last := utc(before), utc(after)
	months := (monthNumber(last) - monthNumber(first)) * nth / (absent + 1)
	month := first.AddDate(0, months, 1-first.Day())
	day := max(first.Day(), last.Day())
	if first.AddDate(0, 0, 1).Day() == 1 && last.AddDate(0, 0, 1).Day() == 1 {
		day = 31
	}
	return float64(month.AddDate(0, 0, min(day, month.AddDate(0, 1, -1).Day())-1).Unix())
}

// isSummerTimeStart says whether a local hour is one that clocks skip in North
// America, Europe or Australia.
func isSummerTimeStart(t time.Time) bool {
	week := (t.Day() + 6) / 7
	switch {
	case t.Weekday() != time.Sunday:
		return false
	case t.Month() == time.March:
		return week == 2 && t.Hour() == 2 || t.Day() >= 25 && (t.Hour() == 1 || t.Hour() == 2)
	}
	return t.Month() == time.October && week == 1 && t.Hour() == 2
}
