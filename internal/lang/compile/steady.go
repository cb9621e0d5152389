package compile

import "github.com/mote/mote/internal/simd/kernel"

// SteadyFrom implements propagate.Steady: the last phase lasts to the end.
func (b *densityBatch) SteadyFrom(size int) (time int, ok bool) {
	time = len(b.phases) - 1
	p := b.phase(time)
	return time, b.reach == 1 && p.move.Straight(size) && p.weigh.Straight(size) && p.joins[0].Straight(size)
}

// Record implements propagate.Steady.
func (b *densityBatch) Record(tape *kernel.Tape) {
	if b.tape = tape; tape != nil {
		tables := b.phase(len(b.phases)).move.tables
		kernel.Follow(tape, tables.width, func(time int) ([]float64, int) { return tables.timeTable, time - tables.first })
	}
}

// Window implements propagate.Steady.
func (b *densityBatch) Window(time int) (from, to int) {
	tables := b.phase(time).move.tables
	if tables.stale(time) {
		tables.refill(time)
	}
	return tables.first, tables.first + tables.rows
}

// record is draw and Run on a tape.
func (c *call) record(tape *kernel.Tape, n int) {
	c.BindTable(normalBase, tape.Normals(n*len(c.normals)), n)
	c.BindTable(uniformBase, tape.Uniforms(n*len(c.uniforms)), n)
	c.Record(tape, n)
}
