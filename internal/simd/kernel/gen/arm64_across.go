package main

import "github.com/mmcloughlin/avo/reg"

// These operations look across the lanes.

// fold joins parts by one instruction, and then their two lanes by a pairwise one.
func (a *arm64) fold(parts registers, join, pairwise string) reg.Register {
	var tree func(parts registers) *vector
	tree = func(parts registers) *vector {
		if len(parts) == 1 {
			return &vector{parts: parts}
		}
		return a.each(join, tree(parts[:len(parts)/2]), tree(parts[len(parts)/2:]))
	}
	joined := tree(parts)
	return a.compute(reg.KindGP, "FMOVD F?, R?", a.each(pairwise, joined, joined).part(0))
}

// anyOf returns a register that is zero unless the condition holds in some lane.
func (a *arm64) anyOf(condition value) reg.Register {
	c := a.loaded(a.values[condition])
	if c.origin == "mvn.16b" { // one complement serves all parts
		return a.compute(reg.KindGP, "MVN R?, R?", a.fold(c.from[0].parts, "and.16b", "uminp.4s"))
	}
	return a.fold(c.parts, "orr.16b", "umaxp.4s")
}

func (a *arm64) anyInto(flag scalar, condition value) {
	r := a.inRegister(flag)
	a.emit("ORR R?, R?, R?", registers{a.anyOf(condition), r}, registers{r})
}

func (a *arm64) rank(ends, point address) scalar {
	defer func(outer int) { a.parts = outer }(a.parts)
	a.parts = mostParts
	passed := a.compare(atLeast, a.broadcast(point, float), a.operand(ends, float))
	return a.scalar("NEG R?, R?", a.fold(a.values[passed].parts, "add.2d", "addp.2d"))
}

func (a *arm64) rankInto(variable value, ends address, point value) {
	countEach(a, variable, ends, point)
}

func (a *arm64) start(at address) value { return a.broadcast(at, integer) }

func (a *arm64) scanInto(op operation, running, v value) value {
	join, carry := instructionFor(neonRecipes, op), &vector{parts: a.values[running].parts[:1]}
	result := a.partwise(a.parts, []*vector{a.values[v]}, func(_ int, in registers) reg.Register {
		// Only one instruction of each part waits for the part before.
		part := &vector{parts: in}
		first := join(a, carry, part)
		carry = join(a, carry, join(a, part, a.uniform("VEXT $8, V?.B16, V?.B16, V?.B16", in[0], in[0])))
		return a.each("zip1.2d", first, carry).part(0)
	})
	a.values[running] = carry
	return a.bind(result)
}
