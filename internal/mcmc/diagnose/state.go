package diagnose

import (
	"fmt"
	"slices"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/sampling"
)

// Export returns a copy of the state of the chain in each lane, leaving out lanes
// beyond the run's number of chains.
func (t *Tracker) Export() []sampling.StateSums {
	states := make([]sampling.StateSums, t.chains)
	for lane := range states {
		states[lane] = sampling.StateSums{
			Options: t.options, Draws: t.draws,
			Shift:      bylane.Append(nil, t.shift, lane, t.lanes),
			Sum:        bylane.Append(nil, t.sum, lane, t.lanes),
			SumSquares: bylane.Append(nil, t.sumSquares, lane, t.lanes),
			Totals:     t.totals.readLane(lane, t.chains), Thinned: t.thinned.readLane(lane, t.chains),
		}
	}
	return states
}

// Import puts the given chains, which may come from trackers of any number of
// lanes, in the first lanes. The tracker then goes on as if it had seen their
// draws; its other lanes hold nothing of use. After an error it is unchanged.
func (t *Tracker) Import(states []sampling.StateSums) error {
	if len(states) == 0 || len(states) > t.chains {
		return fmt.Errorf("%d saved chains do not fit a tracker of %d", len(states), t.chains)
	}
	for lane, state := range states {
		if !t.fits(state, states[0]) {
			return fmt.Errorf("the saved statistics of chain %d are damaged or belong to another run", lane+1)
		}
	}
	t.draws = states[0].Draws
	for lane, state := range states {
		bylane.Set(t.shift, lane, t.lanes, state.Shift)
		bylane.Set(t.sum, lane, t.lanes, state.Sum)
		bylane.Set(t.sumSquares, lane, t.lanes, state.SumSquares)
		t.totals.writeLane(lane, t.chains, state.Totals)
		t.thinned.writeLane(lane, t.chains, state.Thinned)
	}
	return nil
}

// fits reports whether state has the tracker's shape and is in step with first.
func (t *Tracker) fits(state, first sampling.StateSums) bool {
	wholeRows := func(rows ...[]float64) bool {
		return !slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != t.quantities })
	}
	storeFits := func(saved sampling.Snapshots, spacing, capacity int) bool {
		if capacity == 0 {
			return len(saved.Rows) == 0
		}
		return saved.Spacing == spacing && spacing > 0 && spacing <= max(state.Draws, 1) &&
			len(saved.Rows) == state.Draws/spacing && len(saved.Rows) <= capacity && wholeRows(saved.Rows...)
	}
	return state.Options == t.options && state.Draws == first.Draws && state.Draws >= 0 &&
		wholeRows(state.Shift, state.Sum, state.SumSquares) &&
		storeFits(state.Totals, first.Totals.Spacing, cap(t.totals.Rows)) &&
		storeFits(state.Thinned, first.Thinned.Spacing, cap(t.thinned.Rows))
}

func (s *Snapshots) readLane(lane, lanes int) sampling.Snapshots {
	rows := make([][]float64, len(s.Rows))
	for k, row := range s.Rows {
		rows[k] = bylane.Append(nil, row, lane, lanes)
	}
	return sampling.Snapshots{Spacing: s.Spacing, Rows: rows}
}

func (s *Snapshots) writeLane(lane, lanes int, chain sampling.Snapshots) {
	s.Spacing, s.Rows = chain.Spacing, s.Rows[:len(chain.Rows)]
	for k, row := range chain.Rows {
		bylane.Set(s.Rows[k], lane, lanes, row)
	}
}
