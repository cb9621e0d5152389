package compile

import (
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/vm"
)

// The bases that a routine may use. Its ports come after them.
const (
	timeBase     = iota // a column over time for each function of the time and the data
	previousBase        // the parents, or the particles that a join weighs
	currentBase         // the particles, or the path that they are joined to
	normalBase
	uniformBase
	logsInBase
	logsOutBase
	parameterBase // a row for each function of the parameters alone
	firstPortBase
)

// A hoisted holds what the routines of one phase need that is the same for all
// of a chain's particles, and the code that computes it. Functions of the data
// alone have code of their own, as they outlast changes of the parameters.
type hoisted struct {
	// The phase's times are from to to-1. The tables hold window of them at
	// once, each in a row of width values.
	from, to, window, width int
	reads                   func(*expr.Node) sources
	parameters, overTime    slots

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
func (m *seriesModel) newHoisted(t, width int, roots []*expr.Node) *hoisted {
	return m.newHoistedOver(t, t, width, roots)
}

// newHoistedOver is newHoisted for routines that serve the phases first to last.
func (m *seriesModel) newHoistedOver(first, last, width int, roots []*expr.Node) *hoisted {
	h := &hoisted{from: first, to: last + 1, width: width, reads: expr.Union(leafSources)}
	if last == m.ir.Phases()-1 {
		h.to = max(m.data.Steps, h.to)
	}
	// Tables of all times outlast a pass. Others are filled again in each, and had better stay in the cache.
	const leastWindow, mostCells, cachedCells = 64, 1 << 19, 1 << 14
	nodes := 1
	expr.Walk(func(*expr.Node) { nodes++ }, roots...)
	h.window = h.to - h.from
	if h.window > mostCells/nodes {
		h.window = min(h.window, max(leastWindow, cachedCells/nodes))
	}
	if m.data.Recent > 0 {
		h.window = 1 // no later row has arrived
	}
	return h
}

func (h *hoisted) rowWidth() int { return kernel.Padded(h.width) }
func (h *hoisted) stride() int   { return kernel.Padded(h.window * h.width) }

// place gives a node a slot if it can be hoisted. The routine works on one
// time, whose row repeats for each particle, or else on a stretch of times.
func (h *hoisted) place(n *expr.Node, oneTime bool) (vm.Place, bool) {
	switch reads := h.reads(n); {
	case reads == 0 || reads&perParticle != 0:
		return vm.Place{}, false
	case reads == fromParameters:
		return vm.Place{Base: parameterBase, Offset: h.parameters.of(n) * h.rowWidth(), Row: true}, true
	}
	return vm.Place{Base: timeBase, Offset: h.overTime.of(n) * h.stride(), Row: oneTime}, true
}

// finish compiles the code for the slots, once all routines have asked for theirs.
func (h *hoisted) finish() {
	mixed := func(n *expr.Node) bool { return h.reads(n)&fromParameters != 0 && h.reads(n)&perTime != 0 }
	h.mixedCode = h.compileOverTime(mixed)
	// The slots of the leaves themselves are filled by inputs.fill.
	h.dataCode = h.compileOverTime(func(n *expr.Node) bool { return !n.IsLeaf() && !mixed(n) })
	var outputs []vm.Output
	for k, n := range h.parameters.nodes {
		outputs = append(outputs, vm.Output{Node: n, Place: vm.Place{Base: parameterBase, Offset: k * h.rowWidth()}})
	}
	h.parameterCode = vm.Compile(outputs, func(n *expr.Node) (vm.Place, bool) {
		return vm.Place{Base: firstPortBase, Offset: n.Index * h.rowWidth()}, n.Op == expr.Parameter
	})
}

// compileOverTime computes the slots that match, and hoists further what does not.
func (h *hoisted) compileOverTime(match func(*expr.Node) bool) *vm.Code {
	var outputs []vm.Output
	for _, n := range h.overTime.nodes {
		if match(n) {
			place, _ := h.place(n, false)
			outputs = append(outputs, vm.Output{Node: n, Place: place})
		}
	}
	return vm.Compile(outputs, func(n *expr.Node) (vm.Place, bool) {
		if match(n) {
			return vm.Place{}, false
		}
		return h.place(n, false)
	})
}
