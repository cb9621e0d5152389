package interweave

import (
	"slices"

	"github.com/mote/mote/internal/kernel"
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

// A member is a Member with its memory.
type member struct {
	*workspace
	from int
	rows []int
	// free holds its parameters, and logDensity and gradient one part's results.
	free, logDensity, gradient []float64
	views                      []view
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
	members := make([]*member, len(groups))
	for g, group := range groups {
		members[g] = newMember(group, lanes, g == longest)
		for _, v := range members[g].views {
			for _, b := range members[g].blocks(v, true) {
				own := newSum([]part{{members[g], members[g].newConditional(v, b)}}, steps)
				own.block.OneOfMany, conditionals = true, append(conditionals, own)
			}
		}
	}
	for position, v := range members[longest].views {
		for _, b := range members[longest].blocks(v, false) {
			conditionals = append(conditionals, newSum(sharedParts(members, members[longest], position, b), steps))
		}
	}
	return conditionals
}

func newMember(group Member, lanes int, holdsPrior bool) *member {
	model := group.Model
	model.phases, model.Space.Unknowns = min(model.Phases(), model.Steps), slices.Clone(model.Space.Unknowns)
	for k, parameter := range model.Parameters {
		model.Space.Unknowns[k].Counted = !parameter.Own && !holdsPrior
	}
	table := func(rows int) []float64 { return kernel.Aligned[float64](rows * lanes) }
	return &member{newWorkspace(model, lanes), group.From, group.Rows, table(len(group.Rows)), table(1), table(len(group.Rows)), model.views()}
}

// sharedParts gives every member a conditional for a block of the leader's view
// at a position. A member that lacks such a view holds its states.
func sharedParts(members []*member, leader *member, position int, shared block) []part {
	views, blocks, smooth := make([]view, len(members)), make([]block, len(members)), true
	for g, m := range members {
		if views[g] = m.views[0]; len(m.views) == len(leader.views) {
			views[g] = m.views[position]
		}
		var parameters []int
		for _, k := range shared.parameters {
			parameters = append(parameters, slices.Index(m.rows, leader.rows[k]))
		}
		blocks[g], _ = m.reach(m.newWeb(views[g]), parameters...)
		smooth = smooth && blocks[g].smooth
	}
	parts := make([]part, len(members))
	for g, m := range members {
		blocks[g].smooth = smooth
		parts[g] = part{m, m.newConditional(views[g], blocks[g])}
		parts[g].block.Given, parts[g].block.Essential = leader.views[position].given, leader.views[position].essential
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
		s.block.Parameters = append(s.block.Parameters, parts[0].member.rows[k])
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
	return path.Slice(m.from*m.lanes, (m.from+m.Steps)*m.lanes)
}

func (s *sum) Hold(path ssm.States[float64], free, logDensity, gradient []float64) {
	clear(logDensity)
	clear(gradient)
	for _, p := range s.parts {
		m := p.member
		for k, row := range m.rows {
			copy(m.free[k*m.lanes:][:m.lanes], free[row*m.lanes:])
		}
		p.Hold(m.within(path), m.free, m.logDensity, m.gradient[:len(gradient)])
		m.addTo(logDensity, gradient)
	}
}

func (s *sum) Evaluate(block, logDensity, gradient []float64) {
	clear(logDensity)
	clear(gradient)
	for _, p := range s.parts {
		p.Evaluate(block, p.member.logDensity, p.member.gradient[:len(gradient)])
		p.member.addTo(logDensity, gradient)
	}
}

func (m *member) addTo(logDensity, gradient []float64) {
	for k, value := range m.logDensity {
		logDensity[k] += value
	}
	for k := range gradient {
		gradient[k] += m.gradient[k]
	}
}

func (s *sum) Rebuild(path ssm.States[float64], free, block []float64) {
	for _, p := range s.parts {
		m := p.member
		p.Rebuild(m.within(path), m.free, block)
		for _, k := range p.children {
			copy(free[m.rows[k]*m.lanes:][:m.lanes], m.free[k*m.lanes:])
		}
	}
}
