package density

import (
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
)

// A site is a whiten.Site as formulas. The predictor holds as much of the parameters
// as it can, such as an offset or an observation's sd, so that one site suits them all.
type site struct {
	// The site counts where mask is 1. An innovation's own has no tangent.
	predictor, mask  *expr.Node
	tangent          *analysis.Equation
	precision, shift *expr.Node
	// slope and curvature are for a whiten.Probe. A site is learnt unless both are nil.
	slope, curvature *expr.Node
	// precisions are as in a whiten.Probe.
	precisions []gamma
	// collapsed says that its slope is that of all that is integrated out, in the predictor.
	collapsed, ofInnovation bool
}

func (s *site) learnt() bool { return s.slope != nil || s.collapsed }

// standardSite is the exact site of a standard normal predictor.
func (p *posterior) standardSite(mask *expr.Node) *site {
	return &site{mask: mask, precision: mask, shift: p.zero}
}

// learntSite adds the site of a factor, which is a formula of a leaf that stands for the predictor.
func (p *posterior) learntSite(predictor, mask, factor, leaf *expr.Node) *site {
	slope := expr.Derivative(factor, leaf)
	// Where the factor is convex, as in the tails of Student's t, the size of its second
	// derivative is the weight of iteratively reweighted least squares.
	curvature := expr.Derivative(slope, leaf).Abs()
	curvature = curvature.Equal(p.zero).Select(slope.Abs(), curvature)
	s := &site{
		predictor: predictor, mask: mask, precision: p.Data(), shift: p.Data(), ofInnovation: predictor == leaf,
		slope: masked(mask, slope), curvature: masked(mask, curvature),
	}
	p.sites = append(p.sites, s)
	return s
}

// addFactors adds those of an observation's statements that no filter has taken in.
func (p *posterior) addFactors(term int, linear *analysis.Linear) {
	timeline := p.Timeline(term)
	y, _, present := p.observed(term)
	for _, s := range timeline.Statements() {
		holds := func(t int) bool { return timeline.At(t) == s && linear.Equations[t][term] == nil }
		if mask := expr.Product(present, p.during(holds)); !mask.Is(0) {
			law := s.Map(p.rewrite).Law
			p.plain = expr.Sum(p.plain, p.Optimize(masked(mask, law.LogDensity(y)))[0])
			p.addSites(law, y, mask)
		}
	}
}

// addSites adds a site for each predictor of an observation's law.
func (p *posterior) addSites(law *ir.Law, y, mask *expr.Node) {
	_, args := law.Flatten()
	if s := standardOf(law); s.shifts() {
		if law.Family.Name == "lognormal" {
			y = y.Log()
		}
		residual := p.Optimize(s.location.Sub(y).Div(s.scale))[0]
		if s.law.Family == family.Lookup("normal") {
			exact := p.standardSite(mask)
			exact.predictor, p.sites = residual, append(p.sites, exact)
			return
		}
		leaf := p.Series()
		p.Define(leaf, residual)
		site := p.learntSite(residual, mask, s.law.LogDensity(leaf.Neg()), leaf)
		if site.precisions = s.precisions(residual); site.precisions != nil {
			site.precisions[0].shape = masked(mask, site.precisions[0].shape)
		}
		return
	}
	var predictors []*expr.Node
	if law.Family.Divides && analysis.AnyState.Leaves(args[1:3]...) != nil {
		law, predictors, args = byLogOdds(law)
	}
	for _, arg := range args {
		predictors = appendNew(predictors, predictorsOf(arg)...)
	}
	for _, predictor := range predictors {
		leaf := p.Series()
		p.Define(leaf, predictor)
		with := map[*expr.Node]*expr.Node{predictor: leaf}
		factor := (&ir.Statement{Law: law}).Map(func(n *expr.Node) *expr.Node { return expr.Replace(n, with) }).Law.LogDensity(y)
		p.learntSite(predictor, mask, p.Optimize(factor)[0], leaf)
	}
}

// byLogOdds writes the law of a part by the log odds of its weight to the others', and their sum. A site for each
// weight would miss that only their ratio counts. It also returns what else the law reads.
func byLogOdds(law *ir.Law) (_ *ir.Law, predictors, rest []*expr.Node) {
	left, own, others := law.Args[0], law.Args[1], law.Args[2]
	logOdds, sum := own.Div(others).Log(), own.Add(others)
	if rest = []*expr.Node{left, sum}; law.Family.Args[1].Domain == family.Probability {
		rest = rest[:1] // a binomial part does not depend on the sum
	}
	args := slices.Clone(law.Args)
	args[1], args[2] = sum.Mul(family.InverseLogit(logOdds)), sum.Mul(family.InverseLogit(logOdds.Neg()))
	return &ir.Law{Family: law.Family, Args: args}, []*expr.Node{logOdds}, rest
}

