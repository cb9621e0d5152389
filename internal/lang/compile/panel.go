package compile

import (
	"cmp"
	"slices"
	"sync"

	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/prior"
	"github.com/mote/mote/ssm"
)

// A panel lays the models of its groups end to end, as one long series.
type panel struct {
	members []member
	// memberAt holds the member of each time, and kinds counts their kinds.
	memberAt []int32
	kinds    int
	// space holds the shared parameters, and then each group's own.
	space prior.Space
}

// A member is one group. Those of one kind differ only in their data, and share their code.
type member struct {
	ir.Group
	model *Model
	kind  int
	// rows holds the panel's number for each of the model's parameters.
	rows []int
}

// A Group is one series of a panel: the times From <= t < To.
type Group = ir.Group

// Groups returns the series of a panel, or nil.
func (m *Model) Groups() []Group { return m.data.Groups }

// Times returns the time of each step, if the model reads the data's times or has a step.
func (m *Model) Times() []float64 { return m.data.Times }

// Unknowns returns the parameters, in the order that SetParameters takes them.
func (m *Model) Unknowns() []ir.Parameter { return m.ir.Unknowns(m.data) }

func newPanel(model *ir.Model, data *ir.Data, columns []columnFacts, options Options) (*Model, error) {
	p := &panel{}
	m := &Model{ir: model, data: data, columns: columns, auto: options.Proposal == Auto, panel: p}
	type kind struct {
		model *ir.Model
		steps int
	}
	firsts := map[kind]member{}
	for g, group := range data.Groups {
		part := data.Part(group)
		key := kind{model.Of(group.Name), part.Steps}
		if firsts[key].model == nil {
			compiled, err := newSeriesModel(key.model, part, columns, options)
			if err != nil {
				return nil, err
			}
			m.include(compiled)
			firsts[key] = member{model: compiled, kind: len(firsts)}
		}
		own := *firsts[key].model
		own.data = part
		p.members = append(p.members, member{Group: group, model: &own, kind: firsts[key].kind})
		if p.memberAt = append(p.memberAt, slices.Repeat([]int32{int32(g)}, part.Steps)...); g > 0 {
			m.shape.Restarts = append(m.shape.Restarts, group.From)
		}
	}
	p.kinds = len(firsts)
	p.joinSpaces()
	m.solver = sync.OnceValues(m.findPanelExact)
	return m, nil
}

// steeredPanel steers each group that can be, which makes it a kind of its own.
func (m *Model) steeredPanel(parameters []float64) ssm.Model[float64] {
	steered, p := *m, *m.panel
	steered.panel, p.members = &p, slices.Clone(p.members)
	for g := range p.members {
		member := &p.members[g]
		var own []float64
		for k := 0; k < len(member.rows) && len(parameters) > 0; k++ {
			own = append(own, parameters[member.rows[k]])
		}
		if model, ok := member.model.Steered(own).(*Model); ok {
			member.model, member.kind, p.kinds = model, p.kinds, p.kinds+1
			steered.include(model)
		}
	}
	if p.kinds == m.panel.kinds {
		return nil
	}
	return &steered
}

// include widens a panel to serve a kind of member.
func (m *Model) include(kind *Model) {
	s, other := &m.shape, kind.shape
	if s.Columns = other.Columns; other.Cached >= s.Cached {
		s.Cached, s.Earlier = other.Cached, other.Earlier
	}
	s.Lags, s.PairPotential = s.Lags || other.Lags, s.PairPotential || other.PairPotential
	s.Inherited = append([]int{}, slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Inherited, other.Inherited))))...)
	s.Noiseless = cmp.Or(s.Noiseless, other.Noiseless)
	m.proposal, m.noDensity = max(m.proposal, kind.proposal), cmp.Or(m.noDensity, kind.noDensity)
}

// joinSpaces numbers the panel's parameters. Results show all that is shared, and then group after group.
func (p *panel) joinSpaces() {
	var shared []int
	for _, parameter := range p.members[0].model.ir.Parameters {
		if !parameter.Own {
			shared = append(shared, len(shared))
		}
	}
	count := len(shared)
	for g := range p.members {
		m, unused := &p.members[g], shared
		for _, parameter := range m.model.ir.Parameters {
			if parameter.Own {
				m.rows, count = append(m.rows, count), count+1
			} else {
				m.rows, unused = append(m.rows, unused[0]), unused[1:]
			}
		}
	}
	p.members[0].addTo(&p.space, false)
	for _, m := range p.members {
		m.addTo(&p.space, true)
	}
}

// addTo adds the member's own parameters, or the shared ones, to a panel's space.
func (m member) addTo(all *prior.Space, own bool) {
	model, space := m.model.ir, m.model.space()
	renumbered := func(nodes ...*expr.Node) []*expr.Node {
		return expr.SubstituteAll(nodes, func(leaf *expr.Node) *expr.Node {
			if leaf.Op == expr.Parameter {
				return model.Graph.Leaf(expr.Parameter, m.rows[leaf.Index], 0)
			}
			return leaf
		})
	}
	var isOwn []bool // for each name
	for k, u := range space.Unknowns {
		if model.Parameters[k].Own == own {
			nodes := renumbered(u.Lower, u.Upper, u.LogDensity, u.Draw)
			u.Lower, u.Upper, u.LogDensity, u.Draw = nodes[0], nodes[1], nodes[2], nodes[3]
			all.Unknowns = append(all.Unknowns, u)
		}
		if !model.Parameters[k].Hidden {
			isOwn = append(isOwn, model.Parameters[k].Own)
		}
	}
	for _, derived := range model.Derived {
		isOwn = append(isOwn, derived.Own)
	}
	for k, name := range space.Names {
		if isOwn[k] != own {
			continue
		}
		if own {
			name = ir.OwnName(name, m.Name)
		}
		all.Names, all.Reported = append(all.Names, name), append(all.Reported, renumbered(space.Reported[k])...)
	}
}

// at returns the member that holds time t.
func (p *panel) at(t int) *member { return &p.members[p.memberAt[t]] }
