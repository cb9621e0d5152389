package vm

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// An allocator gives each value a home.
type allocator struct {
	code Code
	// lastUse and lastRead hold the last instruction that reads a value, and
	// that reads an input at an address.
	lastUse   map[*value]int
	lastRead  map[[3]int]int
	free      []int
	constants map[uint64]int
	places    map[Place]bool
}

func allocate(order []*value) *Code {
	a := allocator{
		lastUse: map[*value]int{}, lastRead: map[[3]int]int{},
		constants: map[uint64]int{}, places: map[Place]bool{},
	}
	for k, v := range order {
		for _, operand := range v.operands {
			a.lastUse[operand] = k
			if !operand.computed && operand.home.kind == placed {
				a.lastRead[operand.home.address()] = k
			}
		}
	}
	var late []step
	runs := map[*value][]run{}
	findRuns(runs, order, 0)
	// ending lists, under their last value, the steps that are skips.
	ending := map[int][]int{}
	for k, v := range order {
		for _, r := range runs[v] {
			ending[k+r.values-1] = append(ending[k+r.values-1], len(a.code.steps))
			a.code.steps = append(a.code.steps, step{skip: &skip{negated: r.negated, work: r.work}, in: []location{r.condition.home}})
		}
		s := step{op: v.op, scalar: v.scalar, in: a.read(v.operands, k)}
		if v.output != nil && a.lastRead[v.output.address()] <= k {
			v.home = location{placed, *v.output}
		} else {
			v.home = a.register()
		}
		if v.output != nil && v.home.kind == register {
			// Its place still holds an input.
			late = append(late, step{op: kernel.OpCopy, out: location{placed, *v.output}, in: []location{v.home}})
			a.lastUse[v] = len(order)
		}
		s.out = v.home
		a.emit(s)
		for _, at := range ending[k] {
			a.code.steps[at].skip.steps = len(a.code.steps) - at - 1
		}
	}
	for _, s := range late {
		a.emit(s)
	}
	code := a.code
	code.constants = kernel.Aligned[float64](len(a.constants) * kernel.Width)
	for bits, number := range a.constants {
		for k := range kernel.Width {
			code.constants[number*kernel.Width+k] = math.Float64frombits(bits)
		}
	}
	return &code
}

func (p Place) address() [3]int { return [3]int{p.Base, p.Column, p.Offset} }

// read locates the operands of instruction k, and frees the registers that
// nothing later reads.
func (a *allocator) read(operands []*value, k int) []location {
	in := make([]location, len(operands))
	// The first operand's register is freed last, so the result takes it, and a redraw need not copy.
	for i, v := range slices.Backward(operands) {
		in[i] = v.home
		switch {
		case v.home.kind == constant:
			bits := math.Float64bits(v.constant)
			if _, ok := a.constants[bits]; !ok {
				a.constants[bits] = len(a.constants)
			}
			in[i].Offset = a.constants[bits]
		case v.home.kind == register && a.lastUse[v] == k:
			a.free = append(a.free, v.home.Offset)
			a.lastUse[v] = -1
		}
	}
	return in
}

func (a *allocator) register() location {
	if len(a.free) == 0 {
		a.free = append(a.free, a.code.registers)
		a.code.registers++
	}
	number := a.free[len(a.free)-1]
	a.free = a.free[:len(a.free)-1]
	return location{register, Place{Offset: number}}
}

func (a *allocator) emit(s step) {
	c := &a.code
	c.steps = append(c.steps, s)
	c.writesRows = c.writesRows || s.out.Row
	if s.scalar != nil && s.scalar.Op == expr.Draw {
		c.draws++
		c.redraws = c.redraws || s.scalar.Function.Attempt != nil
	}
	a.touch(s.out)
	for _, in := range s.in {
		a.touch(in)
	}
}

// touch records that the code reads or writes a location.
func (a *allocator) touch(l location) {
	if l.kind != placed || a.places[l.Place] {
		return
	}
	if l.Base < 0 || l.Column < 0 || l.Offset < 0 {
		panic("vm: negative base or offset")
	}
	a.places[l.Place] = true
	c := &a.code
	c.places, c.bases = append(c.places, l.Place), max(c.bases, l.Base+1)
	if !l.Row {
		c.columns++
	}
}