func appendNew(list []*expr.Node, more ...*expr.Node) []*expr.Node {
	for _, n := range more {
		if !slices.Contains(list, n) {
			list = append(list, n)
		}
	}
	return list
}

// predictorsOf returns the lowest expression through which an argument reads the
// states, but none below an affine one: x + b in exp(x + b). It is nil if it reads none.
func predictorsOf(n *expr.Node) []*expr.Node {
	known := map[*expr.Node][]*expr.Node{}
	var find func(*expr.Node) []*expr.Node
	affine := map[*expr.Node]bool{}
	find = func(n *expr.Node) []*expr.Node {
		if found, seen := known[n]; seen {
			return found
		}
		var below []*expr.Node
		reading, allAffine := 0, true
		for _, arg := range n.Args {
			if found := find(arg); found != nil {
				below, reading, allAffine = appendNew(below, found...), reading+1, allAffine && affine[arg]
			}
		}
		switch n.Op {
		case expr.State:
			affine[n] = true
		case expr.Add, expr.Sub, expr.Neg:
			affine[n] = reading > 0 && allAffine
		case expr.Mul:
			affine[n] = reading == 1 && allAffine
		case expr.Div:
			affine[n] = reading == 1 && allAffine && find(n.Args[1]) == nil
		case expr.Select:
			affine[n] = reading > 0 && allAffine && find(n.Args[0]) == nil
		}
		if affine[n] || len(below) > 1 {
			below = []*expr.Node{n}
		}
		known[n] = below
		return below
	}
	return find(n)
}

// addCollapsedSites adds a site for each variable that the integrated states' terms read.
func (p *posterior) addCollapsedSites() {
	var roots []*expr.Node
	for _, block := range p.filter.blocks {
		for _, r := range block {
			roots = append(append(roots, r.Slopes...), r.Intercept, r.SD)
		}
	}
	read := analysis.AnyState.States(append(roots, p.chain.terms...)...)
	for _, v := range p.variables {
		if slices.Contains(read, v.leaf.Index) {
			p.sites = append(p.sites, &site{predictor: v.leaf, mask: p.one, precision: p.Data(), shift: p.Data(), collapsed: true})
		}
	}
}

// A reference is the value that a variable's leaf has on the reference path.
type reference struct {
	leaf, value *expr.Node
}

func (p *posterior) onReference(n *expr.Node) *expr.Node {
	return expr.Substitute(n, func(leaf *expr.Node) *expr.Node {
		if leaf.Op != expr.State {
			return leaf
		}
		k := slices.IndexFunc(p.references, func(r reference) bool { return r.leaf == leaf })
		if k < 0 {
			k, p.references = len(p.references), append(p.references, reference{leaf, p.Data()})
		}
		return p.references[k].value
	})
}

// tangentOf returns n, which may be nil, as an equation: itself, or its tangent on the
// reference path. That path need not be valid for all parameters, and what is not
// finite there is dropped, or those parameters would be ruled out.
func (p *posterior) tangentOf(n *expr.Node) *analysis.Equation {
	if n == nil {
		return nil
	}
	optimize := func(n *expr.Node) *expr.Node { return p.Optimize(n)[0] }
	if e := analysis.Affine(n, analysis.AnyState); e != nil {
		return mapped(e, optimize)
	}
	e := &analysis.Equation{Leaves: analysis.AnyState.Leaves(n), Intercept: p.onReference(n)}
	for k, slope := range expr.Gradient(n, e.Leaves) {
		e.Slopes = append(e.Slopes, p.finiteOr(optimize(p.onReference(slope)), p.zero))
		e.Intercept = minus(e.Intercept, e.Slopes[k], p.onReference(e.Leaves[k]))
	}
	e.Intercept = p.finiteOr(e.Intercept, p.zero)
	return e
}

func (p *posterior) finiteOr(n, otherwise *expr.Node) *expr.Node {
	return p.graph.Apply(expr.Finite, n).Select(n, otherwise)
}

func (p *posterior) findTangents() {
	for _, v := range p.variables {
		phases := make([]*analysis.Equation, p.Phases())
		for t, location := range v.locations {
			if t > 0 && location == v.locations[t-1] && v.scales[t] == v.scales[t-1] {
				phases[t] = phases[t-1]
				continue
			}
			if phases[t] = p.tangentOf(location); v.scales[t] == nil {
				continue
			}
			if phases[t].SD = p.onReference(v.scales[t]); phases[t].SD != v.scales[t] {
				phases[t].SD = p.finiteOr(phases[t].SD, p.one)
			}
		}
		v.tangent = p.merged(phases)
	}
	for _, s := range p.sites {
		if !s.ofInnovation {
			s.tangent = p.maskedEquation(s.mask, p.tangentOf(s.predictor))
		}
	}
}
