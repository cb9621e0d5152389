package compile

import (
	"math"

	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/vm"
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

func (m *Model) newInputs(lanes int) *inputs {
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
	if t = in.given.Row(t); t >= len(in.given.Columns[column]) {
		return math.NaN()
	}
	return in.given.Columns[column][t]
}

// tables holds one worker's values of a hoisted, and refills them when the
// inputs change or the time leaves the window.
type tables struct {
	*hoisted
	inputs *inputs
	// The window starts at first and holds rows times, for the inputs of these versions.
	first, rows              int
	version, dataVersion     int
	parameterRows, timeTable []float64

	parameterMachine, dataMachine, mixedMachine *vm.Machine
}

func (h *hoisted) newTables(in *inputs) *tables {
	t := &tables{
		hoisted: h, inputs: in, version: -1,
		parameterRows: kernel.Aligned[float64](len(h.parameters.nodes) * h.rowWidth()),
		// The spare vector lets a stretch of times start at any row.
		timeTable: kernel.Aligned[float64](max(len(h.overTime.nodes), 1)*h.stride() + kernel.Width),
	}
	t.parameterMachine, t.dataMachine, t.mixedMachine = t.machine(h.parameterCode), t.machine(h.dataCode), t.machine(h.mixedCode)
	t.parameterMachine.Bind(firstPortBase, in.parameters)
	return t
}

// machine returns a machine that reads these tables from their first row.
func (t *tables) machine(code *vm.Code) *vm.Machine {
	machine := code.Machine(t.inputs.lanes)
	machine.Bind(parameterBase, t.parameterRows)
	machine.Bind(timeBase, t.timeTable)
	return machine
}

// stale reports whether the tables must be refilled before they serve a time.
func (t *tables) stale(time int) bool {
	return uint(time-t.first) >= uint(t.rows) || t.version != t.inputs.version
}

// since returns the table over time, from a time in its window on.
func (t *tables) since(time int) []float64 { return t.timeTable[(time-t.first)*t.width:] }

func (t *tables) refill(time int) {
	if t.version != t.inputs.version {
		t.parameterMachine.Run(t.rowWidth())
	}
	first := time - (time-t.from)%t.window
	if first != t.first || t.rows == 0 || t.dataVersion != t.inputs.dataVersion {
		t.first, t.rows = first, min(t.window, t.to-first)
		for slot, n := range t.overTime.nodes {
			if n.IsLeaf() {
				t.copyLeaf(t.timeTable[slot*t.stride():], n)
			}
		}
		t.dataMachine.Run(t.rows * t.width)
	}
	t.mixedMachine.Run(t.rows * t.width)
	t.version, t.dataVersion = t.inputs.version, t.inputs.dataVersion
}

func (t *tables) copyLeaf(table []float64, leaf *expr.Node) {
	in := t.inputs
	shared := leaf.Op == expr.Time || in.simulated[leaf.Index] == nil || in.lanes == 1
	if !shared && leaf.Op == expr.Data {
		copy(table[:t.rows*t.width], in.simulated[leaf.Index][(t.first-leaf.Lag)*t.width:])
		return
	}
	for k := range t.rows {
		row := table[k*t.width:][:t.width]
		if shared {
			kernel.Fill(row, in.leaf(leaf, t.first+k, 0))
			continue
		}
		for lane := range row {
			row[lane] = in.leaf(leaf, t.first+k, lane)
		}
	}
}
