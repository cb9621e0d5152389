package diagnose

import "math"

// Snapshots are copies of all of one chain's quantities, taken at evenly spaced
// draws. Rows[k] was taken at draw (k+1) * Spacing, counting from 1.
type Snapshots struct {
	Spacing int
	Rows    [][]float64
}

// newSnapshots allocates all the rows, which wait in the capacity of Rows.
func newSnapshots(capacity, quantities int) Snapshots {
	values := make([]float64, capacity*quantities)
	rows := make([][]float64, capacity)
	for k := range rows {
		rows[k] = values[k*quantities:][:quantities]
	}
	return Snapshots{Spacing: 1, Rows: rows[:0]}
}

// advance reports whether a snapshot is due at this draw, and if so adds a row
// for it. Rather than exceed limit rows, it drops every other one.
func (s *Snapshots) advance(draw, limit int) bool {
	if cap(s.Rows) == 0 || draw%s.Spacing != 0 {
		return false
	}
	if len(s.Rows) >= limit {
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

func (s *Snapshots) latest() []float64 { return s.Rows[len(s.Rows)-1] }

// The sizes of the two stores, over all the chains of a run. Each takes the most
// rows that fit in storeBudget, within its bounds.
const (
	storeBudget  = 160e6 // bytes
	minRows      = 128
	maxBatches   = 1024
	maxThinned   = 4096
	minChainRows = 4
)

// chainRows returns one chain's share of a store.
func chainRows(quantities, chains, maxRows int) int {
	rows := min(max(storeBudget/8/max(quantities, 1), minRows), maxRows)
	return max(rows/chains, minChainRows)
}

// batchLimit lets the batches of a run grow with the root of its draws, so that
// they cost a short run little.
func batchLimit(draws, chains, capacity int) int {
	return min(max(int(8*math.Sqrt(float64(draws)/float64(chains))), minChainRows), capacity)
}
