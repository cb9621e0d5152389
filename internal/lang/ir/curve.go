package ir

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/mote/mote/internal/simd/kernel"
)

// A curve is a covariate of one series as a function of time.
type curve struct {
	times, values []float64
	// linear joins the values by straight lines. Otherwise each holds from its time
	// until the next, and the last for as long as the one before it.
	linear bool
	// slack is how far apart two times may lie by rounding alone.
	slack float64
	// rows holds each value's row in file.
	rows []int
	file *Data
}

// curves returns a covariate's curve for each series, or nil if its rows hold over their steps.
func (a *arrangement) curves(k int) ([]curve, error) {
	file, linear := a.rows.Covariates, a.Columns[k].Interpolated
	if file == nil || file.Columns[k] == nil {
		file = a.rows
		if !linear || file.Columns[k] == nil {
			return nil, nil
		}
	}
	if len(file.Times) != file.Steps || file.Steps == 0 {
		return nil, fmt.Errorf("the covariate %s needs a time for each of its values", a.Columns[k].Name)
	}
	if err := file.checkTimes(true); err != nil {
		return nil, fmt.Errorf("in the covariates, %w", err)
	}
	step := shortestGap(a.steps.Times)
	byName := map[string]curve{}
	for _, g := range file.Series() {
		byName[g.Name] = a.newCurve(file, k, g, step)
	}
	var curves []curve
	for _, g := range a.rows.Series() {
		if file.Groups == nil {
			g.Name = "" // all groups share it
		}
		c, found := byName[g.Name]
		if !found {
			return nil, fmt.Errorf("the covariates have no rows for the %s %q", a.Group, g.Name)
		}
		curves = append(curves, c)
	}
	return curves, nil
}

func (a *arrangement) newCurve(file *Data, k int, g Group, step float64) curve {
	c := curve{linear: a.Columns[k].Interpolated, file: file}
	add := func(row int, time, value float64) {
		if !c.linear || !math.IsNaN(value) {
			c.rows, c.times, c.values = append(c.rows, row), append(c.times, time), append(c.values, value)
		}
	}
	if past := a.past; past != nil && past.Times != nil && file.Times[g.From] > a.lastTime() {
		add(g.From, a.lastTime(), past.Columns[k][past.Steps-1])
	}
	for row := g.From; row < g.To; row++ {
		add(row, file.Times[row], file.Columns[k][row])
	}
	if c.times == nil {
		c.rows, c.times, c.values = []int{g.From}, file.Times[g.From:][:1], blank(1)
	}
	if shortest := min(step, shortestGap(c.times)); kernel.IsFinite(shortest) {
		c.slack = shortest / 100
	}
	return c
}

func shortestGap(times []float64) float64 {
	shortest := math.Inf(1)
	for k := 1; k < len(times); k++ {
		if gap := math.Abs(times[k] - times[k-1]); gap > 0 {
			shortest = min(shortest, gap)
		}
	}
	return shortest
}

// sample returns each step's value on its series' curve, at the time that it is given.
func (a *arrangement) sample(curves []curve, time func(t int) float64) []float64 {
	values := make([]float64, a.steps.Steps)
	for k, g := range a.steps.Series() {
		for t := g.From; t < g.To; t++ {
			values[t] = curves[k].at(time(t))
		}
	}
	return values
}

// at returns the value at a time, which is NaN beyond the curve's ends.
func (c curve) at(time float64) float64 {
	if c.before(time) || c.after(time) {
		return math.NaN()
	}
	if !c.linear {
		return c.values[c.latest(time+c.slack)]
	}
	k := c.latest(time)
	if k+1 == len(c.times) || time <= c.times[k] {
		return c.values[k]
	}
	share := (time - c.times[k]) / (c.times[k+1] - c.times[k])
	return c.values[k] + float64(share*(c.values[k+1]-c.values[k]))
}

// latest returns the last of the times that is not after time, or else the first.
func (c curve) latest(time float64) int {
	return max(sort.Search(len(c.times), func(k int) bool { return c.times[k] > time })-1, 0)
}

func (c curve) before(time float64) bool { return time < c.times[0]-c.slack }

func (c curve) after(time float64) bool {
	last := len(c.times) - 1
	if c.linear {
		return time > c.times[last]+c.slack
	}
	return last > 0 && time >= c.times[last]+(c.times[last]-c.times[last-1])-c.slack
}

// place names the cell that the value at a time comes from, or lies beyond.
func (c curve) place(time float64, column int) string {
	cell := c.file.Place(c.rows[c.latest(time+c.slack)], column)
	switch {
	case c.before(time):
		return cell + ", at a step before this first value"
	case c.after(time):
		return cell + ", at a step after this last value"
	}
	return cell
}

// seriesOf returns the number of the series that holds step t.
func (d *Data) seriesOf(t int) int {
	return slices.IndexFunc(d.Series(), func(g Group) bool { return t < g.To })
}
