package interweave

import (
	"fmt"
	"slices"

	"github.com/mote/mote/ssm"
)

// A Member is one group of a panel.
type Member struct {
	Model
	// From is its first time in the panel's path, and Rows holds the panel's
	// number for each of its parameters.
	From int
	Rows []int
}

// Panel is Conditionals for a panel. Given the shared parameters the groups are
// independent, so each has blocks of its own, which cost only its share of the
// data. A block of shared parameters adds up a conditional of every group.
func Panel(groups []Member, lanes int) (conditionals []ssm.Conditional[float64]) {
	// The longest group has every phase. It divides the shared parameters into blocks, and holds their prior.
	longest, steps := 0, 0
	for g, group := range groups {
		if steps += group.Steps; group.Steps > groups[longest].Steps {
			longest = g
		}
	}
	members, kinds := make([]*member, len(groups)), map[string]*kind{}
	for g, group := range groups {
		key := fmt.Sprint(g == longest, group.signature())
		if kinds[key] == nil {
			kinds[key] = newKind(group.Model, lanes, g == longest)
		}
		members[g] = &member{Member: &groups[g], kind: kinds[key]}
		for _, c := range kinds[key].own {
			own := newSum([]part{{members[g], c}}, steps)
			own.block.OneOfMany, conditionals = true, append(conditionals, own)
		}
	}
	leader := members[longest]
	for position, v := range leader.kind.views {
		for _, b := range leader.kind.blocks(v, false) {
			conditionals = append(conditionals, newSum(sharedParts(members, leader, position, b), steps))
		}
	}
	for _, k := range kinds {
		k.listLasting()
	}
	for _, m := range members {
		m.allocate()
	}
	return conditionals
}

// sharedParts gives every member a conditional for a block of the leader's view
// at a position. A member that lacks such a view holds its states.
func sharedParts(members []*member, leader *member, position int, shared block) (parts []part) {
	viewOf := func(k *kind) view {
		if len(k.views) == len(leader.kind.views) {
			return k.views[position]
		}
		return k.views[0]
	}
	blocks, smooth := map[*kind]block{}, true
	for _, m := range members {
		if _, known := blocks[m.kind]; known {
			continue
		}
		var parameters []int
		for _, k := range shared.parameters {
			parameters = append(parameters, slices.Index(m.Rows, leader.Rows[k]))
		}
		blocks[m.kind], _ = m.kind.reach(m.kind.newWeb(viewOf(m.kind)), parameters...)
		smooth = smooth && blocks[m.kind].smooth
	}
	made, led := map[*kind]*conditional{}, viewOf(leader.kind)
	for _, m := range members {
		if made[m.kind] == nil {
			b := blocks[m.kind]
			b.smooth = smooth
			c := m.kind.newConditional(viewOf(m.kind), b)
			c.block.Given, c.block.Essential, made[m.kind] = led.given, led.essential, c
		}
		parts = append(parts, part{m, made[m.kind]})
	}
	return parts
}

// A sum is a block of the panel, with a part for each group that it touches.
type sum struct {
	block ssm.Block
	parts []part
}

type part struct {
	member *member
	*conditional
}

func newSum(parts []part, steps int) *sum {
	s := &sum{parts[0].block, parts}
	s.block.Parameters, s.block.Cost = nil, 0
	for _, k := range parts[0].block.Parameters {
		s.block.Parameters = append(s.block.Parameters, parts[0].member.Rows[k])
	}
	for _, p := range parts {
		s.block.Cost += p.block.Cost * float64(p.Steps) / float64(steps)
	}
	return s
}

func (s *sum) Block() ssm.Block { return s.block }

func (m *member) within(path ssm.States[float64]) ssm.States[float64] {
	if len(m.States) == 0 {
		return path
	}
	return path.Slice(m.From*m.kind.lanes, (m.From+m.Steps)*m.kind.lanes)
}

func (s *sum) Hold(path ssm.States[float64], free, logDensity, gradient []float64) {
	clear(logDensity)
	clear(gradient)
	for _, p := range s.parts {
		m, k := p.member, p.member.kind
		m.enter()
		for i, row := range m.Rows {
			copy(k.free[i*k.lanes:][:k.lanes], free[row*k.lanes:])
		}
		p.Hold(m.within(path), k.free, k.logDensity, k.gradient[:len(gradient)])
		k.addTo(logDensity, gradient)
	}
}

func (s *sum) Evaluate(block, logDensity, gradient []float64) {
	clear(logDensity)
	clear(gradient)
	for _, p := range s.parts {
		k := p.member.kind
		p.member.enter()
		p.Evaluate(block, k.logDensity, k.gradient[:len(gradient)])
		k.addTo(logDensity, gradient)
	}
}

func (k *kind) addTo(logDensity, gradient []float64) {
	for lane, value := range k.logDensity {
		logDensity[lane] += value
	}
	for i := range gradient {
		gradient[i] += k.gradient[i]
	}
}

func (s *sum) Rebuild(path ssm.States[float64], free, block []float64) {
	for _, p := range s.parts {
		m, k := p.member, p.member.kind
		m.enter()
		for _, i := range p.children {
			copy(k.free[i*k.lanes:][:k.lanes], free[m.Rows[i]*k.lanes:])
		}
		p.Rebuild(m.within(path), k.free, block)
		for _, i := range p.children {
			copy(free[m.Rows[i]*k.lanes:][:k.lanes], k.free[i*k.lanes:])
		}
	}
}
