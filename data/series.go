package data

import "slices"

// Series returns the group of that name as a table of its own, which shares this one's
// memory, or nil if there is none. A table that is not a panel serves every group.
func (t *Table) Series(name string) *Table {
	if t.Groups == nil {
		return t
	}
	g := slices.IndexFunc(t.Groups, func(group Group) bool { return group.Name == name })
	if g < 0 {
		return nil
	}
	group, part := t.Groups[g], *t
	part.Steps, part.Groups, part.Columns = group.To-group.From, nil, nil
	part.Labels, part.Times, part.lines = inGroup(t.Labels, group), inGroup(t.Times, group), inGroup(t.lines, group)
	for _, column := range t.Columns {
		part.Columns = append(part.Columns, inGroup(column, group))
	}
	if t.plan != nil {
		part.plan = t.plan.ofSeries(g)
	}
	return &part
}

func inGroup[T any](values []T, group Group) []T {
	if values == nil {
		return nil
	}
	return values[group.From:group.To:group.To]
}

func (plan *schedule) ofSeries(g int) *schedule {
	part := *plan
	part.line.ticks, part.rivals = inGroup(plan.line.ticks, plan.line.series[g]), nil
	part.line.series = []Group{{To: len(part.line.ticks)}}
	part.pattern = part.line.grid()
	for _, rival := range plan.rivals {
		part.rivals = append(part.rivals, rival.ofSeries(g))
	}
	return &part
}
