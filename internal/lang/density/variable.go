package density

import (
	"slices"

	"github.com/mote/mote/internal/lang/analysis"
	"github.com/mote/mote/internal/lang/ir"
	"github.com/mote/mote/internal/symbolic/expr"
	"github.com/mote/mote/internal/symbolic/family"
	"github.com/mote/mote/internal/symbolic/prior"
)

// A variable is a series that is not integrated out:
//
//	leaf = location + scale innovation.
//
// It is a state, or a state's free value if that is bounded. Where it is computed, its scale is 0.
type variable struct {
	leaf *expr.Node
	// locations and scales have one for each phase, or nil where the variable does not exist.
	locations, scales []*expr.Node
	location, scale   *expr.Node
	// precisions has the law of the innovation's precision, in each phase in which that is random.
	precisions [][]gamma
	// innovation is a series, or nil if the variable is always computed. It counts where random is 1.
	innovation, random *expr.Node
	// prior is the innovation's site.
	prior *site
	// tangent is the variable's equation, linearised about the reference path.
	tangent *analysis.Equation
}

// A chart gives a bounded state as a function of a free value.
type chart struct{ lower, upper *expr.Node }

func (c chart) value(free *expr.Node) (value, logJacobian *expr.Node) {
	return prior.Constrain(free, c.lower, c.upper, false)
}

func chartOf(law *ir.Law) chart {
	lower, upper := law.Support()
	return chart{lower, upper}
}

// charts returns a chart for each state that has the same constant bounds at all
// times. Its leaf then stands for the free value, in which more is linear: a
// lognormal state's logarithm, say.
func (p *posterior) charts() []*chart {
	charts := make([]*chart, len(p.States))
	for state, variable := range p.States {
		statements := variable.Statements()
		if p.finite.Has(state) || len(statements) == 0 || statements[0].Law == nil {
			continue
		}
		c := chartOf(statements[0].Law)
		constant := func(bound *expr.Node) bool { return bound == nil || bound.Op == expr.Const }
		differs := func(s *ir.Statement) bool { return s.Law == nil || chartOf(s.Law) != c }
		if c != (chart{}) && constant(c.lower) && constant(c.upper) && !slices.ContainsFunc(statements, differs) {
			charts[state] = &c
		}
	}
	return charts
}

// A standard is a law written through a free value z = location + scale e.
type standard struct {
	location, scale *expr.Node
	// law is that of e, if z is a shift and a stretch of something that has no arguments to learn.
	law *ir.Law
}

// shifts reports whether the states change the location, and nothing else.
func (s standard) shifts() bool {
	reads := func(nodes ...*expr.Node) bool { return analysis.AnyState.Leaves(nodes...) != nil }
	return s.law != nil && reads(s.location) && !reads(s.scale) && !reads(s.law.Args...)
}

// standardOf returns the location and scale of a law's free value, or rough ones.
// Any would be right, but good ones let the whitening follow the state's past.
func standardOf(law *ir.Law) standard {
	args, f := law.Args, law.Family
	zero, one := args[0].Const(0), args[0].Const(1)
	whole := law.Lower == nil && law.Upper == nil
	switch at := f.LocationScale; {
	case !whole && at != nil && chartOf(&ir.Law{Family: f, Args: args}) == chart{}:
		return cutStandard(args[at.Location], args[at.Scale], chartOf(law))
	case !whole:
	case scaleMixtureOf(law) != nil:
		return *scaleMixtureOf(law)
	case f.Name == "lognormal":
		return standard{args[0], args[1], &ir.Law{Family: family.Lookup("normal"), Args: []*expr.Node{zero, one}}}
	case at != nil && chartOf(law) == chart{}:
		inner := &ir.Law{Family: f, Args: slices.Clone(args)}
		inner.Args[at.Location], inner.Args[at.Scale] = zero, one
		return standard{args[at.Location], args[at.Scale], inner}
	case f.Name == "exponential":
		return standard{args[0].Log().Neg(), one, nil}
	case f.Name == "gamma":
		return standard{args[0].Log().Sub(args[1].Log()), one.Div(args[0]).Sqrt(), nil}
	case f.Name == "inv_gamma":
		return standard{args[1].Log().Sub(args[0].Log()), one.Div(args[0]).Sqrt(), nil}
	case f.Name == "beta":
		return standard{args[0].Log().Sub(args[1].Log()), one.Div(args[0]).Add(one.Div(args[1])).Sqrt(), nil}
	}
	return standard{zero, one, nil}
}

// cutStandard is Laplace's approximation of the free value of a cut normal law. Where the location lies d inside a bound,
// the log of the distance to that bound has its mode at e = (d + sqrt(d^2 + 4 scale^2)) / 2, and the variance scale^2 / (e^2 + scale^2).
func cutStandard(location, scale *expr.Node, c chart) standard {
	fromBound := func(d *expr.Node) standard {
		variance := scale.Square()
		far := d.Abs().Add(d.Square().Add(variance.Times(4)).Sqrt()).Times(0.5)
		e := d.Less(d.Const(0)).Select(variance.Div(far), far) // which cancels nothing
		return standard{e.Log(), scale.Div(e.Square().Add(variance).Sqrt()), nil}
	}
	switch {
	case c.upper == nil:
		return fromBound(location.Sub(c.lower))
	case c.lower == nil:
		return fromBound(c.upper.Sub(location))
	}
	low, high := fromBound(location.Sub(c.lower)), fromBound(c.upper.Sub(location))
	return standard{low.location.Sub(high.location), low.scale.Add(high.scale), nil}
}

