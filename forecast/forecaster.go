package forecast

import (
	"context"
	"fmt"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/ssm"
)

// Run forecasts a model, such as one from package lang, that holds the data which gave the start.
// For a scenario, compile it with other settings than the run had: they then hold for the future alone.
// If the future reads a cell that the last rows lack, use [RunPanel] after lang.Program.ImputeLast.
func Run(ctx context.Context, model ssm.Forecaster, start Start, options Options) (*Result, error) {
	needs, err := model.FutureNeeds()
	if err != nil {
		return nil, err
	}
	copies, err := options.copies(start, needs.Values, 8*float64(needs.Values))
	if err != nil {
		return nil, err
	}
	covariates, err := options.covariates(needs.Covariates)
	if err != nil {
		return nil, err
	}
	past, err := start.past(needs)
	if err != nil {
		return nil, err
	}
	ahead := ssm.Ahead{Rows: options.Steps, Times: options.Times, Covariates: covariates, CovariateTimes: options.CovariateTimes, Actual: options.Actual}
	future, err := model.Future(past, copies, ahead)
	if err != nil {
		return nil, err
	}
	return describe(ctx, future, copies*len(start.Draws), options)
}

func (o Options) covariates(names []string) (map[string][]float64, error) {
	covariates := map[string][]float64{}
	for _, name := range names {
		values := o.Covariates[name]
		if o.CovariateTimes != nil {
			covariates[name] = values
			if len(values) != len(o.CovariateTimes) {
				return nil, fmt.Errorf("the covariate %s has %d values for %d CovariateTimes", name, len(values), len(o.CovariateTimes))
			}
			continue
		}
		if len(values) < o.Steps {
			return nil, fmt.Errorf("the model reads the covariate %s, which has %d future values for %d steps", name, len(values), o.Steps)
		}
		if step := slices.IndexFunc(values[:o.Steps], func(x float64) bool { return !kernel.IsFinite(x) }); step >= 0 {
			return nil, fmt.Errorf("the covariate %s is %v at step %d of the forecast", name, values[step], step+1)
		}
		covariates[name] = values[:o.Steps]
	}
	return covariates, nil
}

// past finds what the model needs by name and by time, so the draws may hold more.
func (s Start) past(needs ssm.Needs) (ssm.Past, error) {
	states, hasStates := placesIn(s.States, needs.States)
	times, hasTimes := placesIn(s.Times, needs.Times)
	parameters, hasParameters := placesIn(s.Parameters, needs.Parameters)
	if !hasStates || !hasTimes || !hasParameters {
		return ssm.Past{}, fmt.Errorf("the draws hold %q and %q at times %v, and the model needs %q and %q at times %v",
			s.Parameters, s.States, s.Times, needs.Parameters, needs.States, needs.Times)
	}
	named := map[string]int{}
	for k, name := range needs.Parameters {
		named[name] = parameters[k]
	}
	return ssm.Past{
		Draws:     len(s.Draws),
		Parameter: func(name string, draw int) float64 { return s.Draws[draw].Parameters[named[name]] },
		State: func(state, t, draw int) float64 {
			return s.Draws[draw].States[states[state]*len(s.Times)+times[t-needs.Times[0]]]
		},
	}, nil
}

// placesIn returns where each of the wanted lies among all, if every one does.
func placesIn[T comparable](all, wanted []T) (places []int, ok bool) {
	placeOf := map[T]int{}
	for k, value := range all {
		placeOf[value] = k
	}
	for _, value := range wanted {
		place, found := placeOf[value]
		if !found {
			return nil, false
		}
		places = append(places, place)
	}
	return places, true
}
