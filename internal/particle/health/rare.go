package health

import (
	"math"
	"slices"

	"github.com/mote/mote/ssm"
	"github.com/mote/mote/summary"
)

// An Event is a discrete State's leaving a value, which has that Chance at any one time.
type Event struct {
	State  string
	Chance float64
}

// Events finds, from the means of a run's states and its parameters by name, the least likely event that could have
// happened. The data may call for one that no particle tried, and nothing else would show it. With none, its Chance is 1.
type Events func(names []string, states []summary.Series, parameter func(string) float64) Event

// EventsOf knows of none unless the model can tell their chances.
func EventsOf[S any](model ssm.Model[S]) Events {
	const mostValues = 8
	laws, known := model.(interface {
		ChanceOfLeaving(state string, value float64, parameter func(string) float64) float64
	})
	return func(names []string, states []summary.Series, parameter func(string) float64) Event {
		rarest := Event{Chance: 1}
		for k := 0; k < len(states) && known; k++ {
			var held []float64
			for _, mean := range states[k].Mean {
				value := math.Round(mean)
				if math.IsNaN(value) || slices.Contains(held, value) {
					continue
				}
				chance := laws.ChanceOfLeaving(names[k], value, parameter)
				if chance > 0 && chance < rarest.Chance {
					rarest = Event{names[k], chance}
				}
				if held = append(held, value); math.IsNaN(chance) || len(held) == mostValues {
					break
				}
			}
		}
		return rarest
	}
}
