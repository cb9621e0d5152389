package compile

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/exact"
	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/density"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A mixtureModel is an exact.Mixture. A particle is moved and weighed as one of the model without
// its linear states, and then takes a Kalman step, whose moments lie in further cached columns.
type mixtureModel struct {
	whole, rest *seriesModel
	shape       ssm.Shape
	// steps holds, for each phase, the log-likelihood and then a value for each of the columns.
	steps   [][]*expr.Node
	columns []int
}

// Mixture answers exact.MixtureOf.
func (m *Model) Mixture() *exact.Mixture[float64] {
	series, ok := m.structure.(*seriesModel)
	if !ok {
		return nil
	}
	return series.mixture()
}

func (m *seriesModel) findMixture() *exact.Mixture[float64] {
	if !m.auto || m.shape.Noiseless != nil {
		return nil
	}
	kalman := density.NewMixture(m.ir)
	if kalman == nil || !m.gainsBy(kalman.Linear) {
		return nil
	}
	rest, err := newSeriesModel(m.without(kalman), m.data, m.columns, Options{nudged: m.nudged})
	if err != nil {
		return nil
	}
	first := max(m.shape.Width(), rest.shape.Width())
	mixed := &mixtureModel{whole: m, rest: rest, shape: m.shape}
	mixed.shape.Cached, mixed.shape.Inherited, mixed.shape.PairPotential = first+kalman.Moments-m.shape.Columns, nil, true
	mixed.shape.Derived = false
	var carried, drawn []*expr.Node
	for k := range kalman.Moments {
		mixed.columns, carried = append(mixed.columns, first+k), append(carried, m.ir.Graph.Leaf(expr.State, first+k, 1))
	}
	for _, state := range kalman.Linear.States() {
		for age := range max(m.lags[state], 1) {
			mixed.columns, drawn = append(mixed.columns, m.columnOf(state, age)), append(drawn, m.ir.Graph.Leaf(expr.State, state, age))
		}
	}
	for t := range m.phases {
		step := kalman.Step(t, carried, (&drawer{graph: m.ir.Graph}).normal)
		nodes := append([]*expr.Node{step.LogLikelihood}, step.Moments...)
		for _, leaf := range drawn {
			value := step.Draws[leaf]
			if value == nil {
				value = leaf.Const(math.NaN())
			} else if leaf.Lag == 0 {
				nodes[0] = nodes[0].Add(value.Times(0)) // a state that is not valid must show, even if nothing reads it
			}
			nodes = append(nodes, value)
		}
		mixed.steps = append(mixed.steps, nodes)
	}
	return &exact.Mixture[float64]{Model: mixed, Linear: kalman.Names}
}

// gainsBy reports whether some random states are left to the particles, which lose no guidance by it,
// and whether the intermediates can do without the linear states' past.
func (m *seriesModel) gainsBy(linear analysis.Set) bool {
	for t := range m.phases {
		if g := m.newGuide(t); g != nil && slices.ContainsFunc(g.states.States(), func(state int) bool { return !linear.Has(state) }) {
			return false
		}
	}
	for _, variable := range m.ir.Intermediates {
		if slices.ContainsFunc(pastStates.Leaves(variable.Roots()...), linear.Holds) {
			return false
		}
	}
	return analysis.Random(m.ir, linear).States() != nil
}

// without returns the model less the terms that a Kalman filter takes in. Its states keep their columns, at every lag.
func (m *seriesModel) without(kalman *density.Mixture) *ir.Model {
	rest := *m.ir
	rest.States, rest.Observations, rest.Intermediates = slices.Clone(rest.States), slices.Clone(rest.Observations), nil
	for state, lag := range m.lags {
		if kalman.Linear.Has(state) {
			rest.States[state].Timeline = ir.Timeline{}
		}
		reader := &ir.Statement{Value: rest.Graph.Leaf(expr.State, state, lag)}
		rest.Intermediates = append(rest.Intermediates, ir.Variable{Timeline: ir.Timeline{Early: make([]*ir.Statement, lag), Later: reader}})
	}
	for k, observation := range rest.Observations {
		statements := make([]*ir.Statement, len(m.phases))
		for t := range statements {
			if !kalman.Takes(len(rest.States)+k, t) {
				statements[t] = observation.At(t)
			}
		}
		rest.Observations[k].Timeline = ir.NewTimeline(statements)
	}
	return &rest
}

func (m *mixtureModel) Steps() int       { return m.whole.Steps() }
func (m *mixtureModel) Shape() ssm.Shape { return m.shape }

// A mixtureBatch measures and predicts as the whole model does.
type mixtureBatch struct {
	ssm.Measurer[float64]
	ssm.Predictor[float64]
	model       *mixtureModel
	whole, rest *batch
	steps       []call
	results     ssm.States[float64]
	// rng is that of the last Move, which a filter follows by Weigh.
	rng *random.Stream
}

func (m *mixtureModel) Batch(lanes int) ssm.Batch[float64] {
	whole := batchOf(m.whole.Batch(lanes))
	return &mixtureBatch{Measurer: whole, Predictor: whole, model: m, whole: whole, rest: batchOf(m.rest.Batch(lanes))}
}

func (b *mixtureBatch) SetParameters(values []float64) {
	b.whole.SetParameters(values)
	b.rest.SetParameters(values)
}

func (b *mixtureBatch) Move(step *ssm.Step[float64], rng *random.Stream) {
	b.rng = rng
	b.rest.Move(step, rng)
}

func (b *mixtureBatch) Weigh(step *ssm.Step[float64], logPotentials []float64) {
	m, count := b.model, step.States.Len()
	if b.steps == nil {
		b.steps = b.whole.forParticles(func(t int) []*expr.Node { return m.steps[t] })
	}
	if b.results.Len() < count {
		b.results = ssm.NewStates[float64](1+len(m.columns), count)
	}
	b.rest.Weigh(step, logPotentials)
	c := &b.steps[min(step.Time, len(b.steps)-1)]
	c.open(step.Time, step.Parents, step.States)
	c.into(b.results)
	c.draw(count, b.rng)
	c.Run(count)
	kernel.Map(kernel.OpAdd, logPotentials, logPotentials, b.results.Column(0)[:count])
	for k, column := range m.columns {
		copy(step.States.Column(column), b.results.Column(1+k))
	}
}
