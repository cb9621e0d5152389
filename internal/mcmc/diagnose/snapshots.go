package diagnose

import (
	"math"

	"github.com/mote/mote/sampling"
)

// Snapshots are copies of all quantities, taken at evenly spaced draws. Rows[k]
// was taken at draw (k+1) * Spacing, counting from 1.
type Snapshots sampling.Snapshots

// newSnapshots allocates all the rows, which wait in the capacity of Rows.
func newSnapshots(capacity, length int) Snapshots {
	values := make([]float64, capacity*length)
	rows := make([][]float64, capacity)
	for k := range rows {
		rows[k] = values[k*length:][:length]
	}
	return Snapshots{Spacing: 1, Rows: rows[:0]}
}

// advance reports whether a snapshot is due at this draw, and if so adds a row
// for it. Rather than exceed limit rows, or its capacity, it drops every other one.
func (s *Snapshots) advance(draw, limit int) bool {
	if cap(s.Rows) == 0 || draw%s.Spacing != 0 {
		return false
	}
	if len(s.Rows) >= min(limit, cap(s.Rows)) {
		half := len(s.Rows) / 2
		for k := range half {
			s.Rows[k], s.Rows[2*k+1] = s.Rows[2*k+1], s.Rows[k]
		}
		s.Rows, s.Spacing = s.Rows[:half], 2*s.Spacing
		if draw%s.Spacing != 0 {
			return false
		}
	}
	s.Rows = s.Rows[:len(s.Rows)+1]
	return true
}

// The sizes of the two stores, over all the chains of a run. Each takes the most
// rows that fit in storeBudget, within its bounds.
const (
	storeBudget  = 160e6 // bytes
	minRows      = 128
	maxBatches   = 1024
	maxThinned   = 2048
	minChainRows = 4
)

// chainRows returns one chain's share of a store.
func chainRows(quantities, chains, maxRows int) int {
	rows := min(max(storeBudget/8/max(quantities, 1), minRows), maxRows)
	return max(rows/chains, minChainRows)
}

// rowLimit lets the rows of a whole run grow as 24 times the root of its draws, so
// that copying them costs a short run little.
func rowLimit(draws, chains int) int {
	return max(int(24*math.Sqrt(float64(draws)/float64(chains))), minChainRows)
}
