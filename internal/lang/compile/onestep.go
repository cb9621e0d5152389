package compile

import (
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A OneStep draws what might be observed one time after a filter's particles.
type OneStep struct {
	phases  []call
	results ssm.States[float64]
	// A panel has one for each kind of member instead.
	panel *panelBatch
	kinds []*OneStep
}

// NewOneStep serves that many particles of one of the model's batches, at
// whatever parameters the batch has.
func (m *Model) NewOneStep(of ssm.Batch[float64], particles int) *OneStep {
	if m.panel != nil {
		o := &OneStep{panel: panelOf(of), kinds: make([]*OneStep, m.panel.kinds)}
		for g := range m.panel.members {
			if member := &m.panel.members[g]; o.kinds[member.kind] == nil {
				o.kinds[member.kind] = member.model.NewOneStep(o.panel.turnTo(member).batch, particles)
			}
		}
		return o
	}
	b := batchOf(of)
	return &OneStep{
		phases:  b.forParticles(func(t int) []*expr.Node { return m.simulation(t, false)[len(m.ir.States):] }),
		results: ssm.NewStates[float64](len(m.ir.Observations), particles*b.lanes),
	}
}

// Draw returns a column for each of the model's observations at time t, given
// the particles of the time before. It lasts until the next call.
func (o *OneStep) Draw(t int, previous ssm.States[float64], rng *random.Stream) ssm.States[float64] {
	if o.panel != nil {
		member := o.panel.at(t)
		o.panel.turnTo(member)
		return o.kinds[member.kind].Draw(t-member.From, previous, rng)
	}
	c := &o.phases[min(t, len(o.phases)-1)]
	c.open(t, previous, ssm.States[float64]{})
	c.into(o.results)
	c.draw(o.results.Len(), rng)
	c.Run(o.results.Len())
	return o.results
}

type predictor struct {
	*OneStep
	columns [][]float64
}

// Observed implements ssm.Predictor.
func (b *batch) Observed() []string { return b.model.observed() }

func (m *Model) observed() (names []string) {
	for _, observation := range m.ir.Observations {
		names = append(names, m.ir.Columns[observation.Column].Name)
	}
	return names
}

func (b *batch) Observation(t, column int) float64 {
	return b.cell(b.model.ir.Observations[column].Column, t, 0)
}

func (b *batch) Predict(t int, parents ssm.States[float64], rng *random.Stream) [][]float64 {
	if b.predictor == nil || b.predictor.results.Len() != parents.Len() {
		b.predictor = &predictor{b.model.NewOneStep(b, parents.Len()), make([][]float64, len(b.model.ir.Observations))}
	}
	drawn := b.predictor.Draw(t, parents, rng)
	for c := range b.predictor.columns {
		b.predictor.columns[c] = drawn.Column(c)
	}
	return b.predictor.columns
}
