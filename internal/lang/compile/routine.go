package compile

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/vm"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A routine is code, with the lists of what must be bound before it runs.
type routine struct {
	code *vm.Code
	// inherited lists the columns that it reads of previousBase, and normals
	// and uniforms list its leaves of noise.
	inherited, normals, uniforms []int
	// path and results are columns that are bound one by one.
	path, results []port
	bases         int
}

// A port is a base that stands for a column or, in a path, for the part of it
// that starts lag times back.
type port struct{ base, column, lag int }

// open returns the place of a port in list, adding it if it is new.
func (r *routine) open(list *[]port, column, lag int) vm.Place {
	for _, p := range *list {
		if p.column == column && p.lag == lag {
			return vm.Place{Base: p.base}
		}
	}
	*list = append(*list, port{firstPortBase + r.bases, column, lag})
	r.bases++
	return vm.Place{Base: firstPortBase + r.bases - 1}
}

// intoColumns sends each node to a column of a table, from first on.
func intoColumns(base, first int, nodes ...*expr.Node) []vm.Output {
	outputs := make([]vm.Output, len(nodes))
	for k, n := range nodes {
		outputs[k] = vm.Output{Node: n, Place: vm.Place{Base: base, Column: first + k}}
	}
	return outputs
}

// inherit returns the place of a column of the parents.
func (r *routine) inherit(column int) vm.Place {
	vm.Number(&r.inherited, column)
	return vm.Place{Base: previousBase, Column: column}
}

// compile lowers outputs. It places noise and what can be hoisted itself, and
// asks place about the rest.
func (r *routine) compile(outputs []vm.Output, h *hoisted, place placer) {
	r.code = vm.Compile(outputs, func(n *expr.Node) (vm.Place, bool) {
		switch n.Op {
		case expr.Normal:
			return vm.Place{Base: normalBase, Column: vm.Number(&r.normals, n.Index)}, true
		case expr.Uniform:
			return vm.Place{Base: uniformBase, Column: vm.Number(&r.uniforms, n.Index)}, true
		}
		if at, ok := h.place(n, true); ok {
			return at, true
		}
		return place(n)
	})
}

// A call is a routine made ready for one worker.
type call struct {
	*routine
	*vm.Machine
	tables *tables
}

func (t *tables) newCall(r *routine) call { return call{r, t.machine(r.code), t} }

// A placer finds the nodes that a routine reads, other than noise and what is hoisted.
type placer func(*expr.Node) (vm.Place, bool)

// newResults compiles optimised nodes of the phases first to last, each into a column of the call's results.
func (m *seriesModel) newResults(in *inputs, first, last int, nodes []*expr.Node, inputs func(*routine) placer) call {
	r, h := &routine{}, m.newHoistedOver(first, last, kernel.Padded(in.lanes), nodes)
	outputs := make([]vm.Output, len(nodes))
	for k, n := range nodes {
		outputs[k] = vm.Output{Node: n, Place: r.open(&r.results, k, 0)}
	}
	r.compile(outputs, h, inputs(r))
	h.finish()
	return h.newTables(in).newCall(r)
}

// inPath finds states, simulated observations and Inputs in ports of their own, numbered by their Index.
// A simulated column's first value lies furthest back.
func (r *routine) inPath() placer {
	return func(n *expr.Node) (vm.Place, bool) {
		switch n.Op {
		case expr.State, expr.Simulated, expr.Input:
			return r.open(&r.path, n.Index, n.Lag), true
		case expr.FirstSimulated:
			return r.open(&r.path, n.Index, math.MaxInt), true
		}
		return vm.Place{}, false
	}
}

// forParticles compiles, for each phase, functions of one time's particles and their
// parents. Phases in a row with the same roots share a call, which matters with long lags.
func (b *batch) forParticles(roots func(t int) []*expr.Node) (phases []call) {
	m, nodes := b.model, roots(0)
	for t := range m.phases {
		var next []*expr.Node
		if t+1 < len(m.phases) {
			if next = roots(t + 1); slices.Equal(next, nodes) {
				continue
			}
		}
		c := m.newResults(b.inputs, len(phases), t, m.optimize(nodes), func(r *routine) placer { return m.inParticles(r, nil) })
		phases, nodes = append(phases, slices.Repeat([]call{c}, t+1-len(phases))...), next
	}
	return phases
}

// into binds the call's results to the columns of a table.
func (c *call) into(results ssm.States[float64]) {
	for _, p := range c.results {
		c.Bind(p.base, results.Column(p.column))
	}
}

// seek points the call at the tables' rows from a time on.
func (c *call) seek(time int) { c.open(time, ssm.States[float64]{}, ssm.States[float64]{}) }

// open is seek, and gives the call its two tables of states.
func (c *call) open(time int, previous, current ssm.States[float64]) {
	machine, tables := c.Machine, c.tables
	first, stride := previous.Raw()
	machine.BindTable(previousBase, first, stride)
	first, stride = current.Raw()
	machine.BindTable(currentBase, first, stride)
	if tables.stale(time) {
		tables.refill(time)
	}
	machine.BindTable(timeBase, tables.since(time), 0)
}

// draw binds fresh noise for n elements.
func (c *call) draw(n int, rng *random.Stream) {
	c.Random = rng
	if count := len(c.normals); count > 0 {
		c.BindTable(normalBase, rng.Normals(n*count), n)
	}
	if count := len(c.uniforms); count > 0 {
		c.BindTable(uniformBase, rng.Uniforms(n*count), n)
	}
}
