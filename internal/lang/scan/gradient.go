package scan

import (
	"cmp"
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// Gradient returns the derivatives of timeless + Total(term) in some leaves: rows,
// and series that are not defined. That of a series is a formula for each time.
//
// It is reverse accumulation along time. With each defined series s = f_s, let
//
//	L[t] = term[t] + sum over s of a_s[t] f_s[t],   a_s[t] = sum over lags k of dL[t+k] / ds[t].
//
// The adjoints a_s are series that run the other way in time, and the derivative in
// anything else is that of the sum of L with them held fixed.
func (f *Formulas) Gradient(timeless, term *expr.Node, leaves []*expr.Node) []*expr.Node {
	s := f.system()
	term = s.inline(term)
	series, rows := s.inputsOf(term)
	// The adjoints of the series in one cycle make one recursion.
	cycles, unknowns := plan{system: s, vertices: map[*expr.Node]*vertex{}}, map[*vertex][]*expr.Node{}
	widest := 0
	lagrangian, adjoints := term, map[*expr.Node]*expr.Node{}
	for _, leaf := range series {
		if formula := s.formula(leaf); formula != nil && adjoints[present(leaf)] == nil {
			adjoints[present(leaf)] = f.Series()
			if cycle := cycles.visit(formula).cycle; cycle != nil {
				unknowns[cycle] = append(unknowns[cycle], adjoints[present(leaf)])
				widest = max(widest, len(unknowns[cycle]))
			}
			lagrangian = expr.Sum(lagrangian, expr.Product(adjoints[present(leaf)], formula))
		}
	}
	derivatives := expr.Gradient(lagrangian, slices.Concat(series, rows))
	zero := f.Graph.Const(0)
	sums, products := map[*expr.Node]*expr.Node{}, map[*expr.Node][]*expr.Node{}
	for k, leaf := range series {
		rest, of := derivatives[k], present(leaf)
		if own := unknowns[cycles.visit(leaf).cycle]; own != nil && widest <= fewAdjoints {
			rest, products[of] = f.multiplyOut(rest, own, -leaf.Lag, products[of])
		}
		sums[of] = expr.Sum(cmp.Or(sums[of], zero), f.Shift(rest, -leaf.Lag))
	}
	for of, terms := range products {
		for _, product := range terms {
			sums[of] = expr.Sum(sums[of], product)
		}
	}
	for leaf, adjoint := range adjoints {
		f.Define(adjoint, sums[leaf])
	}
	gradient := f.pullBack(timeless, rows, derivatives[len(series):], leaves)
	for k, leaf := range leaves {
		if sums[leaf] != nil {
			gradient[k] = sums[leaf]
		}
	}
	return gradient
}

// fewAdjoints is the most in any one recursion, if those are to be multiplied out. That leaves a loop one instruction
// for each entry of the Jacobian, which is fewer than reverse accumulation takes only if it is small.
const fewAdjoints = 3

// multiplyOut writes a derivative as rest + the sum of slopes times adjoints, and appends those products, shifted.
func (f *Formulas) multiplyOut(derivative *expr.Node, adjoints []*expr.Node, lag int, products []*expr.Node) (*expr.Node, []*expr.Node) {
	slopes, rest, isLinear := expr.Affine(derivative, adjoints)
	if !isLinear {
		return derivative, products
	}
	for k, slope := range slopes {
		if !f.Timeless(slope) {
			slope = f.Shift(slope, lag)
		}
		products = append(products, expr.Product(slope, f.Shift(adjoints[k], lag)))
	}
	return rest, products
}

// pullBack adds to the gradient of timeless what comes through the rows that the
// series read, given the derivatives in those at each time. So what is timeless
// is differentiated once, and not at every time.
func (f *Formulas) pullBack(timeless *expr.Node, rows, derivatives, leaves []*expr.Node) []*expr.Node {
	// The totals may read the leaves, and must count as constants.
	totals := map[*expr.Node]*expr.Node{}
	for k, row := range rows {
		if !derivatives[k].Is(0) {
			held := f.Row()
			totals[held], timeless = f.Total(derivatives[k]), expr.Sum(timeless, held.Mul(row))
		}
	}
	return expr.SubstituteAll(expr.Gradient(timeless, leaves), func(leaf *expr.Node) *expr.Node { return cmp.Or(totals[leaf], leaf) })
}

// inputsOf lists the leaves of series, and the largest timeless expressions, that
// a formula reads by itself or through the series that it depends on.
func (s system) inputsOf(root *expr.Node) (series, rows []*expr.Node) {
	seen := map[*expr.Node]bool{}
	var visit func(*expr.Node)
	visit = func(n *expr.Node) {
		if n == nil || seen[n] {
			return
		}
		seen[n] = true
		switch reads := s.reads(n); {
		case reads == 0 || reads == fromData:
		case reads.timeless():
			rows = append(rows, n)
		case n.IsLeaf():
			series = append(series, n)
			visit(s.formula(n))
		default:
			for _, arg := range n.Args {
				visit(arg)
			}
		}
	}
	visit(root)
	return series, rows
}