// addVariables adds a state's variable. A bounded state that has no chart takes two:
// its free value, and then the state as a function of that.
func (p *posterior) addVariables(state int, own *chart) error {
	timeline, leaf := p.States[state].Timeline, p.graph.Leaf(expr.State, state, 0)
	bounded := slices.ContainsFunc(timeline.Statements(), func(s *ir.Statement) bool { return s.Law != nil && chartOf(s.Law) != chart{} })
	v, outer := p.newVariable(leaf), (*variable)(nil)
	if bounded && own == nil {
		v, outer = p.newVariable(p.graph.Leaf(expr.State, len(p.States)+state, 0)), v
	}
	densities := make([]*expr.Node, p.Phases())
	for t := range densities {
		s, computed := timeline.At(t), v
		if densities[t] = p.zero; outer != nil {
			computed = outer
		}
		switch {
		case s == nil:
		case s.Law == nil && analysis.Choice(p.finite.Holds).Leaves(s.Value) != nil:
			return obstacle(s, p.States[state].Name+" is computed from a discrete state")
		case s.Law == nil:
			computed.locations[t] = p.rewrite(s.Value)
		case p.boundedByFinite(s.Law):
			return obstacle(s, "a bound of "+p.States[state].Name+" reads a discrete state")
		case s.Normal() != nil && ir.MayVanish(s.Law.Args[1], p.HasZero):
			return obstacle(s, "the sd of "+p.States[state].Name+" may be 0")
		default:
			var value *expr.Node
			densities[t], value = p.addLaw(v, t, s.Map(p.rewrite).Law, p.touchesFinite(state))
			if outer != nil {
				outer.locations[t] = value
			}
		}
	}
	p.complete(v, densities)
	if outer != nil {
		p.complete(outer, nil)
	}
	return nil
}

// boundedByFinite reports whether a law's chart would depend on a state that is summed out.
func (p *posterior) boundedByFinite(law *ir.Law) bool {
	reads := func(bound *expr.Node) bool {
		return bound != nil && analysis.Choice(p.finite.Holds).Leaves(bound) != nil
	}
	c := chartOf(law)
	return reads(c.lower) || reads(c.upper)
}

func (p *posterior) newVariable(leaf *expr.Node) *variable {
	phases := func() []*expr.Node { return make([]*expr.Node, p.Phases()) }
	return &variable{leaf: leaf, locations: phases(), scales: phases(), precisions: make([][]gamma, p.Phases())}
}

// addLaw gives a variable its law in one phase. It returns the log density of the
// innovation, and the state's value. Under a regime the density is left to the chain,
// and the location and scale are their means over the regimes.
func (p *posterior) addLaw(v *variable, phase int, law *ir.Law, underRegime bool) (logDensity, value *expr.Node) {
	if v.innovation == nil {
		v.innovation = p.Series()
	}
	s := standardOf(law)
	location, scale := p.meanOverRegimes(s.location), p.meanOverRegimes(s.scale).Positive()
	v.locations[phase], v.scales[phase], v.precisions[phase] = location, scale, s.precisions(v.innovation)
	value, logJacobian := chartOf(law).value(v.leaf)
	switch {
	case underRegime:
		return logJacobian.Add(scale.Log()), value
	case s.law != nil:
		return s.law.LogDensity(v.innovation), value
	}
	logDensity = law.LogDensity(value).Add(logJacobian).Add(scale.Log())
	return expr.Replace(logDensity, map[*expr.Node]*expr.Node{v.leaf: location.Add(scale.Mul(v.innovation))}), value
}

// complete joins a variable's phases, and adds its innovation's log density in each to the posterior.
func (p *posterior) complete(v *variable, densities []*expr.Node) {
	orZero := func(formulas []*expr.Node) *expr.Node {
		copy(formulas, p.Optimize(formulas...))
		return p.byPhase(ir.Timeline{}, func(_ *ir.Statement, t int) *expr.Node {
			if formulas[t] == nil {
				return p.zero
			}
			return formulas[t]
		})
	}
	v.location, v.scale = orZero(v.locations), orZero(v.scales)
	v.random = p.during(func(t int) bool { return v.scales[t] != nil })
	p.variables = append(p.variables, v)
	// A value that is not finite must not pass unseen because nothing reads it.
	p.plain = expr.Sum(p.plain, v.leaf.Times(0))
	if v.innovation == nil {
		return
	}
	normal := family.Lookup("normal").LogDensity(v.innovation, []*expr.Node{p.zero, p.one})
	isNormal := !slices.ContainsFunc(densities, func(n *expr.Node) bool { return n != normal && n != p.zero })
	logDensity := orZero(densities)
	p.plain = p.plain.Add(logDensity)
	if v.prior = p.standardSite(p.one); !isNormal && !p.touchesFinite(v.leaf.Index%len(p.States)) {
		v.prior = p.learntSite(v.innovation, v.random, logDensity, v.innovation)
		v.prior.precisions = p.mergedPrecisions(v.precisions)
	}
}
