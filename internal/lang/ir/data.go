package ir

// Data holds the values of a Model's Columns, in the same order.
type Data struct {
	Steps int
	// Columns has NaN for a missing cell.
	Columns [][]float64
	// Place names a cell for a message, as in `flow.csv:12: column "y"`.
	Place func(row, column int) string
}
