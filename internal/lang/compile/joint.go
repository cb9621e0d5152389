package compile

import (
	"errors"
	"fmt"
	"math"

	"github.com/mote/mote/internal/lang/density"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/symbolic/expr"
)

// Joint implements whiten.Differentiable.
func (m *seriesModel) Joint() (*whiten.Posterior, error) { return m.smoothPosterior() }

// Joint implements whiten.Differentiable.
func (p *panelModel) Joint() (*whiten.Posterior, error) { return p.smoothPosterior() }

// alone returns the series as the only member of a panel.
func (m *seriesModel) alone() []member {
	only := member{model: m}
	only.To = m.data.Steps
	for k := range m.ir.Parameters {
		only.rows = append(only.rows, k)
	}
	return []member{only}
}

// findJoint writes the posterior of some series that lie end to end.
func findJoint(members []member, options Options) (*whiten.Posterior, error) {
	if options.Proposal != Auto {
		return nil, fmt.Errorf("the %v proposal, which was asked for, is for particles", options.Proposal)
	}
	first := members[0].model
	model := density.Model{
		Model: first.ir, Space: first.space(), Steps: members[len(members)-1].To,
		Complete: func(column int) bool { return first.columns[column].complete },
		HasZero:  func(column int) bool { return !first.columns[column].nonzero },
	}
	type reader struct {
		*inputs
		from int
	}
	readers := make([]*reader, model.Steps)
	for _, m := range members {
		if m.model.ir != first.ir {
			return nil, errors.New("some groups have settings of their own")
		}
		model.Members = append(model.Members, density.Member{From: m.From, To: m.To, Rows: m.rows})
		own := &reader{m.model.newInputs(1), m.From}
		for t := m.From; t < m.To; t++ {
			readers[t] = own
		}
	}
	model.Leaf = func(leaf *expr.Node, t int) float64 {
		if r := readers[t]; t-r.from >= leaf.Lag {
			return r.leaf(leaf, t-r.from, 0)
		}
		return math.NaN()
	}
	return density.New(model)
}
