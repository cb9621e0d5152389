package compile

import (
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A batch is one goroutine's worker. Besides an ssm.Batch it is an
// ssm.Parametric, Measurer, Simulator and Explainer, and Simulated.
type batch struct {
	*inputs
	model  *seriesModel
	phases []phaseCalls
	// tape is set while a step is recorded.
	tape *kernel.Tape
	// Made on first use.
	measures  *measures
	simulator *simulator
	predictor *predictor
	drawn     priorDraw
	density   *alongTime
}

type phaseCalls struct {
	move, weigh call
	joins       []call
}

func (m *seriesModel) Batch(lanes int) ssm.Batch[float64] {
	b := &batch{inputs: m.newInputs(lanes), model: m}
	reach := 0
	for t, code := range m.programs[lanes/(2*kernel.Width)]().phases {
		reach = max(reach, len(code.joins))
		if m.repeats(t) {
			b.phases = append(b.phases, b.phases[t-1])
			continue
		}
		tables := code.hoisted.newTables(b.inputs)
		calls := phaseCalls{move: tables.newCall(code.move), weigh: tables.newCall(code.weigh)}
		for _, join := range code.joins {
			calls.joins = append(calls.joins, tables.newCall(join))
		}
		b.phases = append(b.phases, calls)
	}
	if m.noDensity != nil {
		return b
	}
	return &densityBatch{batch: b, reach: reach, spread: ssm.NewStates[float64](m.shape.Columns, reach*kernel.Width)}
}

// batchOf undoes seriesModel.Batch.
func batchOf(b ssm.Batch[float64]) *batch {
	if withDensity, ok := b.(*densityBatch); ok {
		return withDensity.batch
	}
	return b.(*batch)
}

func (b *batch) phase(t int) *phaseCalls { return &b.phases[min(t, len(b.phases)-1)] }

func (b *batch) Move(step *ssm.Step[float64], rng *random.Stream) {
	c := &b.phase(step.Time).move
	c.open(step.Time, step.Parents, step.States)
	if b.tape != nil {
		c.record(b.tape, step.States.Len())
		return
	}
	c.draw(step.States.Len(), rng)
	c.Run(step.States.Len())
}

func (b *batch) Weigh(step *ssm.Step[float64], logPotentials []float64) {
	c := &b.phase(step.Time).weigh
	c.BindTable(logsOutBase, logPotentials, 0)
	c.open(step.Time, step.Parents, step.States)
	b.run(c, step.States.Len())
}

func (b *batch) run(c *call, n int) {
	if b.tape != nil {
		c.record(b.tape, n)
		return
	}
	c.Run(n)
}

// A densityBatch is a batch whose model has a transition density.
type densityBatch struct {
	*batch
	// reach is the number of later times whose terms read a particle.
	reach int
	// spread holds that many rows of a single chain's path, each as a whole vector.
	spread ssm.States[float64]
}

// Join implements ssm.TransitionDensity. With lags, it adds the terms of later times that read the particles too.
func (b *densityBatch) Join(t int, previous, path ssm.States[float64], logWeights, out []float64) {
	path = path.From(t * b.lanes)
	if b.lanes == 1 {
		path = b.spreadOut(path)
	}
	c := &b.phase(t).joins[0]
	c.BindTable(logsInBase, logWeights, 0)
	c.BindTable(logsOutBase, out, 0)
	c.open(t, previous, path)
	b.run(c, len(out))
	for ahead := 1; ahead < b.reach && t+ahead < b.model.data.Steps; ahead++ {
		joins := b.phase(t + ahead).joins
		if ahead >= len(joins) {
			continue
		}
		c := &joins[ahead]
		c.BindTable(logsInBase, out, 0)
		c.BindTable(logsOutBase, out, 0)
		c.open(t+ahead, previous, path)
		c.Run(len(out))
	}
}

func (b *densityBatch) spreadOut(path ssm.States[float64]) ssm.States[float64] {
	for c := range b.model.shape.Columns {
		from, to := path.Column(c), b.spread.Column(c)
		for row := range min(b.reach, len(from)) {
			kernel.Spread(b.tape, to[row*kernel.Width:], from[row:])
		}
	}
	return b.spread
}
