package compile

import (
	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/internal/vm"
)

// The bases that every routine may read. Its ports come after them.
const (
	parameterBase = iota // a row for each function of the parameters
	dataBase             // a table over time for each function of the data
	mixedBase            // and for each function of both
	firstPortBase
)

// A hoisted holds what the routines of one phase need that is the same for all
// of a chain's particles, and the code that computes it. Functions of the data
// alone are kept apart, as they outlast changes of the parameters.
type hoisted struct {
	// The phase's times are from to to-1. The tables hold window of them at
	// once, each in a row of width values.
	from, to, window, width int
	reads                   sourceCache
	parameters, data, mixed slots

	parameterCode, dataCode, mixedCode *vm.Code
}

// slots numbers nodes in order of first use.
type slots struct {
	nodes   []*expr.Node
	numbers map[*expr.Node]int
}

func (s *slots) of(n *expr.Node) int {
	number, known := s.numbers[n]
	if !known {
		if s.numbers == nil {
			s.numbers = map[*expr.Node]int{}
		}
		number, s.numbers[n] = len(s.nodes), len(s.nodes)
		s.nodes = append(s.nodes, n)
	}
	return number
}

// newHoisted prepares the tables for routines of phase t that compute roots.
func (m *Model) newHoisted(t, width int, roots []*expr.Node) *hoisted {
	h := &hoisted{from: t, to: t + 1, width: width, reads: sourceCache{}}
	if t == m.ir.Phases()-1 {
		h.to = max(m.data.Steps, h.to)
	}
	// The window shrinks for large models, which bounds the tables' memory.
	const leastWindow, mostCells = 64, 1 << 19
	nodes := 1
	expr.Walk(func(*expr.Node) { nodes++ }, roots...)
	h.window = min(h.to-h.from, max(leastWindow, mostCells/nodes))
	return h
}

func (h *hoisted) rowWidth() int { return kernel.Padded(h.width) }
func (h *hoisted) stride() int   { return kernel.Padded(h.window * h.width) }

// place gives a node a slot if it can be hoisted. The routine works on one
// time, whose row repeats for each particle, or else on a stretch of times.
func (h *hoisted) place(n *expr.Node, oneTime bool) (vm.Place, bool) {
	switch reads := h.reads.of(n); {
	case reads == 0 || reads&perParticle != 0:
		return vm.Place{}, false
	case reads == fromParameters:
		return vm.Place{Base: parameterBase, Offset: h.parameters.of(n) * h.rowWidth(), Row: true}, true
	case reads&fromParameters == 0:
		return vm.Place{Base: dataBase, Offset: h.data.of(n) * h.stride(), Row: oneTime}, true
	}
	return vm.Place{Base: mixedBase, Offset: h.mixed.of(n) * h.stride(), Row: oneTime}, true
}

// finish compiles the code for the slots, once all routines have asked for theirs.
func (h *hoisted) finish() {
	h.mixedCode = vm.Compile(h.outputs(h.mixed, mixedBase, h.stride()), func(n *expr.Node) (vm.Place, bool) {
		if reads := h.reads.of(n); reads&fromParameters != 0 && reads&perTime != 0 {
			return vm.Place{}, false
		}
		return h.place(n, false)
	})
	// The data's own slots are filled by tables.copyLeaf.
	var derived []vm.Output
	for _, output := range h.outputs(h.data, dataBase, h.stride()) {
		if !output.Node.IsLeaf() {
			derived = append(derived, output)
		}
	}
	h.dataCode = vm.Compile(derived, func(n *expr.Node) (vm.Place, bool) {
		if !n.IsLeaf() {
			return vm.Place{}, false
		}
		return h.place(n, false)
	})
	h.parameterCode = vm.Compile(h.outputs(h.parameters, parameterBase, h.rowWidth()), func(n *expr.Node) (vm.Place, bool) {
		return vm.Place{Base: firstPortBase, Offset: n.Index * h.rowWidth()}, n.Op == expr.Parameter
	})
}

func (h *hoisted) outputs(s slots, base, stride int) []vm.Output {
	outputs := make([]vm.Output, len(s.nodes))
	for k, n := range s.nodes {
		outputs[k] = vm.Output{Node: n, Place: vm.Place{Base: base, Offset: k * stride}}
	}
	return outputs
}
