package data

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// A pairing compares the times of the data with those of their covariates, under one reading of each.
type pairing struct {
	data, covariates *Table
	own, other       *schedule
	// period is the same for times of one calendar period, and rises with them.
	period    func(tick float64) float64
	tolerance float64
}

// pair runs a match under each reading that the two files leave open, and returns what those that work agree on.
func pair(data, covariates *Table, match func(pairing) ([]int, error)) ([]int, error) {
	var rows []int
	var refusal error
	for _, own := range data.plans() {
		for _, other := range covariates.plans() {
			if own.name != other.name && slices.ContainsFunc(covariates.plans(), func(p *schedule) bool { return p.name == own.name }) {
				continue
			}
			p := pairing{data: data, covariates: covariates, own: own, other: other}
			p.choosePeriod()
			found, err := match(p)
			switch {
			case err != nil && refusal == nil:
				refusal = err
			case err != nil:
			case rows != nil && !slices.Equal(rows, found):
				return nil, p.refuse(0, "which rows go with the data depends on how the times are read; choose with --dates or --weeks")
			default:
				rows = found
			}
		}
	}
	if rows == nil {
		return nil, refusal
	}
	return rows, nil
}

func (p pairing) refuse(row int, format string, args ...any) error {
	return p.covariates.origin.errorAt(int(p.covariates.lines[row]), "%s; %s", fmt.Sprintf(format, args...), asTheyStand)
}

// namedMonths is the length of the month or quarter that a label such as 2024-01 names, or 0.
func (t *Table) namedMonths(plan *schedule) int {
	var s stamp
	s.parse(plan.spelledOut(t.Labels[0]), plan.calendar)
	switch {
	case plan.kind != writtenDates || !s.has(yearRole) || s.has(dayRole) || s.has(weekRole):
		return 0
	case s.has(quarterRole):
		return 3
	}
	return 1
}

// choosePeriod goes by the data's months, quarters or years; by weeks if either file numbers them; or by days.
func (p *pairing) choosePeriod() {
	own, other, usual := p.own, p.other, p.own.line.median()
	months := p.data.namedMonths(own)
	if !p.data.request.Uneven {
		months = max(months, own.pattern.months)
	}
	weeks := own.calendar
	if weeks.part != weekRole {
		weeks = other.calendar
	}
	switch {
	case months > 0:
		p.period = func(tick float64) float64 { return float64(monthNumber(utc(tick)) / months) }
	case weeks.part == weekRole:
		p.period = func(tick float64) float64 {
			return math.Floor((tick/secondsPerDay + float64(time.Thursday-weeks.weekStart)) / 7)
		}
	case own.isDates() && usual >= (1-jitter)*secondsPerDay && !p.data.request.Uneven:
		p.period = func(tick float64) float64 { return math.Floor(tick / secondsPerDay) }
	default:
		p.period = func(tick float64) float64 { return tick }
		if own.pattern.spacing == regular && usual > 0 && !p.data.request.Uneven {
			p.tolerance = jitter * usual
		}
	}
}

func (p pairing) unlike() error {
	return p.covariates.origin.errorAt(int(p.covariates.lines[0]), "times such as %s cannot be matched with the data's, such as %s; "+
		"write them alike",
		quote(p.covariates.Labels[0]), quote(p.data.Labels[0]))
}

// compare orders a row of the covariates and a time of the data, by their periods.
func (p pairing) compare(row int, tick float64) int {
	switch distance := p.period(p.other.line.ticks[row]) - p.period(tick); {
	case distance < -p.tolerance:
		return -1
	case distance > p.tolerance:
		return 1
	}
	return 0
}

// checkAlone refuses a row that shares its period with the next.
func (p pairing) checkAlone(row, end int) error {
	if labels := p.covariates.Labels; row+1 < end && p.compare(row+1, p.other.line.ticks[row]) == 0 {
		return p.covariates.origin.errorAt(int(p.covariates.lines[row+1]),
			"%s and %s fall in the same period of the data; give one row for each", quote(labels[row]), quote(labels[row+1]))
	}
	return nil
}

// Ahead returns the rows of future that hold the steps after the table's last row: that
// many, or all if steps is 0, or fewer if there are no more. Both must be single series, and future
// read with the table as its Like. Rows are matched by calendar period, and must continue the table's times.
// If either has no times, they are the rows as they stand.
func (t *Table) Ahead(future *Table, steps int) ([]int, error) {
	if steps == 0 {
		steps = future.Steps
	}
	if t.plan == nil || future.plan == nil || t.request.Static {
		return firstRows(min(steps, future.Steps)), nil
	}
	return pair(t, future, func(p pairing) ([]int, error) { return p.ahead(steps) })
}

func firstRows(count int) []int {
	rows := make([]int, count)
	for row := range rows {
		rows[row] = row
	}
	return rows
}

func (p pairing) ahead(steps int) (rows []int, err error) {
	data, own, labels := p.data, p.own, p.covariates.Labels
	last, lastLabel := own.line.ticks[len(own.line.ticks)-1], data.Labels[data.Steps-1]
	before, usual := last, own.line.median()
	coarser := p.covariates.namedMonths(p.other) > max(data.namedMonths(own), own.pattern.months) && !data.request.Uneven && data.Steps > 1
	if own.isDates() != p.other.isDates() || coarser {
		return nil, p.unlike()
	}
	for row, tick := range p.other.line.ticks {
		if len(rows) == steps || p.compare(row, last) <= 0 || !data.request.Uneven && own.pattern.isClosed(tick) {
			continue
		}
		switch {
		case data.request.Uneven:
		case data.isRegular(own):
			if due, label := data.after(own, len(rows)+1); p.compare(row, due) != 0 {
				return nil, p.refuse(row, "the time is %s, but step %d after %s is %s", labels[row], len(rows)+1, lastLabel, label)
			}
		case own.line.isHole(own.pattern, usual, before, tick) && (data.request.Gaps != IgnoreGaps || rows == nil):
			return nil, p.refuse(row, "the time is %s, too late to be step %d after %s, where the data end",
				labels[row], len(rows)+1, lastLabel)
		}
		if err := p.checkAlone(row, len(labels)); err != nil {
			return nil, err
		}
		rows, before = append(rows, row), tick
	}
	if rows == nil {
		return nil, p.refuse(len(labels)-1, "there is no time after %s, where the data end", lastLabel)
	}
	return rows, nil
}

// TimeOf returns the time of a row of covariates as the table would have it: where
// the table's labels name months, quarters or weeks, it is the start of that period.
func (t *Table) TimeOf(covariates *Table, row int) float64 {
	tick := covariates.Times[row] * secondsPerDay
	if months := t.namedMonths(t.plan); months > 0 {
		month := monthNumber(utc(tick)) / months * months
		return float64(time.Date(month/12, time.Month(month%12+1), 1, 0, 0, 0, 0, time.UTC).Unix()) / secondsPerDay
	}
	if t.plan.calendar.part == weekRole {
		return t.Times[0] + 7*math.Floor((covariates.Times[row]-t.Times[0])/7)
	}
	return covariates.Times[row]
}
