package compile

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/mote/mote/internal/lang/density"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/symbolic/expr"
)

// smoothForms implement whiten.Differentiable. Each is written when it is first asked for.
type smoothForms struct {
	joint, switching func() (*whiten.Posterior, error)
}

func newSmoothForms(members []member, options Options) smoothForms {
	once := func(write func(density.Model) (*whiten.Posterior, error)) func() (*whiten.Posterior, error) {
		return sync.OnceValues(func() (*whiten.Posterior, error) {
			model, err := endToEnd(members, options)
			if err != nil {
				return nil, err
			}
			return write(model)
		})
	}
	return smoothForms{once(density.New), once(density.NewSwitching)}
}

func (s smoothForms) Joint() (*whiten.Posterior, error)     { return s.joint() }
func (s smoothForms) Switching() (*whiten.Posterior, error) { return s.switching() }

// alone returns the series as the only member of a panel.
func (m *seriesModel) alone() []member {
	only := member{model: m}
	only.To = m.data.Steps
	for k := range m.ir.Parameters {
		only.rows = append(only.rows, k)
	}
	return []member{only}
}

// endToEnd joins some series and their data into one.
func endToEnd(members []member, options Options) (model density.Model, _ error) {
	if options.Proposal != Auto {
		return model, fmt.Errorf("the %v proposal, which was asked for, is for particles", options.Proposal)
	}
	first := members[0].model
	model = density.Model{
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
			return model, errors.New("some groups have settings of their own")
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
	return model, nil
}
