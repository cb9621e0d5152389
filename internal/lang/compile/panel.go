package compile

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/prior"
	"github.com/mote/mote/ssm"
)

// A panelModel lays the models of its groups end to end, as one long series.
type panelModel struct {
	description
	members []member
	// memberAt holds the member of each time, and kinds counts their kinds.
	memberAt []int32
	kinds    int
	// joint holds the shared parameters, and then each group's own.
	joint  prior.Space
	solver func() (*exact.Solver, error)
	smoothForms
}

// A member is one group. Those of one kind differ only in their data, and share their code.
type member struct {
	ir.Group
	model *seriesModel
	kind  int
	// rows holds the panel's number for each of the model's parameters.
	rows []int
}

func newPanelModel(model *ir.Model, data *ir.Data, columns []columnFacts, options Options) (*panelModel, error) {
	p := &panelModel{description: description{ir: model, data: data, columns: columns}}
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
			p.include(compiled)
			firsts[key] = member{model: compiled, kind: len(firsts)}
		}
		own := *firsts[key].model
		own.data = part
		p.members = append(p.members, member{Group: group, model: &own, kind: firsts[key].kind})
		p.memberAt = append(p.memberAt, slices.Repeat([]int32{int32(g)}, part.Steps)...)
		if g > 0 {
			p.shape.Restarts = append(p.shape.Restarts, group.From)
		}
	}
	p.kinds = len(firsts)
	p.joinSpaces()
	p.solver = sync.OnceValues(p.findExact)
	p.smoothForms = newSmoothForms(p.members, options)
	return p, nil
}

func (p *panelModel) space() prior.Space { return p.joint }

func (p *panelModel) exactSolver() (*exact.Solver, error) { return p.solver() }

// A run keeps the final states of its last group alone.
var errPanelForecast = errors.New("a panel has a future for each of its groups, which forecast.RunPanel gives")

func (*panelModel) FutureNeeds() (ssm.Needs, error) { return ssm.Needs{}, errPanelForecast }

func (*panelModel) Future(ssm.Past, int, ssm.Ahead) (ssm.Future, error) { return nil, errPanelForecast }

// Steered steers each group that can be.
func (p *panelModel) Steered(parameters []float64) ssm.Model[float64] {
	steered := *p
	steered.members = slices.Clone(p.members)
	steerers, kinds := map[int]*steerer{}, map[*seriesModel]int{}
	for g := range steered.members {
		member := &steered.members[g]
		var own []float64
		for k := 0; k < len(member.rows) && len(parameters) > 0; k++ {
			own = append(own, parameters[member.rows[k]])
		}
		if _, made := steerers[member.kind]; !made {
			steerers[member.kind] = member.model.newSteerer()
		}
		model, code := steerers[member.kind].steer(member.model.data, own)
		if model == nil {
			continue
		}
		if _, known := kinds[code]; !known {
			kinds[code] = steered.kinds
			steered.kinds++
			steered.include(code)
		}
		member.model, member.kind = model, kinds[code]
	}
	if steered.kinds == p.kinds {
		return nil
	}
	return &Model{&steered.description, &steered}
}

// include widens a panel to serve a kind of member.
func (p *panelModel) include(kind *seriesModel) {
	s, other := &p.shape, kind.shape
	s.Columns = other.Columns
	if other.Cached >= s.Cached {
		s.Cached, s.Earlier = other.Cached, other.Earlier
	}
	s.Lags, s.PairPotential = s.Lags || other.Lags, s.PairPotential || other.PairPotential
	s.Derived = !s.Lags
	s.Inherited = append([]int{}, slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Inherited, other.Inherited))))...)
	s.Noiseless = cmp.Or(s.Noiseless, other.Noiseless)
	p.proposal, p.noDensity = max(p.proposal, kind.proposal), cmp.Or(p.noDensity, kind.noDensity)
}

// joinSpaces numbers the panel's parameters. Results show all that is shared, and then group after group.
func (p *panelModel) joinSpaces() {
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
	p.members[0].addTo(&p.joint, false)
	for _, m := range p.members {
		m.addTo(&p.joint, true)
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
func (p *panelModel) at(t int) *member { return &p.members[p.memberAt[t]] }
