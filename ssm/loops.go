package ssm

import (
	"slices"

	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/random"
)

// loops is the Batch of a OneByOne: it calls each chain's model on that chain's particles.
type loops[S any] struct {
	models []OneByOne[S]
	// given makes a model from parameters, if there are any.
	given     func(values []float64) OneByOne[S]
	variables []Variable[S]
	measured  [][]float64
}

// These add the abilities that depend on which functions a model has.
type (
	joiningLoops[S any] struct{ *loops[S] }
	densityLoops[S any] struct{ joiningLoops[S] }
)

func newLoops[S any](model OneByOne[S], lanes int, given func([]float64) OneByOne[S]) Batch[S] {
	b := &loops[S]{models: slices.Repeat([]OneByOne[S]{model}, lanes), given: given, variables: model.Variables}
	for _, number := range []any{func(x float64) float64 { return x }, func(x int) float64 { return float64(x) }} {
		if of, ok := number.(func(S) float64); ok && b.variables == nil {
			b.variables = []Variable[S]{{"x", of}}
		}
	}
	b.measured = make([][]float64, len(b.variables))
	switch {
	case model.LogTransition == nil:
		return b
	case model.LogFirst == nil:
		return joiningLoops[S]{b}
	}
	return densityLoops[S]{joiningLoops[S]{b}}
}

func (b *loops[S]) SetParameters(values []float64) {
	for lane := 0; b.given != nil && lane < len(b.models); lane++ {
		own := make([]float64, len(values)/len(b.models))
		for k := range own {
			own[k] = values[k*len(b.models)+lane]
		}
		b.models[lane] = b.given(own)
	}
}

func (b *loops[S]) Move(step *Step[S], rng *random.Stream) {
	states, lanes := step.States.Column(0), len(b.models)
	for lane := range b.models {
		model, rng := &b.models[lane], rng.Lane(lane)
		if step.Time == 0 {
			for k := lane; k < len(states); k += lanes {
				states[k] = model.First(rng)
			}
			continue
		}
		parents := step.Parents.Column(0)
		for k := lane; k < len(states); k += lanes {
			parent := parents[k]
			if model.Clone != nil {
				parent = model.Clone(parent)
			}
			states[k] = model.Next(step.Time, parent, rng)
		}
	}
}

func (b *loops[S]) Weigh(step *Step[S], logPotentials []float64) {
	states, lanes := step.States.Column(0), len(b.models)
	for lane := range b.models {
		model := &b.models[lane]
		for k := lane; k < len(states); k += lanes {
			logPotentials[k] = model.LogPotential(step.Time, states[k])
		}
		if model.LogPairPotential == nil || step.Time == 0 {
			continue
		}
		parents := step.Parents.Column(0)
		for k := lane; k < len(states); k += lanes {
			logPotentials[k] += model.LogPairPotential(step.Time, parents[k], states[k])
		}
	}
}

// link returns the terms that read both of two successive states.
func (m *OneByOne[S]) link(t int, previous, state S) float64 {
	sum := m.LogTransition(t, previous, state)
	if m.LogPairPotential != nil {
		sum += m.LogPairPotential(t, previous, state)
	}
	return sum
}

func (b joiningLoops[S]) Join(t int, previous, path States[S], logWeights, out []float64) {
	parents, lanes := previous.Column(0), len(b.models)
	for lane := range b.models {
		model, state := &b.models[lane], path.Column(0)[t*lanes+lane]
		for k := lane; k < len(parents); k += lanes {
			out[k] = logWeights[k] + model.link(t, parents[k], state)
		}
	}
}

func (b densityLoops[S]) LogDensity(out []float64, path States[S]) {
	states, lanes := path.Column(0), len(b.models)
	for lane := range b.models {
		model := &b.models[lane]
		sum := model.LogFirst(states[lane]) + model.LogPotential(0, states[lane])
		for t, k := 1, lane+lanes; k < len(states); t, k = t+1, k+lanes {
			sum += model.link(t, states[k-lanes], states[k]) + model.LogPotential(t, states[k])
		}
		out[lane] = sum
	}
}

func (b *loops[S]) Names() (names []string) {
	for _, variable := range b.variables {
		names = append(names, variable.Name)
	}
	return names
}

func (b *loops[S]) Measure(_ int, states, _ States[S], _ []int) [][]float64 {
	return b.MeasurePath(states)
}

func (b *loops[S]) MeasurePath(path States[S]) [][]float64 {
	for v, variable := range b.variables {
		if cap(b.measured[v]) < path.Len() {
			b.measured[v] = kernel.Aligned[float64](path.Len())
		}
		b.measured[v] = b.measured[v][:path.Len()]
		for k, state := range path.Column(0) {
			// A chain's own model may hold its parameters in the function.
			if own := b.models[k&(len(b.models)-1)].Variables; own != nil {
				variable = own[v]
			}
			b.measured[v][k] = variable.Of(state)
		}
	}
	return b.measured
}
