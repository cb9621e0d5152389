package compile

import (
	"fmt"
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/source"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// Simulated is what a batch shows after Simulate.
type Simulated interface {
	// SimulateAt is Simulate at given parameters, which Parameters does not return.
	SimulateAt(parameters []float64, path ssm.States[float64], rng *random.Stream) error
	// Parameters returns a row of lanes for each parameter.
	Parameters() []float64
	// Data returns an observed column, laid out like a path.
	Data(column int) []float64
}

// A simulator draws from the model, one time after another.
type simulator struct {
	phases []call
	// values has a column for each state and observation.
	values [][]float64
}

func (b *batch) newSimulator() *simulator {
	m := b.model
	s := &simulator{values: newColumns(m.ir.TermCount(), m.data.Steps*b.lanes)}
	for t := range m.phases {
		s.phases = append(s.phases, b.compileDraws(t, m.simulation(t, true)))
	}
	return s
}

// simulation returns formulas for the states and observations of phase t.
// Earlier observations are simulated ones if ownPast is set, and else the data.
// After them come the further expressions, in the same terms.
func (m *seriesModel) simulation(t int, ownPast bool, further ...*expr.Node) []*expr.Node {
	graph, states := m.ir.Graph, len(m.ir.States)
	termOf := map[int]int{}
	for k, observation := range m.ir.Observations {
		termOf[observation.Column] = states + k
	}
	draws := &drawer{graph: graph, values: make([]*expr.Node, m.ir.TermCount()), allowsZeroSD: true}
	rewrite := func(nodes ...*expr.Node) []*expr.Node {
		return draws.known(expr.SubstituteAll(nodes, func(leaf *expr.Node) *expr.Node {
			term, observed := termOf[leaf.Index]
			switch {
			case !ownPast && (leaf.Lag > 0 || leaf.Op == expr.FirstData && t > 0):
			case observed && leaf.Op == expr.Present:
				return leaf.Const(1)
			case observed && leaf.Op == expr.FirstData && t > 0:
				return graph.Leaf(expr.FirstSimulated, term, 0)
			case observed && (leaf.Op == expr.Data || leaf.Op == expr.FirstData):
				return graph.Leaf(expr.Simulated, term, leaf.Lag)
			}
			return leaf
		})...)
	}
	// A state may read an observation of its own time, so each is drawn when first read.
	draws.missing = func(k int) { draws.statement(k, m.ir.Timeline(k).At(t), rewrite) }
	return slices.Concat(draws.all(), rewrite(further...))
}

func (b *batch) compileDraws(t int, values []*expr.Node) call {
	return b.model.newResults(b.inputs, t, t, b.model.optimizeStep(values, nil), (*routine).inPath)
}

// A priorDraw draws each chain's parameters. Its tables are made on first use.
type priorDraw struct {
	prior                  ssm.Prior
	free, values, logPrior []float64
}

func (d *priorDraw) next(m structure, graph *expr.Graph, lanes int, rng *random.Stream) []float64 {
	if d.prior == nil {
		d.prior = m.space().Worker(graph, lanes)
		size := d.prior.Dimension() * lanes
		d.free, d.values, d.logPrior = make([]float64, size), make([]float64, size), make([]float64, lanes)
	}
	d.prior.Draw(d.free, rng)
	d.prior.Constrain(d.values, d.logPrior, d.free)
	return d.values
}

// Simulate implements ssm.Simulator.
func (b *batch) Simulate(path ssm.States[float64], rng *random.Stream) error {
	return b.SimulateAt(b.drawn.next(b.model, b.model.ir.Graph, b.lanes, rng), path, rng)
}

func (b *batch) SimulateAt(parameters []float64, path ssm.States[float64], rng *random.Stream) error {
	b.SetParameters(parameters)
	return b.simulateGiven(path, rng)
}

// simulateGiven is Simulate at the batch's parameters.
func (b *batch) simulateGiven(path ssm.States[float64], rng *random.Stream) error {
	if b.simulator == nil {
		if err := b.model.ir.CheckSimulable(); err != nil {
			return err
		}
		b.simulator = b.newSimulator()
	}
	s, lanes := b.simulator, b.lanes
	for t := range b.model.data.Steps {
		c := &s.phases[min(t, len(s.phases)-1)]
		c.seek(t)
		for _, p := range c.path {
			c.Bind(p.base, s.values[p.column][max(t-p.lag, 0)*lanes:])
		}
		for _, p := range c.results {
			c.Bind(p.base, s.values[p.column][t*lanes:])
		}
		c.draw(lanes, rng)
		c.Run(lanes)
	}
	states := b.model.shape.Columns
	for c := range states {
		copy(path.Column(c), s.values[c])
	}
	for k, observation := range b.model.ir.Observations {
		b.simulated[observation.Column] = s.values[states+k]
		for t := range b.model.data.Rows {
			if b.model.data.Between(t) {
				kernel.Fill(s.values[states+k][t*lanes:][:lanes], math.NaN())
			}
		}
	}
	b.version++
	b.dataVersion++
	return b.checkSimulated()
}

func (b *batch) Parameters() []float64     { return b.drawn.values }
func (b *batch) Data(column int) []float64 { return b.simulated[column] }

// checkSimulated explains the first value that should exist and is not a finite number.
func (b *batch) checkSimulated() error {
	m, values := b.model, b.simulator.values
	first := math.MaxInt
	var failed []bool
	for k, column := range values {
		timeline := m.ir.Timeline(k)
		for at, value := range column {
			if value-value != 0 && timeline.At(at/b.lanes) != nil && (k < len(m.ir.States) || !m.data.Between(at/b.lanes)) {
				if failed == nil {
					failed = make([]bool, b.lanes)
				}
				first, failed[at%b.lanes] = min(first, at), true
			}
		}
	}
	if first == math.MaxInt {
		return nil
	}
	t, lane := first/b.lanes, first%b.lanes
	for _, observation := range m.ir.Observations {
		if t > 0 && observation.At(t-1) == nil && observation.At(t) != nil && math.IsNaN(b.cell(observation.Column, t, lane)) {
			name := m.ir.Columns[observation.Column].Name
			return source.Errorf(observation.At(t).Span, "%s cannot be simulated, as it has no value at time %d to start from", name, t).
				WithHint("add a line such as: observe %s[%d] ~ ...", name, t)
		}
	}
	particleAt := particleAt{b, t, lane, func(state, lag int) float64 { return values[state][(t-lag)*b.lanes+lane] }}
	cause := particleAt.explain()
	if cause == nil {
		k := slices.IndexFunc(values, func(column []float64) bool { return math.IsInf(column[first], 0) })
		cause = source.Errorf(m.ir.Timeline(max(k, 0)).At(t).Span, "the value drawn is not a finite number")
	}
	return &ssm.SimulationFailure{Failed: failed, Cause: fmt.Errorf("the simulation failed at time step %d\n%w", t+1, cause)}
}

// newColumns returns columns that a vector may be written to from any element.
func newColumns(count, length int) [][]float64 {
	columns := make([][]float64, count)
	for k := range columns {
		columns[k] = kernel.Aligned[float64](length + kernel.Width)[:length]
	}
	return columns
}
