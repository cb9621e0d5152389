package compile

import (
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/random"
	"github.com/mote/mote/ssm"
)

// A predictor draws what might be observed one time after a filter's particles.
type predictor struct {
	phases  []call
	results ssm.States[float64]
	columns [][]float64
}

// Observed implements ssm.Predictor.
func (b *batch) Observed() []string { return b.model.observed() }

func (m *description) observed() (names []string) {
	for _, observation := range m.ir.OfData() {
		names = append(names, m.ir.Columns[observation.Column].Name)
	}
	return names
}

// Observation gives a cell as Predict would, so that a censored value beyond a bound ties with the draws at that bound.
func (b *batch) Observation(t, column int) float64 {
	observation := b.model.ir.Observations[column]
	if s := observation.At(t); s != nil && s.Law.Family.Records() {
		y := b.model.ir.Graph.Leaf(expr.Data, observation.Column, 0)
		if recorded := s.Law.Family.Recorded(y, s.Law.Args); recorded != y {
			return particleAt{batch: b, t: t}.eval(recorded)
		}
	}
	return b.cell(observation.Column, t, 0)
}

func (b *batch) Predict(t int, parents ssm.States[float64], rng *random.Stream) [][]float64 {
	m := b.model
	if b.predictor == nil || b.predictor.results.Len() != parents.Len() {
		var draws []*expr.Node
		b.predictor = &predictor{
			phases: b.forParticles(func(t int) []*expr.Node {
				if !m.repeats(t) {
					draws = m.simulation(t, false)[len(m.ir.States):]
				}
				return draws
			}),
			results: ssm.NewStates[float64](len(m.ir.Observations), parents.Len()),
		}
		for k := range m.ir.OfData() {
			b.predictor.columns = append(b.predictor.columns, b.predictor.results.Column(k))
		}
	}
	c := &b.predictor.phases[min(t, len(b.predictor.phases)-1)]
	c.open(t, parents, ssm.States[float64]{})
	c.into(b.predictor.results)
	c.draw(parents.Len(), rng)
	c.Run(parents.Len())
	return b.predictor.columns
}
