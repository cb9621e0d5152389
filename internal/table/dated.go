package table

// Dated reports whether the Times are dates. There may be no table.
func (t *Table) Dated() bool { return t != nil && t.plan != nil && t.plan.isDates() }
