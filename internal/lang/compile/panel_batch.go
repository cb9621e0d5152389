package compile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mote/mote/internal/lang/interweave"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A panelBatch has the abilities of a batch. It keeps one for each kind of member,
// which it turns to the group in hand.
type panelBatch struct {
	*panelModel
	lanes   int
	workers []memberBatch
	// parameters has a row of lanes for each of the panel's, or is empty until they are set.
	parameters, gathered []float64
	// simulated is as in inputs.
	simulated [][]float64
	drawn     priorDraw
	// These are room for a member's step, and for its results.
	step     ssm.Step[float64]
	measured [][]float64
}

// A memberBatch serves a member, unless that is nil. withDensity is nil if the model has none.
type memberBatch struct {
	*batch
	withDensity *densityBatch
	serves      *member
}

func (p *panelModel) Batch(lanes int) ssm.Batch[float64] {
	b := &panelBatch{
		panelModel: p, lanes: lanes, workers: make([]memberBatch, p.kinds),
		simulated: make([][]float64, len(p.data.Columns)),
	}
	if p.noDensity != nil {
		return b
	}
	return &densityPanel{b}
}

// workerFor returns a worker that has the member's data and parameters.
func (b *panelBatch) workerFor(m *member) *memberBatch {
	w := &b.workers[m.kind]
	if w.serves == m {
		return w
	}
	if w.batch == nil {
		made := m.model.Batch(b.lanes)
		w.batch = batchOf(made)
		w.withDensity, _ = made.(*densityBatch)
	}
	w.serves, w.model, w.given = m, m.model, m.model.data
	for column, values := range b.simulated {
		if values != nil {
			w.simulated[column] = values[m.From*b.lanes : m.To*b.lanes]
		}
	}
	b.gathered = b.gathered[:0]
	if len(b.parameters) > 0 {
		for _, row := range m.rows {
			b.gathered = append(b.gathered, b.parameters[row*b.lanes:][:b.lanes]...)
		}
	}
	w.SetParameters(b.gathered)
	w.dataVersion++
	return w
}

// SetParameters implements ssm.Parametric.
func (b *panelBatch) SetParameters(values []float64) {
	b.parameters = append(b.parameters[:0], values...)
	for k := range b.workers {
		b.workers[k].serves = nil
	}
}

// enter returns the worker for a step, and leaves that in b.step as its member sees it.
func (b *panelBatch) enter(step *ssm.Step[float64]) *memberBatch {
	m := b.at(step.Time)
	b.step = *step
	if step.Time == m.From {
		b.step.Parents = ssm.States[float64]{}
	}
	b.step.Time -= m.From
	return b.workerFor(m)
}

func (b *panelBatch) Move(step *ssm.Step[float64], rng *random.Stream) {
	b.enter(step).Move(&b.step, rng)
}

func (b *panelBatch) Weigh(step *ssm.Step[float64], logPotentials []float64) {
	b.enter(step).Weigh(&b.step, logPotentials)
}

// Explain implements ssm.Explainer.
func (b *panelBatch) Explain(t, lane int, parent, state []float64) error {
	m := b.at(t)
	return b.workerFor(m).Explain(t-m.From, lane, parent, state)
}

// Names implements ssm.Measurer.
func (b *panelBatch) Names() []string { return b.names() }

func (b *panelBatch) Measure(t int, states, previous ssm.States[float64], ancestors []int) [][]float64 {
	m := b.at(t)
	return b.workerFor(m).Measure(t-m.From, states, previous, ancestors)
}

// Observed implements ssm.Predictor.
func (b *panelBatch) Observed() []string { return b.observed() }

func (b *panelBatch) Observation(t, column int) float64 {
	m := b.at(t)
	return b.workerFor(m).Observation(t-m.From, column)
}

func (b *panelBatch) Predict(t int, parents ssm.States[float64], rng *random.Stream) [][]float64 {
	m := b.at(t)
	return b.workerFor(m).Predict(t-m.From, parents, rng)
}

// within returns a member's part of a path.
func (b *panelBatch) within(path ssm.States[float64], m *member) ssm.States[float64] {
	if b.shape.Columns == 0 {
		return path
	}
	return path.Slice(m.From*b.lanes, m.To*b.lanes)
}

