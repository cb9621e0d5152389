package data

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/sys/phrase"
)

// gather makes each group's rows contiguous, and keeps their order.
func (t *Table) gather(groupOf []int32, names []string) {
	t.Groups = make([]Group, len(names))
	for _, g := range groupOf {
		t.Groups[g].To++
	}
	from := 0
	for g := range t.Groups {
		size := t.Groups[g].To
		t.Groups[g] = Group{Name: readable(names[g]), From: from, To: from}
		from += size
	}
	target := groupOf // each entry is read once, then reused
	for row, g := range groupOf {
		target[row] = int32(t.Groups[g].To)
		t.Groups[g].To++
	}
	if !slices.IsSorted(target) {
		t.move(target, t.Steps)
	}
}

// move puts each row at its target in a table of the given size. Rows that
// nothing moves to have missing values.
func (t *Table) move(target []int32, size int) {
	for c, values := range t.Columns {
		t.Columns[c] = moved(values, target, size, math.NaN())
	}
	t.Labels = moved(t.Labels, target, size, "")
	t.Times = moved(t.Times, target, size, 0)
	t.lines = moved(t.lines, target, size, 0)
	t.Steps = size
}

func moved[T float64 | int32 | string](values []T, target []int32, size int, blank T) []T {
	if values == nil {
		return nil
	}
	result := slices.Repeat([]T{blank}, size)
	for row, value := range values {
		result[target[row]] = value
	}
	return result
}

func (t *Table) series() []Group {
	if t.Groups == nil {
		return []Group{{To: t.Steps}}
	}
	return t.Groups
}

// applyTimes puts the rows in order of time, and inserts the absent ones.
func (t *Table) applyTimes(b *body) error {
	t.LabelName = labelName(b.times)
	s := scheduler{
		origin: &t.origin, column: b.times, request: b.request,
		labels: t.Labels, lines: t.lines, series: t.series(), present: t.Steps,
	}
	if b.times.isText {
		if slices.ContainsFunc(t.Labels, isValue) {
			fault := s.unreadable(0)
			fault.binding = s.binds()
			return fault
		}
		for row, label := range t.Labels {
			t.Labels[row] = readable(label)
		}
		noteTextTimes(b)
		return nil
	}
	plan, fault := s.choose(b.times.readings)
	if fault == nil && b.times.trust == possible {
		fault = s.checkPossible(plan)
	}
	if fault != nil {
		fault.binding = fault.binding || s.binds()
		return fault
	}
	if b.times.trust == counter && b.times.name == "" {
		err := s.checkRowNames(plan.line.ticks)
		t.LabelName, t.Labels = "", nil
		return err
	}
	plan.describe(b)
	t.reverse(plan, b)
	t.Times, t.plan = slices.Clone(plan.line.ticks), plan
	for row, label := range t.Labels {
		t.Labels[row] = plan.tidy(label, t.Times[row])
	}
	if plan.absent > 0 {
		if err := b.checkRows(t.Steps+plan.absent, len(t.Columns)); err != nil {
			return err
		}
		t.insert(plan, b)
	}
	for row, tick := range t.Times {
		t.Times[row] = plan.time(tick)
	}
	return nil
}

// checkPossible passes over numbers that are in order but do not look like times. Where
// only a word of the header makes them times, they may as well count down to something.
func (s *scheduler) checkPossible(plan *schedule) *timeFault {
	const enoughRows = 6 // that they are not in order by chance
	holds, named := s.column.holdsTimes(s.labels), mentions(s.column.name, timeWords()...)
	backwards := slices.Contains(plan.reversed, true)
	if holds && (!backwards || isNumericDate(s.labels[0])) {
		return nil
	}
	doubted := named && len(s.labels) >= enoughRows
	if doubted && !backwards && plan.absent == 0 {
		return nil
	}
	fault := s.fault(0, 2*len(s.labels), "this may be the time, which would reverse the rows or insert some; add --time %s if it is; %s",
		shellWord(s.column.name), asTheyStand)
	fault.binding = doubted
	return fault
}

// checkRowNames refuses row names that skip unevenly, as R's do after na.omit.
// The rows left out may be missing times, or may belong to something else.
func (s *scheduler) checkRowNames(names []float64) error {
	if s.request.Static || len(s.series) > 1 {
		return nil
	}
	for row := 2; row < len(names); row++ {
		if names[row]-names[row-1] != names[1]-names[0] {
			return s.fault(row, row, "the row names skip unevenly, as if rows had been dropped; "+
				"head their column t if those are missing times; %s",
				asTheyStand).cause
		}
	}
	return nil
}

func labelName(c *timeColumn) string {
	if c.name == "" {
		return "time"
	}
	return readable(c.name)
}

func noteTextTimes(b *body) {
	if !b.request.Static {
		b.note("column %s holds names, not times, so the rows are taken in the order given", quote(b.times.name))
	}
}

func (t *Table) reverse(plan *schedule, b *body) {
	for i, s := range t.series() {
		if !plan.reversed[i] {
			continue
		}
		for _, values := range t.Columns {
			slices.Reverse(values[s.From:s.To])
		}
		slices.Reverse(t.Labels[s.From:s.To])
		slices.Reverse(t.lines[s.From:s.To])
		b.noteOnce("reversed", "the rows run newest first, and are reversed")
	}
}

// insert adds a row of missing values for each absent time.
func (t *Table) insert(plan *schedule, b *body) {
	target := make([]int32, t.Steps)
	gaps, shift := plan.gaps, 0
	for row := range target {
		if len(gaps) > 0 && gaps[0].row == row {
			shift += gaps[0].absent
			gaps = gaps[1:]
		}
		target[row] = int32(row + shift)
	}
	t.move(target, t.Steps+plan.absent)
	for g, group := range t.Groups {
		t.Groups[g].From, t.Groups[g].To = int(target[group.From]), int(target[group.To-1])+1
	}
	timeColumn := plan.readColumn(b)
	for _, g := range plan.gaps {
		before, after := int(target[g.row-1]), int(target[g.row])
		for row := before + 1; row < after; row++ {
			t.Times[row] = plan.tickBetween(t.Times[before], t.Times[after], row-before, g.absent)
			t.Labels[row] = plan.labelBetween(t.Labels[before], t.Labels[after], t.Times[row])
			t.lines[row] = -t.lines[after]
			if timeColumn >= 0 {
				t.Columns[timeColumn][row] = t.Times[row]
			}
		}
	}
	b.note("the times in %s are regular but for %s, read as missing observations; the first is %s",
		quote(t.LabelName), phrase.Count(plan.absent, "absent row"), t.Labels[target[plan.gaps[0].row-1]+1])
}

// readColumn is the requested column that holds the times themselves, or -1.
// It has a value in an inserted row.
func (r reading) readColumn(b *body) int {
	if r.kind != plainNumbers {
		return -1
	}
	return slices.Index(b.fields, b.times.field)
}
