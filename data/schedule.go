package data

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// asTheyStand is the way out of any refusal of a file's times.
const asTheyStand = "--time " + NoTime + " takes the rows as consecutive steps, as they stand"

// anyCondition stands in advice for the --where that would keep one series.
const anyCondition = "COLUMN=VALUE"

// schedule is what one reading of the times makes of the rows.
type schedule struct {
	reading
	// grid has the gaps that are to be filled, and pattern all that the times show.
	grid
	pattern  grid
	line     timeline // its ticks rise within each series, and have no inserted row
	reversed []bool   // by series
	// rivals are the readings that give the same rows, but other times.
	rivals []*schedule
}

// timeFault is a reason why a reading of the times fails.
type timeFault struct {
	cause *Error
	// progress ranks the faults of several readings: the one that got furthest
	// is the most likely to be meant.
	progress int
	// binding says that the column holds times, so that the file cannot be read without any.
	binding bool
	// coarse says that the first two rows have the same time, and inOrder that the fault is a gap.
	coarse, inOrder bool
	earlierLine     int // that has the same time, or 0
}

func (f *timeFault) Error() string { return f.cause.Error() }

// scheduler reads a time column.
type scheduler struct {
	origin  *origin
	column  *timeColumn
	request *Request
	labels  []string
	lines   []int32
	series  []Group
	open    bool
	present int // rows so far, of which a stream keeps only the latest
}

func (s *scheduler) fault(row, progress int, format string, args ...any) *timeFault {
	cause := s.origin.errorIn(int(s.lines[row]), s.column.field, fmt.Errorf(format, args...))
	return &timeFault{cause: cause, progress: progress, inOrder: progress >= 2*len(s.labels)}
}

// binds says whether a fault in the column refuses the file, or only shows that this is not its time.
func (s *scheduler) binds() bool {
	switch c, r := s.column, s.request; {
	case c.trust == certain, r.Timed && c.trust == likely:
		return true
	case r.Static, r.FirstRelease:
		return false
	}
	return s.column.holdsTimes(s.labels)
}

// choose returns the first reading that works, provided that its rivals agree.
func (s *scheduler) choose(readings []reading) (*schedule, *timeFault) {
	var plans []*schedule
	var fault *timeFault
	for _, r := range readings {
		if len(plans) > 0 && !r.rival && (!r.numbered || !plans[0].numbered || s.request.FirstRelease) {
			break
		}
		next, f := s.schedule(r)
		// Day-first dates that were sorted as text rise if read year first.
		farFetched := r.calendar.order[0] == yearRole && fault != nil && fault.progress >= len(s.labels)
		switch {
		case f != nil:
			if fault == nil || f.progress > fault.progress && !farFetched {
				fault = f
			}
		case plans == nil && farFetched:
			return nil, s.ambiguity(readings[0], r)
		case plans == nil || r.rival || next.leavesFewerGaps(plans[0]):
			plans = append(plans, next)
		}
	}
	if plans == nil {
		return nil, fault
	}
	all := slices.Clone(plans)
	plans = slices.DeleteFunc(plans, func(p *schedule) bool {
		return slices.ContainsFunc(all, func(other *schedule) bool { return other.leavesFewerGaps(p) })
	})
	chosen := plans[0]
	for _, next := range plans[1:] {
		if !s.agree(chosen, next) {
			return nil, s.ambiguity(chosen.reading, next.reading)
		}
		if chosen.pattern.spacing == uneven || next.pattern.monthly() && !chosen.pattern.monthly() {
			chosen = next
		}
	}
	chosen.rivals = slices.DeleteFunc(plans, func(p *schedule) bool {
		return p == chosen || p.pattern.spacing == uneven && chosen.pattern.spacing != uneven
	})
	return chosen, s.checkHoles(chosen)
}

// leavesFewerGaps compares two ways to number the periods of a year: the other must have all the gaps of this one, and more.
func (plan *schedule) leavesFewerGaps(other *schedule) bool {
	own, others := plan.pattern, other.pattern
	if plan.numbered && plan.calendar.part == other.calendar.part && others.spacing == regular && plan.line.unit() > other.line.unit() {
		return false // a week 53 has only made the steps look like fortnights
	}
	if !plan.numbered || !other.numbered || own.spacing != regular || others.spacing == regular && len(own.gaps) >= len(others.gaps) {
		return false
	}
	return others.spacing != regular || !slices.ContainsFunc(own.gaps, func(g gap) bool {
		k, found := slices.BinarySearchFunc(others.gaps, g, func(a, b gap) int { return a.row - b.row })
		return !found || others.gaps[k] != g
	})
}

func (s *scheduler) agree(a, b *schedule) bool {
	if s.request.Dated && a.line.ticks[0] != b.line.ticks[0] {
		return false
	}
	if s.request.Timed {
		for row := range a.line.ticks {
			if a.line.ticks[row]-a.line.ticks[0] != b.line.ticks[row]-b.line.ticks[0] {
				return false
			}
		}
	}
	return slices.Equal(a.reversed, b.reversed) && slices.Equal(a.gaps, b.gaps)
}

