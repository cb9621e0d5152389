package compile

import (
	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/ssm"
)

// A series evaluates expressions at every time of a path, vectorised over time.
type series struct {
	steps, lanes int
	phases       []call
	// values has a column for each expression, laid out like a path.
	values [][]float64
}

// newSeries compiles what roots gives for each phase, which is equally many.
func (m *seriesModel) newSeries(in *inputs, roots func(t int) []*expr.Node) *series {
	s := &series{steps: m.data.Steps, lanes: in.lanes}
	for t := range min(m.ir.Phases(), s.steps) {
		s.phases = append(s.phases, m.newResults(in, t, m.optimize(roots(t)), false, (*routine).inPath))
	}
	s.values = newColumns(len(s.phases[0].results), s.steps*s.lanes)
	return s
}

// newColumns returns columns that a vector may be written to from any element.
func newColumns(count, length int) [][]float64 {
	columns := make([][]float64, count)
	for k := range columns {
		columns[k] = kernel.Aligned[float64](length + kernel.Width)[:length]
	}
	return columns
}

// eval returns the values along path, which last until the next call.
func (s *series) eval(path ssm.States[float64]) [][]float64 {
	for t := 0; t < s.steps; {
		c := &s.phases[min(t, len(s.phases)-1)]
		c.seek(t)
		for _, p := range c.path {
			c.Bind(p.base, path.Column(p.column)[(t-p.lag)*s.lanes:])
		}
		for _, p := range c.results {
			c.Bind(p.base, s.values[p.column][t*s.lanes:])
		}
		c.Run(c.tables.rows * s.lanes)
		t += c.tables.rows
	}
	return s.values
}
