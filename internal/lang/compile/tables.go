package compile

import (
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/vm"
)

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
				t.inputs.fill(t.timeTable[slot*t.stride():][:t.rows*t.width], n, t.first, t.width)
			}
		}
		t.dataMachine.Run(t.rows * t.width)
	}
	t.mixedMachine.Run(t.rows * t.width)
	t.version, t.dataVersion = t.inputs.version, t.inputs.dataVersion
}
