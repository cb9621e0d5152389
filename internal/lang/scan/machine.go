package scan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/vm"
)

// A Machine runs a Program for one goroutine.
type Machine struct {
	*Program
	layout
	times  int
	memory []float64
	// rows and partialSums are those tables.
	rows, partialSums          []float64
	derived, prelude, postlude *vm.Machine
	// narrowed holds a single chain's results, if its columns are wider.
	narrowed map[*expr.Node][]float64
}

// A runner is a pass over some times, which runs at once or else in a loop.
type runner struct {
	*pass
	from, to int
	machine  *vm.Machine
	loop     *vm.Loop
}

// Machine returns a machine for that many times. It asks data for a chain's value
// of each leaf that reads the time or a column; if that is nil, the caller loads them.
func (p *Program) Machine(times int, data func(leaf *expr.Node, t, lane int) float64) *Machine {
	m := &Machine{Program: p, layout: p.layOut(times), times: times, narrowed: map[*expr.Node][]float64{}}
	room, size := m.size, m.size
	for _, pass := range p.passes {
		if pass.kind() != atOnce {
			size += pass.code.LoopRoom(p.width) + pass.later.LoopRoom(p.width)
		}
	}
	m.memory = kernel.Aligned[float64](size + kernel.Width)
	m.rows, m.partialSums = m.memory[m.starts[rows]:], m.memory[m.starts[partialSums]:]
	m.derived, m.prelude, m.postlude = m.bound(p.derived), m.bound(p.prelude), m.bound(p.postlude)
	for k := range p.passes {
		pass, first := &p.passes[k], min(p.first, times)
		parts := []struct {
			code     *vm.Code
			from, to int
		}{{pass.code, 0, first}, {pass.later, first, times}}
		if pass.kind() == backward {
			slices.Reverse(parts)
		}
		for _, part := range parts {
			if part.from < part.to && part.code.Len() > 0 {
				room += m.addRunners(runner{pass: pass, from: part.from, to: part.to}, part.code, room)
			}
		}
	}
	m.Set(p.steps, slices.Repeat([]float64{float64(times)}, p.lanes))
	if data != nil {
		m.Load(data)
	}
	return m
}

// addRunners gives each stretch its part of a runner. Their loops share the memory from room on, and it returns how much.
func (m *Machine) addRunners(whole runner, code *vm.Code, room int) (used int) {
	if whole.kind() == atOnce {
		whole.machine = m.bound(code)
	} else {
		used = code.LoopRoom(m.width)
	}
	for k := range m.stretches {
		s, r := &m.stretches[k], whole
		if r.from, r.to = max(r.from, s.from), min(r.to, s.to); r.machine == nil {
			r.loop = code.Loop(m.width, m.memory, room, func(at vm.Place) kernel.Track { return m.track(at, r, s.from) })
		}
		s.runners = append(s.runners, r)
	}
	return used
}

func (m *Machine) bound(code *vm.Code) *vm.Machine {
	machine := code.Machine(m.width)
	machine.BindTable(columns, m.memory, m.stride)
	machine.Bind(rows, m.rows)
	machine.Bind(partialSums, m.partialSums)
	return machine
}

// track returns where a loop finds a place, time after time, in the stretch that begins at origin.
func (m *Machine) track(at vm.Place, r runner, origin int) kernel.Track {
	track := kernel.Track{Offset: at.Offset, Stride: m.width}
	switch at.Base {
	case rows:
		track.Stride = 0
	case columns:
		track.Offset, origin = at.Column*m.stride+at.Offset, 0
	case scratch:
		track.Offset += at.Column * m.scratchStride
	default:
		count := m.sizes[at.Base]
		track = kernel.Track{Offset: at.Offset*count + at.Column*m.width, Stride: count * m.width}
	}
	track.Offset += m.starts[at.Base] - origin*track.Stride
	if r.kind() == backward {
		return kernel.Track{Offset: track.Offset + (r.to-1)*track.Stride, Stride: -track.Stride}
	}
	return kernel.Track{Offset: track.Offset + r.from*track.Stride, Stride: track.Stride}
}

func (m *Machine) at(place vm.Place) []float64 {
	if place.Row {
		return m.rows[place.Offset:][:m.rowWidth]
	}
	return m.memory[place.Column*m.stride+place.Offset:][:m.times*m.width]
}

// Load reads the data again, and refreshes what follows from them.
func (m *Machine) Load(data func(leaf *expr.Node, t, lane int) float64) {
	m.LoadColumns(func(leaf *expr.Node, column []float64, width int) {
		for k := range column {
			column[k] = data(leaf, k/width, min(k%width, m.lanes-1))
		}
	})
}

// LoadColumns is Load for a caller that fills whole columns, which have width values for each time.
func (m *Machine) LoadColumns(fill func(leaf *expr.Node, column []float64, width int)) {
	for _, leaf := range m.data {
		fill(leaf, m.at(m.given[leaf]), m.width)
	}
	m.Refresh()
}

