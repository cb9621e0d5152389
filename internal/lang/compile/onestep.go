package compile

import (
	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A OneStep draws what might be observed one time after a filter's particles.
type OneStep struct {
	phases  []call
	results ssm.States[float64]
}

// NewOneStep serves that many particles of one of the model's batches, at
// whatever parameters the batch has.
func (m *Model) NewOneStep(of ssm.Batch[float64], particles int) *OneStep {
	b := of.(interface{ plain() *batch }).plain()
	o := &OneStep{results: ssm.NewStates[float64](len(m.ir.Observations), particles*b.lanes)}
	for t := range m.phases {
		nodes, r := m.optimize(m.simulation(t, false)[len(m.ir.States):]), &routine{}
		h := m.newHoisted(t, kernel.Padded(b.lanes), nodes)
		r.compile(r.outputs(&r.results, 0, nodes...), h, true, m.inParticles(r, nil))
		h.finish()
		o.phases = append(o.phases, h.newTables(b.inputs).newCall(r))
	}
	return o
}

func (b *batch) plain() *batch { return b }

// Draw returns a column for each of the model's observations at time t, given
// the particles of the time before. It lasts until the next call.
func (o *OneStep) Draw(t int, previous ssm.States[float64], rng *random.Stream) ssm.States[float64] {
	c := &o.phases[min(t, len(o.phases)-1)]
	c.open(t, previous, ssm.States[float64]{})
	for _, p := range c.results {
		c.Bind(p.base, o.results.Column(p.column))
	}
	c.draw(o.results.Len(), rng)
	c.Run(o.results.Len())
	return o.results
}
