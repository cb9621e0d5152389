package ir

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
)

// MaxSteps bounds the steps that a model's own step may make of the rows.
const MaxSteps = 20_000_000

// An arrangement lays out a model's steps for some rows.
type arrangement struct {
	*Model
	rows *Data
	// past holds the steps that the rows continue, or is nil.
	past  *Data
	steps Data
	// gaps holds each step's time since the one before, if the model is Uneven or has a Start.
	gaps []float64
}

// Arrange turns the rows of a file into the model's steps. The rows hold the Given
// columns, of which one that is to be simulated or is among their Covariates may be
// nil; Times if the model is Timed or there are Covariates; and Groups if it is a panel.
func (m *Model) Arrange(rows *Data) (*Data, error) {
	a := &arrangement{Model: m, rows: rows}
	if err := cmp.Or(m.checkConditioning(rows), a.checkTimes()); err != nil {
		return nil, err
	}
	if err := a.layOut(); err != nil {
		return nil, err
	}
	if err := cmp.Or(m.checkTermsAtRows(&a.steps), a.fill()); err != nil {
		return nil, err
	}
	m.splitUnscored(&a.steps)
	return &a.steps, nil
}

// StepTimes returns the times that Arrange would give the steps. The rows need no columns.
func (m *Model) StepTimes(rows *Data) ([]float64, error) {
	a := &arrangement{Model: m, rows: rows}
	if err := a.checkTimes(); err != nil {
		return nil, err
	}
	err := a.layOut()
	return a.steps.Times, err
}

// Continue is Arrange for rows that follow the steps of past, which is one series.
func (m *Model) Continue(past, rows *Data) (*Data, error) {
	a := &arrangement{Model: m, rows: rows, past: past}
	if err := a.checkTimes(); err != nil {
		return nil, fmt.Errorf("after the data, %w", err)
	}
	if err := a.layOut(); err != nil {
		return nil, err
	}
	if err := a.fill(); err != nil || rows.Covariates == nil {
		return &a.steps, err
	}
	return &a.steps, a.checkReach()
}

// checkReach refuses a step at which a covariate with times of its own has no value.
func (a *arrangement) checkReach() error {
	for k, values := range a.rows.Covariates.Columns {
		t := slices.IndexFunc(a.steps.Columns[k], math.IsNaN)
		switch {
		case values == nil || t < 0:
		case a.steps.Place != nil:
			return fmt.Errorf("%s: the forecast needs a value of %s", a.steps.Place(t, k), a.Columns[k].Name)
		default:
			return fmt.Errorf("the covariate %s has no value at the time %v", a.Columns[k].Name, a.steps.Times[t])
		}
	}
	return nil
}

func (a *arrangement) needsTimes() bool { return a.Timed() || a.rows.Covariates != nil }

func (a *arrangement) checkTimes() error {
	switch rows := a.rows; {
	case !a.needsTimes():
		return nil
	case len(rows.Times) != rows.Steps:
		return fmt.Errorf("the model needs the time of each of the %d rows, and has %d", rows.Steps, len(rows.Times))
	case a.past != nil && a.Ordered() && rows.Steps > 0 && rows.Times[0] <= a.lastTime():
		return unorderedTime(0, rows.Times[0])
	}
	return a.rows.checkTimes(a.Ordered())
}

func (d *Data) checkTimes(mustRise bool) error {
	for _, g := range d.Series() {
		for row := g.From; row < g.To; row++ {
			if !kernel.IsFinite(d.Times[row]) || mustRise && row > g.From && d.Times[row] <= d.Times[row-1] {
				return unorderedTime(row, d.Times[row])
			}
		}
	}
	return nil
}

func unorderedTime(row int, time float64) error {
	return fmt.Errorf("the times must be finite and rise, but that of row %d is %v", row+1, time)
}

func (a *arrangement) lastTime() float64 { return a.past.Times[a.past.Steps-1] }

