package interweave

import (
	"fmt"
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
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
		steps += group.Steps
		if group.Steps > groups[longest].Steps {
			longest = g
		}
	}
	members, kinds := make([]*member, len(groups)), map[string]*kind{}
	for g, group := range groups {
		key := fmt.Sprint(g == longest, group.signature())
		if kinds[key] == nil {
			kinds[key] = newKind(group.Model, lanes, g == longest)
		}
		members[g] = &member{Member: &groups[g], kind: kinds[key], series: series{group.Leaf, map[*expr.Node][]float64{}}}
		for _, c := range kinds[key].own {
			own := newUpdate([]*part{{conditional: c, member: members[g]}}, steps)
			own.block.OneOfMany, conditionals = true, append(conditionals, own)
		}
	}
	leader := members[longest]
	for position, v := range leader.kind.views {
		for _, b := range leader.kind.blocks(v, false) {
			conditionals = append(conditionals, newUpdate(sharedParts(members, leader, position, b), steps))
		}
	}
	return conditionals
}

// sharedParts gives every member a conditional for a block of the leader's view
// at a position. A member that lacks such a view holds its states.
func sharedParts(members []*member, leader *member, position int, shared block) (parts []*part) {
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
		parts = append(parts, &part{conditional: made[m.kind], member: m})
	}
	return parts
}

// A kind is the code of a panel's groups that differ only in the values of their
// data. Code for each group would be many times its data, and outgrow the caches.
type kind struct {
	*workspace
	views []view
	// own holds the conditionals of a group's own parameters.
	own []*conditional
}

func newKind(model Model, lanes int, holdsPrior bool) *kind {
	model.Space.Unknowns = slices.Clone(model.Space.Unknowns)
	for k, parameter := range model.Parameters {
		model.Space.Unknowns[k].Counted = !parameter.Own && !holdsPrior
	}
	k := &kind{workspace: newWorkspace(model, lanes)}
	k.views = k.workspace.views()
	for _, v := range k.views {
		for _, b := range k.blocks(v, true) {
			k.own = append(k.own, k.newConditional(v, b))
		}
	}
	return k
}

// signature is the same for groups that can share their code. That holds the numbers of their observations.
func (m Model) signature() string {
	key := fmt.Appendf(nil, "%p %d", m.Model, m.Steps)
	for t := range min(m.Phases(), m.Steps) {
		for _, term := range m.Terms(t) {
			key = fmt.Appendf(key, " %p", term)
		}
	}
	for term := len(m.States); term < m.TermCount(); term++ {
		_, _, present := m.statement(term, 0)
		key = fmt.Append(key, " ", m.count(present))
	}
	return string(key)
}

// A member is a Member with its code and its data.
type member struct {
	*Member
	kind *kind
	series
}

// within returns the member's part of a path.
func (m *member) within(path ssm.States[float64], lanes int) ssm.States[float64] {
	if len(m.States) == 0 {
		return path
	}
	return path.Slice(m.From*lanes, (m.From+m.Steps)*lanes)
}
