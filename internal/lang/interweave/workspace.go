package interweave

import (
	"cmp"

	"github.com/mote/mote/internal/lang/scan"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A workspace is what the conditionals of one model share while they are compiled.
// In their final formulas a Parameter leaf is that parameter's free value.
type workspace struct {
	Model
	lanes int
	terms [][]*expr.Node
	scan  *scan.Formulas
	// heldSeries has a leaf for what is held of each state, and heldFree one for each parameter's free value at that time.
	heldSeries, heldFree []*expr.Node
	// The conditional being compiled has a chart of its own if parameters follow its block.
	chart
	plain chart
}

// A chart gives the parameters and their log prior as formulas of the free values.
type chart struct {
	values   []*expr.Node
	logPrior *expr.Node
}

func newWorkspace(model Model, lanes int) *workspace {
	w := &workspace{Model: model, lanes: lanes, scan: scan.New(model.Graph)}
	w.phases = min(model.Phases(), model.Steps)
	for t := range w.phases {
		w.terms = append(w.terms, model.Terms(t))
	}
	for range model.States {
		w.heldSeries = append(w.heldSeries, w.scan.Series())
	}
	var free []*expr.Node
	for k := range model.Parameters {
		free, w.heldFree = append(free, w.parameter(k)), append(w.heldFree, w.scan.Row())
	}
	w.plain.values, w.plain.logPrior = model.Space.Constrained(model.Graph, free)
	return w
}

// follow changes the chart so that the view's children follow the block: each keeps its
// (value - location) / scale. It returns those that do, with formulas for their free values.
func (w *workspace) follow(v view, b block) (children []int, free []*expr.Node) {
	w.chart = w.plain
	formulas, logJacobian := map[*expr.Node]*expr.Node{}, w.Graph.Const(0)
	following := func(leaf *expr.Node) *expr.Node { return cmp.Or(formulas[leaf], leaf) }
	for _, k := range b.indices(expr.Parameter) {
		law, isChild := v.children[k]
		if !isChild {
			continue
		}
		child, now := w.parameter(k), expr.SubstituteAll(w.ofFree(law.location, law.scale), following)
		formulas[child] = w.asHeld(law.standardised(child)).Mul(now[1]).Add(now[0])
		children, free = append(children, k), append(free, formulas[child])
		logJacobian = expr.Sum(logJacobian, now[1].Log())
	}
	if children != nil {
		w.chart = chart{expr.SubstituteAll(w.values, following), expr.Substitute(w.logPrior, following).Add(logJacobian)}
	}
	return children, free
}

// ofFree rewrites functions of the parameters in terms of their free values.
func (w *workspace) ofFree(nodes ...*expr.Node) []*expr.Node {
	return expr.WithParameters(w.values, nodes...)
}

// asHeld returns what a function of the parameters was when they were held.
func (w *workspace) asHeld(n *expr.Node) *expr.Node {
	return expr.WithParameters(w.heldFree, w.ofFree(n)...)[0]
}

// overTime joins a formula for each phase into one, of the free values.
func (w *workspace) overTime(phases []*expr.Node) *expr.Node {
	phases = w.ofFree(phases...)
	return scan.Piecewise(phases[:len(phases)-1], phases[len(phases)-1])
}
