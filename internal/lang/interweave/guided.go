package interweave

import (
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// holdGuided holds the innovations. But those of a normal state that is observed
// linearly with normal noise are taken from its law given that observation too,
// as the locally optimal proposal draws it. A change of scale then dies away
// along the path, where plain innovations add up to one that the data rule out.
func (m Model) holdGuided(t int, solutions []*solution) {
	m.holdInnovations(t, nil, solutions)
	for k, term := range m.guides(t) {
		s, y, present := m.statement(term, t)
		x, z, zero := m.state(k), m.columnOf(heldColumns, k), y.Const(0)
		prior, _ := stretchOf(m.States[k].At(t))
		slopes, intercept, _ := expr.Affine(s.Law.Args[0], []*expr.Node{x})
		// With y = a x + b + noise, x has the precision 1/scale^2 + (a/sd)^2.
		ratio := present.Select(slopes[0].Mul(prior.scale).Div(s.Law.Args[1]), zero)
		surprise := present.Select(y.Sub(intercept).Sub(slopes[0].Mul(prior.location)).Div(s.Law.Args[1]), zero)
		shrink := ratio.Square().Add(y.Const(1))
		law := stretch{location: prior.location.Add(prior.scale.Mul(ratio).Div(shrink).Mul(surprise)), scale: prior.scale.Div(shrink.Sqrt())}
		solutions[k] = &solution{z.Mul(law.scale).Add(law.location), law.standardised(x), k, m.Terms(t)[k].Add(law.scale.Log()), prior.check()}
	}
}

// guides returns the term of an observation for each state that has a suitable
// one. That reads no other state of its time, so the Jacobian stays triangular.
func (m Model) guides(t int) map[int]int {
	guides := map[int]int{}
	for term := len(m.States); term < len(m.States)+len(m.Observations); term++ {
		s, _, _ := m.statement(term, t)
		if s.Normal() == nil {
			continue
		}
		law, _ := stretchOf(s)
		current := slices.DeleteFunc(leavesOf(law.location, law.scale), func(x *expr.Node) bool { return x.Op != expr.State || x.Lag > 0 })
		if len(current) == 1 && m.States[current[0].Index].At(t).Normal() != nil && m.canFollow(current[0], t, law) {
			guides[current[0].Index] = term
		}
	}
	return guides
}
