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

// isTraced says that a model is a panel with no transition density, whose sweeps can only trace ancestors.
func isTraced[S any](model ssm.Bayesian[S]) bool {
	if !isPanel(model) {
		return false
	}
	_, density := model.Batch(1).(ssm.TransitionDensity[S])
	return !density
}

// suitsTracing says whether a panel's series are short enough to trace, and so many that the summed noise of their
// filters would make PMMH dear. A number of particles that is given is taken to be meant for a filter.
func suitsTracing[S any](model ssm.Bayesian[S], options Options) bool {
	const fewestGroups, mostSteps = 8, 250
	groups := 1 + len(model.Shape().Restarts)
	return groups >= fewestGroups && model.Steps() <= mostSteps*groups && options.Particles == 0
}

// patience is the autocorrelation time beyond which particle Gibbs costs a panel more than PMMH would. Its sweep is
// about one filter, and an effective draw by PMMH takes filters in proportion to the groups.
func patience(shape ssm.Shape) float64 {
	const least, perGroup = 100, 8
	return max(least, perGroup*float64(1+len(shape.Restarts)))
}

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
	if m.panels == groupByGroup || options.Evidence || !isPanel(model) || model.Prior(1).Dimension() <= fewAtOnce || isTraced(model) {
		return false
	}
	_, err := planGibbs(model, options)
	return err == nil
}
