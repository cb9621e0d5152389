package compile

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// measures computes the named intermediates, which the steps have inlined.
type measures struct {
	columns [][]float64
	// alongPaths serves MeasurePath; the rest serves Measure.
	alongPaths       *alongTime
	phases           []call
	results, parents ssm.States[float64]
}

// Names implements ssm.Measurer.
func (b *batch) Names() []string { return b.model.names() }

// names lists the states, and then the intermediates.
func (m *description) names() (names []string) {
	for _, variable := range slices.Concat(m.ir.States, m.ir.Intermediates) {
		names = append(names, variable.Name)
	}
	return names
}

func (m *seriesModel) intermediates(t int) (values []*expr.Node) {
	for _, variable := range m.ir.Intermediates {
		value := m.ir.Graph.Const(math.NaN())
		if s := variable.At(t); s != nil {
			value = s.Value
		}
		values = append(values, value)
	}
	return values
}

// startMeasures begins the result with the states' own columns.
func (b *batch) startMeasures(states ssm.States[float64]) *measures {
	if b.measures == nil {
		b.measures = &measures{}
	}
	m := b.measures
	m.columns = m.columns[:0]
	for c := range b.model.shape.Columns {
		m.columns = append(m.columns, states.Column(c))
	}
	return m
}

func (b *batch) MeasurePath(path ssm.States[float64]) [][]float64 {
	m := b.startMeasures(path)
	if len(b.model.ir.Intermediates) > 0 {
		if m.alongPaths == nil {
			m.alongPaths = b.model.newSeries(b.inputs, b.model.intermediates)
		}
		m.columns = append(m.columns, m.alongPaths.eval(path)...)
	}
	return m.columns
}

func (b *batch) Measure(t int, states, previous ssm.States[float64], ancestors []int) [][]float64 {
	m, count := b.startMeasures(states), len(b.model.ir.Intermediates)
	if count == 0 {
		return m.columns
	}
	if m.results.Len() < states.Len() {
		m.phases = b.forParticles(b.model.intermediates)
		m.results, m.parents = ssm.NewStates[float64](count, states.Len()), ssm.NewStates[float64](b.model.shape.Width(), states.Len())
	}
	c := &m.phases[min(t, len(m.phases)-1)]
	if ancestors != nil {
		for _, column := range c.inherited {
			kernel.Gather(nil, m.parents.Column(column), previous.Column(column), ancestors)
		}
		previous = m.parents
	}
	c.open(t, previous, states)
	c.into(m.results)
	c.Run(states.Len())
	for k := range count {
		m.columns = append(m.columns, m.results.Column(k)[:states.Len()])
	}
	return m.columns
}
