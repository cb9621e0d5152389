package fit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mote/mote/internal/particle/propagate"
	"github.com/mote/mote/ssm"
)

// A Method names a way to find the posterior. The zero value is Auto.
type Method string

// Auto picks the first of Methods that suits the model.
const Auto Method = "auto"

// A method is one row of the table.
type method[S any] struct {
	name Method
	// plan says why the method suits the model and the options, and what it will
	// use; or else why it cannot run them.
	plan func(ssm.Bayesian[S], Options) (Choice, error)
	// automatic says whether Auto may pick the method, if it can run. Nil means never.
	automatic func(ssm.Bayesian[S], Options) bool
	// run fills in a result that holds the plan's Choice.
	run    func(context.Context, ssm.Bayesian[S], Options, *Result) error
	panels panels
}

// methods lists every method, in the order that Auto prefers them.
func methods[S any]() []method[S] {
	return []method[S]{
		{Joint, planJoint[S], suitsJoint[S], runJoint[S], groupByGroup},
		{Exact, planExact[S], hasExactFilter[S], runExact[S], allAtOnce},
		{Temper, planTemper[S], isStatic[S], runTemper[S], withoutStates},
		{PGibbs, planGibbs[S], suitsGibbs[S], runGibbs[S], groupByGroup},
		pmmhMethod[S](),
		{IBIS, planIBIS[S], nil, runIBIS[S], withoutStates},
		{SMC2, planSMC2[S], nil, runSMC2[S], withoutStates},
	}
}

func pmmhMethod[S any]() method[S] {
	return method[S]{PMMH, planPMMH[S], always[S], runPMMH[S], allAtOnce}
}

func always[S any](ssm.Bayesian[S], Options) bool { return true }

// Methods returns Auto, and then every method in the order that it prefers them.
func Methods() []Method {
	names := []Method{Auto}
	for _, m := range methods[float64]() {
		names = append(names, m.name)
	}
	return names
}

func choose[S any](model ssm.Bayesian[S], options Options) (method[S], Choice, error) {
	if err := propagate.Check(model, 1, 1); err != nil {
		return method[S]{}, Choice{}, err
	}
	table := methods[S]()
	if options.Method == "" || options.Method == Auto {
		return chooseAutomatically(table, model, options)
	}
	k := slices.IndexFunc(table, func(m method[S]) bool { return m.name == options.Method })
	if k < 0 {
		return method[S]{}, Choice{}, fmt.Errorf("there is no method %q: the methods are %v", options.Method, Methods())
	}
	choice, err := table[k].planFor(model, options)
	if err != nil {
		return table[k], choice, &ssm.MethodError{Method: string(options.Method), Cause: err}
	}
	choice.Method = options.Method
	return table[k], choice, nil
}

func chooseAutomatically[S any](table []method[S], model ssm.Bayesian[S], options Options) (method[S], Choice, error) {
	var refusals []string
	for _, m := range table {
		if m.automatic == nil || !m.automatic(model, options) || m.yieldsToGibbs(model, options) {
			continue
		}
		choice, err := m.planFor(model, options)
		if err == nil {
			choice.Method, choice.Reasons = m.name, append(refusals, choice.Reasons...)
			return m, choice, nil
		}
		refusals = append(refusals, fmt.Sprintf("The method %s cannot be used: %v.", m.name, err))
	}
	return method[S]{}, Choice{}, &ssm.MethodError{Cause: errors.New(strings.Join(refusals, " "))}
}

// handToPMMH returns the Choice of a run that began with another method.
func handToPMMH[S any](model ssm.Bayesian[S], options Options, reason string) Choice {
	choice, _ := planPMMH(model, options) // which refuses only a rule
	choice.Method, choice.Reasons = PMMH, []string{reason}
	return choice
}
