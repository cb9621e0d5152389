// Package density writes a resolved model's posterior as one smooth function, for package joint.
//
// States that are linear-Gaussian given the others are integrated out by a Kalman filter
// (kalman.go), and finite ones are summed out (finite.go). The rest become variables
// on the whole real line (variable.go), and are whitened by a Riccati recursion
// (riccati.go) over a Gaussian site for each factor (site.go). All are formulas
// along time, so package scan gives them their lanes and their gradient (programs.go).
// Normal parameters that others scale are whitened too (effect.go), and a panel is one long series (panel.go).
// A switching model has a second form, in which the finite states are given (switching.go).
package density

import (
	"math"
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/lang/scan"
	"github.com/mote/mote/internal/mcmc/whiten"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/prior"
)

// A Model is a resolved model with its data.
type Model struct {
	*ir.Model
	Space prior.Space
	Steps int
	// Members are the series, end to end. Space and the model are those of one.
	Members []Member
	// Complete and HasZero say whether a column has no missing cell, and whether it holds a 0.
	Complete, HasZero func(column int) bool
	// Leaf returns the value of a leaf that reads the time or the data.
	Leaf func(leaf *expr.Node, t int) float64
}

// A posterior holds the formulas that all programs share. In them the variables
// and their innovations are series that are yet to be defined, or given.
type posterior struct {
	Model
	*scan.Formulas
	// written is the model with its observations' transformations, such as log(y[t]), which Model lacks.
	written   *ir.Model
	graph     *expr.Graph
	zero, one *expr.Node
	// free holds the parameters on the free scale.
	free []*expr.Node
	// rewrite turns one of the model's expressions into a formula of the free
	// parameters and the variables.
	rewrite func(*expr.Node) *expr.Node

	linear, finite analysis.Set
	ranges         []analysis.Range
	filter         *filter
	chain          *chain
	variables      []*variable
	sites          []*site
	effects        []effect
	// regimes are the finite states, if they are given and not summed out, and regimeTerms is their part of plain.
	regimes     []*expr.Node
	regimeTerms *expr.Node
	// references holds, for a variable's leaf at some lag, its value on the reference path.
	references []reference

	// The log density, with the variables' innovations as coordinates, is logPrior plus
	// the total of plain and of collapsed, which is the likelihood of what is integrated out.
	logPrior, plain, collapsed *expr.Node
}

const halfLog2Pi = 0.91893853320467274178

// New returns the model's smooth posterior, or says why it has none.
func New(model Model) (*whiten.Posterior, error) {
	return newPosterior(model).finish((*posterior).classify)
}

func newPosterior(model Model) *posterior {
	g := model.Model.Graph
	written := model.Model
	model.Model = written.OnBaseScale()
	p := &posterior{Model: model, written: written, Formulas: scan.New(g), graph: g, zero: g.Const(0), one: g.Const(1)}
	for _, member := range model.Members[1:] {
		p.Restarts = append(p.Restarts, member.From)
	}
	return p
}

func (p *posterior) finish(classify func(*posterior) error) (*whiten.Posterior, error) {
	for _, stage := range []func(*posterior) error{(*posterior).checkSmooth, classify, (*posterior).build} {
		if err := stage(p); err != nil {
			return nil, err
		}
	}
	return p.describe(), nil
}

// classify chooses the states to integrate out. A state is left to be whitened if one
// that is whitened reads it, as the Riccati recursion then sees how they move together.
func (p *posterior) classify() (err error) {
	if p.finite, err = p.finiteStates(); err != nil {
		return err
	}
	given := analysis.SetOf(p.Model.Model)
	for term := range p.TermCount() {
		if !p.touchesFinite(term) {
			continue
		}
		for _, state := range analysis.AnyState.States(p.Timeline(term).Roots()...) {
			given[state] = true
		}
		if term < len(given) {
			given[term] = true
		}
	}
	p.linear = unreadLinear(p.Model.Model, given)
	return nil
}

// unreadLinear returns the most states, outside those given, that are linear-Gaussian given the rest and that none of the rest reads.
func unreadLinear(m *ir.Model, given analysis.Set) analysis.Set {
	for {
		linear := analysis.LargestLinear(m, given)
		var read []int
		for _, state := range linear.Rest(m).States() {
			read = append(read, analysis.Choice(linear.Holds).States(m.States[state].Roots()...)...)
		}
		if read == nil {
			return linear
		}
		for _, state := range read {
			given[state] = true
		}
	}
}

