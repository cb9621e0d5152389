package data

import (
	"math"
	"slices"
	"sort"
	"time"
)

// Align returns the Times of some covariates, which were read with the table as their Like, on the
// table's own clock. One that falls in the same calendar period as a row of the table, or as one of
// the further times, such as those ahead, takes that row's time: so 30 November stands for a row labelled November.
// Years stand for their first day. If any of the covariates is held from one time to the next,
// a row that is absent from an otherwise regular file is refused, as the value before it would pass for its own.
func (t *Table) Align(covariates *Table, further []float64, held bool) ([]float64, error) {
	if t.plan == nil || covariates.plan == nil {
		return nil, covariates.origin.errorAt(0, "covariates are matched with the data by time, so both files need times")
	}
	p := pairing{data: t, covariates: covariates, own: t.plan, other: covariates.plan}
	if k := slices.IndexFunc(t.plans(), func(plan *schedule) bool { return plan.name == p.other.name }); k >= 0 {
		p.own = t.plans()[k] // the covariates may show which calendar of weeks is meant
	}
	if p.own.isDates() && !slices.ContainsFunc(covariates.Labels, func(label string) bool { return !isYear(label) }) {
		p.other = yearsAsDates(p.other)
	}
	if p.own.isDates() != p.other.isDates() {
		return nil, p.unlike()
	}
	p.choosePeriod()
	// Several values to a period keep their own times, for a model that can use them or where times are only numbers.
	keepsTimes := p.other.line.median() < (1-jitter)*p.own.line.median() && (t.request.Uneven || p.tolerance > 0)
	rows := p.rowTimes(further)
	times := make([]float64, covariates.Steps)
	for _, series := range covariates.series() {
		for row := series.From; row < series.To; row++ {
			times[row] = p.other.time(p.other.line.ticks[row])
			k := sort.Search(len(rows), func(k int) bool { return p.compare(row, rows[k].tick) <= 0 })
			if k == len(rows) || p.compare(row, rows[k].tick) != 0 || keepsTimes {
				continue
			}
			if err := p.checkAlone(row, series.To); err != nil {
				return nil, err
			}
			times[row] = rows[k].time
		}
	}
	if held {
		return times, p.checkComplete(times, rows)
	}
	return times, nil
}

func yearsAsDates(years *schedule) *schedule {
	dates := *years
	dates.kind, dates.line.dates, dates.line.ticks = writtenDates, true, nil
	for _, year := range years.line.ticks {
		dates.line.ticks = append(dates.line.ticks, float64(time.Date(int(year), time.January, 1, 0, 0, 0, 0, time.UTC).Unix()))
	}
	return &dates
}

// rowTime is a time of the data: its tick under the pairing's reading, and as the table has it.
type rowTime struct{ tick, time float64 }

func (p pairing) rowTimes(further []float64) (rows []rowTime) {
	tickOf := func(time float64) float64 {
		if p.own.isDates() {
			return math.Round(time*secondsPerDay*1e3) / 1e3
		}
		return time
	}
	shift := p.own.line.ticks[0] - p.data.plan.line.ticks[0] // a day, between the calendars of weeks
	for _, time := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.data.Times, further)))) {
		rows = append(rows, rowTime{tickOf(time) + shift, time})
	}
	return rows
}

// checkComplete refuses a row of the data whose covariates are absent from a file that is mostly regular.
func (p pairing) checkComplete(times []float64, rows []rowTime) error {
	pattern, labels := p.other.pattern, p.covariates.Labels
	if pattern.spacing != regular || pattern.absent > len(times) {
		return nil
	}
	for _, g := range pattern.gaps {
		step := (times[g.row] - times[g.row-1]) / float64(g.absent+1)
		k := sort.Search(len(rows), func(k int) bool { return rows[k].time >= times[g.row-1]+(1-jitter)*step })
		if k < len(rows) && rows[k].time < times[g.row] {
			return p.covariates.origin.errorAt(int(p.covariates.lines[g.row]),
				"a row is absent between %s and %s, and the data need it; add it, or declare the covariates with interpolate",
				labels[g.row-1], labels[g.row])
		}
	}
	return nil
}
