package density

import (
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A panel is one long series, whose time starts again with each group. A parameter that
// each group has for itself is then a series too, which is constant within a group.

// A Member is the one series, or a group of a panel.
type Member struct {
	From, To int
	// Rows holds the row of a point for each of the model's parameters. The shared ones come first in a point.
	Rows []int
}

// addParameters makes the free parameters' leaves, and returns the parameters' values. The prior of
// the shared ones is logPrior, and that of a group's own counts at its first time.
func (p *posterior) addParameters() (values []*expr.Node) {
	for k, parameter := range p.Parameters {
		if parameter.Own {
			p.free = append(p.free, p.Series())
		} else {
			p.free = append(p.free, p.graph.Leaf(expr.Parameter, k, 0))
		}
	}
	priorOf := func(own bool) (logPrior *expr.Node) {
		space := p.Space
		space.Unknowns = slices.Clone(space.Unknowns)
		for k, parameter := range p.Parameters {
			space.Unknowns[k].Counted = space.Unknowns[k].Counted || parameter.Own != own
		}
		values, logPrior = space.Constrained(p.graph, p.free)
		return p.Optimize(logPrior)[0]
	}
	p.logPrior, p.plain = priorOf(false), masked(p.first(), priorOf(true))
	return values
}

// rows counts the parameters of a point, and those among them that are shared.
func (p *posterior) rows() (all, shared int) {
	for _, parameter := range p.Parameters {
		if !parameter.Own {
			shared++
		}
	}
	return shared + len(p.Members)*(len(p.Parameters)-shared), shared
}

// setParameters gives a machine the free parameters.
func (w *worker) setParameters(m *machine, free []float64) {
	for k, leaf := range w.free {
		if !w.Parameters[k].Own {
			m.Set(leaf, free[w.Members[0].Rows[k]*lanes:])
			continue
		}
		column := m.Given(leaf)
		for g := 0; g < len(w.Members) && column != nil; g++ {
			member := &w.Members[g]
			row := (*[lanes]float64)(free[member.Rows[k]*lanes:])
			for t := member.From; t < member.To; t++ {
				*(*[lanes]float64)(column[t*lanes:]) = *row
			}
		}
	}
}

// gatherGradient writes a machine's derivatives in the free parameters.
func (w *worker) gatherGradient(gradient []float64, m *machine) {
	for k := range w.free {
		if !w.Parameters[k].Own {
			copy(gradient[w.Members[0].Rows[k]*lanes:], m.Result(m.gradient[k]))
			continue
		}
		column := w.column(m, m.gradient[k])
		for _, member := range w.Members {
			sums := gradient[member.Rows[k]*lanes:][:lanes]
			clear(sums)
			kernel.SumRows(sums, column[member.From*lanes:member.To*lanes])
		}
	}
}