// Refresh computes what reads only data. Call it after setting a leaf from [Formulas.Data].
func (m *Machine) Refresh() { m.derived.Run(m.times * m.width) }

// Set gives a leaf its values: a row of lanes, or one for each time. It does
// nothing if the program does not read the leaf.
func (m *Machine) Set(leaf *expr.Node, values []float64) { m.Input(leaf).Set(values) }

// Given returns the values of a leaf, for a caller with 8 or 16 lanes to set in
// place. It is nil if the program does not read the leaf.
func (m *Machine) Given(leaf *expr.Node) []float64 {
	if place, read := m.given[leaf]; read {
		return m.at(place)
	}
	return nil
}

// Result returns an output of the last run: a row of lanes if it is timeless, and
// else one for each time. It lasts until the next run.
func (m *Machine) Result(output *expr.Node) []float64 {
	place := m.results[output]
	values := m.at(place)
	if place.Row {
		return values[:m.lanes]
	}
	if m.width == m.lanes {
		return values
	}
	if m.narrowed[output] == nil {
		m.narrowed[output] = kernel.Aligned[float64](m.times)
	}
	narrow := m.narrowed[output]
	for t := range narrow {
		narrow[t] = values[t*m.width]
	}
	return narrow
}

// Run computes the outputs.
func (m *Machine) Run() { m.RunOver(0, m.times) }

// RunOver is Run for the times from to to-1 alone. Unless those are all, the program must have no recursion.
func (m *Machine) RunOver(from, to int) {
	m.prelude.Run(m.rowWidth)
	for k := range m.passes {
		for _, row := range m.passes[k].totals {
			clear(m.at(row))
		}
	}
	for k := range m.stretches {
		m.runStretch(&m.stretches[k], from, to)
	}
	m.postlude.Run(m.rowWidth)
}

func (m *Machine) runStretch(s *stretch, from, to int) {
	for k := range m.passes {
		for _, row := range m.passes[k].carried {
			clear(m.at(row))
		}
	}
	if len(m.stretches) > 1 {
		m.clearAfter(s, m.margin)
	}
	for k := range s.runners {
		r := &s.runners[k]
		if r.loop != nil {
			r.loop.Run(r.to - r.from)
		} else {
			m.runAtOnce(r, s, max(from, r.from), min(to, r.to))
		}
	}
}

func (m *Machine) runAtOnce(r *runner, s *stretch, first, end int) {
	length, total := chunk*m.rowWidth, (end-first)*m.width
	if total <= 0 {
		return
	}
	m.clearSums(r, min(length, total))
	for from := 0; from < total; from += length {
		n := min(length, total-from)
		if n%kernel.Width != 0 && from > 0 {
			// The last vector of a single chain spills, so its terms are taken apart from the others.
			m.addUp(r, length)
			m.clearSums(r, n)
		}
		r.machine.BindTable(columns, m.memory[first*m.width+from:], m.stride)
		r.machine.BindTable(scratch, m.memory[m.starts[scratch]+(first-s.from)*m.width+from:], m.scratchStride)
		r.machine.Run(n)
	}
	if total%kernel.Width == 0 {
		m.addUp(r, min(length, total))
		return
	}
	m.addUp(r, total%length)
	m.clearAfter(s, kernel.Width) // which the last vector spilt into
}

func (m *Machine) clearSums(r *runner, n int) {
	for k := range r.totals {
		clear(m.partialSums[k*chunk*m.rowWidth:][:n])
	}
}

// addUp adds the first n of each of a pass's partial sums to its total.
func (m *Machine) addUp(r *runner, n int) {
	for k, row := range r.totals {
		total, terms := m.at(row), m.partialSums[k*chunk*m.rowWidth:][:n]
		if m.width > 1 {
			kernel.SumRows(total, terms)
			continue
		}
		for _, term := range terms {
			total[0] += term
		}
		kernel.Fill(total, total[0])
	}
}

// clearAfter restores the zeros that follow a stretch in all that is computed, for so many times.
func (m *Machine) clearAfter(s *stretch, times int) {
	end, length := (m.margin+s.to-s.from)*m.width, times*m.width
	for _, column := range m.outputs {
		clear(m.memory[column*m.stride+s.from*m.width+end:][:length])
	}
	for column := range m.sizes[scratch] {
		clear(m.memory[m.starts[scratch]+column*m.scratchStride+end:][:length])
	}
	for k := range m.passes {
		table := frames + int(m.passes[k].stage)
		count := m.sizes[table]
		clear(m.memory[m.starts[table]+end*count:][:length*count])
	}
}

// String lists the code of each stage, for the later times.
func (p *Program) String() string {
	var text strings.Builder
	for _, pass := range p.passes {
		fmt.Fprintf(&text, "%s, %d instructions:\n%v", [...]string{"at once", "forward", "backward"}[pass.kind()], pass.later.Len(), pass.later)
	}
	return text.String()
}
