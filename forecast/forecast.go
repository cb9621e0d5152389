// Package forecast gives the predictive law of a model's states and observations
// at the times after its data. It simulates onwards from joint draws of the
// parameters and the final states, so the intervals allow for both.
package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/filtering"
	"github.com/mote/mote/internal/sys/resources"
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
	Draws int
	// Quantiles are further probabilities at which to give each variable's quantile. Paths keeps every draw.
	Quantiles []float64
	Paths     bool
	// Actual holds what some observed columns turned out to be at each step, with NaN
	// where that is not known. Each of them gets Scores.
	Actual   map[string][]float64
	Seed     uint64
	Progress summary.Progress
}

// A Result describes each state and observation at each step ahead.
type Result struct {
	// Draws is the number of futures that were simulated.
	Draws                        int
	StateNames, ObservationNames []string
	States, Observations         []summary.Series
	// Quantiles and Paths, if they were asked for, hold each state and then each observation: Quantiles
	// by probability and then by step, and Paths by step and then by draw.
	Quantiles [][]summary.Numbers
	Paths     [][][]float64
	// Reports are the model's functions of a whole path, taken over the steps ahead alone.
	Reports []Report
	Scores  []Scores
}

// A Report describes a function of the future, such as its total. The mean of a comparison is its probability.
type Report struct {
	Name  string         `json:"-"`
	Mean  summary.Number `json:"mean"`
	SD    summary.Number `json:"sd"`
	Q05   summary.Number `json:"q05"`
	Q50   summary.Number `json:"q50"`
	Q95   summary.Number `json:"q95"`
	Draws []float64      `json:"-"`
}

// copies returns how often each of the start's draws is continued, if that many
// variables, which take that many bytes in each draw, can be held.
func (o Options) copies(start Start, variables int, bytesEach float64) (int, error) {
	switch {
	case o.Steps < 1 || o.Draws < 0:
		return 0, fmt.Errorf("a forecast of %d steps and %d draws is not possible", o.Steps, o.Draws)
	case len(start.Draws) == 0:
		return 0, errors.New("there are no draws to start from")
	case slices.ContainsFunc(o.Quantiles, func(p float64) bool { return !(p > 0 && p < 1) }):
		return 0, fmt.Errorf("the probabilities of the quantiles are %v; each must lie between 0 and 1", o.Quantiles)
	}
	for name, values := range o.Actual {
		if len(values) != o.Steps {
			return 0, fmt.Errorf("%s has %d actual values for %d steps", name, len(values), o.Steps)
		}
	}
	for _, draw := range start.Draws {
		if len(draw.Parameters) != len(start.Parameters) || len(draw.States) != len(start.States)*len(start.Times) {
			return 0, errors.New("a draw does not have the start's parameters, states and times")
		}
	}
	const selectorBytes, bytesPerScore = 48, 6 * 8
	bytesEach += bytesPerScore * float64(len(o.Actual))
	if o.Paths {
		bytesEach += 8 * float64(o.Steps) * float64(variables)
	}
	bytesPerFigure := 8 * float64(5+len(o.Quantiles))
	copies := (cmp.Or(o.Draws, DefaultDraws)-1)/len(start.Draws) + 1
	draws := float64(copies) * float64(len(start.Draws))
	bytes := draws*(bytesEach+selectorBytes) + bytesPerFigure*float64(o.Steps)*float64(variables)
	return copies, resources.Holds(bytes, fmt.Sprintf("a forecast of %d steps from %.0f draws", o.Steps, draws))
}
