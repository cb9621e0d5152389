package interweave

import (
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/vm"
)

// An output sends a node's value at each time to a column, or their sum to a row.
type output struct{ node, to *expr.Node }

// A pass computes outputs at every time. What reads only the parameters is
// worked out first, and what reads only the data was worked out when it was made.
type pass struct {
	*workspace
	prelude formulas
	stages  []stage
	// sums are the rows that it writes.
	sums []int
	// stride is the number of times that it computes at once.
	stride int
	work   float64
}

// A stage is a pass's code for one phase.
type stage struct {
	from, to int
	machine  *vm.Machine
	ports    []port
	// sums has the row for each of the chunks that the code fills.
	sums []int
}

// A port is a column, read or written some times back.
type port struct {
	column *[]float64
	lag    int
}

const (
	preludeBase = iota
	chunkBase
	firstPortBase
	// chunkLength is the most values of one sum that wait to be added.
	chunkLength = 1024
)

// newPass compiles the outputs of each phase. A serial pass goes one time at a
// time, so that it may read what it wrote earlier.
func (w *workspace) newPass(serial bool, outputs func(t int) []output) *pass {
	p := &pass{workspace: w, stride: chunkLength / w.lanes}
	if serial {
		p.stride = 1
	}
	var hoisted []*expr.Node
	for t := range w.phases {
		if list := outputs(t); len(list) > 0 {
			p.addStage(t, list, &hoisted)
		}
	}
	// These were optimised among their readers. Apart from them, a second go could move a last bit that matters.
	p.prelude = w.formulasAsWritten(w.ofFree(hoisted...))
	p.work += p.prelude.work
	for _, s := range p.stages {
		s.machine.Bind(preludeBase, p.prelude.results)
	}
	return p
}

func (p *pass) addStage(t int, outputs []output, hoisted *[]*expr.Node) {
	var s stage
	s.from, s.to = p.span(t)
	open := func(n *expr.Node, lag int) vm.Place {
		return vm.Place{Base: firstPortBase + vm.Number(&s.ports, port{p.column(n), lag})}
	}
	nodes, placed := make([]*expr.Node, len(outputs)), []vm.Output(nil)
	for k, o := range outputs {
		if nodes[k] = o.node; o.to.Op == expr.State && o.to.Index < len(p.Needs) {
			nodes = append(nodes, p.Needs[o.to.Index].Reader(o.node))
		}
	}
	for k, n := range p.Optimize(nodes)[:len(outputs)] {
		if to := outputs[k].to; to.Op == expr.State {
			placed = append(placed, vm.Output{Node: n, Place: open(to, 0)})
		} else if vm.Number(&p.sums, to.Index); !n.Is(0) {
			placed = append(placed, vm.Output{Node: n, Place: vm.Place{Base: chunkBase, Offset: vm.Number(&s.sums, to.Index) * chunkLength}})
		}
	}
	code := vm.Compile(placed, func(n *expr.Node) (vm.Place, bool) {
		switch reads := p.reads(n); {
		case reads == fromRows:
			return vm.Place{Base: preludeBase, Offset: vm.Number(hoisted, n) * p.width, Row: true}, true
		case reads == fromData:
			return open(n, 0), true
		case n.Op == expr.State:
			return open(unlagged(n), n.Lag), true
		}
		return vm.Place{}, false
	})
	if needed := len(s.sums) * chunkLength; needed > len(p.chunks) {
		p.chunks = kernel.Aligned[float64](needed)
	}
	rows, calls := s.to-s.from, 1
	if p.stride == 1 {
		calls = rows
	}
	s.machine = code.Machine(p.lanes)
	p.stages, p.work = append(p.stages, s), p.work+work(code, rows, calls)+float64(2*rows*len(s.sums))
}

func (p *pass) run() {
	if len(p.stages) == 0 {
		return
	}
	p.prelude.run()
	for _, row := range p.sums {
		clear(p.rowAt(row))
	}
	for k := range p.stages {
		s := &p.stages[k]
		s.machine.Bind(chunkBase, p.chunks)
		for t := s.from; t < s.to; t += p.stride {
			for base, port := range s.ports {
				s.machine.Bind(firstPortBase+base, (*port.column)[(t-port.lag)*p.lanes:])
			}
			n := min(p.stride, s.to-t) * p.lanes
			s.machine.Run(n)
			for chunk, row := range s.sums {
				p.addRows(row, p.chunks[chunk*chunkLength:][:n])
			}
		}
	}
}

func (w *workspace) addRows(row int, values []float64) {
	sums := w.rowAt(row)
	if w.lanes > 1 {
		kernel.SumRows(sums, values)
		return
	}
	for _, value := range values {
		sums[0] += value
	}
	w.setRow(row, sums)
}