func (s *scheduler) ambiguity(a, b reading) *timeFault {
	advice := "choose with --dates dmy, mdy or ymd"
	switch {
	case a.calendar.part == weekRole:
		advice = "choose with --weeks iso or --weeks cdc"
	case a.numbered:
		advice = "head the column month, quarter or week, or add --gaps ignore"
	}
	what := "the order of the rows or the gaps between them"
	if s.request.Dated {
		what = "the dates that the model reads"
	}
	return s.fault(0, 0, "times such as %s may be %s or %s, which differ in %s; %s", quote(s.labels[0]), a.name, b.name, what, advice)
}

func (s *scheduler) schedule(r reading) (*schedule, *timeFault) {
	if !r.reads(s.labels[0]) {
		return nil, s.unreadable(0)
	}
	if s.request.Dated && r.kind == writtenDates && !r.tellsYear(s.labels[0]) {
		return nil, s.fault(0, 0, "%s is not a whole date, and the model reads the calendar; write times as 2024-01-31 14:30", quote(s.labels[0]))
	}
	plan := &schedule{reading: r, reversed: make([]bool, len(s.series))}
	plan.line = timeline{ticks: make([]float64, len(s.labels)), series: slices.Clone(s.series), dates: r.isDates(), open: s.open}
	if r.kind == writtenDates && !s.request.FirstRelease {
		s.localize(plan)
	}
	ticks := plan.line.ticks
	for row, label := range s.labels {
		var ok bool
		if ticks[row], ok = plan.parse(label); !ok {
			return nil, s.unreadable(row)
		}
	}
	for i, series := range s.series {
		var fault *timeFault
		plan.reversed[i], fault = s.order(ticks, series, r)
		if fault != nil && s.request.Static && s.column.trust != counter && s.column.readings[0].isDates() {
			plan.pattern.spacing = uneven
			return plan, nil
		} else if fault != nil {
			return nil, fault
		}
	}
	plan.pattern = plan.line.grid()
	if s.takesRowsAsSteps() {
		return plan, nil
	}
	plan.grid = plan.pattern
	if plan.spacing == workingDays && s.request.Gaps == FillGaps {
		plan.fillWorkingDays(plan.line)
	}
	return plan, s.checkGaps(plan)
}

// takesRowsAsSteps says whether the distances between the rows have no bearing on which rows there are.
func (s *scheduler) takesRowsAsSteps() bool {
	return s.request.Uneven || s.request.Static || s.request.Gaps == IgnoreGaps || s.column.trust == counter
}

// localize makes days those of the local calendar. Where every row is at the same
// time of day, the rows stand for days, and their offsets from UTC are ignored.
func (s *scheduler) localize(plan *schedule) {
	var first stamp
	if first.parse(s.labels[0], plan.calendar); !first.has(zoneRole) {
		return
	}
	wall := plan.reading
	wall.calendar.wallClock = true
	start, _ := wall.parse(s.labels[0])
	atOtherHour := func(label string) bool {
		tick, _ := wall.parse(label)
		return math.Mod(tick-start, secondsPerDay) != 0
	}
	// A stream cannot take back the times that it has given, and covariates must keep to the data's clock.
	keepsZone := s.open && s.request.Uneven ||
		slices.ContainsFunc(s.request.Like.plans(), func(p *schedule) bool { return p.line.offset != 0 })
	if keepsZone || slices.ContainsFunc(s.labels, atOtherHour) {
		plan.line.offset = float64(first.offset)
	} else {
		plan.reading = wall
	}
}

func (s *scheduler) unreadable(row int) *timeFault {
	skip := skipAdvice(int(s.lines[row]))
	if s.labels[row] == "" {
		return s.fault(row, row, "the time is missing; fill it in, or %s if it is a total", skip)
	}
	like := ""
	if row > 0 {
		like = " like " + quote(s.labels[0])
	}
	if len(s.column.readings) == 1 && s.column.readings[0].name != "" {
		like += " (as " + s.column.readings[0].name + ")"
	}
	return s.fault(row, row, "%s is not a time%s; write times as numbers, or as 2024-01-31 or 2024-01-31 14:30, or %s; %s",
		quote(s.labels[row]), like, skip, asTheyStand)
}

// order makes a series' ticks rise, and says whether it reversed them.
func (s *scheduler) order(ticks []float64, series Group, r reading) (bool, *timeFault) {
	balance := 0
	for row := series.From + 1; row < series.To; row++ {
		if ticks[row] < ticks[row-1] {
			balance--
		} else if ticks[row] > ticks[row-1] {
			balance++
		}
	}
	reversed := balance < 0 && !s.open && !s.request.Static && s.column.trust != counter
	for row := series.From + 1; row < series.To; row++ {
		if ticks[row] == ticks[row-1] || ticks[row] < ticks[row-1] != reversed {
			return false, s.disorder(ticks, series, row, r)
		}
	}
	if reversed {
		slices.Reverse(ticks[series.From:series.To])
	}
	return reversed, nil
}

