package data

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
	months  int     // in a step, if steps are counted in calendar months
	closed  [7]bool // the days of the week that working days skip, from Thursday
	day     float64 // in ticks, for working days
	gaps    []gap
	absent  int
}

func (g grid) monthly() bool { return g.months > 0 }

// jitter is how far from a whole number of steps a time may lie. It allows for
// rounded fractions of years, and for weekly data that avoid a holiday.
const jitter = 0.2

// timeline is the rising ticks of one or more series.
type timeline struct {
	ticks  []float64
	series []Group
	dates  bool
	offset float64 // seconds by which the local clock is ahead of the ticks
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
	monthly := l.dates && l.isMonthly()
	if monthly {
		l.ticks, l.dates = slices.Clone(l.ticks), false
		for row, tick := range l.ticks {
			l.ticks[row] = float64(monthNumber(utc(tick)))
		}
	}
	unit, isRegular := l.unit(), true
	if monthly && unit > 0 {
		g.months = int(math.Round(unit))
	}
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
	if isRegular && g.absent == 0 {
		return g
	}
	days := l.workingDays(unit)
	switch {
	case !monthly && days.spacing == workingDays:
		return days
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

// median is the middle one of the distances between rows, or NaN if there is none.
func (l timeline) median() float64 {
	var distances []float64
	for _, distance := range l.steps() {
		distances = append(distances, distance)
	}
	if len(distances) == 0 {
		return math.NaN()
	}
	slices.Sort(distances)
	return distances[(len(distances)-1)/2]
}

func monthNumber(t time.Time) int { return 12*t.Year() + int(t.Month()) - 1 }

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

// workingDays tells trading days from daily data with absent rows, for which it returns no grid.
func (l timeline) workingDays(unit float64) grid {
	g := grid{spacing: workingDays, day: 1}
	if l.dates || unit > secondsPerDay/2 { // the latter are Unix times
		g.day = secondsPerDay
	}
	if math.Abs(unit/g.day-1) > jitter {
		return grid{}
	}
	var rowsOn [7]int // from Thursday, as 1970 began
	for _, tick := range l.ticks {
		rowsOn[weekday(math.Floor(tick/g.day))]++
	}
	const saturday, sunday = 2, 3
	if l.dates && rowsOn[saturday]+rowsOn[sunday] == 0 {
		if !l.open && !l.spansWeekend() {
			return grid{}
		}
		g.closed[saturday], g.closed[sunday] = true, true
		return g
	}
	// Other weeks, and days that are only numbered, need more evidence.
	busiest := slices.Max(rowsOn[:])
	for day, rows := range rowsOn {
		g.closed[day] = busiest >= 4 && 10*rows <= busiest
	}
	for day, closed := range g.closed {
		if closed && (l.dates || g.closed[(day+1)%7]) {
			return g
		}
	}
	return grid{}
}

func (g grid) isClosed(tick float64) bool {
	return g.spacing == workingDays && g.closed[weekday(math.Floor(tick/g.day))]
}

// fillWorkingDays makes a gap of each run of working days that has no row.
func (g *grid) fillWorkingDays(l timeline) {
	for row, distance := range l.steps() {
		days, absent := int(min(math.Round(distance/g.day)-1, 1e9)), 0
		for day := range min(days, 7) { // this day of the week recurs among them
			if !g.isClosed(l.ticks[row-1] + float64(day+1)*g.day) {
				absent += (days - day + 6) / 7
			}
		}
		if absent > 0 {
			g.gaps, g.absent = append(g.gaps, gap{row, absent}), g.absent+absent
		}
	}
}

// isHole says whether two rows are too far apart to pass for consecutive steps: by more
// than a week among working days, or else by over ten times the usual distance.
func (l timeline) isHole(g grid, usual, before, after float64) bool {
	const week, many = 7.5, 10
	switch {
	case g.spacing == workingDays:
		return after-before > week*g.day
	case g.spacing == workingHours && l.dayOf(before) != l.dayOf(after):
		return after-before > week*secondsPerDay
	}
	return after-before > many*usual
}

func (l timeline) dayOf(tick float64) float64 { return math.Floor((tick + l.offset) / secondsPerDay) }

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
		if l.dayOf(l.ticks[row-1]) != l.dayOf(l.ticks[row]) {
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
	if g.spacing == workingDays {
		open := 7 - countFunc(g.closed[:], func(closed bool) bool { return closed })
		tick := before + float64((nth-1)/open*7)*g.day
		for left := (nth-1)%open + 1; left > 0; {
			if tick += g.day; !g.isClosed(tick) {
				left--
			}
		}
		return tick
	}
	if !g.monthly() {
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
