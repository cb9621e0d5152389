package data

// The limits on a file. A stream has none on bytes, rows or values.
const (
	// MaxBytes is the size of the largest file. A caller can refuse a larger
	// one without reading it, with CheckSize.
	MaxBytes = 1 << 30
	// MaxRows is the most steps of a series that is held in memory.
	MaxRows = 20_000_000

	maxValues          = 200_000_000 // rows times requested columns
	maxColumns         = 16_384
	maxLineBytes       = 1 << 20
	maxCellLines       = 200 // of one quoted cell
	maxTitleLines      = 1000
	maxFooterLines     = 100
	maxWorkbookBytes   = 256 << 20 // unpacked
	maxWorkbookCells   = 10_000_000
	maxWorkbookEntries = 100_000 // sheets, or number formats
)

// CheckSize refuses a file of more than MaxBytes.
func CheckSize(name string, bytes int64) error {
	if bytes > MaxBytes {
		return (&origin{name: name}).errorAt(0, "the file has %d bytes, and the limit is %d; keep only the columns that the model reads",
			bytes, MaxBytes)
	}
	return nil
}

func (o *origin) checkRows(rows, columns int) error {
	if rows > MaxRows {
		return o.errorAt(0, "%d rows, and the limit is %d; `mote filter MODEL -` streams any number", rows, MaxRows)
	}
	if int64(rows)*int64(columns) > maxValues {
		return o.errorAt(0, "%d rows of %d columns, and the limit is %d values", rows, columns, maxValues)
	}
	return nil
}
