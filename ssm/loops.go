package ssm

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
)

// loops is the Batch of a OneByOne: it calls each chain's model on that chain's particles.
type loops[S any] struct {
	models []OneByOne[S]
	// given makes a model from parameters, if there are any.
	given     func(values []float64) OneByOne[S]
	variables []Variable[S]
	measured  [][]float64
	// These serve Predict.
	blind     States[S]
	predicted [][]float64
}

// These add the abilities that depend on which functions a model has.
type (
	joiningLoops[S any] struct{ *loops[S] }
	densityLoops[S any] struct{ joiningLoops[S] }
)

func newLoops[S any](model OneByOne[S], lanes int, given func([]float64) OneByOne[S]) Batch[S] {
	b := &loops[S]{models: slices.Repeat([]OneByOne[S]{model}, lanes), given: given, variables: model.Shown()}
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

func (b *loops[S]) Move(step *Step[S], rng *random.Stream) { b.move(step, rng, true) }

func (b *loops[S]) move(step *Step[S], rng *random.Stream, guided bool) {
	states, lanes := step.States.Column(0), len(b.models)
	for lane := range b.models {
		model, rng := &b.models[lane], rng.Lane(lane)
		first, next := model.First, model.Next
		if guided && model.Proposal != nil {
			first, next = model.Proposal.First, model.Proposal.Next
		}
		if step.Time == 0 {
			for k := lane; k < len(states); k += lanes {
				states[k] = first(rng)
			}
			continue
		}
		parents := step.Parents.Column(0)
		for k := lane; k < len(states); k += lanes {
			parent := parents[k]
			if model.Clone != nil {
				parent = model.Clone(parent)
			}
			states[k] = next(step.Time, parent, rng)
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
		parents := step.Parents.Column(0)
		if model.LogPairPotential != nil && step.Time > 0 {
			for k := lane; k < len(states); k += lanes {
				logPotentials[k] += model.LogPairPotential(step.Time, parents[k], states[k])
			}
		}
		if model.Proposal != nil {
			for k := lane; k < len(states); k += lanes {
				logPotentials[k] = model.corrected(step, k, logPotentials[k])
			}
		}
	}
}

// corrected adds to a log potential the ratio of the model's density to the proposal's.
func (m *OneByOne[S]) corrected(step *Step[S], k int, logPotential float64) float64 {
	var wanted, proposed float64
	if state := step.States.Column(0)[k]; step.Time == 0 {
		wanted, proposed = m.LogFirst(state), m.Proposal.LogFirst(state)
	} else {
		parent := step.Parents.Column(0)[k]
		wanted, proposed = m.LogTransition(step.Time, parent, state), m.Proposal.LogNext(step.Time, parent, state)
	}
	if math.IsInf(wanted, -1) {
		return wanted // where the model cannot go, its potential need not be valid
	}
	return logPotential + (wanted - proposed)
}

func (b *loops[S]) LooksAhead() bool { return b.models[0].LogLookAhead != nil }

func (b *loops[S]) LookAhead(t int, previous States[S], out []float64) {
	for k, state := range previous.Column(0) {
		out[k] = b.models[k&(len(b.models)-1)].LogLookAhead(t, state)
	}
}

func (b *loops[S]) Observed() (names []string) {
	for _, column := range b.models[0].Observed {
		names = append(names, column.Name)
	}
	return names
}

func (b *loops[S]) Observation(t, column int) float64 { return b.models[0].Observed[column].Value(t) }

func (b *loops[S]) Predict(t int, parents States[S], rng *random.Stream) [][]float64 {
	observed, count := b.models[0].Observed, parents.Len()
	if b.blind.Len() != count {
		b.blind, b.predicted = NewStates[S](1, count), nil
		for range observed {
			b.predicted = append(b.predicted, kernel.Aligned[float64](count))
		}
	}
	b.move(&Step[S]{t, parents, b.blind}, rng, false)
	for c, column := range observed {
		for k, state := range b.blind.Column(0) {
			b.predicted[c][k] = column.Draw(t, state, rng)
		}
	}
	return b.predicted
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