func (p *posterior) build() error {
	values, charts := p.addParameters(), p.charts()
	p.rewrite = expr.Substitution(func(leaf *expr.Node) *expr.Node {
		switch {
		case leaf.Op == expr.Parameter:
			return values[leaf.Index]
		case leaf.Op == expr.Present && p.Complete(leaf.Index):
			return p.one
		case leaf.Op == expr.State && charts[leaf.Index] != nil:
			value, _ := charts[leaf.Index].value(leaf)
			return value
		}
		return leaf
	})
	linear, err := analysis.LinearGiven(p.Model.Model, p.linear.Rest(p.Model.Model))
	if err != nil {
		return err
	}
	for state := range p.States {
		if !p.linear.Has(state) && !p.finite.Has(state) {
			if err := p.addVariables(state, charts[state]); err != nil {
				return err
			}
		}
	}
	if p.filter, err = p.newFilter(linear); err != nil {
		return err
	}
	if p.regimes != nil {
		p.addRegimeTerms(linear)
	} else if p.chain, err = p.newChain(); err != nil {
		return err
	}
	for term := len(p.States); term < p.TermCount(); term++ {
		_, logJacobian, _ := p.observed(term)
		p.plain = expr.Sum(p.plain, logJacobian)
		if !p.touchesFinite(term) {
			p.addFactors(term, linear)
		}
	}
	p.collapsed = expr.Sum(p.filter.logLikelihood(pass{Formulas: p.Formulas}), p.chain.logLikelihood)
	if p.regimes == nil {
		p.addCollapsedSites()
	}
	p.findTangents()
	p.effects = p.findEffects()
	return p.checkWidth()
}

// byPhase joins a formula for each phase. It is given nil where there is no statement.
func (p *posterior) byPhase(timeline ir.Timeline, formula func(s *ir.Statement, phase int) *expr.Node) *expr.Node {
	formulas := make([]*expr.Node, p.Phases())
	for t := range formulas {
		formulas[t] = formula(timeline.At(t), t)
	}
	return p.piecewise(formulas)
}

// piecewise joins a formula for each phase. It is 0 if none of them matters.
func (p *posterior) piecewise(formulas []*expr.Node) *expr.Node {
	last := len(formulas) - 1
	if whole := scan.Piecewise(formulas[:last], formulas[last]); whole != nil {
		return whole
	}
	return p.zero
}

// during returns 1 in the phases that match, and 0 in the others.
func (p *posterior) during(matches func(phase int) bool) *expr.Node {
	return p.byPhase(ir.Timeline{}, func(_ *ir.Statement, phase int) *expr.Node {
		if matches(phase) {
			return p.one
		}
		return p.zero
	})
}

// observed returns an observation's value on the scale of its law, the log Jacobian
// of that, and a formula that is 1 where it has a value.
func (p *posterior) observed(term int) (y, logJacobian, present *expr.Node) {
	column := p.Observations[term-len(p.States)].Column
	values, logJacobians := make([]*expr.Node, p.Phases()), slices.Repeat([]*expr.Node{p.zero}, p.Phases())
	for t := range values {
		if s := p.written.Timeline(term).At(t); s != nil {
			values[t], logJacobians[t] = s.Law.Family.OnBaseScale(p.graph.Leaf(expr.Data, column, 0), s.Map(p.rewrite).Law.Args)
		}
	}
	present = p.rewrite(p.graph.Leaf(expr.Present, column, 0))
	return p.piecewise(values), masked(present, p.piecewise(logJacobians)), present
}

// masked returns n where the mask is 1, and 0 elsewhere, even if n is NaN there.
func masked(mask, n *expr.Node) *expr.Node {
	if n.Is(0) {
		return n
	}
	return mask.Select(n, n.Const(0))
}

func (p *posterior) nan() *expr.Node { return p.graph.Const(math.NaN()) }

func (p *posterior) names(set analysis.Set) (names []string) {
	for _, state := range set.States() {
		if slices.ContainsFunc(p.States[state].Statements(), func(s *ir.Statement) bool { return s.Law != nil }) {
			names = append(names, p.States[state].Name)
		}
	}
	return names
}

func obstacle(s *ir.Statement, reason string) error {
	return &analysis.Obstacle{Statement: s, Reason: reason}
}
