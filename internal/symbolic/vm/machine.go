package vm

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

const (
	// cacheValues is how many values a block may touch: seven eighths of a
	// 32 KB first-level cache.
	cacheValues = 3584
	// A block is a whole number of the widest rows, and is long enough to
	// spread the cost of starting an instruction.
	widestRow, shortestBlock, longestBlock = 16, 64, 512
	// drawRows is the height of a block of code with several draws, or rounds of
	// one. They take turns at each chain's stream, so it must be the same for 8
	// lanes and 16. A single chain takes the longest of those blocks.
	drawRows = 32
)

// A Machine runs Code for one goroutine.
type Machine struct {
	// Random is where draws come from: element k uses Random.Lane(k % lanes).
	Random *random.Stream

	program []kernel.Instruction
	// bases holds the caller's slices, then the registers and the constants.
	bases    []*float64
	bindings []binding
	// The same, for the first bases, as arrays that need no bounds checks.
	tableBases    *[Tables]*float64
	tableBindings *[Tables]binding
	// Run may hand the program straight to the kernels for n up to direct.
	direct int
	// The bindings are known to be long enough for n up to checked.
	checked int

	code         *Code
	lanes, width int
	block        int
	pauses       []pause
	// links are the operands that point at places. From block to block the bases
	// that hold columns move on, and the rows in those bases move back.
	links      []link
	moving     []int
	movingRows []*kernel.Operand
}

// Tables is the number of bases, from 0, that can be bound as tables.
const Tables = 8

// A binding is the capacity and stride of a bound slice, and what the last
// check found that it needs and assumed that it has.
type binding struct{ capacity, stride, needed, linked int }

type link struct {
	operand *kernel.Operand
	Place
}

// Machine returns a machine for 1, 8 or 16 chains side by side.
func (c *Code) Machine(lanes int) *Machine {
	if lanes != 1 && lanes != kernel.Width && lanes != widestRow {
		panic(fmt.Sprintf("vm: %d lanes", lanes))
	}
	m := &Machine{
		code: c, lanes: lanes, width: max(lanes, kernel.Width), block: c.block(lanes),
		program:  make([]kernel.Instruction, 0, len(c.steps)),
		bases:    make([]*float64, max(c.bases, Tables)),
		bindings: make([]binding, max(c.bases, Tables)),
	}
	registers := kernel.Aligned[float64](c.registers * m.registerStride())
	m.bases = append(m.bases, unsafe.SliceData(registers), unsafe.SliceData(c.constants))
	m.tableBases, m.tableBindings = (*[Tables]*float64)(m.bases), (*[Tables]binding)(m.bindings)
	m.load(c.steps)
	m.findMoving()
	return m
}

func (m *Machine) load(steps []step) {
	for k := 0; k < len(steps); k++ {
		switch s := steps[k]; {
		case s.skip != nil:
			m.addSkip(s, steps[k+1:][:s.skip.steps])
			k += s.skip.steps
		case s.scalar != nil:
			m.addScalar(s)
		default:
			m.program = append(m.program, kernel.Instruction{Op: s.op})
			instruction := &m.program[len(m.program)-1]
			m.locate(&instruction.Out, s.out)
			for i, in := range s.in {
				m.locate(&instruction.In[i], in)
			}
		}
	}
}

func (m *Machine) findMoving() {
	moves := make([]bool, len(m.bindings))
	for _, p := range m.code.places {
		if !p.Row && !moves[p.Base] {
			moves[p.Base], m.moving = true, append(m.moving, p.Base)
		}
	}
	for _, l := range m.links {
		if l.Row && moves[l.Base] {
			m.movingRows = append(m.movingRows, l.operand)
		}
	}
}

// block returns the number of elements to run at a time.
func (c *Code) block(lanes int) int {
	switch takesTurns := c.draws > 1 || c.redraws; {
	case takesTurns && lanes == 1:
		return drawRows * widestRow
	case takesTurns:
		return drawRows * lanes
	case len(c.steps) == 0, len(c.steps) == 1 && c.steps[0].scalar == nil:
		return math.MaxInt32 &^ (widestRow - 1)
	case slices.ContainsFunc(c.steps, func(s step) bool { return s.scalar != nil }):
		return longestBlock // a pause costs more than the second-level cache does
	}
	// Of many columns, only a few are in use at once.
	const liveColumns = 6
	fitting := cacheValues / max(c.registers+min(c.columns, liveColumns), 1) &^ (widestRow - 1)
	return min(max(fitting, shortestBlock), longestBlock)
}

// registerStride leaves a gap, so that registers do not all start in the same
// cache set.
func (m *Machine) registerStride() int { return m.block + kernel.Width }