// layOut gives the steps their times, rows and groups.
func (a *arrangement) layOut() error {
	rows, d := a.rows, &a.steps
	if !a.Uneven() && a.Start == nil {
		d.Steps, d.Groups = rows.Steps, rows.Groups
		if a.needsTimes() {
			d.Times = rows.Times
		}
		return nil
	}
	starts, total := make([]float64, len(rows.Series())), 0.
	for k, g := range rows.Series() {
		start, err := a.start(g)
		if err != nil {
			return err
		}
		starts[k] = start
		for row := g.From; row < g.To; row++ {
			total += a.stepsTo(row, g, starts[k])
		}
	}
	if total >= MaxSteps {
		return fmt.Errorf("the model would take %.10g steps, beyond the limit of %d; "+
			"its step and its start are in the units of the times, which are days for dates", total+1, MaxSteps)
	}
	for k, g := range rows.Series() {
		a.addSeries(g, starts[k])
	}
	d.Steps = len(d.Times)
	if d.Steps == rows.Steps {
		d.Rows = nil
	}
	return nil
}

// start returns the time from which the model steps towards a series' first row.
func (a *arrangement) start(g Group) (float64, error) {
	first := a.rows.Times[g.From]
	switch {
	case a.past != nil:
		return a.lastTime(), nil
	case a.Start != nil && a.Start.Time > first:
		return 0, a.Start.tooLate(first, g.Name)
	case a.Start != nil:
		return a.Start.Time, nil
	case !a.LeadIn:
		return first, nil
	}
	g, ok := a.withSpacing(g)
	if !ok {
		return 0, errors.New("the model accumulates, so it needs two rows, or a start line, to tell how long the first report took")
	}
	return first - (a.rows.Times[g.From+1] - a.rows.Times[g.From]), nil
}

// withSpacing returns the series if it has two rows, and else the first that has.
func (a *arrangement) withSpacing(g Group) (_ Group, ok bool) {
	if g.To-g.From > 1 {
		return g, true
	}
	series := a.rows.Series()
	k := slices.IndexFunc(series, func(other Group) bool { return other.To-other.From > 1 })
	return series[max(k, 0)], k >= 0
}

// stepsTo returns the number of equal steps that lead to a row from the one before, or from the start.
func (a *arrangement) stepsTo(row int, g Group, start float64) float64 {
	times, first := a.rows.Times, row == g.From
	gap := times[row] - start
	if !first {
		gap = times[row] - times[row-1]
	}
	switch {
	case gap == 0:
		return 0
	case a.Step > 0:
		// Times that were rounded, such as twelfths of a year, gain no step by it.
		const slack = 0.02
		return max(math.Ceil(gap/a.Step-slack), 1)
	case !first || a.Uneven() || a.past != nil:
		return 1
	}
	// A model that reads no dt steps from its start as it does from row to row.
	if months := a.monthsToStart(g); months > 0 {
		return max(math.Round(gap/(float64(months)*daysPerMonth)), 1)
	}
	g, ok := a.withSpacing(g)
	if !ok {
		return 1
	}
	spacing := (times[g.To-1] - times[g.From]) / float64(g.To-1-g.From)
	return max(math.Round(gap/spacing), 1)
}

// monthsToStart returns the length in months of the steps before a series' first row, or 0 unless they go by the calendar.
func (a *arrangement) monthsToStart(g Group) int {
	g, ok := a.withSpacing(g)
	if !ok || a.Uneven() || !a.Dated() {
		return 0
	}
	return monthsApart(a.rows.Times[g.From:g.To])
}

func (a *arrangement) addSeries(g Group, start float64) {
	d := &a.steps
	from, before := len(d.Times), start
	add := func(row int, time, gap float64) {
		d.Rows, d.Times, a.gaps = append(d.Rows, row), append(d.Times, time), append(a.gaps, gap)
	}
	if a.past == nil {
		add(g.From, start, 1) // no statement reads the first gap
	}
	months := a.monthsToStart(g)
	for row := g.From; row < g.To; row++ {
		end, count := a.rows.Times[row], a.stepsTo(row, g, start)
		gap := (end - before) / count
		for left := count - 1; left >= 0; left-- {
			time := end - float64(left*gap)
			if months > 0 && left > 0 {
				time = addMonths(end, -months*int(left))
			}
			add(row, time, gap)
		}
		before = end
	}
	if a.rows.Groups != nil {
		d.Groups = append(d.Groups, Group{g.Name, from, len(d.Times)})
	}
}
