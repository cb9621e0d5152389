package compile

import (
	"math"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// inputs are the parameters and data of one worker's chains.
type inputs struct {
	lanes int
	// parameters has a row of Padded(lanes) values for each parameter.
	parameters []float64
	// given holds the data that all chains share. Where simulated has a column,
	// laid out like a path, each chain has its own instead.
	given     *ir.Data
	simulated [][]float64
	// version counts all changes, and dataVersion those of the data.
	version, dataVersion int
}

func (m *seriesModel) newInputs(lanes int) *inputs {
	in := &inputs{
		lanes: lanes, parameters: kernel.Aligned[float64](len(m.ir.Parameters) * kernel.Padded(lanes)),
		given: m.data, simulated: make([][]float64, len(m.data.Columns)),
	}
	kernel.Fill(in.parameters, math.NaN())
	return in
}

// SetParameters implements ssm.Parametric.
func (in *inputs) SetParameters(values []float64) {
	if in.lanes > 1 {
		copy(in.parameters, values)
	} else {
		for k, value := range values {
			kernel.Fill(in.parameters[k*kernel.Width:][:kernel.Width], value)
		}
	}
	in.version++
}

// leaf returns one chain's value, at time t, of a leaf that is not a state.
func (in *inputs) leaf(leaf *expr.Node, t, lane int) float64 {
	switch leaf.Op {
	case expr.Parameter:
		return in.parameters[leaf.Index*kernel.Padded(in.lanes)+lane]
	case expr.Time:
		return float64(t + 1)
	case expr.FirstData:
		return in.cell(leaf.Index, 0, lane)
	case expr.Data:
		return in.cell(leaf.Index, t-leaf.Lag, lane)
	}
	if math.IsNaN(in.cell(leaf.Index, t-leaf.Lag, lane)) {
		return 0
	}
	return 1
}

func (in *inputs) cell(column, t, lane int) float64 {
	if own := in.simulated[column]; own != nil {
		return own[t*in.lanes+lane]
	}
	t = in.given.Row(t)
	if t >= len(in.given.Columns[column]) {
		return math.NaN()
	}
	return in.given.Columns[column][t]
}

// fill writes a leaf of the time or the data from the time first on, in a row of width values for each time.
func (in *inputs) fill(table []float64, leaf *expr.Node, first, width int) {
	early := min(max(leaf.Lag-first, 0)*width, len(table))
	kernel.Fill(table[:early], math.NaN())
	table, first = table[early:], max(first, leaf.Lag)
	shared := leaf.Op == expr.Time || in.simulated[leaf.Index] == nil || in.lanes == 1
	if !shared && leaf.Op == expr.Data {
		copy(table, in.simulated[leaf.Index][(first-leaf.Lag)*width:])
		return
	}
	for k := range len(table) / width {
		row := table[k*width:][:width]
		if shared {
			kernel.Fill(row, in.leaf(leaf, first+k, 0))
			continue
		}
		for lane := range row {
			row[lane] = in.leaf(leaf, first+k, lane)
		}
	}
}
