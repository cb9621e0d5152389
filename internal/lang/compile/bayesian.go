package compile

import (
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/internal/symbolic/prior"
	"github.com/mote/mote/ssm"
)

func (m *seriesModel) prior(lanes int) ssm.Prior { return m.space().Worker(m.ir.Graph, lanes) }

func (m *seriesModel) space() (space prior.Space) {
	show := func(name string, value *expr.Node) {
		space.Names, space.Reported = append(space.Names, name), append(space.Reported, value)
	}
	for k, parameter := range m.ir.Parameters {
		law, value := parameter.Prior.Law, m.ir.Graph.Leaf(expr.Parameter, k, 0)
		flat, args := law.Flatten()
		unknown := prior.Unknown{Whole: flat.Discrete, LogDensity: law.LogDensity(value)}
		unknown.Draw = flat.Draw(family.OneByOne(m.ir.Graph), args)
		unknown.Lower, unknown.Upper = law.Support()
		space.Unknowns = append(space.Unknowns, unknown)
		if !parameter.Hidden {
			show(parameter.Name, value)
		}
	}
	for _, derived := range m.ir.Derived {
		show(derived.Name, derived.Value)
	}
	return space
}
