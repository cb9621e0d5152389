// Package forecast gives the predictive law of a model's states and observations
// at the times after its data. It simulates onwards from joint draws of the
// parameters and the final states, so the intervals allow for both.
package forecast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/mcmc/diagnose"
	"github.com/mote/mote/internal/sys/purpose"
	"github.com/mote/mote/internal/sys/resources"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// DefaultDraws is the least number of futures that are simulated, unless Options say.
const DefaultDraws = 40_000

// A Start is equally weighted draws of what the future depends on.
type Start struct {
	// Each draw holds these Parameters, and these States at these Times.
	Parameters, States []string
	Times              []int
	Draws              []summary.Draw
}

// AfterSampling starts from the Posterior of package fit or smooth.
func AfterSampling(posterior *summary.Posterior) Start {
	return Start{posterior.ParameterNames, posterior.StateNames, posterior.FinalTimes, posterior.Joint}
}

// AfterFiltering starts from a filter that was asked for its Final draws.
func AfterFiltering(filtered *filtering.Result) Start {
	return Start{States: filtered.StateNames, Times: filtered.FinalTimes, Draws: filtered.Final}
}

// Options configure a forecast. Only Steps has no default.
type Options struct {
	Steps int
	// Covariates holds, for an ssm.Forecaster, the next Steps values of
	// each column of data that the future reads.
	Covariates map[string][]float64
	// CovariateTimes, if set, are the Covariates' own rising times, one for each of their values. The
	// model then holds or interpolates them, and needs Times.
	CovariateTimes []float64
	// Times holds those of the next Steps rows, for such a model if it reads dt
	// or time, or has a step. The Result describes these rows alone.
	Times []float64
	// Draws is rounded up to a multiple of the Start's, which all count alike.
	Draws    int
	Seed     uint64
	Progress summary.Progress
}

// A Result describes each state and observation at each step ahead.
type Result struct {
	// Draws is the number of futures that were simulated.
	Draws                        int
	StateNames, ObservationNames []string
	States, Observations         []summary.Series
}

// copies returns how often each of the start's draws is continued, if that many
// variables, which take that many bytes in each draw, can be held.
func (o Options) copies(start Start, variables int, bytesEach float64) (int, error) {
	switch {
	case o.Steps < 1 || o.Draws < 0:
		return 0, fmt.Errorf("a forecast of %d steps and %d draws is not possible", o.Steps, o.Draws)
	case len(start.Draws) == 0:
		return 0, errors.New("there are no draws to start from")
	}
	for _, draw := range start.Draws {
		if len(draw.Parameters) != len(start.Parameters) || len(draw.States) != len(start.States)*len(start.Times) {
			return 0, errors.New("a draw does not have the start's parameters, states and times")
		}
	}
	const selectorBytes, bytesPerFigure = 48, 5 * 8
	copies := (cmp.Or(o.Draws, DefaultDraws)-1)/len(start.Draws) + 1
	draws := float64(copies) * float64(len(start.Draws))
	bytes := draws*(bytesEach+selectorBytes) + bytesPerFigure*float64(o.Steps)*float64(variables)
	return copies, resources.Holds(bytes, fmt.Sprintf("a forecast of %d steps from %.0f draws", o.Steps, draws))
}

func describe(ctx context.Context, f ssm.Future, draws int, options Options) (*Result, error) {
	result := &Result{Draws: draws}
	result.StateNames, result.ObservationNames = f.Names()
	series := make([]summary.Series, len(result.StateNames)+len(result.ObservationNames))
	var selector diagnose.Selector
	rng := random.NewLanes(1, random.Key{Seed: options.Seed, Purpose: purpose.Forecast})
	for step := range options.Steps {
		options.Progress.Tell("forecasting", step, options.Steps)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		columns, err := f.Next(rng)
		if err != nil {
			return nil, err
		}
		for k, values := range columns {
			q, s := selector.WeightedInterval(values, nil), &series[k]
			mean, sd := diagnose.MeanAndSD(values, nil, q[1])
			s.Mean, s.SD = append(s.Mean, mean), append(s.SD, sd)
			s.Q05, s.Q50, s.Q95 = append(s.Q05, q[0]), append(s.Q50, q[1]), append(s.Q95, q[2])
		}
	}
	options.Progress.Tell("forecasting", options.Steps, options.Steps)
	result.States, result.Observations = slices.Clip(series[:len(result.StateNames)]), series[len(result.StateNames):]
	return result, nil
}