func (b *panelBatch) MeasurePath(path ssm.States[float64]) [][]float64 {
	states, intermediates := b.shape.Columns, len(b.ir.Intermediates)
	if b.measured == nil {
		b.measured = append(make([][]float64, states), newColumns(intermediates, b.data.Steps*b.lanes)...)
	}
	for c := range states {
		b.measured[c] = path.Column(c)
	}
	for g := 0; g < len(b.members) && intermediates > 0; g++ {
		m := &b.members[g]
		for c, column := range b.workerFor(m).MeasurePath(b.within(path, m))[states:] {
			copy(b.measured[states+c][m.From*b.lanes:], column)
		}
	}
	return b.measured
}

// AddRows implements ssm.RowAdder, for a model with no states.
func (b *panelBatch) AddRows(sums []float64, from, to int) {
	for from < to {
		m := b.at(from)
		b.workerFor(m).AddRows(sums, from-m.From, min(to, m.To)-m.From)
		from = m.To
	}
}

// Simulate implements ssm.Simulator.
func (b *panelBatch) Simulate(path ssm.States[float64], rng *random.Stream) error {
	return b.SimulateAt(b.drawn.next(b.panelModel, b.ir.Graph, b.lanes, rng), path, rng)
}

func (b *panelBatch) SimulateAt(parameters []float64, path ssm.States[float64], rng *random.Stream) error {
	b.SetParameters(parameters)
	var all *ssm.SimulationFailure
	for g := range b.members {
		m := &b.members[g]
		w := b.workerFor(m)
		err := w.simulateGiven(b.within(path, m), rng)
		b.keepSimulated(w)
		failure, some := errors.AsType[*ssm.SimulationFailure](err)
		switch {
		case some && all == nil:
			all = &ssm.SimulationFailure{Failed: failure.Failed, Cause: fmt.Errorf("in the %s %q, %w", b.ir.Group, m.Name, failure.Cause)}
		case some:
			for lane, failed := range failure.Failed {
				all.Failed[lane] = all.Failed[lane] || failed
			}
		case err != nil:
			return err
		}
	}
	if all != nil {
		return all
	}
	return nil
}

// keepSimulated copies a member's observations, which its worker will overwrite.
func (b *panelBatch) keepSimulated(w *memberBatch) {
	for _, observation := range b.ir.Observations {
		column := &b.simulated[observation.Column]
		if *column == nil {
			*column = newColumns(1, b.data.Steps*b.lanes)[0]
		}
		copy((*column)[w.serves.From*b.lanes:], w.Data(observation.Column))
	}
}

func (b *panelBatch) Parameters() []float64     { return b.drawn.values }
func (b *panelBatch) Data(column int) []float64 { return b.simulated[column] }

// A densityPanel is a panelBatch whose members have transition densities.
type densityPanel struct{ *panelBatch }

func (b *densityPanel) Join(t int, previous, path ssm.States[float64], logWeights, out []float64) {
	if m := b.at(t); t > m.From {
		b.workerFor(m).withDensity.Join(t-m.From, previous, path.From(m.From*b.lanes), logWeights, out)
	} else {
		copy(out, logWeights)
	}
}

// LogDensity implements ssm.PathDensity. It is that of the random states, so it needs no transition density.
func (b *panelBatch) LogDensity(out []float64, path ssm.States[float64]) {
	clear(out)
	for g := range b.members {
		m := &b.members[g]
		b.workerFor(m).addTerms(out[:b.lanes], b.within(path, m), 0, m.To-m.From)
	}
}

// Conditionals implements ssm.Interweaver.
func (b *panelBatch) Conditionals() []ssm.Conditional[float64] {
	// The groups' formulas are mostly the very same nodes, so each list is optimised once.
	optimised := map[string][]*expr.Node{}
	optimize := func(roots []*expr.Node) []*expr.Node {
		var key []byte
		for _, root := range roots {
			key = fmt.Appendf(key, "%p", root)
		}
		if optimised[string(key)] == nil {
			optimised[string(key)] = b.optimize(roots)
		}
		return slices.Clone(optimised[string(key)])
	}
	var members []interweave.Member
	for g := range b.members {
		m := &b.members[g]
		in := *b.workerFor(m).inputs
		in.simulated = slices.Clone(in.simulated)
		member := interweave.Member{Model: m.model.interwoven(&in), From: m.From, Rows: m.rows}
		member.Optimize = optimize
		members = append(members, member)
	}
	return interweave.Panel(members, b.lanes)
}

// Deterministic implements ssm.Deterministic.
func (b *panelBatch) Deterministic() bool { return b.deterministic() }
