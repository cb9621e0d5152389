package table

import "math"

// Later returns the labels and Times of that many rows after the last, or nil
// unless the table is one series with regular times.
func (t *Table) Later(rows int) (labels []string, times []float64) {
	plan, last := t.plan, t.Steps-1
	if plan == nil || plan.spacing != regular || last < 1 || t.Groups != nil {
		return nil, nil
	}
	usual := (t.Times[last] - t.Times[0]) / float64(last)
	for row := range last {
		if !(math.Abs((t.Times[row+1]-t.Times[row])/usual-1) <= jitter) {
			return nil, nil
		}
	}
	tickOf := func(row int) float64 {
		if plan.isDates() {
			return math.Round(t.Times[row]*secondsPerDay*1e3) / 1e3
		}
		return t.Times[row]
	}
	for row := range rows {
		tick := plan.tickBetween(tickOf(0), tickOf(last), last+1+row, last-1)
		labels, times = append(labels, plan.labelBetween(t.Labels[last-1], t.Labels[last], tick)), append(times, plan.time(tick))
	}
	return labels, times
}
