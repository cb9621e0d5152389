package data

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/sys/phrase"
)

// window is the least number of recent rows from which a stream judges its times.
const window = 32

// enoughRows is the number from which a schedule is trusted over the earlier ones.
const enoughRows = 8

// tracker follows a stream's times. It schedules the latest rows as if they
// were a file, whenever a row does not simply continue the pattern.
type tracker struct {
	scheduler
	body     *body
	readings []reading // that have read every row so far
	plan     *schedule // its ticks keep step with the labels
	absent   []int     // rows inserted before each label
	inserted bool
	// consecutive is set once the times have shown that no row is to be inserted.
	consecutive bool
	usual       float64 // the distance between rows, by then
	// doubt is a fault that refuses the stream only if the column turns out to hold times.
	doubt *timeFault
}

func newTracker(b *body) *tracker {
	return &tracker{
		scheduler: scheduler{origin: &b.origin, column: b.times, request: b.request, series: make([]Group, 1), open: true},
		body:      b, readings: slices.Clone(b.times.readings),
	}
}

// add takes the next row's time, and returns how many rows are absent before it.
// Once there is a doubt, the column only labels the rows.
func (t *tracker) add(label string, line int) (absent int, err error) {
	switch {
	case t.doubt == nil:
		absent, t.doubt = t.follow(label, line)
	case len(t.labels) < 2*window:
		t.labels = append(t.labels, label)
	default:
		return 0, nil
	}
	return absent, t.refusal(t.doubt)
}

func (t *tracker) follow(label string, line int) (int, *timeFault) {
	if len(t.labels) == 2*window {
		t.labels, t.lines = slices.Delete(t.labels, 0, window), slices.Delete(t.lines, 0, window)
		t.absent, t.plan.line.ticks = slices.Delete(t.absent, 0, window), slices.Delete(t.plan.line.ticks, 0, window)
	}
	t.labels, t.lines, t.absent = append(t.labels, label), append(t.lines, int32(line)), append(t.absent, 0)
	t.series[0].To = len(t.labels)
	t.present++
	if t.present > window && t.continues(label) {
		return 0, nil
	}
	plan, fault := t.choose(t.readings)
	if fault != nil {
		return 0, fault
	}
	if t.request.Uneven && t.plan != nil && plan.line.ticks[0] != t.plan.line.ticks[0] {
		return 0, t.ambiguity(t.plan.reading, plan.reading)
	}
	t.plan, t.usual = plan, plan.line.median()
	t.readings = slices.DeleteFunc(t.readings, func(r reading) bool {
		beaten := r.numbered && plan.numbered && r.rival &&
			!slices.ContainsFunc(plan.withRivals(), func(p *schedule) bool { return p.name == r.name })
		return beaten || !r.reads(label)
	})
	if t.present >= window {
		plan.describe(t.body)
		t.consecutive = t.consecutive || plan.spacing != regular && !t.inserted && t.request.Gaps != FillGaps
	}
	return t.reconcile()
}

// continues takes a time that is later than the last by the usual distance.
func (t *tracker) continues(label string) bool {
	tick, ok := t.plan.parse(label)
	ticks, last := t.plan.line.ticks, len(t.plan.line.ticks)-1
	distance := tick - ticks[last]
	if !ok || distance <= 0 {
		return false
	}
	isUsual := t.absent[last] == 0 && math.Abs(distance/(ticks[last]-ticks[last-1])-1) < jitter
	isHole := t.plan.line.isHole(t.plan.grid, t.usual, ticks[last], tick)
	if !isUsual && (!t.consecutive || isHole) && !t.takesRowsAsSteps() {
		return false
	}
	t.plan.line.ticks = append(ticks, tick)
	return true
}

// reconcile checks the rows already given against the latest schedule.
func (t *tracker) reconcile() (int, *timeFault) {
	last := len(t.labels) - 1
	if t.consecutive {
		if ticks := t.plan.line.ticks; t.plan.line.isHole(t.plan.grid, t.usual, ticks[last-1], ticks[last]) {
			return 0, t.hole(t.plan, last-1, last)
		}
		return 0, nil
	}
	absent := t.absentBy(t.plan)
	if fault := t.contradiction(absent[:last], t.present >= enoughRows); fault != nil {
		return 0, fault
	}
	t.absent[last] = absent[last]
	t.inserted = t.inserted || absent[last] > 0
	return absent[last], nil
}

// absentBy returns the number of rows that a schedule inserts before each label.
func (t *tracker) absentBy(plan *schedule) []int {
	absent := make([]int, len(t.labels))
	for _, g := range plan.gaps {
		absent[g.row] = g.absent
	}
	return absent
}

// contradiction finds a row before which too many rows were inserted or, if absent is trusted, too few.
func (t *tracker) contradiction(absent []int, trusted bool) *timeFault {
	for row, due := range absent {
		if due < t.absent[row] || due > t.absent[row] && trusted {
			return t.fault(row, 0, "the times up to line %d show that %s should precede %s, but the stream had to decide earlier, "+
				"and inserted %d; pass the file by name, or send a row for every time; %s",
				t.lines[len(t.lines)-1], phrase.Count(due, "absent row"), quote(t.labels[row]), t.absent[row], asTheyStand)
		}
	}
	return nil
}

// end judges a stream that stops before its schedule is trusted, as the file of its rows would be.
func (t *tracker) end() error {
	if t.doubt != nil || t.present == 0 || t.present >= enoughRows {
		return nil
	}
	t.open = false
	plan, fault := t.choose(t.readings)
	if fault == nil {
		fault = t.contradiction(t.absentBy(plan), true)
	}
	return t.refusal(fault)
}

// refusal returns a fault's error, unless the column may be mere labels.
func (t *tracker) refusal(fault *timeFault) error {
	if fault != nil && (t.inserted || t.request.Timed || t.binds()) {
		return fault.cause
	}
	return nil
}

func (t *tracker) tidied(row int) string { return t.plan.tidy(t.labels[row], t.plan.line.ticks[row]) }

// latest is the label and time of the row added last.
func (t *tracker) latest() (string, float64) {
	last := len(t.labels) - 1
	return t.tidied(last), t.plan.time(t.plan.line.ticks[last])
}

// between is the label and time of the nth absent row before the latest.
func (t *tracker) between(nth, absent int) (string, float64) {
	last := len(t.labels) - 1
	tick := t.plan.tickBetween(t.plan.line.ticks[last-1], t.plan.line.ticks[last], nth, absent)
	return t.plan.labelBetween(t.tidied(last-1), t.tidied(last), tick), t.plan.time(tick)
}
