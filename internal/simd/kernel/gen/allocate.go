package main

import (
	"log"
	"slices"

	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// A palette lists the numbers of the registers of each kind that code may use, the preferred first.
type palette map[reg.Kind][]reg.Index

// A web is a set of virtual registers that will be one physical register.
type web struct {
	members []reg.ID
	// clashes are alive where a member is written, or the reverse.
	clashes map[reg.ID]bool
	// sources are read where a member is written. Taking the place of one suits
	// an instruction that overwrites an operand.
	sources []reg.ID
}

// allocate numbers a function's virtual registers by colouring the graph of
// their clashes (Chaitin 1982), after joining the two ends of each move where it
// can. It spills nothing: it returns the registers for which it had no room.
func allocate(function *ir.Function, palette palette, isMove func(*ir.Instruction) bool) (numbers map[reg.ID]reg.Index, left []reg.ID) {
	for _, analyse := range []func(*ir.Function) error{pass.LabelTarget, pass.CFG, pass.Liveness} {
		if err := analyse(function); err != nil {
			log.Fatalf("%s: %v", function.Name, err)
		}
	}
	webs, order := findClashes(function, isMove)
	for _, i := range function.Instructions() {
		if isMove(i) {
			join(webs, i.InputRegisters()[0].ID(), i.OutputRegisters()[0].ID())
		}
	}
	if numbers, left = colour(webs, order, palette); len(left) == 0 {
		return numbers, nil
	}
	webs, order = findClashes(function, isMove) // joined webs can be harder to fit
	return colour(webs, order, palette)
}

func colour(webs map[reg.ID]*web, order []reg.ID, palette palette) (numbers map[reg.ID]reg.Index, left []reg.ID) {
	numbers = map[reg.ID]reg.Index{}
	for _, id := range order {
		if id.IsPhysical() {
			numbers[id] = id.Index()
		}
	}
	for _, id := range order {
		if _, done := numbers[id]; done {
			continue
		}
		number, found := webs[id].choose(palette[id.Kind()], numbers)
		if !found {
			left = append(left, id)
			continue
		}
		for _, member := range webs[id].members {
			numbers[member] = number
		}
	}
	return numbers, left
}

// findClashes returns a web for each register, and the registers in order of appearance.
func findClashes(function *ir.Function, isMove func(*ir.Instruction) bool) (webs map[reg.ID]*web, order []reg.ID) {
	webs = map[reg.ID]*web{}
	for _, i := range function.Instructions() {
		for _, r := range i.Registers() {
			if webs[r.ID()] == nil {
				webs[r.ID()] = &web{members: []reg.ID{r.ID()}, clashes: map[reg.ID]bool{}}
				order = append(order, r.ID())
			}
		}
	}
	for _, i := range function.Instructions() {
		alive := i.LiveOut.Clone()
		alive.Update(reg.NewMaskSetFromRegisters(i.OutputRegisters()))
		if isMove(i) {
			delete(alive, i.InputRegisters()[0].ID())
		}
		for _, output := range i.OutputRegisters() {
			id := output.ID()
			for other := range alive {
				if other != id && other.Kind() == id.Kind() {
					webs[id].clashes[other], webs[other].clashes[id] = true, true
				}
			}
			for _, input := range i.InputRegisters() {
				if input.Kind() == id.Kind() {
					webs[id].sources = append(webs[id].sources, input.ID())
				}
			}
		}
	}
	return webs, order
}

// join makes one web of those of two virtual registers, unless they clash.
func join(webs map[reg.ID]*web, a, b reg.ID) {
	kept, merged := webs[a], webs[b]
	if kept == merged || a.IsPhysical() || b.IsPhysical() || slices.ContainsFunc(merged.members, func(id reg.ID) bool { return kept.clashes[id] }) {
		return
	}
	kept.members, kept.sources = append(kept.members, merged.members...), append(kept.sources, merged.sources...)
	for id := range merged.clashes {
		kept.clashes[id] = true
	}
	for _, id := range merged.members {
		webs[id] = kept
	}
}

func (w *web) choose(available []reg.Index, numbers map[reg.ID]reg.Index) (number reg.Index, found bool) {
	free := slices.Clone(available)
	for id := range w.clashes {
		if taken, done := numbers[id]; done {
			free = slices.DeleteFunc(free, func(number reg.Index) bool { return number == taken })
		}
	}
	for _, id := range w.sources {
		if number, done := numbers[id]; done && slices.Contains(free, number) {
			return number, true
		}
	}
	if len(free) == 0 {
		return 0, false
	}
	return free[0], true
}

// upTo returns the register numbers below n, but for those reserved.
func upTo(n reg.Index, reserved ...reg.Index) (numbers []reg.Index) {
	for number := range n {
		if !slices.Contains(reserved, number) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
