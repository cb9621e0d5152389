package forecast

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// RunOneByOne forecasts a model written in Go. given turns a draw into the model
// at its parameters, and its last state. The model's Next, and the Draw of what
// is Observed, are then called for the times from its Times on.
func RunOneByOne[S any](ctx context.Context, given func(summary.Draw) (ssm.OneByOne[S], S), start Start, options Options) (*Result, error) {
	copies, err := options.copies(start, len(start.States), float64(reflect.TypeFor[S]().Size())+8*float64(len(start.States)+1))
	if err != nil {
		return nil, err
	}
	f, states := &oneByOne[S]{}, make([]S, len(start.Draws))
	for k, draw := range start.Draws {
		var model ssm.OneByOne[S]
		model, states[k] = given(draw)
		if model.Validate() != nil {
			return nil, model.Validate()
		}
		f.models = append(f.models, model)
	}
	f.states, f.time = slices.Repeat(states, copies), f.models[0].Times
	names, observed := f.Names()
	for range len(names) + len(observed) {
		f.columns = append(f.columns, make([]float64, len(f.states)))
	}
	return describe(ctx, f, len(f.states), options)
}

type oneByOne[S any] struct {
	// State k follows model k % len(models).
	models  []ssm.OneByOne[S]
	states  []S
	time    int
	columns [][]float64
}

func (f *oneByOne[S]) Names() (states, observations []string) {
	for _, variable := range f.models[0].Shown() {
		states = append(states, variable.Name)
	}
	for _, column := range f.models[0].Observed {
		observations = append(observations, column.Name)
	}
	return states, observations
}

func (f *oneByOne[S]) Next(rng *random.Stream) ([][]float64, error) {
	for first := range f.models {
		model, shown := &f.models[first], f.models[first].Shown()
		for k := first; k < len(f.states); k += len(f.models) {
			if model.Clone != nil {
				f.states[k] = model.Clone(f.states[k])
			}
			f.states[k] = model.Next(f.time, f.states[k], rng)
			for c, variable := range shown {
				f.columns[c][k] = variable.Of(f.states[k])
			}
			for c, column := range model.Observed {
				f.columns[len(shown)+c][k] = column.Draw(f.time, f.states[k], rng)
				if math.IsNaN(f.columns[len(shown)+c][k]) {
					return nil, fmt.Errorf("at time step %d, a draw of %s is not a number", f.time+1, column.Name)
				}
			}
		}
	}
	f.time++
	return f.columns, nil
}
