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
)

// A Widened model has a defensive proposal for some of its States, by which a filter can find far modes.
type Widened[S any] struct {
	Model  ssm.Model[S]
	States []int
	// Safe says that the states only shift locations or their logarithms, so that no step can be too wide to be valid.
	Safe bool
}

// WidenedOf returns nil unless a model has heavy tails, and such a proposal.
func WidenedOf[S any](model ssm.Model[S]) *Widened[S] {
	if widener, ok := model.(interface{ Widened() *Widened[S] }); ok {
		return widener.Widened()
	}
	return nil
}

// Flatten is the smc.Options.Flatten of a defensive filter.
const Flatten = 0.6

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
