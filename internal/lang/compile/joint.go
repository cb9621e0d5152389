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
func (m *seriesModel) Joint() (*whiten.Posterior, error) { return m.joint() }

func (m *seriesModel) findJoint(options Options) (*whiten.Posterior, error) {
	if options.Proposal != Auto {
		return nil, fmt.Errorf("the %v proposal, which was asked for, is for particles", options.Proposal)
	}
	in := m.newInputs(1)
	return density.New(density.Model{
		Model: m.ir, Space: m.space(), Steps: m.data.Steps,
		Complete: func(column int) bool { return m.columns[column].complete },
		HasZero:  func(column int) bool { return !m.columns[column].nonzero },
		Leaf: func(leaf *expr.Node, t int) float64 {
			if t < leaf.Lag {
				return math.NaN()
			}
			return in.leaf(leaf, t, 0)
		},
	})
}

// Joint implements whiten.Differentiable.
func (m *panelModel) Joint() (*whiten.Posterior, error) { return nil, errors.New("it takes no panel") }
