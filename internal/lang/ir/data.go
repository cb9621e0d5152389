package ir

// Data holds the values of a Model's Columns, in the same order, at each of its
// steps. A panel's groups lie end to end.
type Data struct {
	Steps int
	// Columns has NaN for a missing cell.
	Columns [][]float64
	// Recent, if set, says that the rows arrive one by one. Columns then hold the
	// first, and a ring of that many of the latest: see Row.
	Recent int
	// Place names a cell for a message, as in `flow.csv:12: column "y"`.
	Place func(row, column int) string
	// Times is nil unless the model is Timed or there are Covariates, and Groups unless it is a panel.
	Times  []float64
	Groups []Group
	// Offsets, if set, says how far the clock of each row's date is ahead of its time.
	Offsets []float64
	// Rows gives, for each step, the row of the file that it is or leads up to.
	// It is nil if each row is one step.
	Rows []int
	// Covariates, if set, holds covariates at Times of their own, which must rise. Its Columns
	// and its Place are numbered as these are, with nil for a column that it does not give.
	// If it has Groups, they are matched by name; otherwise all groups share it.
	Covariates *Data
}

// A Group is one series of a panel: the steps From <= t < To.
type Group struct {
	Name     string
	From, To int
}

// Between reports whether step t lies between the rows of the file.
func (d *Data) Between(t int) bool { return t+1 < len(d.Rows) && d.Rows[t+1] == d.Rows[t] }

// rowOf returns the row of the file that step t is or leads up to.
func (d *Data) rowOf(t int) int {
	if d.Rows == nil {
		return t
	}
	return d.Rows[t]
}

// Series returns the Groups, or one that holds all steps.
func (d *Data) Series() []Group {
	if d.Groups == nil {
		return []Group{{To: d.Steps}}
	}
	return d.Groups
}

// Part returns one group as a series of its own, which shares d's memory.
func (d *Data) Part(g Group) *Data {
	part := &Data{Steps: g.To - g.From, Times: within(d.Times, g), Rows: within(d.Rows, g), Covariates: d.Covariates}
	if d.Place != nil {
		part.Place = func(row, column int) string { return d.Place(g.From+row, column) }
	}
	for _, column := range d.Columns {
		part.Columns = append(part.Columns, within(column, g))
	}
	return part
}

// Panel returns a copy of some stretches of the steps, each of which is a group.
func (d *Data) Panel(parts []Group) *Data {
	panel := &Data{Columns: make([][]float64, len(d.Columns)), Covariates: d.Covariates}
	for _, g := range parts {
		panel.Groups = append(panel.Groups, Group{g.Name, panel.Steps, panel.Steps + g.To - g.From})
		panel.Steps += g.To - g.From
		panel.Times, panel.Rows = append(panel.Times, within(d.Times, g)...), append(panel.Rows, within(d.Rows, g)...)
		for k, column := range d.Columns {
			panel.Columns[k] = append(panel.Columns[k], within(column, g)...)
		}
	}
	return panel
}

func within[T any](values []T, g Group) []T {
	if values == nil {
		return nil
	}
	return values[g.From:g.To:g.To]
}

// Row returns where the Columns hold time t.
func (d *Data) Row(t int) int {
	if d.Recent == 0 || t == 0 {
		return t
	}
	return 1 + t%d.Recent
}
