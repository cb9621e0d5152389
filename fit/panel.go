package fit

import (
	"errors"
	"fmt"

	"github.com/mote/mote/ssm"
)

// panels says how a method takes a panel.
type panels int

const (
	// groupByGroup does work in proportion to the groups.
	groupByGroup panels = iota
	// allAtOnce moves all the groups' parameters together, so its work grows far faster.
	allAtOnce
	// withoutStates does so too, and takes only panels that have no states.
	withoutStates
)

// Auto prefers to move up to fewAtOnce parameters at once, and no method moves more than mostAtOnce.
const fewAtOnce, mostAtOnce = 10, 40

func isPanel[S any](model ssm.Bayesian[S]) bool { return model.Shape().Restarts != nil }

// planFor is plan, unless the method cannot take the model as a panel, or give the evidence that is wanted.
func (m method[S]) planFor(model ssm.Bayesian[S], options Options) (Choice, error) {
	if err := refuseEvidence(m.name, model, options); err != nil {
		return Choice{}, err
	}
	if m.panels == groupByGroup || !isPanel(model) || m.name == PMMH && goesByGroup(model, options) {
		return m.plan(model, options)
	}
	if m.panels == withoutStates && model.Shape().Columns > 0 {
		return Choice{}, errors.New("it takes no panel that has states")
	}
	if count := model.Prior(1).Dimension(); count > mostAtOnce {
		return Choice{}, fmt.Errorf("it moves all of a panel's parameters at once, so it takes at most %d, and there are %d",
			mostAtOnce, count)
	}
	return m.plan(model, options)
}

// yieldsToGibbs says whether Auto passes over a method that it would otherwise prefer.
func (m method[S]) yieldsToGibbs(model ssm.Bayesian[S], options Options) bool {
	if m.panels == groupByGroup || options.Evidence || !isPanel(model) || model.Prior(1).Dimension() <= fewAtOnce {
		return false
	}
	_, err := planGibbs(model, options)
	return err == nil
}
