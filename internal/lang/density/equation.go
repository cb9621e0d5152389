package density

import (
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/symbolic/expr"
)

// merged joins an equation for each phase, of which any may be nil, into one whose
// coefficients change with the time. Where there is none, the value is 0.
func (p *posterior) merged(phases []*analysis.Equation) *analysis.Equation {
	whole := &analysis.Equation{}
	each := func(coefficient func(e *analysis.Equation) *expr.Node) []*expr.Node {
		formulas := make([]*expr.Node, len(phases))
		for t, e := range phases {
			if formulas[t] = p.zero; e != nil && coefficient(e) != nil {
				formulas[t] = coefficient(e)
			}
		}
		return formulas
	}
	for _, e := range phases {
		for k := 0; e != nil && k < len(e.Leaves); k++ {
			if !slices.Contains(whole.Leaves, e.Leaves[k]) {
				whole.Leaves = append(whole.Leaves, e.Leaves[k])
			}
		}
	}
	for _, leaf := range whole.Leaves {
		slopes := each(func(e *analysis.Equation) *expr.Node { return e.Slope(leaf) })
		if p.Group == "" && p.Timeless(slopes[len(slopes)-1]) {
			clear(slopes[:min(leaf.Lag, len(slopes)-1)]) // the leaf is 0 so early, so a constant slope can stay one
		}
		whole.Slopes = append(whole.Slopes, p.piecewise(slopes))
	}
	whole.Intercept = p.piecewise(each(func(e *analysis.Equation) *expr.Node { return e.Intercept }))
	whole.SD = p.piecewise(each(func(e *analysis.Equation) *expr.Node { return e.SD }))
	return whole
}

// mapped returns an equation, which may be nil, with f of each coefficient.
func mapped(e *analysis.Equation, f func(*expr.Node) *expr.Node) *analysis.Equation {
	if e == nil {
		return nil
	}
	result := &analysis.Equation{Leaves: e.Leaves, Intercept: f(e.Intercept)}
	for _, slope := range e.Slopes {
		result.Slopes = append(result.Slopes, f(slope))
	}
	if e.SD != nil {
		result.SD = f(e.SD)
	}
	return result
}

// maskedEquation clears the coefficients that may be NaN where the mask is 0.
func (p *posterior) maskedEquation(mask *expr.Node, e *analysis.Equation) *analysis.Equation {
	return mapped(e, func(n *expr.Node) *expr.Node {
		if p.Timeless(n) {
			return n
		}
		return masked(mask, n)
	})
}

// A link is an equation with the state that it gives, if it gives one.
type link struct {
	state *expr.Node
	*analysis.Equation
}

// blocks divides equations into the smallest sets that share no state, and gives the
// numbers of each set's equations, in order. One that has no state at all is left out.
func blocks(links []link) (sets [][]int) {
	first := map[int]int{}
	var root func(state int) int
	root = func(state int) int {
		if up, joined := first[state]; joined {
			first[state] = root(up)
			return first[state]
		}
		return state
	}
	states := make([][]*expr.Node, len(links))
	for k, l := range links {
		if states[k] = l.Leaves; l.state != nil {
			states[k] = append(slices.Clip(l.Leaves), l.state)
		}
		for _, leaf := range states[k] {
			if a, b := root(leaf.Index), root(states[k][0].Index); a != b {
				first[a] = b
			}
		}
	}
	numbers := map[int]int{}
	for k, leaves := range states {
		if len(leaves) == 0 {
			continue
		}
		block := root(leaves[0].Index)
		if _, known := numbers[block]; !known {
			numbers[block], sets = len(sets), append(sets, nil)
		}
		sets[numbers[block]] = append(sets[numbers[block]], k)
	}
	return sets
}

// pastLeaves lists each state that the equations read at an earlier time, at every lag up to its longest.
func pastLeaves(links []link) (leaves []*expr.Node) {
	seen := map[*expr.Node]bool{}
	for _, l := range links {
		for _, leaf := range l.Leaves {
			for ; leaf.Lag > 0 && !seen[leaf]; leaf = later(leaf) {
				seen[leaf], leaves = true, append(leaves, leaf)
			}
		}
	}
	return leaves
}

// later returns the leaf by which the time before knew the same value.
func later(leaf *expr.Node) *expr.Node { return leaf.Graph().Leaf(leaf.Op, leaf.Index, leaf.Lag-1) }

// A form is a vector and a symmetric matrix over some leaves: a mean and a covariance,
// or the coefficients of a quadratic. An entry that was never set is 0.
type form struct {
	leaves  []*expr.Node
	vectors map[*expr.Node]*expr.Node
	entries map[[2]*expr.Node]*expr.Node
}

func newForm(leaves []*expr.Node) *form {
	return &form{slices.Clone(leaves), map[*expr.Node]*expr.Node{}, map[[2]*expr.Node]*expr.Node{}}
}

func (f *form) vector(a *expr.Node) *expr.Node {
	if value := f.vectors[a]; value != nil {
		return value
	}
	return a.Const(0)
}

func (f *form) at(a, b *expr.Node) *expr.Node {
	if value := f.entries[[2]*expr.Node{a, b}]; value != nil {
		return value
	}
	return a.Const(0)
}

func (f *form) set(a, b, value *expr.Node) {
	f.entries[[2]*expr.Node{a, b}], f.entries[[2]*expr.Node{b, a}] = value, value
}

// eachPair visits the lower triangle over some leaves.
func eachPair(leaves []*expr.Node, visit func(a, b *expr.Node)) {
	for k, a := range leaves {
		for _, b := range leaves[:k+1] {
			visit(a, b)
		}
	}
}

// column returns the entries in a leaf's row and column.
func (f *form) column(a *expr.Node) map[*expr.Node]*expr.Node {
	column := map[*expr.Node]*expr.Node{}
	for _, b := range f.leaves {
		column[b] = f.at(a, b)
	}
	return column
}

// downdate subtracts weight c c' from the matrix, and adds step c to the vector.
func (f *form) downdate(c map[*expr.Node]*expr.Node, weight, step *expr.Node) {
	for _, a := range f.leaves {
		f.vectors[a] = plus(f.vector(a), c[a], step)
	}
	eachPair(f.leaves, func(a, b *expr.Node) { f.set(a, b, minus(f.at(a, b), expr.Product(c[a], weight), c[b])) })
}

// plus returns sum + a b, as one instruction at most.
func plus(sum, a, b *expr.Node) *expr.Node {
	switch {
	case a.Is(-1):
		return minus(sum, b, a.Const(1))
	case b.Is(-1):
		return minus(sum, a, a.Const(1))
	}
	return expr.Sum(sum, expr.Product(a, b))
}

// minus returns sum - a b, likewise.
func minus(sum, a, b *expr.Node) *expr.Node {
	switch product := expr.Product(a, b); {
	case product.Is(0):
		return sum
	case a.Is(-1):
		return expr.Sum(sum, b)
	case b.Is(-1):
		return expr.Sum(sum, a)
	case sum.Is(0):
		return product.Neg()
	default:
		return sum.Sub(product)
	}
}

// dot returns sum plus an equation's slopes times a value of each of its leaves.
func dot(sum *expr.Node, e *analysis.Equation, value func(leaf *expr.Node) *expr.Node) *expr.Node {
	for k, leaf := range e.Leaves {
		sum = plus(sum, e.Slopes[k], value(leaf))
	}
	return sum
}
