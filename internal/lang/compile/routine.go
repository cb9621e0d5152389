package compile

import (
	"github.com/mote/mote/internal/expr"
	"github.com/mote/mote/internal/vm"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A routine is code, with the lists of what must be bound before it runs.
type routine struct {
	code *vm.Code
	// Columns of the parents, of the particles, of a path, and of results that
	// are none of these.
	previous, current, path, results []port
	// noise holds the columns of each kind of noise.
	noise [2][]port
	bases int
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

// outputs sends each node to a column of list, from first on.
func (r *routine) outputs(list *[]port, first int, nodes ...*expr.Node) []vm.Output {
	outputs := make([]vm.Output, len(nodes))
	for k, n := range nodes {
		outputs[k] = vm.Output{Node: n, Place: r.open(list, first+k, 0)}
	}
	return outputs
}

// compile lowers outputs. It places noise and what can be hoisted itself, and
// asks place about the rest.
func (r *routine) compile(outputs []vm.Output, h *hoisted, oneTime bool, place func(*expr.Node) (vm.Place, bool)) {
	r.code = vm.Compile(outputs, func(n *expr.Node) (vm.Place, bool) {
		if n.Op == expr.Input && (n.Lag == normalNoise || n.Lag == uniformNoise) {
			return r.open(&r.noise[n.Lag], n.Index, 0), true
		}
		if at, ok := h.place(n, oneTime); ok {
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

func (c *call) seek(time int) { c.tables.seek(c.Machine, time) }

func (c *call) bind(ports []port, states *ssm.States[float64]) {
	for _, p := range ports {
		c.Bind(p.base, states.Column(p.column))
	}
}

// draw binds fresh noise for n elements.
func (c *call) draw(n int, rng *random.Stream) {
	c.Random = rng
	if ports := c.noise[normalNoise]; len(ports) > 0 {
		c.deal(ports, rng.Normals(n*len(ports)), n)
	}
	if ports := c.noise[uniformNoise]; len(ports) > 0 {
		c.deal(ports, rng.Uniforms(n*len(ports)), n)
	}
}

func (c *call) deal(ports []port, values []float64, n int) {
	for k, p := range ports {
		c.Bind(p.base, values[k*n:])
	}
}
