package main

import (
	"maps"
	"slices"

	"github.com/mmcloughlin/avo/reg"
)

// mostParts registers hold a row of eight lanes.
const mostParts = 4

// overLanes runs body with as many parts as its loop has room for.
func (a *arm64) overLanes(body func()) {
	loop, first, outer := len(a.loops), a.registers, a.parts
	a.parts = mostParts >> a.halvings[loop]
	body()
	a.loops, a.parts = append(a.loops, [2]reg.Index{first, a.registers}), outer
}

func (a *arm64) lanes(n scalar, _ pressure, body func(scalar)) {
	a.overLanes(func() { a.loop(a.number(0), n, a.number(2*a.parts), body) })
}

func (a *arm64) chains(n scalar, pressure pressure, body func(scalar)) { a.lanes(n, pressure, body) }

func (a *arm64) row(p pointer, _ pressure, body func(pointer)) {
	a.overLanes(func() {
		if a.parts == mostParts {
			body(p)
			return
		}
		a.loop(a.number(0), a.number(8), a.number(2*a.parts), func(lane scalar) { body(a.advance(p, lane)) })
	})
}

func (a *arm64) setFlags(left, right scalar) {
	text, inputs := a.source(right)
	a.emit("CMP "+text+", R?", append(inputs, a.inRegister(left)), nil)
}

func (a *arm64) loop(from, to, step scalar, body func(scalar)) {
	a.unchanged = nil // an iteration comes after the stores of the one before
	top, end, i := a.label(), a.label(), a.held(from)
	iterate := a.region(func() { body(i) })
	a.setFlags(i, to)
	a.jump("BGE", end)
	a.place(top)
	iterate()
	a.reassign(i, a.sum(i, step))
	a.setFlags(i, to)
	a.jump("BLT", top)
	a.place(end)
}

func (a *arm64) repeat(body func() value) {
	var unfinished reg.Register
	a.unchanged = nil
	top, iterate := a.label(), a.region(func() { unfinished = a.anyOf(body()) })
	a.place(top)
	iterate()
	a.jump("CBNZ R?,", top, unfinished)
}

func (a *arm64) ifAny(condition value, body func()) {
	end, rare := a.label(), a.region(func() { a.byPairs(body) })
	a.jump("CBZ R?,", end, a.anyOf(condition))
	rare()
	a.place(end)
}

func (a *arm64) ifSome(condition value, body func()) { a.ifAny(condition, body) }

// byPairs runs body on two parts at a time, which needs fewer registers.
func (a *arm64) byPairs(body func()) {
	if a.parts <= 2 {
		body()
		return
	}
	whole, unchanged, results := a.values, a.unchanged, map[int]registers{}
	a.parts = 2
	for first := 0; first < mostParts; first += 2 {
		a.values = nil
		for _, v := range whole {
			if slices.Contains(unchanged, v) { // loading it again frees its registers until here
				v = &vector{memory: v.memory}
			}
			a.values = append(a.values, v.pair(first))
		}
		for _, v := range a.changedBy(body) {
			results[v] = append(results[v], a.copied(a.values[v], 2).parts...)
		}
	}
	a.values, a.parts = whole, mostParts
	for v, parts := range results {
		a.values[v] = &vector{parts: parts}
	}
}

func (a *arm64) branch(s scalar, limit int, below, otherwise func()) {
	other, end := a.label(), a.label()
	homes := a.settle(func() { below(); otherwise() })
	a.setFlags(s, a.number(limit))
	a.jump("BHS", other)
	a.enclosed(homes, below)
	a.jump("B", end)
	a.place(other)
	a.enclosed(homes, otherwise)
	a.place(end)
}

// NEON's multiply-add overwrites the addend, so a polynomial's running value
// wanders from register to register. To let it, changing a variable only binds it
// to other registers. Where paths meet, at the ends of a region that runs any
// number of times, a variable is moved to a home; allocate removes most such moves.

// region prepares for body, and returns what emits it.
func (a *arm64) region(body func()) func() {
	homes := a.settle(body)
	return func() { a.enclosed(homes, body) }
}

// settle moves the variables that body changes to homes, and returns them. It
// finds them, and which stay alike in all parts, by running body and discarding the code.
func (a *arm64) settle(body func()) []int {
	if a.rehearsing {
		return nil
	}
	widths := map[int]int{}
	move := func() {
		for _, v := range slices.Sorted(maps.Keys(widths)) {
			a.values[v] = a.copied(a.values[v], widths[v])
		}
	}
	for grown := true; grown; {
		saved := *a
		a.values, a.addresses, a.rehearsing, grown = slices.Clone(a.values), maps.Clone(a.addresses), true, false
		move()
		for _, v := range a.changedBy(body) {
			if width := max(a.width(saved.values[v]), a.width(a.values[v])); width > widths[v] {
				widths[v], grown = width, true
			}
		}
		*a = saved
	}
	move()
	return slices.Sorted(maps.Keys(widths))
}

// enclosed emits body, and then brings variables home.
func (a *arm64) enclosed(homes []int, body func()) {
	outer, addresses := slices.Clone(a.values), maps.Clone(a.addresses)
	changed := a.changedBy(body)
	a.addresses = addresses
	if a.rehearsing { // a region inside a rehearsal has none of its own, so assume the worst
		for _, v := range changed {
			a.values[v] = a.copied(a.values[v], a.parts)
		}
		return
	}
	// By way of copies, as one variable may be bound to the home of another.
	for _, v := range homes {
		a.values[v] = a.copied(a.values[v], len(outer[v].parts))
	}
	for _, v := range homes {
		for part, home := range outer[v].parts {
			a.emit(moveVector, registers{a.values[v].part(part)}, registers{home})
		}
	}
	a.values = outer
}

// changedBy runs body, forgets the values that it defined, and returns the others that it changed.
func (a *arm64) changedBy(body func()) (changed []int) {
	before := slices.Clone(a.values)
	body()
	a.values = a.values[:len(before)]
	for v := range before {
		if a.values[v] != before[v] {
			changed = append(changed, v)
		}
	}
	return changed
}
