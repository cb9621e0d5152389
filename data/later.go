package data

import (
	"math"
)

// plans are the readings that fit the table's times, the chosen one first. t may be nil.
func (t *Table) plans() []*schedule {
	if t == nil || t.plan == nil {
		return nil
	}
	return t.plan.withRivals()
}

func (plan *schedule) withRivals() []*schedule { return append([]*schedule{plan}, plan.rivals...) }

// Settle chooses among readings of the times that gave the same rows, and so were all accepted.
func (t *Table) Settle(dates DateOrder, weeks WeekCalendar) {
	for _, plan := range t.plans() {
		if plan.isChosenBy(dates, weeks) {
			t.plan, plan.rivals = plan, nil
		}
	}
}

// Later returns the labels and Times of that many rows after the last. They are nil
// where they would be a guess: unless the table is one series with regular times,
// which go on alike under every calendar and order of dates that fits them.
func (t *Table) Later(rows int) (labels []string, times []float64) {
	for k, plan := range t.plans() {
		if !t.isRegular(plan) || !plan.isExact() {
			return nil, nil
		}
		for row := range rows {
			tick, label := t.after(plan, row+1)
			if k == 0 {
				labels, times = append(labels, label), append(times, plan.time(tick))
			} else if label != labels[row] {
				return nil, nil
			}
		}
	}
	return labels, times
}

// isRegular says whether the table is one series with a row for each of some evenly spaced times.
func (t *Table) isRegular(plan *schedule) bool {
	return plan.pattern.spacing == regular && len(plan.line.ticks)+plan.pattern.absent == t.Steps && t.Steps > 1 && t.Groups == nil
}

// after returns the time of a step after the last row of a regular table, counted from 1.
func (t *Table) after(plan *schedule, step int) (tick float64, label string) {
	ticks, last := plan.line.ticks, t.Steps-1
	tick = plan.pattern.tickBetween(ticks[0], ticks[len(ticks)-1], last+step, last-1)
	return tick, plan.labelBetween(t.Labels[last-1], t.Labels[last], tick)
}

// isExact says whether dates keep strictly to their pattern, as a month's last working days do not.
func (plan *schedule) isExact() bool {
	if !plan.isDates() {
		return true
	}
	ticks, gaps := plan.line.ticks, plan.pattern.gaps
	steps, step := len(ticks)-1+plan.pattern.absent, 0
	for row := 1; row < len(ticks); row++ {
		if step++; len(gaps) > 0 && gaps[0].row == row {
			step, gaps = step+gaps[0].absent, gaps[1:]
		}
		if !(math.Abs(plan.pattern.tickBetween(ticks[0], ticks[len(ticks)-1], step, steps-1)-ticks[row]) < 1e-3) {
			return false
		}
	}
	return true
}
