package ir

// Data holds the values of a Model's Columns, in the same order.
type Data struct {
	Steps int
	// Columns has NaN for a missing cell.
	Columns [][]float64
	// Recent, if set, says that the rows arrive one by one. Columns then hold the
	// first, and a ring of that many of the latest: see Row.
	Recent int
	// Place names a cell for a message, as in `flow.csv:12: column "y"`.
	Place func(row, column int) string
}

// Row returns where the Columns hold time t.
func (d *Data) Row(t int) int {
	if d.Recent == 0 || t == 0 {
		return t
	}
	return 1 + t%d.Recent
}
