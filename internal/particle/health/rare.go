package health

import (
	"context"
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/bylane"
	"github.com/mote/mote/internal/sys/phrase"
	"github.com/mote/mote/random"
	"github.com/mote/mote/smc"
	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// Flatten is the smc.Options.Flatten of a defensive filter.
const Flatten = 0.6

// An Event is a discrete state's taking another value, which a particle does with that Chance at a typical time.
// The data may call for one that no particle tried, and nothing else would show it.
type Event struct {
	State  int
	Name   string
	Chance float64
}

// An eventful model can tell the chances of its events along a path, whose values are NaN where they are not known.
type eventful interface {
	Events(value func(state, t int) float64, parameter func(name string) float64) []Event
}

// Events finds the least likely event, from the means of a run's states and its parameters by name. With none, its Chance is 1.
type Events func(states []summary.Series, parameter func(string) float64) Event

// Unknown stands for parameters that have no values.
func Unknown(string) float64 { return math.NaN() }

// EventsOf knows of none unless the model can tell their chances.
func EventsOf[S any](model ssm.Model[S]) Events {
	laws, known := model.(eventful)
	return func(states []summary.Series, parameter func(string) float64) Event {
		rarest := Event{Chance: 1}
		if !known {
			return rarest
		}
		means := make([][]float64, len(states))
		for k := range states {
			means[k] = states[k].Mean
		}
		for _, event := range laws.Events(along(means), parameter) {
			if event.Chance < rarest.Chance {
				rarest = event
			}
		}
		return rarest
	}
}

func along(path [][]float64) func(state, t int) float64 {
	return func(state, t int) float64 {
		if state >= len(path) || t >= len(path[state]) {
			return math.NaN()
		}
		return path[state][t]
	}
}

// A Defence names the States whose rare events a model's particles try, and the least Chance that one does and lives on.
type Defence struct {
	States []string
	Chance float64
}

// Reason tells of it.
func (d *Defence) Reason() string {
	return "Some values of " + phrase.Arrays(d.States) + " are rare, so the particles try them more often than the model would, and are weighed for that."
}

// Defended returns a model whose particles try the rare events far more often than their laws would. It is the same model, with
// no Defence, unless there is an event that the whole series is unlikely to hold. A pilot filter judges that.
func Defended[S any](ctx context.Context, model ssm.Model[S]) (ssm.Model[S], *Defence) {
	const mostAtATime, mostInAll = 2e-3, 0.2
	laws, ok := model.(interface {
		eventful
		Nudged(states []int) ssm.Model[S]
	})
	if !ok || laws.Events(along(nil), Unknown) == nil {
		return model, nil
	}
	values, parameter := priorMedians(model)
	path, defence := along(pilotPath(ctx, model, values)), &Defence{Chance: 1}
	var states []int
	for _, event := range laws.Events(path, parameter) {
		if event.Chance < min(mostAtATime, mostInAll/float64(model.Steps())) {
			states, defence.States = append(states, event.State), append(defence.States, event.Name)
		}
	}
	if states == nil {
		return model, nil
	}
	nudged := laws.Nudged(states)
	if nudged == nil {
		return model, nil
	}
	for _, event := range nudged.(eventful).Events(path, parameter) {
		defence.Chance = min(defence.Chance, event.Chance)
	}
	return nudged, defence
}

// priorMedians returns them as ssm.Parametric takes them, and by name.
func priorMedians[S any](model ssm.Model[S]) (values []float64, parameter func(string) float64) {
	const draws = 63
	bayesian, ok := model.(ssm.Bayesian[S])
	if !ok || bayesian.Prior(1).Dimension() == 0 {
		return nil, Unknown
	}
	prior, rng := bayesian.Prior(1), random.NewLanes(1, random.Key{})
	d, names := prior.Dimension(), prior.Names()
	free, columns := bylane.Table(d, 1), make([][]float64, d)
	for range draws {
		prior.Draw(free, rng)
		for i := range d {
			columns[i] = append(columns[i], free[i])
		}
	}
	for i, column := range columns {
		slices.Sort(column)
		free[i] = column[draws/2]
	}
	values, shown := bylane.Table(d, 1), bylane.Table(len(names), 1)
	prior.Constrain(values, bylane.Table(1, 1), free)
	prior.Report(shown, values)
	return values, func(name string) float64 {
		if k := slices.Index(names, name); k >= 0 {
			return shown[k]
		}
		return math.NaN()
	}
}

// pilotPath returns the states of one particle of a small filter, for as long as that lasts.
func pilotPath[S any](ctx context.Context, model ssm.Model[S], values []float64) (path [][]float64) {
	filter, err := smc.NewFilter(model, smc.Options{Particles: 32})
	if err != nil {
		return nil
	}
	measurer, err := ssm.MeasurerOf(model.Shape(), filter.Batch())
	if err != nil {
		return nil
	}
	if values != nil {
		filter.SetParameters(values)
	}
	path = make([][]float64, model.Shape().Columns)
	_ = filter.Each(ctx, func() error { // the run itself meets any failure too, and explains it
		for k, column := range filter.Measure(measurer)[:len(path)] {
			path[k] = append(path[k], column[0])
		}
		return nil
	})
	return path
}
