package diagnose

import (
	"fmt"

	"github.com/mote/mote/internal/simd/kernel"
)

// TrackerOptions must be the same for all the trackers of a run.
type TrackerOptions struct {
	// Chains is the number of chains in the whole run, over all threads and
	// shards. They share out a fixed number of batches and thinned draws.
	Chains int
	// Quantiles keeps the thinned draws that quantiles need.
	Quantiles bool
}

// sizes returns the chains that a tracker records, and the rows that each may hold.
func (o TrackerOptions) sizes(quantities, lanes int) (chains, batches, thinned int) {
	total := max(o.Chains, 1)
	if o.Quantiles {
		thinned = chainRows(quantities, total, maxThinned)
	}
	return min(lanes, total), chainRows(quantities, total, maxBatches), thinned
}

// A Tracker follows many quantities through chains that run side by side, in
// memory that does not grow with the draws. What it records of a chain does not
// depend on the other lanes, nor on how many there are.
type Tracker struct {
	quantities, lanes int
	chains            int // the lanes that can hold a chain of the run
	options           TrackerOptions
	draws             int

	// These are laid out as draws are. The sums are of offsets from the first
	// draw, shift, which keeps the precision of values far from zero.
	shift, sum, sumSquares []float64

	// These are too, but with a value for each of chains and not of lanes.
	totals  Snapshots // sum at the end of each batch
	thinned Snapshots // draws

	tail [4][kernel.Width]float64 // the kernel's operands at the ragged end of a column
}

// NewTracker returns a tracker for the given number of quantities, such as times
// by states, in each of lanes chains.
func NewTracker(quantities, lanes int, options TrackerOptions) *Tracker {
	size := quantities * lanes
	chains, batches, thinned := options.sizes(quantities, lanes)
	return &Tracker{
		quantities: quantities, lanes: lanes, chains: chains, options: options,
		shift: kernel.Aligned[float64](size), sum: kernel.Aligned[float64](size), sumSquares: kernel.Aligned[float64](size),
		totals: newSnapshots(batches, quantities*chains), thinned: newSnapshots(thinned, quantities*chains),
	}
}

// TrackerBytes returns the memory that NewTracker takes for these arguments.
func TrackerBytes(quantities, lanes int, options TrackerOptions) int64 {
	const valueBytes, sliceBytes = 8, 24
	chains, batches, thinned := options.sizes(quantities, lanes)
	rows := int64(batches + thinned)
	return valueBytes*int64(quantities)*(3*int64(lanes)+rows*int64(chains)) + sliceBytes*rows
}

// Add records one draw of every chain, and allocates nothing. The columns, taken
// end to end, hold a row of lanes values for each quantity. A quantity that does
// not exist is NaN.
func (t *Tracker) Add(columns ...[]float64) {
	size := 0
	for _, column := range columns {
		size += len(column)
	}
	if size != len(t.sum) {
		panic(fmt.Sprintf("diagnose: a draw of %d values for a tracker of %d", size, len(t.sum)))
	}
	t.draws++
	start := 0
	for _, column := range columns {
		if t.draws == 1 {
			copy(t.shift[start:], column)
		}
		t.accumulate(start, column)
		start += len(column)
	}
	t.snapshot(&t.totals, t.sum)
	t.snapshot(&t.thinned, columns...)
}

func (t *Tracker) accumulate(start int, values []float64) {
	whole := len(values) &^ (kernel.Width - 1)
	end := start + whole
	if whole > 0 {
		kernel.Accumulate(t.sum[start:end], t.sumSquares[start:end], values[:whole], t.shift[start:end])
	}
	if rest := len(values) - whole; rest > 0 {
		// In place, the kernel would run on into the next column's sums.
		sum, sumSquares, last, shift := t.tail[0][:], t.tail[1][:], t.tail[2][:], t.tail[3][:]
		copy(sum, t.sum[end:])
		copy(sumSquares, t.sumSquares[end:])
		copy(last, values[whole:])
		copy(shift, t.shift[end:])
		kernel.Accumulate(sum, sumSquares, last, shift)
		copy(t.sum[end:], sum[:rest])
		copy(t.sumSquares[end:], sumSquares[:rest])
	}
}

// snapshot copies the columns to store, if a copy is due.
func (t *Tracker) snapshot(store *Snapshots, columns ...[]float64) {
	if !store.advance(t.draws, rowLimit(t.draws, max(t.options.Chains, 1))) {
		return
	}
	row := store.Rows[len(store.Rows)-1]
	for _, column := range columns {
		if t.chains == t.lanes {
			row = row[copy(row, column):]
			continue
		}
		for start := 0; start < len(column); start += t.lanes {
			row = row[copy(row, column[start:][:t.chains]):]
		}
	}
}