func (s *scheduler) disorder(ticks []float64, series Group, row int, r reading) *timeFault {
	progress := len(ticks) + row
	earlier := slices.Index(ticks[series.From:row], ticks[row])
	if earlier < 0 {
		return s.fault(row, progress, "%s is out of order after %s on line %d; "+
			"correct it, sort the rows by time, or keep one series with --where; %s",
			quote(s.labels[row]), quote(s.labels[row-1]), s.lines[row-1], asTheyStand)
	}
	advice := "if the file holds several series, keep one with --where " + anyCondition + " or use a panel model; " +
		"if the time is in other columns, name them as in --time Year,Month; else " + skipAdvice(int(s.lines[row]))
	if isLocalClock(s.labels[row], r) {
		advice = "if the clocks went back, write the times in UTC or with their offsets; otherwise remove or combine the rows"
	}
	fault := s.fault(row, progress, "%s repeats the time on line %d; %s; %s",
		quote(s.labels[row]), s.lines[series.From+earlier], advice, asTheyStand)
	fault.coarse, fault.earlierLine = ticks[series.From] == ticks[series.From+1], int(s.lines[series.From+earlier])
	return fault
}

func isLocalClock(label string, r reading) bool {
	var s stamp
	_, ok := s.parse(label, r.calendar)
	return ok && s.has(hourRole) && s.has(yearRole) && !s.has(zoneRole) && !strings.HasSuffix(label, "Z") && !mentions(label, "utc", "gmt")
}

// checkGaps refuses gaps that are more likely a slip or a change of clocks than absent rows.
func (s *scheduler) checkGaps(plan *schedule) *timeFault {
	progress := 2 * len(s.labels)
	if plan.absent > max(100, 10*s.present) && s.request.Gaps != FillGaps {
		widest := slices.MaxFunc(plan.gaps, func(a, b gap) int { return a.absent - b.absent })
		row := s.fileRow(plan, widest.row)
		return s.fault(row, progress, "%d rows would be absent before %s, and %d in all, beside %d present; "+
			"correct the time, or insert them with --gaps fill; %s",
			widest.absent, quote(s.labels[row]), plan.absent, s.present, asTheyStand)
	}
	for _, g := range plan.gaps {
		before, after := plan.line.ticks[g.row-1], plan.line.ticks[g.row]
		unit := (after - before) / float64(g.absent+1)
		if !plan.isDates() || after-before-unit != 3600 || !isSummerTimeStart(utc(before+unit)) {
			continue
		}
		if row := s.fileRow(plan, g.row); isLocalClock(s.labels[row], plan.reading) && !mentions(s.column.name, "utc", "gmt") {
			return s.fault(row, progress, "the hour before %s is absent, or the clocks went forward; "+
				"write the times in UTC with a final Z, or with their offsets; %s",
				quote(s.labels[row]), asTheyStand)
		}
	}
	return nil
}

// checkHoles refuses a long gap among rows that would be taken as consecutive steps.
func (s *scheduler) checkHoles(plan *schedule) *timeFault {
	filled := plan.spacing == regular || plan.spacing == workingDays && s.request.Gaps == FillGaps
	if filled || s.request.FirstRelease {
		return nil
	}
	usual, ticks := plan.line.median(), plan.line.ticks
	for row := range plan.line.steps() {
		if plan.line.isHole(plan.grid, usual, ticks[row-1], ticks[row]) {
			return s.hole(plan, s.fileRow(plan, row-1), s.fileRow(plan, row))
		}
	}
	return nil
}

func (s *scheduler) hole(plan *schedule, before, after int) *timeFault {
	advice := "use a model that reads dt, or add --gaps ignore if that is meant"
	if plan.spacing == workingDays {
		advice = "--gaps fill reads the absent trading days as missing observations, and --gaps ignore as holidays"
	}
	return s.fault(after, 2*len(s.labels), "the gap from %s to %s is many times the usual one, and would be taken as one step; %s; %s",
		quote(s.labels[before]), quote(s.labels[after]), advice, asTheyStand)
}

// fileRow undoes the schedule's reversal of a row.
func (s *scheduler) fileRow(plan *schedule, row int) int {
	i := slices.IndexFunc(s.series, func(g Group) bool { return row < g.To })
	if plan.reversed[i] {
		return s.series[i].From + s.series[i].To - 1 - row
	}
	return row
}

// describe notes how the times were read, apart from rows inserted.
func (plan *schedule) describe(b *body) {
	name := quote(b.times.name)
	if plan.name != "" && len(plan.rivals) == 0 {
		b.noteOnce(plan.name, "the times in %s are read as %s", name, plan.name)
	}
	switch plan.spacing {
	case workingDays:
		b.noteOnce("days", "the times in %s skip weekends, so they are read as trading days: each is one step", name)
	case workingHours:
		b.noteOnce("hours", "the times in %s skip nights, so each row is one step", name)
	case uneven:
		b.noteOnce("uneven", "the times in %s are unevenly spaced, and each row is taken as one step; "+
			"a model that reads dt can allow for the spacing", name)
	}
}
