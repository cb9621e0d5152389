package compile

import (
	"github.com/mote/mote/internal/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A batch is one goroutine's worker. Besides an ssm.Batch it is an
// ssm.Parametric, Measurer, Simulator and Explainer, and Simulated.
type batch struct {
	*inputs
	model  *Model
	phases []phaseCalls
	// Made on first use.
	measures  *measures
	simulator *simulator
}

type phaseCalls struct {
	move, weigh call
	joins       []call
}

// Batch implements ssm.Model. The model's parameters have no values until they
// are set or simulated.
func (m *Model) Batch(lanes int) ssm.Batch[float64] {
	b := &batch{inputs: m.newInputs(lanes), model: m}
	pathPorts := 0
	for _, code := range m.programs[lanes/(2*kernel.Width)]().phases {
		tables := code.hoisted.newTables(b.inputs)
		calls := phaseCalls{move: tables.newCall(code.move), weigh: tables.newCall(code.weigh)}
		for _, join := range code.joins {
			calls.joins = append(calls.joins, tables.newCall(join))
			pathPorts = max(pathPorts, len(join.path))
		}
		b.phases = append(b.phases, calls)
	}
	if m.noDensity != nil {
		return b
	}
	return &joiningBatch{batch: b, reach: len(b.phases[len(b.phases)-1].joins), rows: kernel.Aligned[float64](pathPorts * kernel.Width)}
}

func (b *batch) phase(t int) *phaseCalls { return &b.phases[min(t, len(b.phases)-1)] }

func (b *batch) Move(step *ssm.Step[float64], rng *random.Stream) {
	c, n := &b.phase(step.Time).move, step.States.Len()
	c.seek(step.Time)
	c.bind(c.previous, &step.Parents)
	c.bind(c.current, &step.States)
	c.draw(n, rng)
	c.Run(n)
}

func (b *batch) Weigh(step *ssm.Step[float64], logPotentials []float64) {
	c := &b.phase(step.Time).weigh
	c.seek(step.Time)
	c.bind(c.previous, &step.Parents)
	c.bind(c.current, &step.States)
	c.Bind(c.results[logsOut].base, logPotentials)
	c.Run(step.States.Len())
}

// A joiningBatch is a batch whose model has a transition density.
type joiningBatch struct {
	*batch
	// reach is the number of later times whose terms read a particle.
	reach int
	// rows holds a single chain's path values, each spread over a vector.
	rows []float64
	// density is made on first use.
	density *series
}

func (b *joiningBatch) Join(t int, previous, path ssm.States[float64], logWeights, out []float64) {
	for ahead := range min(b.reach, b.model.data.Steps-t) {
		time := t + ahead
		c := &b.phase(time).joins[ahead]
		c.seek(time)
		c.bind(c.previous, &previous)
		for k, p := range c.path {
			row := path.Column(p.column)[(time-p.lag)*b.lanes:]
			if b.lanes == 1 {
				spread := (*[kernel.Width]float64)(b.rows[k*kernel.Width:])
				x := row[0]
				*spread = [...]float64{x, x, x, x, x, x, x, x}
				row = spread[:]
			}
			c.Bind(p.base, row)
		}
		c.Bind(c.results[logsOut].base, out)
		c.Bind(c.results[logsIn].base, logWeights)
		c.Run(previous.Len())
		logWeights = out
	}
}
