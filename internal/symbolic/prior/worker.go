package prior

import (
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/internal/symbolic/vm"
	"github.com/mote/mote/random"
)

// A Worker is a Space compiled for some lanes. It implements ssm.Prior.
type Worker struct {
	space                         Space
	lanes                         int
	draw, constrain, free, report formulas
}

// formulas map one table of rows to another.
type formulas struct {
	machine *vm.Machine
	in, out []float64
}

// Worker compiles the space, whose nodes belong to graph, for 1, 8 or 16 chains.
func (s Space) Worker(graph *expr.Graph, lanes int) *Worker {
	var inputs, drawn, freed, drawnFree []*expr.Node
	for k, unknown := range s.Unknowns {
		inputs = append(inputs, graph.Leaf(expr.Parameter, k, 0))
		freed = append(freed, unknown.unconstrain(inputs[k], graph.Const(0.5)))
		drawn = append(drawn, expr.WithParameters(drawn, unknown.Draw)[0])
		drawnFree = append(drawnFree, unknown.unconstrain(inputs[k], family.OneByOne(graph).Uniform()))
	}
	values, logDensity := s.Constrained(graph, inputs)
	w := &Worker{space: s, lanes: lanes}
	w.draw, w.constrain = w.compile(expr.WithParameters(drawn, drawnFree...)), w.compile(append(values, logDensity))
	w.free, w.report = w.compile(freed), w.compile(s.Reported)
	return w
}

func (w *Worker) compile(nodes []*expr.Node) formulas {
	width := kernel.Padded(w.lanes)
	outputs := make([]vm.Output, len(nodes))
	for k, n := range expr.Optimize(nodes, func(*expr.Node) int { return 1 }) {
		outputs[k] = vm.Output{Node: n, Place: vm.Place{Base: 1, Offset: k * width}}
	}
	f := formulas{in: kernel.Aligned[float64](w.Dimension() * width), out: kernel.Aligned[float64](len(nodes) * width)}
	f.machine = vm.Compile(outputs, func(n *expr.Node) (vm.Place, bool) {
		return vm.Place{Offset: n.Index * width}, n.Op == expr.Parameter
	}).Machine(w.lanes)
	f.machine.Bind(0, f.in)
	f.machine.Bind(1, f.out)
	return f
}

// apply writes the first rows of the result to out. A single chain's values lie
// a vector apart in the machine's own tables.
func (w *Worker) apply(f formulas, out, in []float64) {
	if w.lanes > 1 {
		copy(f.in, in)
		f.machine.Run(w.lanes)
		copy(out, f.out)
		return
	}
	for k, value := range in {
		f.in[k*kernel.Width] = value
	}
	f.machine.Run(1)
	for k := range out {
		out[k] = f.out[k*kernel.Width]
	}
}

func (w *Worker) Dimension() int  { return len(w.space.Unknowns) }
func (w *Worker) Names() []string { return w.space.Names }

func (w *Worker) Draw(free []float64, rng *random.Stream) {
	w.draw.machine.Random = rng
	w.apply(w.draw, free, nil)
}

func (w *Worker) Constrain(values, logDensity, free []float64) {
	w.apply(w.constrain, values, free)
	for lane, value := range w.constrain.out[len(w.constrain.in):][:w.lanes] {
		logDensity[lane] = value
		if !(value < math.Inf(1)) {
			logDensity[lane] = math.Inf(-1)
		}
	}
}

func (w *Worker) Free(free, values []float64)  { w.apply(w.free, free, values) }
func (w *Worker) Report(out, values []float64) { w.apply(w.report, out, values) }
