package interweave

import (
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/ssm"
)

// An update is an ssm.Conditional: the sum of a part for each group that its block touches.
type update struct {
	block ssm.Block
	parts []*part
	lanes int
	// held and evaluated are the block's free values at Hold, and at the last Evaluate.
	held, evaluated []float64
	// moved is 1 for each chain whose block has moved.
	moved []float64
}

// A part is a conditional of one group, with what it holds.
type part struct {
	*conditional
	member *member
	path   ssm.States[float64]
	// free has a row for each of the member's parameters, and handed the results of centring and holding.
	free   []float64
	handed [][]float64
	// loaded says that moving has been given all that since the last Hold.
	loaded bool
}

// newUpdate takes the number of times of the whole panel.
func newUpdate(parts []*part, steps int) *update {
	first := parts[0]
	u := &update{block: first.block, parts: parts, lanes: first.lanes, moved: kernel.Aligned[float64](kernel.Padded(first.lanes))}
	u.block.Parameters, u.block.Cost = nil, 0
	for _, k := range first.block.Parameters {
		u.block.Parameters = append(u.block.Parameters, first.member.Rows[k])
	}
	for _, p := range parts {
		u.block.Cost += p.block.Cost * float64(p.Steps) / float64(steps)
	}
	return u
}

func (u *update) Block() ssm.Block { return u.block }

func (u *update) Hold(path ssm.States[float64], free, logDensity, gradient []float64) {
	clear(logDensity)
	clear(gradient)
	u.held, u.evaluated = u.held[:0], u.evaluated[:0]
	for _, row := range u.block.Parameters {
		u.held = append(u.held, free[row*u.lanes:][:u.lanes]...)
	}
	for _, p := range u.parts {
		p.hold(path, free, len(u.parts) > 1)
		if p.states != nil {
			p.holding.addDensity(logDensity, gradient)
		} else {
			u.move(p, u.held)
			p.moving.addDensity(logDensity, gradient)
		}
	}
}

// Widths returns, after Hold, a row for each parameter of a smooth block that its sd cannot much exceed; or else nothing.
func (u *update) Widths() [][]float64 {
	last := u.parts[len(u.parts)-1]
	ran := last.moving
	if last.states != nil {
		ran = last.holding
	}
	return ran.values[min(2+len(u.block.Parameters), len(ran.values)):]
}

// hold keeps copies of what it hands over if other parts will use the same machines.
func (p *part) hold(path ssm.States[float64], free []float64, copies bool) {
	p.path, p.free = p.member.within(path, p.lanes), p.free[:0]
	for _, row := range p.member.Rows {
		p.free = append(p.free, free[row*p.lanes:][:p.lanes]...)
	}
	p.loaded = false
	count := 0
	for _, program := range [...]*program{p.centring, p.holding} {
		if program == nil {
			continue
		}
		program.load(p)
		program.machine.Run()
		for _, h := range program.handed {
			if count == len(p.handed) {
				p.handed = append(p.handed, nil)
			}
			if copies {
				p.handed[count] = append(p.handed[count][:0], program.machine.Result(h.result)...)
			} else {
				p.handed[count] = program.machine.Result(h.result)
			}
			count++
		}
	}
}

func (u *update) Evaluate(block, logDensity, gradient []float64) {
	clear(logDensity)
	clear(gradient)
	for _, p := range u.parts {
		u.move(p, block)
		p.moving.addDensity(logDensity, gradient)
	}
	u.evaluated = append(u.evaluated[:0], block[:len(u.held)]...)
}

// move runs a part's program at other values of the block.
func (u *update) move(p *part, block []float64) {
	if len(u.parts) > 1 || !p.loaded {
		p.moving.load(p)
		p.loaded = true
	}
	p.moving.setBlock(p.block.Parameters, block)
	p.moving.machine.Run()
}

func (u *update) Rebuild(path ssm.States[float64], free, block []float64) {
	stale := len(u.parts) > 1 || len(u.evaluated) == 0
	clear(u.moved)
	for k, held := range u.held {
		if block[k] != held {
			u.moved[k%u.lanes] = 1
		}
	}
	for k, evaluated := range u.evaluated {
		stale = stale || u.moved[k%u.lanes] == 1 && block[k] != evaluated
	}
	for _, p := range u.parts {
		if len(p.states)+len(p.children) == 0 || !slices.Contains(u.moved, 1) {
			continue
		}
		if stale {
			u.move(p, block)
		}
		for i, k := range p.states {
			u.adopt(p.member.within(path, u.lanes).Column(k), p.moving.machine.Result(p.rebuilt[i]))
		}
		for i, k := range p.children {
			u.adopt(free[p.member.Rows[k]*u.lanes:][:u.lanes], p.moving.machine.Result(p.following[i]))
		}
	}
}

// adopt copies the lanes that have moved.
func (u *update) adopt(column, rebuilt []float64) {
	if u.lanes == 1 {
		copy(column, rebuilt)
		return
	}
	moved, own := kernel.Operand{Base: 2, Mask: u.lanes - 1}, kernel.Operand{Mask: kernel.Column}
	choose := [...]kernel.Instruction{{Op: kernel.OpSelect, Out: own, In: [4]kernel.Operand{moved, {Base: 1, Mask: kernel.Column}, own}}}
	bases := [...]*float64{&column[0], &rebuilt[:len(column)][0], &u.moved[0]}
	kernel.Run(choose[:], bases[:], len(column))
}
