package forecast

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/compile"
	"github.com/mote/mote/lang"
	"github.com/mote/mote/ssm"
)

// ErrPanel refuses a panel, as a run keeps the final states of its last group alone.
var ErrPanel = errors.New("a panel is forecast within its run: end each group with rows whose observations are missing, and read the states there")

// Run forecasts a model from package lang, compiled with the data that gave the start.
func Run(ctx context.Context, model *lang.Model, start Start, options Options) (*Result, error) {
	statements := model.IR()
	if statements.Group != "" {
		return nil, ErrPanel
	}
	copies, err := options.copies(start, len(statements.States)+len(statements.Intermediates)+len(statements.Columns), model.FutureBytes())
	if err != nil {
		return nil, err
	}
	covariates, err := options.covariates(model)
	if err != nil {
		return nil, err
	}
	past, err := start.past(model)
	if err != nil {
		return nil, err
	}
	ahead, err := model.Ahead(options.Steps, options.Times, covariates)
	if err != nil {
		return nil, err
	}
	return describe(ctx, model.NewFuture(past, copies, ahead), copies*len(start.Draws), options)
}

func (o Options) covariates(model *lang.Model) (map[string][]float64, error) {
	covariates := map[string][]float64{}
	for _, column := range model.FutureCovariates() {
		values := o.Covariates[column.Name]
		if len(values) < o.Steps {
			return nil, fmt.Errorf("the model reads the covariate %s, which has %d future values for %d steps", column.Name, len(values), o.Steps)
		}
		if step := slices.IndexFunc(values[:o.Steps], func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }); step >= 0 {
			return nil, fmt.Errorf("the covariate %s is %v at step %d of the forecast", column.Name, values[step], step+1)
		}
		covariates[column.Name] = values[:o.Steps]
	}
	return covariates, nil
}

func (s Start) past(model *lang.Model) (compile.Past, error) {
	parameters, states, times := map[string]int{}, model.Batch(1).(ssm.Measurer[float64]).Names(), ssm.LastTimes(model)
	for k, name := range s.Parameters {
		parameters[name] = k
	}
	names := model.Prior(1).Names()
	sameParameters := slices.Equal(s.Parameters, names) || len(model.IR().Parameters) == 0
	if !sameParameters || model.Shape().Columns > 0 && (!slices.Equal(s.States, states) || !slices.Equal(s.Times, times)) {
		return compile.Past{}, fmt.Errorf("the draws hold %q and %q at times %v, and the model needs %q and %q at times %v", s.Parameters, s.States, s.Times, names, states, times)
	}
	return compile.Past{
		Draws:     len(s.Draws),
		Parameter: func(name string, draw int) float64 { return s.Draws[draw].Parameters[parameters[name]] },
		State:     func(state, t, draw int) float64 { return s.Draws[draw].States[state*len(times)+t-times[0]] },
	}, nil
}
