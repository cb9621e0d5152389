// Package scan evaluates formulas along time, for several chains side by side, and
// differentiates them.
//
// A formula is an expression that may read rows (one value for each chain), data,
// and series. A series is either given, or defined by a formula that may read it and
// others at earlier times, as a filter does, or at later ones, as a smoother does.
// Before the first time and after the last, every series is 0.
//
// The adjoint of such a system is another one, so [Formulas.Gradient] only adds
// formulas. [Formulas.Compile] then finds what must go time by time, and runs all
// else on many times at once (plan.go).
package scan

import (
	"maps"
	"slices"

	"github.com/mote/mote/internal/symbolic/expr"
)

// Formulas holds the meaning of the leaves of some expressions. A Parameter leaf is
// a row, a State leaf a series, and one that reads the time or a column is data.
// Input leaves are those that it made itself.
type Formulas struct {
	Graph *expr.Graph
	// Restarts lists the rows at which the time starts again, as in a panel. What is computed on one
	// side of a restart must not matter on the other, where it may be read as 0.
	Restarts []int
	// inputs holds what each Input leaf is.
	inputs []sources
	// definitions and totals are keyed by leaves of lag 0.
	definitions, totals map[*expr.Node]*expr.Node
	// named holds the series that Shift made for a formula.
	named map[*expr.Node]*expr.Node
	steps *expr.Node
	reads func(*expr.Node) sources
}

// sources is the set of things that an expression reads.
type sources uint8

const (
	fromRows sources = 1 << iota
	fromTotals
	fromData
	fromSeries
)

// timeless says that the expression has one value for each chain.
func (s sources) timeless() bool { return s&(fromData|fromSeries) == 0 }

// varies says that it must be computed for every time in every run.
func (s sources) varies() bool { return !s.timeless() && s != fromData }

// New returns formulas that define nothing yet.
func New(graph *expr.Graph) *Formulas {
	f := &Formulas{
		Graph: graph, definitions: map[*expr.Node]*expr.Node{}, totals: map[*expr.Node]*expr.Node{}, named: map[*expr.Node]*expr.Node{},
	}
	f.steps, f.reads = f.Row(), expr.Union(f.leafSources)
	return f
}

// Clone returns formulas that begin with the same leaves and definitions.
func (f *Formulas) Clone() *Formulas {
	clone := *f
	clone.inputs, clone.reads = slices.Clone(f.inputs), expr.Union(clone.leafSources)
	clone.definitions, clone.totals, clone.named = maps.Clone(f.definitions), maps.Clone(f.totals), maps.Clone(f.named)
	return &clone
}

func (f *Formulas) leafSources(n *expr.Node) sources {
	switch {
	case !n.IsLeaf() || n.Op == expr.Const:
		return 0
	case n.Op == expr.Input:
		return f.inputs[n.Index]
	case n.Op == expr.Parameter:
		return fromRows
	case n.Op == expr.State:
		return fromSeries
	}
	return fromData
}

func (f *Formulas) input(kind sources) *expr.Node {
	f.inputs = append(f.inputs, kind)
	return f.Graph.Leaf(expr.Input, len(f.inputs)-1, 0)
}

// Row returns a new leaf with one value for each chain.
func (f *Formulas) Row() *expr.Node { return f.input(fromRows) }

// Series returns a new leaf with a value for each time and chain. Unless it is
// then defined, the caller sets it.
func (f *Formulas) Series() *expr.Node { return f.input(fromSeries) }

// Data is like Series, for values that seldom change: see [Machine.Refresh].
func (f *Formulas) Data() *expr.Node { return f.input(fromData) }

// Define gives a series its formula. Series that depend on each other must all look
// back, or all look ahead.
func (f *Formulas) Define(series, formula *expr.Node) { f.definitions[series] = formula }

// Shift returns the value that n had lag times before or, if lag is negative, will have later.
func (f *Formulas) Shift(n *expr.Node, lag int) *expr.Node {
	if lag == 0 || n.Is(0) {
		return n
	}
	if !n.IsLeaf() || n.Lag != 0 || f.reads(n) != fromSeries {
		if f.named[n] == nil {
			f.named[n] = f.Series()
			f.Define(f.named[n], n)
		}
		n = f.named[n]
	}
	return f.Graph.Leaf(n.Op, n.Index, lag)
}

// Total returns the sum of n over time. Only outputs that are timeless may read it.
func (f *Formulas) Total(n *expr.Node) *expr.Node {
	switch {
	case f.reads(n).timeless():
		return expr.Product(n, f.steps)
	case n.Op == expr.Neg:
		return f.Total(n.Args[0]).Neg()
	case n.Op == expr.Mul:
		if k := slices.IndexFunc(n.Args, f.Timeless); k >= 0 {
			return n.Args[k].Mul(f.Total(n.Args[1-k]))
		}
	}
	total := f.input(fromTotals)
	f.totals[total] = n
	return total
}

// Timeless reports whether n has one value for each chain.
func (f *Formulas) Timeless(n *expr.Node) bool { return f.reads(n).timeless() }

// Optimize is expr.Optimize, for formulas that are to be compiled here. Compile
// takes them as they are written, which spares it the time on plain algebra.
func (f *Formulas) Optimize(roots ...*expr.Node) []*expr.Node {
	return expr.Optimize(roots, func(leaf *expr.Node) int {
		return [...]int{fromRows: 1, fromTotals: 1, fromData: 2, fromSeries: 3}[f.reads(leaf)]
	})
}

// Piecewise returns a formula that is early[t] at each of the first times, counted
// from 0, and later from then on. A nil formula is one whose value does not matter.
func Piecewise(early []*expr.Node, later *expr.Node) *expr.Node {
	whole, last := later, later
	for t, formula := range slices.Backward(early) {
		switch {
		case formula == nil || formula == last:
			continue
		case whole == nil:
			whole = formula
		default:
			whole = formula.Graph().Leaf(expr.Time, 0, 0).LessEqual(formula.Const(float64(t+1))).Select(formula, whole)
		}
		last = formula
	}
	return whole
}

// present returns a leaf at lag 0.
func present(leaf *expr.Node) *expr.Node { return leaf.Graph().Leaf(leaf.Op, leaf.Index, 0) }

// A system is some formulas with all that they depend on. In it a defined series
// is a leaf only where it is read at another time.
type system struct {
	*Formulas
	// inline rewrites an expression in that form.
	inline func(*expr.Node) *expr.Node
}

func (f *Formulas) system() system {
	s := system{Formulas: f}
	s.inline = expr.LiftingSigns(func(leaf *expr.Node) *expr.Node {
		if formula := f.definitions[leaf]; formula != nil {
			return s.inline(formula)
		}
		return leaf
	})
	return s
}

// formula returns what stands behind a leaf that reads a defined series, and else nil.
func (s system) formula(n *expr.Node) *expr.Node {
	if !n.IsLeaf() || s.reads(n) != fromSeries || s.definitions[present(n)] == nil {
		return nil
	}
	return s.inline(s.definitions[present(n)])
}
