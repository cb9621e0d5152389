package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// asTheyStand is the way out of any refusal of a file's times.
const asTheyStand = "--time " + noTime + " takes the rows as consecutive steps, as they stand"

// schedule is what one reading of the times makes of the rows.
type schedule struct {
	reading
	grid
	ticks    []float64 // rising within each series
	reversed []bool    // by series
}

// timeFault is a reason why a reading of the times fails.
type timeFault struct {
	error
	// progress ranks the faults of several readings: the one that got furthest
	// is the most likely to be meant.
	progress int
	// coarse says that the first two rows have the same time.
	coarse bool
}

// scheduler reads a time column.
type scheduler struct {
	origin  *origin
	column  *timeColumn
	request Request
	labels  []string
	lines   []int32
	series  []Group
	open    bool
	present int // rows so far, of which a stream keeps only the latest
}

func (s *scheduler) fault(row, progress int, format string, args ...any) *timeFault {
	place := s.origin.cell(int(s.lines[row]), s.column.field)
	return &timeFault{error: errors.New(place + ": " + fmt.Sprintf(format, args...)), progress: progress}
}

// choose returns the first reading that works, provided that its rivals agree.
func (s *scheduler) choose(readings []reading) (*schedule, *timeFault) {
	var chosen *schedule
	var fault *timeFault
	for _, r := range readings {
		if chosen != nil && !r.rival {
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
		case chosen == nil && farFetched:
			return nil, s.ambiguity(readings[0], r)
		case chosen == nil:
			chosen = next
		case !s.agree(chosen, next):
			return nil, s.ambiguity(chosen.reading, next.reading)
		case chosen.spacing == uneven || next.monthly && !chosen.monthly:
			chosen = next
		}
	}
	if chosen == nil {
		return nil, fault
	}
	return chosen, nil
}

func (s *scheduler) agree(a, b *schedule) bool {
	if s.request.Uneven {
		for row := range a.ticks {
			if a.ticks[row]-a.ticks[0] != b.ticks[row]-b.ticks[0] {
				return false
			}
		}
	}
	return slices.Equal(a.reversed, b.reversed) && slices.Equal(a.gaps, b.gaps)
}

func (s *scheduler) ambiguity(a, b reading) *timeFault {
	return s.fault(0, 0, "times such as %s may be %s or %s, which differ in the order of the rows or the gaps between them; write dates as 2024-01-31",
		quote(s.labels[0]), a.name, b.name)
}

func (s *scheduler) schedule(r reading) (*schedule, *timeFault) {
	if !r.reads(s.labels[0]) {
		return nil, s.unreadable(0)
	}
	plan := &schedule{reading: r, ticks: make([]float64, len(s.labels)), reversed: make([]bool, len(s.series))}
	for row, label := range s.labels {
		var ok bool
		if plan.ticks[row], ok = r.parse(label); !ok {
			return nil, s.unreadable(row)
		}
	}
	if s.request.Static && s.column.trust != counter && s.column.readings[0].isDates() {
		return plan, nil
	}
	for i, series := range s.series {
		var fault *timeFault
		if plan.reversed[i], fault = s.order(plan.ticks, series, r); fault != nil {
			return nil, fault
		}
	}
	if s.request.Uneven || s.request.Static || s.column.trust == counter {
		return plan, nil
	}
	plan.grid = timeline{plan.ticks, s.series, r.isDates(), s.open}.grid()
	return plan, s.checkGaps(plan)
}

func (s *scheduler) unreadable(row int) *timeFault {
	if s.labels[row] == "" {
		return s.fault(row, row, "the time is missing; fill it in, or remove the row if it is a total")
	}
	like := ""
	if row > 0 {
		like = " like " + quote(s.labels[0])
	}
	return s.fault(row, row, "%s is not a time%s; write times as numbers, or as 2024-01-31 or 2024-01-31 14:30; %s", quote(s.labels[row]), like, asTheyStand)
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
		return s.fault(row, progress, "%s is out of order after %s on line %d; correct it, or sort the rows by time, oldest first; %s",
			quote(s.labels[row]), quote(s.labels[row-1]), s.lines[row-1], asTheyStand)
	}
	advice := "remove or combine the rows, or use a panel model if the file holds several series"
	if isLocalClock(s.labels[row], r) {
		advice = "if the clocks went back, write the times in UTC or with their offsets; otherwise remove or combine the rows"
	}
	fault := s.fault(row, progress, "%s repeats the time on line %d; %s; %s", quote(s.labels[row]), s.lines[series.From+earlier], advice, asTheyStand)
	fault.coarse = ticks[series.From] == ticks[series.From+1]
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
	if plan.absent > max(100, 10*s.present) {
		widest := slices.MaxFunc(plan.gaps, func(a, b gap) int { return a.absent - b.absent })
		row := s.fileRow(plan, widest.row)
		return s.fault(row, progress, "%d rows would be absent before %s, and %d in all, beside %d present; correct the time, or add the rows with NA; %s",
			widest.absent, quote(s.labels[row]), plan.absent, s.present, asTheyStand)
	}
	for _, g := range plan.gaps {
		before, after := plan.ticks[g.row-1], plan.ticks[g.row]
		unit := (after - before) / float64(g.absent+1)
		if !plan.isDates() || after-before-unit != 3600 || !isSummerTimeStart(utc(before+unit)) {
			continue
		}
		if row := s.fileRow(plan, g.row); isLocalClock(s.labels[row], plan.reading) && !mentions(s.column.name, "utc", "gmt") {
			return s.fault(row, progress, "the hour before %s is absent, or the clocks went forward; write the times in UTC with a final Z, or with their offsets; %s",
				quote(s.labels[row]), asTheyStand)
		}
	}
	return nil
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
	if plan.name != "" {
		b.noteOnce(plan.name, "the times in %s are read as %s", name, plan.name)
	}
	switch plan.spacing {
	case workingDays:
		b.noteOnce("days", "the times in %s skip weekends, so they are read as trading days: each row is one step", name)
	case workingHours:
		b.noteOnce("hours", "the times in %s skip nights, so each row is one step", name)
	case uneven:
		b.noteOnce("uneven", "the times in %s are unevenly spaced, and each row is taken as one step; a model that reads dt can allow for the spacing", name)
	}
}
