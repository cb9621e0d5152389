package density

import (
	"slices"

	"github.com/mote/mote/internal/lang/scan"
	"github.com/mote/mote/internal/symbolic/expr"
)

// A feedback is the approximate posterior of a variable's innovation, given the
// variables before it and all the data: normal, with this mean and log sd.
type feedback struct{ mean, logSD *expr.Node }

// feedbacks returns one for each random variable. It is the backward information
// filter of the tangents and the sites, which carries the quadratic
//
//	log p(later sites | x) = b'x - x'Mx/2
//
// in the variables x. Variable k = location + scale e, with a site (l, n) for e, has
//
//	precision = l + scale^2 M[k,k],   mean = (n + scale (b[k] - M[k,.] x)) / precision,
//
// where x holds its location in its place. That location and scale are the model's own,
// so only the quadratic is approximate. Independent blocks have a quadratic each.
func (p *posterior) feedbacks(f *scan.Formulas) map[*variable]feedback {
	links, sites := p.tangents()
	laws := map[*variable]feedback{}
	for _, set := range blocks(links) {
		var own []link
		var variables []*variable
		for _, k := range set {
			if own = append(own, links[k]); k < len(p.variables) {
				variables = append(variables, p.variables[k])
			}
		}
		past := pastLeaves(own)
		quadratic, series := carriedBack(f, past, variables)
		for _, k := range set[len(variables):] {
			quadratic.addSite(sites[k-len(p.variables)])
		}
		for _, v := range slices.Backward(variables) {
			if v.innovation != nil {
				laws[v] = quadratic.integrate(v)
			}
			quadratic.substitute(v)
		}
		for _, a := range past {
			f.Define(series.vector(a), quadratic.vector(a))
		}
		eachPair(past, func(a, b *expr.Node) { f.Define(series.at(a, b), quadratic.at(a, b)) })
	}
	return laws
}

// tangents lists those of the variables, and then those of some sites.
func (p *posterior) tangents() (links []link, sites []*site) {
	for _, v := range p.variables {
		links = append(links, link{v.leaf, v.tangent})
	}
	for _, s := range p.sites {
		if s.tangent != nil {
			links, sites = append(links, link{nil, s.tangent}), append(sites, s)
		}
	}
	return links, sites
}

// checkWidth refuses a block whose quadratic would be too large to write out.
func (p *posterior) checkWidth() error {
	links, _ := p.tangents()
	for _, set := range blocks(links) {
		var own []link
		for _, k := range set {
			own = append(own, links[k])
		}
		if len(pastLeaves(own)) > mostCarried {
			return errTooWide
		}
	}
	return nil
}

// carriedBack returns the quadratic that the next time leaves, and the series that hold it there.
func carriedBack(f *scan.Formulas, past []*expr.Node, variables []*variable) (quadratic, series *form) {
	quadratic, series = newForm(past), newForm(past)
	for _, v := range variables {
		quadratic.leaves = append(quadratic.leaves, v.leaf)
	}
	for _, a := range past {
		series.vectors[a] = f.Series()
		quadratic.vectors[later(a)] = f.Shift(series.vectors[a], -1)
	}
	eachPair(past, func(a, b *expr.Node) {
		series.set(a, b, f.Series())
		quadratic.set(later(a), later(b), f.Shift(series.at(a, b), -1))
	})
	return quadratic, series
}

func (q *form) addSite(s *site) {
	shift := minus(s.shift, s.precision, s.tangent.Intercept)
	for _, a := range s.tangent.Leaves {
		q.vectors[a] = plus(q.vector(a), s.tangent.Slope(a), shift)
	}
	eachPair(s.tangent.Leaves, func(a, b *expr.Node) {
		q.set(a, b, plus(q.at(a, b), expr.Product(s.precision, s.tangent.Slope(a)), s.tangent.Slope(b)))
	})
}

// integrate takes a variable's innovation out of the quadratic, in which the
// variable's leaf then stands for its location.
func (q *form) integrate(v *variable) feedback {
	column := q.column(v.leaf)
	curvature, pull := column[v.leaf], q.vector(v.leaf)
	precision := func(scale *expr.Node) *expr.Node { return plus(v.prior.precision, scale.Square(), curvature) }

	scale := v.tangent.SD
	variance := reciprocal(precision(scale))
	q.downdate(column, scale.Square().Mul(variance), scale.Mul(variance).Mul(plus(v.prior.shift, scale, pull)).Neg())
	// The variable's own entries only shrink. Written so, they cancel nothing and make a shorter recursion.
	for _, a := range q.leaves {
		q.set(a, v.leaf, expr.Product(expr.Product(column[a], v.prior.precision), variance))
	}
	q.vectors[v.leaf] = expr.Product(minus(expr.Product(pull, v.prior.precision), expr.Product(scale, v.prior.shift), curvature), variance)

	// The terms that wait for nothing else at this time come first.
	for _, a := range q.leaves[:len(q.leaves)-1] {
		pull = minus(pull, column[a], a)
	}
	pull = minus(pull, column[v.leaf], v.location)
	found := precision(v.scale)
	variance = reciprocal(found)
	mean := plus(expr.Product(v.prior.shift, variance), pull, v.scale.Mul(variance))
	// Rounding may leave the curvature below 0. Any positive precision is exact, and the gradient can ignore so slight a change.
	return feedback{mean, sloped(found.Max(v.prior.precision).Log(), found, variance).Times(-0.5)}
}

func sloped(value, argument, slope *expr.Node) *expr.Node {
	return value.Graph().Apply(expr.Sloped, value, argument, slope)
}

// reciprocal has a derivative that takes no further division.
func reciprocal(n *expr.Node) *expr.Node {
	inverse := n.Const(1).Div(n)
	return sloped(inverse, n, inverse.Square().Neg())
}

// substitute puts the last variable's tangent in its place.
func (q *form) substitute(v *variable) {
	column, e := q.column(v.leaf), v.tangent
	curvature := column[v.leaf]
	pull := minus(q.vector(v.leaf), curvature, e.Intercept)
	q.leaves = q.leaves[:len(q.leaves)-1]
	// With slopes s, M gains s (c + m s)' + c s', for the variable's column c and curvature m.
	widened := map[*expr.Node]*expr.Node{}
	for _, a := range q.leaves {
		widened[a] = plus(column[a], curvature, e.Slope(a))
		q.vectors[a] = plus(minus(q.vector(a), column[a], e.Intercept), e.Slope(a), pull)
	}
	eachPair(q.leaves, func(a, b *expr.Node) {
		q.set(a, b, plus(plus(q.at(a, b), e.Slope(a), widened[b]), column[a], e.Slope(b)))
	})
}
