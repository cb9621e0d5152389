package interweave

import (
	"cmp"
	"math"

	"github.com/mote/mote/internal/simd/kernel"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/vm"
)

// A workspace is the memory that one worker's conditionals share.
type workspace struct {
	Model
	// width is the length of a row: a single chain's value is repeated along it.
	lanes, width int
	terms        [][]*expr.Node
	// The conditional being built has a chart of its own if parameters follow its block.
	chart
	plain chart

	// rows holds the free parameters, then those that were held, and then what
	// the present conditional keeps for each chain.
	rows []float64
	// columns are laid out like a path. Their keys are State leaves of lag 0 and
	// functions of the time and the data.
	columns map[*expr.Node]*[]float64
	// path holds the entries of the states' own columns.
	path []*[]float64
	// chunks is room for values on their way to being summed.
	chunks []float64
	// usedRows and usedColumns count what the conditional being built has taken.
	usedRows, usedColumns int
	reads                 func(*expr.Node) sources
}

// A chart gives the parameters and their log prior as formulas of the free ones.
type chart struct {
	values   []*expr.Node
	logPrior *expr.Node
}

// follow changes the chart so that the view's children follow the block. It
// returns those that do, with formulas for their free values.
func (w *workspace) follow(v view, b block) (children []int, free []*expr.Node) {
	w.chart = w.plain
	formulas, logJacobian := map[*expr.Node]*expr.Node{}, w.Graph.Const(0)
	following := func(leaf *expr.Node) *expr.Node { return cmp.Or(formulas[leaf], leaf) }
	for _, k := range b.indices(expr.Parameter) {
		if law, ok := v.children[k]; ok {
			now := expr.SubstituteAll(w.ofFree(law.location, law.scale), following)
			formulas[w.row(k)] = w.asHeld(law.standardised(w.row(k))).Mul(now[1]).Add(now[0])
			children, free, logJacobian = append(children, k), append(free, formulas[w.row(k)]), expr.Sum(logJacobian, now[1].Log())
		}
	}
	if children != nil {
		w.chart = chart{expr.SubstituteAll(w.values, following), expr.Substitute(w.logPrior, following).Add(logJacobian)}
	}
	return children, free
}

func newWorkspace(model Model, lanes int) *workspace {
	w := &workspace{Model: model, lanes: lanes, width: kernel.Padded(lanes), columns: map[*expr.Node]*[]float64{}, reads: expr.Union(leafSources)}
	for t := range model.phases {
		w.terms = append(w.terms, model.Terms(t))
	}
	free := make([]*expr.Node, len(model.Parameters))
	for k := range free {
		free[k] = w.row(k)
	}
	w.plain.values, w.plain.logPrior = model.Space.Constrained(model.Graph, free)
	w.rows = kernel.Aligned[float64](2 * len(free) * w.width)
	for k := range model.States {
		w.path = append(w.path, new([]float64))
		w.columns[w.state(k)] = w.path[k]
	}
	return w
}

// A sources value is the set of things that an expression reads.
type sources uint8

const (
	fromRows sources = 1 << iota
	fromData
	fromColumns
)

func leafSources(n *expr.Node) sources {
	switch {
	case n.Op == expr.Parameter:
		return fromRows
	case n.Op == expr.State:
		return fromColumns
	case n.IsLeaf() && n.Op != expr.Const:
		return fromData
	}
	return 0
}

// newRow returns a row for the conditional being built.
func (w *workspace) newRow() *expr.Node {
	if w.usedRows++; w.usedRows*w.width > len(w.rows) {
		w.rows = kernel.Aligned[float64](2 * w.usedRows * w.width)
	}
	return w.row(w.usedRows - 1)
}

func (w *workspace) newColumn() *expr.Node {
	w.usedColumns++
	return w.columnOf(spareColumns, w.usedColumns-1)
}

// rowAt returns each chain's value in a row.
func (w *workspace) rowAt(k int) []float64 { return w.rows[k*w.width:][:w.lanes] }

