package data

// Offsets says how far each row's own clock is ahead of its time in Times, in days, as the
// Offsets of lang.Options do. It is nil unless the labels are times of day with an offset from UTC.
func (t *Table) Offsets() (offsets []float64) {
	for row, label := range t.Labels {
		offset := t.plan.offsetOf(label)
		if offset == 0 {
			continue
		}
		if offsets == nil {
			offsets = make([]float64, t.Steps)
		}
		offsets[row] = offset
	}
	return offsets
}

// Offset is as in Table.Offsets, for a row that Next has returned.
func (s *Stream) Offset(row Row) float64 {
	if s.tracker == nil {
		return 0
	}
	return s.tracker.plan.offsetOf(row.Label)
}

// offsetOf returns a label's offset from UTC in days, unless the schedule, which may be nil, ignores it.
func (p *schedule) offsetOf(label string) float64 {
	if p == nil || p.kind != writtenDates || p.calendar.wallClock {
		return 0
	}
	var s stamp
	s.parse(label, p.calendar)
	return float64(s.offset) / secondsPerDay
}
