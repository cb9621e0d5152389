package health

import (
	"math"

	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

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