func (m *Machine) locate(operand *kernel.Operand, l location) {
	switch {
	case l.kind == register:
		*operand = kernel.Operand{Base: len(m.bindings), Offset: l.Offset * m.registerStride(), Mask: kernel.Column}
	case l.kind == constant:
		*operand = kernel.Operand{Base: len(m.bindings) + 1, Offset: l.Offset * kernel.Width, Mask: kernel.Width - 1}
	default:
		*operand = kernel.Operand{Base: l.Base, Offset: l.Offset, Mask: kernel.Column}
		if l.Row {
			operand.Mask = m.width - 1
		}
		m.links = append(m.links, link{operand, l.Place})
	}
}

// Bind gives a base its values, until it is bound again. Only their capacity
// matters, not their length. A base that the code does not use is ignored.
func (m *Machine) Bind(base int, values []float64) {
	if uint(base) < uint(len(m.bindings)) {
		b := &m.bindings[base]
		if b.capacity = cap(values); cap(values) < b.needed {
			m.direct, m.checked = 0, 0
		}
		m.bases[base] = unsafe.SliceData(values)
	}
}

// BindTable is Bind for a table, whose columns lie stride apart from the first.
// With a constant base it takes a few instructions however many columns there
// are, which matters when a whole step takes a few hundred.
func (m *Machine) BindTable(base int, first []float64, stride int) {
	b := &m.tableBindings[base]
	if b.capacity, b.stride = cap(first), stride; cap(first) < b.needed || stride != b.linked {
		m.direct, m.checked = 0, 0
	}
	m.tableBases[base] = unsafe.SliceData(first)
}

// Run computes elements 0 to n-1 of the outputs, and may overwrite them up to
// kernel.Padded(n). Code with an output in a Row computes exactly one whole
// row. Run panics if a bound slice is too short.
func (m *Machine) Run(n int) {
	if n <= m.direct {
		kernel.Run(m.program, m.bases, n)
		return
	}
	m.runBlocks(n)
}

// Straight reports whether n elements take one call of the kernels, which a tape can record.
func (m *Machine) Straight(n int) bool {
	return !m.code.writesRows && n <= min(m.block, m.withoutPauses())
}

// Record is Run on a tape, for a Straight n.
func (m *Machine) Record(tape *kernel.Tape, n int) {
	m.check(n)
	tape.Run(m.program, m.bases, n)
}

func (m *Machine) runBlocks(n int) {
	if m.code.writesRows {
		if n > m.width {
			panic(fmt.Sprintf("vm: %d elements do not fit an output row of %d", n, m.width))
		}
		n = m.width
	}
	if n > m.checked {
		m.check(n)
	}
	from := 0
	for ; n-from > m.block; from += m.block {
		m.runBlock(m.block)
		m.advance(m.block)
	}
	m.runBlock(n - from)
	m.advance(-from)
}

// check makes sure that n elements stay within the bound slices.
func (m *Machine) check(n int) {
	m.direct, m.checked = 0, 0
	stale := slices.ContainsFunc(m.code.places, func(p Place) bool { return p.Column > 0 && m.bindings[p.Base].stride != m.bindings[p.Base].linked })
	for base := range m.bindings {
		b := &m.bindings[base]
		b.needed, b.linked = 0, b.stride
	}
	if stale {
		for _, l := range m.links {
			l.operand.Offset = l.Column*m.bindings[l.Base].stride + l.Offset
		}
	}
	for _, p := range m.code.places {
		b, length := &m.bindings[p.Base], kernel.Padded(n)
		if p.Row {
			length = m.width
		}
		if b.needed = max(b.needed, p.Column*b.stride+p.Offset+length); b.capacity < b.needed || b.stride < 0 {
			panic(fmt.Sprintf("vm: base %d holds %d values, but %d elements need %d", p.Base, b.capacity, n, b.needed))
		}
	}
	m.checked = n
	if !m.code.writesRows {
		m.direct = min(n, m.block, m.withoutPauses())
	}
}

// withoutPauses returns the most elements for which no pause is needed, and no skip repays its test.
func (m *Machine) withoutPauses() int {
	const workOfPause = 1024 // in simple instructions on one element
	most := math.MaxInt
	for _, p := range m.pauses {
		if p.skip == nil {
			return 0
		}
		most = min(most, workOfPause/p.skip.work)
	}
	return most
}

// advance moves the columns on by some elements.
func (m *Machine) advance(by int) {
	for _, base := range m.moving {
		m.bases[base] = element(m.bases[base], by)
	}
	for _, row := range m.movingRows {
		row.Offset -= by
	}
}

func element(first *float64, k int) *float64 {
	return (*float64)(unsafe.Add(unsafe.Pointer(first), k*int(unsafe.Sizeof(*first))))
}

func (m *Machine) runBlock(n int) {
	done := 0
	for k := 0; k < len(m.pauses); k++ {
		p := &m.pauses[k]
		kernel.Run(m.program[done:p.after], m.bases, n)
		if done = p.after; p.skip == nil {
			m.runScalar(p, n)
		} else if p.skip.applies(m.view(p.operands[0], n)) {
			done, k = done+p.instructions, k+p.pauses
		}
	}
	kernel.Run(m.program[done:], m.bases, n)
}
