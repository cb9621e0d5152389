package forecast

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/ssm"
)

// Run forecasts a model, such as one from package lang, that holds the data which gave the start.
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
	ahead := ssm.Ahead{Rows: options.Steps, Times: options.Times, Covariates: covariates, CovariateTimes: options.CovariateTimes}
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
		if step := slices.IndexFunc(values[:o.Steps], func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }); step >= 0 {
			return nil, fmt.Errorf("the covariate %s is %v at step %d of the forecast", name, values[step], step+1)
		}
		covariates[name] = values[:o.Steps]
	}
	return covariates, nil
}

func (s Start) past(needs ssm.Needs) (ssm.Past, error) {
	if needs.Parameters != nil && !slices.Equal(s.Parameters, needs.Parameters) ||
		needs.States != nil && !(slices.Equal(s.States, needs.States) && slices.Equal(s.Times, needs.Times)) {
		return ssm.Past{}, fmt.Errorf("the draws hold %q and %q at times %v, and the model needs %q and %q at times %v",
			s.Parameters, s.States, s.Times, needs.Parameters, needs.States, needs.Times)
	}
	places := map[string]int{}
	for k, name := range s.Parameters {
		places[name] = k
	}
	return ssm.Past{
		Draws:     len(s.Draws),
		Parameter: func(name string, draw int) float64 { return s.Draws[draw].Parameters[places[name]] },
		State:     func(state, t, draw int) float64 { return s.Draws[draw].States[state*len(s.Times)+t-s.Times[0]] },
	}, nil
}