func (w *workspace) setRow(k int, values []float64) {
	if copy(w.rowAt(k), values); w.lanes == 1 {
		kernel.Fill(w.rows[k*w.width:][:w.width], values[0])
	}
}

// column finds or makes a column. One of the data is computed at once.
func (w *workspace) column(n *expr.Node) *[]float64 {
	if w.columns[n] == nil {
		w.columns[n] = new(w.columnValues(n))
	}
	return w.columns[n]
}

func (w *workspace) columnValues(n *expr.Node) []float64 {
	// A vector may be read or written from any element.
	values := kernel.Aligned[float64](w.Steps*w.lanes + kernel.Width)[:w.Steps*w.lanes]
	switch {
	case n.Op == expr.State:
	case n.IsLeaf():
		for k := range values {
			if values[k] = math.NaN(); k/w.lanes >= n.Lag {
				values[k] = w.Leaf(n, k/w.lanes, k%w.lanes)
			}
		}
	default:
		w.derive(values, n)
	}
	return values
}

func (w *workspace) derive(values []float64, n *expr.Node) {
	bases := [][]float64{values}
	machine := vm.Compile([]vm.Output{{Node: n}}, func(leaf *expr.Node) (vm.Place, bool) {
		if !leaf.IsLeaf() || leaf.Op == expr.Const {
			return vm.Place{}, false
		}
		bases = append(bases, *w.column(leaf))
		return vm.Place{Base: len(bases) - 1}, true
	}).Machine(w.lanes)
	for base, column := range bases {
		machine.Bind(base, column)
	}
	machine.Run(len(values))
}

// ofFree rewrites functions of the parameters in terms of their free values.
func (w *workspace) ofFree(nodes ...*expr.Node) []*expr.Node {
	return expr.SubstituteAll(nodes, func(leaf *expr.Node) *expr.Node {
		if leaf.Op == expr.Parameter && leaf.Index < len(w.values) {
			return w.values[leaf.Index]
		}
		return leaf
	})
}

// asHeld returns what a function of the parameters was when they were held.
func (w *workspace) asHeld(n *expr.Node) *expr.Node {
	return expr.Substitute(w.ofFree(n)[0], func(leaf *expr.Node) *expr.Node {
		if leaf.Op == expr.Parameter && leaf.Index < len(w.values) {
			return w.row(len(w.values) + leaf.Index)
		}
		return leaf
	})
}

// formulas compute a row each, from the workspace's rows.
type formulas struct {
	*workspace
	machine *vm.Machine
	results []float64
	work    float64
}

func (w *workspace) newFormulas(nodes []*expr.Node) formulas {
	return w.formulasAsWritten(w.Optimize(nodes))
}

func (w *workspace) formulasAsWritten(nodes []*expr.Node) formulas {
	outputs := make([]vm.Output, len(nodes))
	for k, n := range nodes {
		outputs[k] = vm.Output{Node: n, Place: vm.Place{Base: 1, Offset: k * w.width}}
	}
	code := vm.Compile(outputs, func(n *expr.Node) (vm.Place, bool) {
		return vm.Place{Offset: n.Index * w.width}, n.Op == expr.Parameter
	})
	f := formulas{w, code.Machine(w.lanes), kernel.Aligned[float64](len(nodes) * w.width), work(code, 1, 1)}
	f.machine.Bind(1, f.results)
	return f
}

func (f formulas) run() {
	f.machine.Bind(0, f.rows)
	f.machine.Run(f.width)
}

func (f formulas) result(k int) []float64 { return f.results[k*f.width:][:f.lanes] }

// work is about the time that code takes on so many rows, in so many calls. Its
// unit is one instruction on one row.
func work(code *vm.Code, rows, calls int) float64 {
	const perCall, perInstruction = 15, 3
	return float64(code.Len()*rows + calls*(perCall+perInstruction*code.Len()))
}
