package fit

import (
	"errors"
	"fmt"

	"github.com/mote/mote/ssm"
)

// Only particle Gibbs updates a panel's parameters group by group. The other
// methods move all of them at once, so their work grows far faster than the groups.
const (
	// fewAtOnce is the most for which Auto prefers such a method, and mostAtOnce the most that it takes.
	fewAtOnce, mostAtOnce = 10, 40
)

func isPanel[S any](model ssm.Bayesian[S]) bool { return model.Shape().Restarts != nil }

// planFor is plan, unless the method cannot take the model as a panel.
func (m method[S]) planFor(model ssm.Bayesian[S], options Options) (Choice, error) {
	if m.name == PGibbs || !isPanel(model) {
		return m.plan(model, options)
	}
	if m.name != Exact && m.name != PMMH && model.Shape().Columns > 0 {
		return Choice{}, errors.New("it takes no panel that has states")
	}
	if count := model.Prior(1).Dimension(); count > mostAtOnce {
		return Choice{}, fmt.Errorf("it moves all of a panel's parameters at once, so it takes at most %d, and there are %d", mostAtOnce, count)
	}
	return m.plan(model, options)
}

// yieldsToGibbs says whether Auto passes over a method that it would otherwise prefer.
func yieldsToGibbs[S any](name Method, model ssm.Bayesian[S], options Options) bool {
	if name == PGibbs || !isPanel(model) || model.Prior(1).Dimension() <= fewAtOnce {
		return false
	}
	_, err := planGibbs(model, options)
	return err == nil
}
