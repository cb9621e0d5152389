package diagnose

import (
	"fmt"
	"slices"
)

// A ChainState is all that a Tracker knows of one chain, as plain data for
// checkpoints and shards. It may hold NaN, which encoding/gob keeps exactly.
type ChainState struct {
	Options                TrackerOptions
	Draws                  int
	Shift, Sum, SumSquares []float64
	Totals, Thinned        Snapshots
}

// Export returns a copy of the state of the chain in each lane, leaving out lanes
// beyond the run's number of chains.
func (t *Tracker) Export() []ChainState {
	states := make([]ChainState, len(t.totals))
	for lane := range states {
		read := func(values []float64) []float64 {
			out := make([]float64, t.quantities)
			for q := range out {
				out[q] = values[q*t.lanes+lane]
			}
			return out
		}
		states[lane] = ChainState{
			t.options, t.draws, read(t.shift), read(t.sum), read(t.sumSquares),
			t.totals[lane].clone(), t.thinned[lane].clone(),
		}
	}
	return states
}

// Import puts the given chains, which may come from trackers of any number of
// lanes, in the first lanes. The tracker then goes on as if it had seen their
// draws; its other lanes hold nothing of use. After an error it is unchanged.
func (t *Tracker) Import(states []ChainState) error {
	if len(states) == 0 || len(states) > len(t.totals) {
		return fmt.Errorf("%d saved chains do not fit a tracker of %d", len(states), len(t.totals))
	}
	for lane, state := range states {
		if !t.fits(state, states[0]) {
			return fmt.Errorf("the saved statistics of chain %d are damaged or belong to another run", lane+1)
		}
	}
	t.draws = states[0].Draws
	for lane := range t.totals {
		// Unused lanes repeat a chain, so that all take their snapshots together.
		state := states[min(lane, len(states)-1)]
		for q := range t.quantities {
			k := q*t.lanes + lane
			t.shift[k], t.sum[k], t.sumSquares[k] = state.Shift[q], state.Sum[q], state.SumSquares[q]
		}
		t.totals[lane].restore(state.Totals)
		t.thinned[lane].restore(state.Thinned)
	}
	return nil
}

// fits reports whether state has the tracker's shape and is in step with first.
func (t *Tracker) fits(state, first ChainState) bool {
	wholeRows := func(rows ...[]float64) bool {
		return !slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != t.quantities })
	}
	storeFits := func(saved Snapshots, spacing, capacity int) bool {
		if capacity == 0 {
			return len(saved.Rows) == 0
		}
		return saved.Spacing == spacing && spacing > 0 && spacing <= max(state.Draws, 1) &&
			len(saved.Rows) == state.Draws/spacing && len(saved.Rows) <= capacity && wholeRows(saved.Rows...)
	}
	return state.Options == t.options && state.Draws == first.Draws && state.Draws >= 0 &&
		wholeRows(state.Shift, state.Sum, state.SumSquares) &&
		storeFits(state.Totals, first.Totals.Spacing, cap(t.totals[0].Rows)) &&
		storeFits(state.Thinned, first.Thinned.Spacing, cap(t.thinned[0].Rows))
}

func (s *Snapshots) clone() Snapshots {
	rows := make([][]float64, len(s.Rows))
	for k, row := range s.Rows {
		rows[k] = slices.Clone(row)
	}
	return Snapshots{s.Spacing, rows}
}

func (s *Snapshots) restore(saved Snapshots) {
	s.Spacing, s.Rows = saved.Spacing, s.Rows[:len(saved.Rows)]
	for k, row := range saved.Rows {
		copy(s.Rows[k], row)
	}
}
