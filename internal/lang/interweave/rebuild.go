package interweave

import (
	"slices"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A motion is how the states that a block moves follow from what is held.
type motion struct {
	*workspace
	block
	states []int
	// held and formulas have a node for each phase and each of states. A formula
	// reads those states at earlier times only; a held node may be nil.
	held, formulas [][]*expr.Node
}

func (w *workspace) newMotion(v view, b block) motion {
	m := motion{workspace: w, block: b, states: b.indices(expr.State)}
	for _, solutions := range v.solutions {
		held, formulas := make([]*expr.Node, len(m.states)), make([]*expr.Node, len(m.states))
		var solve func(leaf *expr.Node) *expr.Node
		solve = func(leaf *expr.Node) *expr.Node {
			if !b.moved(leaf) || leaf.Lag > 0 {
				return leaf
			}
			k, s := m.position(leaf), solutions[leaf.Index]
			if s == nil {
				held[k], formulas[k] = leaf, w.columnOf(heldColumns, leaf.Index)
			} else if formulas[k] == nil {
				held[k], formulas[k] = s.held, expr.Substitute(s.value, solve)
			}
			return formulas[k]
		}
		for _, state := range m.states {
			solve(w.state(state))
		}
		m.held, m.formulas = append(m.held, held), append(m.formulas, formulas)
	}
	return m
}

func (m motion) position(leaf *expr.Node) int {
	k, _ := slices.BinarySearch(m.states, leaf.Index)
	return k
}

// holds returns the outputs that fill the held columns.
func (m motion) holds(t int) (outputs []output) {
	for k, held := range m.held[t] {
		if held != nil {
			outputs = append(outputs, output{held, m.columnOf(heldColumns, m.states[k])})
		}
	}
	return outputs
}

// movedUnder returns the leaves of moving states that some nodes read.
func (m motion) movedUnder(roots ...*expr.Node) []*expr.Node {
	return slices.DeleteFunc(leavesOf(roots...), func(leaf *expr.Node) bool { return !m.moved(leaf) })
}

// A builder rebuilds some states at every time.
type builder struct {
	*pass
	// If slopes is set, the pass leaves only b[t] in x[t] = slopes[t] x[t-1] + b[t].
	slopes, x *[]float64
}

// builders rebuild one state after another, each along all times at once where
// it can be. States that feed back on each other go together, time by time.
func (m motion) builders() (builders []builder) {
	pasts, waiting := make([][]*expr.Node, len(m.states)), make([]int, len(m.states))
	for k := range m.states {
		waiting[k] = k
		for _, formulas := range m.formulas {
			pasts[k] = append(pasts[k], m.movedUnder(formulas[k])...)
		}
	}
	for len(waiting) > 0 {
		next := slices.IndexFunc(waiting, func(k int) bool {
			return !slices.ContainsFunc(pasts[k], func(leaf *expr.Node) bool {
				return m.position(leaf) != k && slices.Contains(waiting, m.position(leaf))
			})
		})
		if next < 0 {
			return append(builders, m.direct(true, waiting...))
		}
		k := waiting[next]
		recurs := slices.ContainsFunc(pasts[k], func(leaf *expr.Node) bool { return m.position(leaf) == k })
		b, linear := builder{}, false
		if recurs {
			b, linear = m.recurrence(k)
		}
		if !linear {
			b = m.direct(recurs, k)
		}
		builders, waiting = append(builders, b), slices.Delete(waiting, next, next+1)
	}
	return builders
}

func (m motion) direct(serial bool, positions ...int) builder {
	return builder{pass: m.newPass(serial, func(t int) (outputs []output) {
		for _, k := range positions {
			outputs = append(outputs, output{m.formulas[t][k], m.state(m.states[k])})
		}
		return outputs
	})}
}

// recurrence serves a state that is linear in its last value, and reads no other of its own.
func (m motion) recurrence(k int) (builder, bool) {
	last, x := m.phases-1, m.state(m.states[k])
	previous := m.Graph.Leaf(expr.State, x.Index, 1)
	slopes, intercept, linear := expr.Affine(m.formulas[last][k], []*expr.Node{previous})
	if !linear || m.lanes == 1 || slices.ContainsFunc(leavesOf(slopes[0], intercept), func(leaf *expr.Node) bool { return unlagged(leaf) == x }) {
		return builder{}, false
	}
	slope := m.newColumn()
	p := m.newPass(false, func(t int) []output {
		if t < last {
			return []output{{m.formulas[t][k], x}}
		}
		return []output{{intercept, x}, {slopes[0], slope}}
	})
	return builder{p, m.column(slope), m.column(x)}, true
}

func (b builder) run() {
	b.pass.run()
	if b.slopes != nil {
		from, x := (b.phases-1)*b.lanes, *b.x
		kernel.Map(kernel.OpMulAdd, x[from:], (*b.slopes)[from:], x[from-b.lanes:], x[from:])
	}
}

// An adjoint carries the density's derivatives in the moving states back through
// their formulas: with L the density and f a state's formula,
//
//	a[t] = sum over lags of dL[t+lag]/dx[t] + a'[t+lag] df'[t+lag]/dx[t].
//
// The parameters' gradient then gains the sum over time of a[t] df[t]/dtheta.
type adjoint struct {
	*workspace
	// outputs are what the density's pass must add in each phase.
	outputs        [][]output
	lagged, chains []link
}

// A link adds to an adjoint column, lag times back, a factor or its product
// with another adjoint column.
type link struct {
	to, factor, from *[]float64
	lag              int
}

func (m motion) newAdjoint(densities []*expr.Node) adjoint {
	a := adjoint{workspace: m.workspace, outputs: make([][]output, m.phases)}
	// differentiate writes the derivatives of each phase's root to their columns.
	differentiate := func(roots, leaves, columns []*expr.Node) {
		for t, root := range roots {
			for k, derivative := range expr.Gradient(root, leaves) {
				a.outputs[t] = append(a.outputs[t], output{derivative, columns[k]})
			}
		}
	}
	link := func(leaf *expr.Node, from *[]float64, links *[]link) *expr.Node {
		factor := m.newColumn()
		*links = append(*links, link{m.column(m.columnOf(adjointColumns, leaf.Index)), m.column(factor), from, leaf.Lag})
		return factor
	}
	var leaves, columns []*expr.Node
	for _, state := range m.states {
		leaves, columns = append(leaves, m.state(state)), append(columns, m.columnOf(adjointColumns, state))
	}
	for _, leaf := range m.movedUnder(densities...) {
		if leaf.Lag > 0 {
			leaves, columns = append(leaves, leaf), append(columns, link(leaf, nil, &a.lagged))
		}
	}
	differentiate(densities, leaves, columns)
	for k, state := range m.states {
		var roots, factors []*expr.Node
		for _, formulas := range m.formulas {
			roots = append(roots, formulas[k])
		}
		pasts := m.movedUnder(roots...)
		for _, leaf := range pasts {
			factors = append(factors, link(leaf, m.column(m.columnOf(adjointColumns, state)), &a.chains))
		}
		differentiate(roots, pasts, factors)
	}
	return a
}

// weighted returns the sum of a phase's formulas, each times its adjoint.
func (m motion) weighted(t int) *expr.Node {
	sum := m.Graph.Const(0)
	for k, formula := range m.formulas[t] {
		sum = expr.Sum(sum, m.columnOf(adjointColumns, m.states[k]).Mul(formula))
	}
	return sum
}

func (a adjoint) run() {
	for _, l := range a.lagged {
		later := (*l.factor)[l.lag*a.lanes:]
		// Past the end of a single chain's column lies what vectors have spilt.
		clear(later[len(later):kernel.Padded(len(later))])
		kernel.Map(kernel.OpAdd, (*l.to)[:len(later)], *l.to, later)
	}
	if len(a.chains) == 1 {
		a.chains[0].pull(a.chains[0].lag*a.lanes, a.Steps*a.lanes, a.lanes)
		return
	}
	for t := a.Steps - 1; t > 0 && len(a.chains) > 0; t-- {
		for _, l := range a.chains {
			if l.lag <= t {
				l.pull(t*a.lanes, (t+1)*a.lanes, a.lanes)
			}
		}
	}
}

// pull applies the link to some elements, from the last to the first.
func (l link) pull(first, end, lanes int) {
	factors := (*l.factor)[first:end]
	from, to := (*l.from)[first:][:len(factors)], (*l.to)[first-l.lag*lanes:][:len(factors)]
	for k := len(factors) - 1; k >= 0; k-- {
		to[k] += float64(factors[k] * from[k])
	}
}

func (a adjoint) work() float64 {
	const perScalarLink = 5
	return float64(a.Steps * (len(a.lagged) + perScalarLink*len(a.chains)))
}
